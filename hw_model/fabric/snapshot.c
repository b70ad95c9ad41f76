// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "fabric/snapshot.h"
#include "switch/plan_snapshot.h"
#include "switch/snapshot.h"

/* A link's arrival and its release, and the event of its sender. */
#define EVENTS_PER_LINK	3

/* The order of this list is part of the format. */
static void snapshot_events(struct marshal *m, struct fabric *fabric,
			    const struct fabric_sender *senders, unsigned int sender_count)
{
	size_t most = 1 + (size_t)EVENTS_PER_LINK * sender_count, count = 0;
	const struct plan *plan = fabric->plan;
	struct event **events;

	for (unsigned int i = 0; i < plan->switch_count; i++)
		most += (size_t)EVENTS_PER_LINK * plan->switches[i].port_count;
	events = calloc(most, sizeof(struct event *));
	if (!events) {
		marshal_allocated(m, false);
		return;
	}

	events[count++] = &fabric->convergence;
	for (unsigned int i = 0; i < plan->switch_count; i++)
		events[count++] = fabric_switch_event(fabric, i);
	for_each_cabled_port(place, plan)
		count += link_list_events(fabric_link(fabric, place), events + count);
	for (unsigned int i = 0; i < sender_count; i++) {
		count += link_list_events(senders[i].link, events + count);
		events[count++] = senders[i].event;
	}
	event_queue_snapshot(m, &fabric->medium.events, events, count);
	free(events);
}

/* Gives the switches and links all that follows from the plan and from the links' light. */
static void configure(struct fabric *fabric)
{
	const struct plan *plan = fabric->plan;

	for (unsigned int i = 0; i < plan->switch_count; i++) {
		switch_configure(fabric->switches[i], plan);
		switch_reroute(fabric->switches[i], plan);
	}
	for_each_cabled_port(place, plan) {
		bool enabled = plan_port_enabled(plan, plan_port_at(plan, place));
		struct link *out = fabric_link(fabric, place), *in = out->reverse;

		out->up = enabled && !out->dark;
		in->up = enabled && !in->dark;
		switch_set_link(fabric->switches[place.sw], place.port, in->up);
	}
}

void fabric_snapshot(struct marshal *m, struct fabric *fabric, const struct fabric_sender *senders,
		     unsigned int sender_count)
{
	snapshot_events(m, fabric, senders, sender_count);
	plan_snapshot(m, fabric->plan);
	for_each_cabled_port(place, fabric->plan)
		link_snapshot(m, fabric_link(fabric, place));
	for (unsigned int i = 0; i < sender_count; i++)
		link_snapshot(m, senders[i].link);
	if (m->failure)
		return;
	if (m->loading)
		configure(fabric);
	for (unsigned int i = 0; i < fabric->plan->switch_count; i++)
		switch_snapshot(m, fabric->switches[i]);
}
