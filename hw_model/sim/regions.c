// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "sim/fatal.h"
#include "sim/regions.h"

/* So many switches and their hosts fit in the CPU's caches and its TLB. */
#define REGION_SWITCHES		24
#define LEAST_SWITCHES		128
/* In less time, too little happens in a region. */
#define LEAST_LOOKAHEAD_NS	100

/* Any other flow acts on its two hosts at times that no cable delays. */
static bool all_flows_run_by_themselves(const struct traffic *traffic)
{
	for (size_t i = 0; i < traffic->flow_count; i++) {
		const struct flow_spec *spec = &traffic->flows[i].spec;

		if (spec->waits || spec->feeder_count || spec->rate)
			return false;
	}
	return true;
}

static uint64_t lookahead_ns(const struct fabric *fabric)
{
	uint64_t least = UINT64_MAX;

	for_each_cabled_port(place, fabric->plan)
		if (plan_port_at(fabric->plan, place)->peer == PLAN_PEER_SWITCH)
			least = min_u64(least, fabric_link(fabric, place)->delay_ns);
	return least;
}

static uint16_t region_of(unsigned int sw)
{
	return sw / REGION_SWITCHES + 1;
}

void regions_divide(struct scenario *scenario)
{
	struct fabric *fabric = &scenario->fabric;
	const struct plan *plan = fabric->plan;
	uint16_t count = region_of(plan->switch_count - 1);
	uint64_t lookahead = lookahead_ns(fabric);

	if (plan->switch_count < LEAST_SWITCHES || lookahead < LEAST_LOOKAHEAD_NS ||
	    !all_flows_run_by_themselves(&scenario->traffic))
		return;
	event_queue_divide(scenario_queue(scenario), must_allocate(count, sizeof(struct event_wheel)),
			   count, lookahead);
	for (unsigned int sw = 0; sw < plan->switch_count; sw++)
		fabric_switch_event(fabric, sw)->region = region_of(sw);
	/* An arrival belongs to the receiver, and a host to its switch. */
	for_each_cabled_port(place, plan)
		fabric_link(fabric, place)->reverse->arrival.region = region_of(place.sw);
	for (unsigned int i = 0; i < plan->host_count; i++) {
		struct node *node = &scenario->nodes[i];

		node->timer.region = region_of(plan->hosts[i].place.sw);
		node->link.reverse->arrival.region = node->timer.region;
	}
}

void regions_free(struct scenario *scenario)
{
	free(scenario_queue(scenario)->regions);
}
