// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/lacp.h"
#include "switch/lag.h"

static bool is_static(const struct switch_port *port)
{
	return port->settings->lag != SETTING_WORD;
}

bool lag_joins(const struct eth_switch *sw, const struct switch_port *a,
	       const struct switch_port *b)
{
	return a->in_lag && b->in_lag && a->settings->lag == b->settings->lag &&
	       plan_node_of(sw->plan, a->host) == plan_node_of(sw->plan, b->host) &&
	       (is_static(a) || lacp_same_partner(a, b));
}

static bool distributes(const struct switch_port *port)
{
	return port->up && (is_static(port) || lacp_distributes(port));
}

/* Lists the group in the order of its node's interfaces, and returns how many it has listed. */
static unsigned int list_members(const struct eth_switch *sw, const struct switch_port *port,
				 bool only_distributing, uint16_t *members)
{
	unsigned int interfaces = sw->plan->settings.interfaces, count = 0;
	const struct plan_host *first = &sw->plan->hosts[port->host - port->host % interfaces];

	for (const struct plan_host *host = first; host < first + interfaces; host++) {
		const struct switch_port *member;

		if (host->place.sw != sw->index)
			continue;
		member = &sw->ports[host->place.port];
		if (lag_joins(sw, port, member) && (!only_distributing || distributes(member)))
			members[count++] = member->number;
	}
	return count;
}

struct switch_port *lag_choose(struct eth_switch *sw, struct switch_port *port, uint64_t hash)
{
	uint16_t members[NODE_MAX_INTERFACES];
	unsigned int count = list_members(sw, port, true, members);

	return count ? &sw->ports[members[hash % count]] : port;
}

struct switch_lag lag_describe(const struct eth_switch *sw, const struct switch_port *port)
{
	struct switch_lag lag = {};

	if (!port->in_lag)
		return lag;
	lag.count = list_members(sw, port, false, lag.ports);
	lag.distributing = distributes(port);
	lag.lacp = !is_static(port);
	memcpy(lag.partner, port->lacp.partner.system, sizeof(lag.partner));
	return lag;
}
