/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What follows from a plan's links: routes to its hosts, and a tree to flood along. */
#ifndef HW_MODEL_SWITCH_TOPOLOGY_H
#define HW_MODEL_SWITCH_TOPOLOGY_H

#include "switch/plan.h"

/* Adds a route to the ports in the set @hops. False without memory. */
bool route_add(struct plan_switch *sw, uint64_t address, const uint32_t *hops);
/* Runs once, after the last line. Refuses what would keep a frame going for ever. */
bool topology_complete(struct plan *plan, struct plan_error *error);

static inline bool plan_port_floods(const struct plan_port *port)
{
	return port->settings.flood == SETTING_WORD ? !port->off_tree : port->settings.flood;
}

#endif /* HW_MODEL_SWITCH_TOPOLOGY_H */
