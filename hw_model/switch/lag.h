/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Link aggregation groups. A group's ports face interfaces of one node, and have the same static
 * number or the same LACP partner. So no node can join another's group, and none has to be stored.
 */
#ifndef HW_MODEL_SWITCH_LAG_H
#define HW_MODEL_SWITCH_LAG_H

#include "switch/state.h"

/* Whether two ports are in one group. */
bool lag_joins(const struct eth_switch *sw, const struct switch_port *a,
	       const struct switch_port *b);
/* The member of @port's group that sends a flow. While none can, it is @port itself. */
struct switch_port *lag_choose(struct eth_switch *sw, struct switch_port *port, uint64_t hash);
struct switch_lag lag_describe(const struct eth_switch *sw, const struct switch_port *port);

#endif /* HW_MODEL_SWITCH_LAG_H */
