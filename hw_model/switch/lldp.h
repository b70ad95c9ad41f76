/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DCBX: telling each neighbour the port's ETS, PFC and priorities. The switch is never willing. */
#ifndef HW_MODEL_SWITCH_LLDP_H
#define HW_MODEL_SWITCH_LLDP_H

#include "switch/state.h"

void lldp_restart(struct eth_switch *sw, struct switch_port *port);
void lldp_answer(struct eth_switch *sw, struct switch_port *port);
/* As pfc_build(). */
size_t lldp_build(struct eth_switch *sw, struct switch_port *port);

#endif /* HW_MODEL_SWITCH_LLDP_H */
