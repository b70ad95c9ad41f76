/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Receiving a frame, and handing it to the part of the switch that it is for. */
#ifndef HW_MODEL_SWITCH_INGRESS_H
#define HW_MODEL_SWITCH_INGRESS_H

#include "switch/state.h"

void ingress_receive(struct eth_switch *sw, struct switch_port *port, const uint8_t *frame,
		     size_t len);

#endif /* HW_MODEL_SWITCH_INGRESS_H */
