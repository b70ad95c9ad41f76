/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pauses, sent and obeyed, and the watchdog that ends a storm of them. */
#ifndef HW_MODEL_SWITCH_PFC_H
#define HW_MODEL_SWITCH_PFC_H

#include "switch/state.h"

void pfc_receive(struct eth_switch *sw, struct switch_port *port, const uint8_t *frame, size_t len);
/* Builds the pause that is due in sw->scratch, and returns its length. */
size_t pfc_build(struct eth_switch *sw, struct switch_port *port);
/* Follows a change of settings or link. */
void pfc_configure(struct eth_switch *sw, struct switch_port *port);
/* Starts and ends the pauses that are due, and runs the watchdog. Returns when to do so again. */
uint64_t pfc_watch(struct eth_switch *sw, struct switch_port *port);
void pfc_prolong(struct eth_switch *sw, struct switch_port *port, uint64_t ns);

#endif /* HW_MODEL_SWITCH_PFC_H */
