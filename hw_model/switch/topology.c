// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "switch/keys.h"
#include "switch/topology.h"

#define UNREACHED	UINT16_MAX

enum visit { UNSEEN, ON_PATH, CLEARED };

static struct plan_port *far_port(const struct plan *plan, const struct plan_port *port)
{
	return &plan->switches[port->far.sw].ports[port->far.port];
}

static bool append_hops(struct plan_switch *sw, const uint32_t *set, struct plan_route *route)
{
	uint16_t *hops = reallocarray(sw->hops, sw->hop_count + sw->port_count, sizeof(*hops));

	if (!hops)
		return false;
	sw->hops = hops;
	route->first = sw->hop_count;
	for (unsigned int port = 0; port < sw->port_count; port++)
		if (set_has(set, port))
			hops[sw->hop_count++] = port;
	route->count = sw->hop_count - route->first;
	return true;
}

static bool reserve_routes(struct plan_switch *sw, unsigned int more)
{
	struct plan_route *routes = reallocarray(sw->routes, sw->route_count + more + 1,
						 sizeof(*routes));

	if (routes)
		sw->routes = routes;
	return routes;
}

bool route_add(struct plan_switch *sw, uint64_t address, const uint32_t *hops)
{
	struct plan_route route = { .address = address, .given = true };

	if (!reserve_routes(sw, 1) || !append_hops(sw, hops, &route))
		return false;
	sw->routes[sw->route_count++] = route;
	return true;
}

static int compare_routes(const void *a, const void *b)
{
	const struct plan_route *first = a, *second = b;

	return (first->address > second->address) - (first->address < second->address);
}

/* Among the first @count of the switch's routes, which are in order. */
static const struct plan_route *find_route(const struct plan_switch *sw, unsigned int count,
					   uint64_t address)
{
	const struct plan_route wanted = { .address = address };

	return bsearch(&wanted, sw->routes, count, sizeof(wanted), compare_routes);
}

/* Breadth first from @root. With @tree, only by links that may flood, which join the tree. */
static void explore(struct plan *plan, unsigned int root, uint16_t *distance, bool tree)
{
	uint16_t queue[PLAN_MAX_SWITCHES] = { root };
	unsigned int queued = 1;

	distance[root] = 0;
	for (unsigned int next = 0; next < queued; next++) {
		struct plan_switch *sw = &plan->switches[queue[next]];

		for (unsigned int i = 0; i < sw->port_count; i++) {
			struct plan_port *port = &sw->ports[i];

			if (port->peer != PLAN_PEER_SWITCH || distance[port->far.sw] != UNREACHED)
				continue;
			if (tree) {
				if (!port->settings.flood || !far_port(plan, port)->settings.flood)
					continue;
				port->off_tree = false;
				far_port(plan, port)->off_tree = false;
			}
			distance[port->far.sw] = distance[queue[next]] + 1;
			queue[queued++] = port->far.sw;
		}
	}
}

static void grow_trees(struct plan *plan)
{
	uint16_t distance[PLAN_MAX_SWITCHES];

	memset(distance, 0xff, sizeof(distance));
	for (unsigned int root = 0; root < plan->switch_count; root++)
		if (distance[root] == UNREACHED)
			explore(plan, root, distance, true);
}

/* Gives switch @from a route to each host on switch @to, unless a line has given it one. */
static bool route_between(struct plan *plan, unsigned int from, unsigned int to,
			  const uint16_t *distance, unsigned int given)
{
	struct plan_switch *sw = &plan->switches[from];
	uint32_t hops[SET_WORDS] = {};
	struct plan_route route = {};

	for (unsigned int i = 0; i < sw->port_count; i++)
		if (sw->ports[i].peer == PLAN_PEER_SWITCH &&
		    distance[sw->ports[i].far.sw] < distance[from])
			hops[i / 32] |= BIT(i % 32);
	if (!append_hops(sw, hops, &route))
		return false;

	for (struct plan_host *host = plan->hosts; host < plan->hosts + plan->host_count; host++) {
		route.address = mac_number(host->mac);
		if (host->place.sw != to || find_route(sw, given, route.address))
			continue;
		if (from == to) {
			/* append_hops() has left room for every port. */
			route.first = sw->hop_count;
			route.count = 1;
			sw->hops[sw->hop_count++] = host->place.port;
		}
		sw->routes[sw->route_count++] = route;
	}
	return true;
}

static void sort_routes(struct plan_switch *sw)
{
	qsort(sw->routes, sw->route_count, sizeof(*sw->routes), compare_routes);
}

static bool route_hosts(struct plan *plan)
{
	unsigned int given[PLAN_MAX_SWITCHES] = {};
	uint16_t distance[PLAN_MAX_SWITCHES];

	for (unsigned int i = 0; i < plan->switch_count; i++) {
		if (!reserve_routes(&plan->switches[i], plan->host_count))
			return false;
		sort_routes(&plan->switches[i]);
		given[i] = plan->switches[i].route_count;
	}
	for (unsigned int to = 0; to < plan->switch_count; to++) {
		memset(distance, 0xff, sizeof(distance));
		explore(plan, to, distance, false);
		for (unsigned int from = 0; from < plan->switch_count; from++)
			if (distance[from] != UNREACHED &&
			    !route_between(plan, from, to, distance, given[from]))
				return false;
	}
	for (unsigned int i = 0; i < plan->switch_count; i++)
		sort_routes(&plan->switches[i]);
	return true;
}

/* Follows the frames for one address. */
struct walk {
	const struct plan *plan;
	uint64_t address;
	const unsigned int *first_ports;	/* each switch's place in @ports */
	/* Where a flood plays a part, the way on depends on the port of entry. */
	uint8_t ports[PLAN_MAX_ALL_PORTS];
	uint8_t switches[PLAN_MAX_SWITCHES];
};

/* @entry matters only after a flood, or at a switch that has no route and so floods. */
static bool routes_loop(struct walk *walk, struct plan_place entry, bool flooded)
{
	const struct plan_switch *sw = &walk->plan->switches[entry.sw];
	const struct plan_route *route = find_route(sw, sw->route_count, walk->address);
	uint8_t *visit = &walk->ports[walk->first_ports[entry.sw] + entry.port];

	if (!route)
		route = find_route(sw, sw->route_count, PLAN_ANY_ADDRESS);
	if (!route && !plan_port_floods(&sw->ports[entry.port]))
		return false;
	if (route && !flooded)
		visit = &walk->switches[entry.sw];
	if (*visit != UNSEEN)
		return *visit == ON_PATH;

	*visit = ON_PATH;
	for (unsigned int i = 0; i < (route ? route->count : sw->port_count); i++) {
		unsigned int number = route ? sw->hops[route->first + i] : i;
		const struct plan_port *port = &sw->ports[number];

		/* No frame turns back, but two routes that point at each other are a mistake. */
		if (number == entry.port && (flooded || !route))
			continue;
		if (port->peer == PLAN_PEER_SWITCH && (route || plan_port_floods(port)) &&
		    routes_loop(walk, port->far, !route))
			return true;
	}
	*visit = CLEARED;
	return false;
}

static bool leads_into_loop(const struct plan *plan, const unsigned int *first_ports,
			    unsigned int from, uint64_t address)
{
	struct walk walk = { .plan = plan, .address = address, .first_ports = first_ports };

	return routes_loop(&walk, (struct plan_place){ .sw = from }, false);
}

/* Neither shortest paths nor floods make a loop, so any loop has a route that a line gave. */
static bool check_routes(const struct plan *plan, struct plan_error *error)
{
	unsigned int first_ports[PLAN_MAX_SWITCHES] = {};

	for (unsigned int at = 1; at < plan->switch_count; at++)
		first_ports[at] = first_ports[at - 1] + plan->switches[at - 1].port_count;
	for (unsigned int at = 0; at < plan->switch_count; at++) {
		const struct plan_switch *sw = &plan->switches[at];

		for (unsigned int i = 0; i < sw->route_count; i++) {
			if (sw->routes[i].given &&
			    leads_into_loop(plan, first_ports, at, sw->routes[i].address))
				return plan_refuse(error, "a route of switch %s leads into a loop",
						   sw->name);
		}
	}
	return true;
}

/* @entry is the port by which the flood came. */
static bool flood_loops(const struct plan *plan, unsigned int at, const struct plan_port *entry,
			bool *reached)
{
	const struct plan_switch *sw = &plan->switches[at];

	if (reached[at])
		return true;
	reached[at] = true;
	for (const struct plan_port *port = sw->ports; port < sw->ports + sw->port_count; port++)
		if (port != entry && port->peer == PLAN_PEER_SWITCH && plan_port_floods(port) &&
		    plan_port_floods(far_port(plan, port)) &&
		    flood_loops(plan, port->far.sw, far_port(plan, port), reached))
			return true;
	return false;
}

bool topology_complete(struct plan *plan, struct plan_error *error)
{
	bool reached[PLAN_MAX_SWITCHES] = {};

	grow_trees(plan);
	for (unsigned int at = 0; at < plan->switch_count; at++)
		if (!reached[at] && flood_loops(plan, at, NULL, reached))
			return plan_refuse(error, "flood=on makes a loop that reaches switch %s",
					   plan->switches[at].name);
	if (!route_hosts(plan))
		return plan_refuse(error, "no memory for the routes");
	return check_routes(plan, error);
}
