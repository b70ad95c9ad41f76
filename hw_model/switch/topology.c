// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "switch/values.h"
#include "switch/topology.h"

enum visit { UNSEEN, ON_PATH, CLEARED };

static struct plan_port *far_port(const struct plan *plan, const struct plan_port *port)
{
	return plan_port_at(plan, port->far);
}

bool route_add(struct plan_switch *sw, uint64_t address, const uint32_t *set)
{
	struct plan_route *routes = reallocarray(sw->routes, sw->route_count + 1, sizeof(*routes));
	unsigned int first = sw->hop_count;
	uint16_t *hops;

	if (!routes)
		return false;
	sw->routes = routes;
	hops = reallocarray(sw->hops, first + sw->port_count, sizeof(*hops));
	if (!hops)
		return false;
	sw->hops = hops;
	for (unsigned int port = 0; port < sw->port_count; port++)
		if (set_has(set, port))
			hops[sw->hop_count++] = port;
	routes[sw->route_count++] = (struct plan_route){
		.address = address, .first = first, .count = sw->hop_count - first,
		.home = PLAN_NOWHERE,
	};
	return true;
}

static int compare_routes(const void *a, const void *b)
{
	const struct plan_route *first = a, *second = b;

	return (first->address > second->address) - (first->address < second->address);
}

/* NULL if the switch has none in force. */
static struct plan_route *find_route(const struct plan_switch *sw, uint64_t address)
{
	const struct plan_route wanted = { .address = address };
	struct plan_route *route = NULL;

	if (sw->route_count)
		route = bsearch(&wanted, sw->routes, sw->route_count, sizeof(wanted),
				compare_routes);
	return route && !route->withdrawn ? route : NULL;
}

static void index_routes(struct plan *plan, struct plan_switch *sw)
{
	if (!sw->route_count)
		return;
	qsort(sw->routes, sw->route_count, sizeof(*sw->routes), compare_routes);
	for (struct plan_host *host = plan->hosts; host < plan->hosts + plan->host_count; host++) {
		struct plan_route *route = find_route(sw, mac_number(host->mac));

		if (route)
			route->home = host->place.sw;
	}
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

			if (port->peer != PLAN_PEER_SWITCH || port->failed ||
			    distance[port->far.sw] != PLAN_NOWHERE)
				continue;
			if (tree) {
				if (!port->settings.flood || !far_port(plan, port)->settings.flood)
					continue;
				port->floods = true;
				far_port(plan, port)->floods = true;
			}
			distance[port->far.sw] = distance[queue[next]] + 1;
			queue[queued++] = port->far.sw;
		}
	}
}

/* With @forced, a link with flood=on floods though the tree leaves it out. */
static void grow_trees(struct plan *plan, bool forced)
{
	uint16_t distance[PLAN_MAX_SWITCHES];

	for_each_plan_port(port, plan)
		port->floods = port->peer == PLAN_PEER_SWITCH ?
			       forced && port->settings.flood == true && !port->failed :
			       port->settings.flood != false;
	memset(distance, 0xff, sizeof(distance));
	for (unsigned int root = 0; !plan->settings.routed && root < plan->switch_count; root++)
		if (distance[root] == PLAN_NOWHERE)
			explore(plan, root, distance, true);
}

static void measure_distances(struct plan *plan)
{
	memset(plan->distances, 0xff, plan->switch_count * sizeof(*plan->distances));
	for (unsigned int to = 0; to < plan->switch_count; to++)
		explore(plan, to, plan->distances[to], false);
}

/* Follows the frames for one address. */
struct walk {
	const struct plan *plan;
	uint64_t address;
	uint16_t home;
	const unsigned int *first_ports;	/* each switch's place in @ports */
	/* Where a flood plays a part, the way on depends on the port of entry. */
	uint8_t ports[PLAN_MAX_ALL_PORTS];
	uint8_t switches[PLAN_MAX_SWITCHES];
};

/* @entry matters only after a flood, or at a switch that has no route and so floods. */
static bool routes_loop(struct walk *walk, struct plan_place entry, bool flooded)
{
	const struct plan_switch *sw = &walk->plan->switches[entry.sw];
	const struct plan_route *route = find_route(sw, walk->address);
	uint8_t *visit = &walk->ports[walk->first_ports[entry.sw] + entry.port];
	bool to_host = walk->home != PLAN_NOWHERE, routed;

	if (!route && !to_host)
		route = find_route(sw, PLAN_ANY_ADDRESS);
	routed = route || to_host;
	if (!routed && !sw->ports[entry.port].floods)
		return false;
	if (routed && !flooded)
		visit = &walk->switches[entry.sw];
	if (*visit != UNSEEN)
		return *visit == ON_PATH;

	*visit = ON_PATH;
	for (unsigned int i = 0; i < (route ? route->count : sw->port_count); i++) {
		unsigned int number = route ? sw->hops[route->first + i] : i;
		const struct plan_port *port = &sw->ports[number];

		/* No frame turns back, but two routes that point at each other are a mistake. */
		if (port->peer != PLAN_PEER_SWITCH || port->failed ||
		    (number == entry.port && (flooded || !routed)))
			continue;
		if ((route || (to_host ? topology_leads_to(walk->plan, entry.sw, port, walk->home) :
					 port->floods)) &&
		    routes_loop(walk, port->far, !routed))
			return true;
	}
	*visit = CLEARED;
	return false;
}

static bool leads_into_loop(const struct plan *plan, const unsigned int *first_ports,
			    unsigned int from, const struct plan_route *route)
{
	struct walk walk = {
		.plan = plan, .address = route->address, .home = route->home,
		.first_ports = first_ports,
	};

	return routes_loop(&walk, (struct plan_place){ .sw = from }, false);
}

static void withdraw_everywhere(struct plan *plan, uint64_t address)
{
	for (unsigned int i = 0; i < plan->switch_count; i++) {
		struct plan_route *route = find_route(&plan->switches[i], address);

		if (route)
			route->withdrawn = true;
	}
}

/*
 * Neither shortest paths nor floods make a loop, so any loop has a route that a line gave.
 * Returns the first switch that had one, or NULL.
 */
static const struct plan_switch *withdraw_loops(struct plan *plan)
{
	unsigned int first_ports[PLAN_MAX_SWITCHES] = {};
	const struct plan_switch *first = NULL;

	for (unsigned int at = 1; at < plan->switch_count; at++)
		first_ports[at] = first_ports[at - 1] + plan->switches[at - 1].port_count;
	for (unsigned int at = 0; at < plan->switch_count; at++) {
		const struct plan_switch *sw = &plan->switches[at];

		for (unsigned int i = 0; i < sw->route_count; i++) {
			if (sw->routes[i].withdrawn ||
			    !leads_into_loop(plan, first_ports, at, &sw->routes[i]))
				continue;
			withdraw_everywhere(plan, sw->routes[i].address);
			first = first ? first : sw;
		}
	}
	return first;
}

static void withdraw_dead_routes(struct plan_switch *sw)
{
	for (unsigned int i = 0; i < sw->route_count; i++) {
		struct plan_route *route = &sw->routes[i];

		route->withdrawn = true;
		for (unsigned int hop = 0; hop < route->count; hop++)
			route->withdrawn &= sw->ports[sw->hops[route->first + hop]].failed;
	}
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
		if (port != entry && port->peer == PLAN_PEER_SWITCH && port->floods &&
		    far_port(plan, port)->floods &&
		    flood_loops(plan, port->far.sw, far_port(plan, port), reached))
			return true;
	return false;
}

/* Returns a switch that a loop of floods reaches, or NULL. */
static const struct plan_switch *find_flood_loop(const struct plan *plan)
{
	bool reached[PLAN_MAX_SWITCHES] = {};

	for (unsigned int at = 0; at < plan->switch_count; at++)
		if (!reached[at] && flood_loops(plan, at, NULL, reached))
			return &plan->switches[at];
	return NULL;
}

void topology_reroute(struct plan *plan)
{
	grow_trees(plan, true);
	if (find_flood_loop(plan))
		grow_trees(plan, false);
	measure_distances(plan);
	for (unsigned int i = 0; i < plan->switch_count; i++)
		withdraw_dead_routes(&plan->switches[i]);
	/* Withdrawing a default route changes the way for other addresses. */
	while (withdraw_loops(plan))
		;
}

/* A router has no use for a route to a MAC address, but takes one to a host for its IP addresses. */
static bool suits_routers(const struct plan *plan, struct plan_error *error)
{
	for (const struct plan_switch *sw = plan->switches; sw < plan->switches + plan->switch_count;
	     sw++) {
		bool good = true;

		for (unsigned int i = 0; i < sw->route_count; i++)
			good &= sw->routes[i].home != PLAN_NOWHERE;
		for (unsigned int i = 0; i < sw->hop_count; i++)
			good &= sw->ports[sw->hops[i]].peer == PLAN_PEER_SWITCH;
		if (!good)
			return plan_refuse(error, "switch %s is a router, so its routes must lead "
					   "over links to the plan's hosts", sw->name);
		for (unsigned int i = 0; i < sw->port_count; i++)
			if (sw->ports[i].peer == PLAN_PEER_SWITCH && sw->ports[i].floods)
				return plan_refuse(error, "switch %s is a router, so its links "
						   "cannot have flood=on", sw->name);
	}
	return true;
}

bool topology_complete(struct plan *plan, struct plan_error *error)
{
	const struct plan_switch *sw;
	bool any_shut = false;

	plan->distances = calloc(plan->switch_count, sizeof(*plan->distances));
	if (!plan->distances)
		return plan_refuse(error, "no memory for the routes");
	grow_trees(plan, true);
	sw = find_flood_loop(plan);
	if (sw)
		return plan_refuse(error, "flood=on makes a loop that reaches switch %s", sw->name);
	measure_distances(plan);
	for (unsigned int i = 0; i < plan->switch_count; i++)
		index_routes(plan, &plan->switches[i]);
	if (plan->settings.routed && !suits_routers(plan, error))
		return false;
	sw = withdraw_loops(plan);
	if (sw)
		return plan_refuse(error, "a route of switch %s leads into a loop", sw->name);

	for_each_plan_port(port, plan) {
		port->failed = port->peer == PLAN_PEER_SWITCH && !plan_port_enabled(plan, port);
		any_shut |= port->failed;
	}
	if (any_shut)
		topology_reroute(plan);
	return true;
}
