// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/convergence.h"
#include "switch/topology.h"

/* Both ends of a link come to the same result. Returns true if @failed has changed. */
static bool follow_link(struct plan *plan, struct eth_switch *const *switches,
			struct plan_place place, uint64_t now)
{
	struct plan_port *port = plan_port_at(plan, place);
	bool failed = !switch_port_up(switches[place.sw], place.port) ||
		      !switch_port_up(switches[port->far.sw], port->far.port);

	if (failed != port->failed) {
		if (!port->converge_ns)
			port->converge_ns = now + NS_PER_US *
				max_u64(plan->switches[place.sw].settings.convergence_us,
					plan->switches[port->far.sw].settings.convergence_us);
		if (now < port->converge_ns)
			return false;
	}
	port->converge_ns = 0;
	if (failed == port->failed)
		return false;
	port->failed = failed;
	return true;
}

uint64_t convergence_run(struct plan *plan, struct eth_switch *const *switches, uint64_t now)
{
	uint64_t next = SWITCH_NEVER;
	bool changed = false;

	for (struct plan_place place = {}; place.sw < plan->switch_count; place.sw++) {
		for (place.port = 0; place.port < plan->switches[place.sw].port_count;
		     place.port++) {
			const struct plan_port *port = plan_port_at(plan, place);

			if (port->peer != PLAN_PEER_SWITCH)
				continue;
			changed |= follow_link(plan, switches, place, now);
			if (port->converge_ns)
				next = min_u64(next, port->converge_ns);
		}
	}
	if (changed) {
		topology_reroute(plan);
		for (unsigned int i = 0; i < plan->switch_count; i++)
			switch_reroute(switches[i], plan);
	}
	return next;
}
