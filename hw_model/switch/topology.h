/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What follows from a plan's links: routes to its hosts, and a tree to flood along. */
#ifndef HW_MODEL_SWITCH_TOPOLOGY_H
#define HW_MODEL_SWITCH_TOPOLOGY_H

#include "switch/plan.h"

#define for_each_plan_port(port, plan)							\
	for (struct plan_switch *sw_ = (plan)->switches;				\
	     sw_ < (plan)->switches + (plan)->switch_count; sw_++)			\
		for (struct plan_port *(port) = sw_->ports;				\
		     (port) < sw_->ports + sw_->port_count; (port)++)

/* Adds a route to the ports in @set. False without memory. */
bool route_add(struct plan_switch *sw, uint64_t address, const uint32_t *set);
/* Runs once, after the last line. Refuses what would keep a frame going for ever. */
bool topology_complete(struct plan *plan, struct plan_error *error);
/* Works out the distances, the tree and the routes in force again, without the failed links. */
void topology_reroute(struct plan *plan);

/* Whether a port of switch @from lies on a shortest path to switch @to. */
static inline bool topology_leads_to(const struct plan *plan, unsigned int from,
				     const struct plan_port *port, unsigned int to)
{
	return port->peer == PLAN_PEER_SWITCH && !port->failed &&
	       plan->distances[to][port->far.sw] < plan->distances[to][from];
}

#endif /* HW_MODEL_SWITCH_TOPOLOGY_H */
