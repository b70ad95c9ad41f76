/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Routing IPv4 and IPv6 between the subnets of a plan. */
#ifndef HW_MODEL_SWITCH_ROUTER_H
#define HW_MODEL_SWITCH_ROUTER_H

#include "switch/state.h"

/* Takes a frame for the switch's own MAC address. */
void router_receive(struct eth_switch *sw, const struct arrival *in);

#endif /* HW_MODEL_SWITCH_ROUTER_H */
