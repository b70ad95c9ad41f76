// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/forward.h"
#include "switch/prefetch.h"
#include "util/prefetch.h"

/* free() reads the word before the packet. */
#define BEFORE_COPY	(sizeof(size_t) + sizeof(struct packet))
#define MOST_TIMERS	64

void switch_prefetch(const struct eth_switch *sw)
{
	prefetch_members(sw, ops, targets);
}

static void prefetch_accounts(const struct port_priority *prio)
{
	prefetch_members(prio, head, counters.headroom_peak);
}

static unsigned int prefetch_egress(const struct eth_switch *sw, const struct switch_port *out)
{
	prefetch_members(out, settings, lacp.due_ns);
	for_each_priority(priority, sw->priorities_used)
		prefetch_accounts(priority_at(sw, out, priority));
	prefetch(&sw->port_timers[out - sw->ports]);
	return out - sw->ports;
}

/* Most ports share the first one's. */
static void prefetch_rules(const struct eth_switch *sw)
{
	prefetch_members(sw->rules, settings.ecn_kmax, settings.vlans[0]);
}

void switch_prefetch_ingress(const struct eth_switch *sw, unsigned int port, const uint8_t *frame)
{
	const struct switch_port *in = &sw->ports[port];

	prefetch_rules(sw);
	prefetch(sw->timers.min);
	if (mac_is_multicast(frame)) {
		/* Most likely it is a pause. */
		prefetch_egress(sw, in);
		switch_prefetch_timers(sw);
		for_each_priority(priority, sw->priorities_used)
			prefetch_members(priority_at(sw, in, priority), stopped, last_pause_ns);
		return;
	}
	prefetch(&sw->plan->hosts[plan_find_host(sw->plan, mac_number(frame)) % PLAN_MAX_HOSTS]);
	prefetch_members(in, settings, line);
	prefetch_whole(&sw->rules->classifier);
	for_each_priority(priority, sw->priorities_used)
		prefetch_accounts(priority_at(sw, in, priority));
}

void switch_prefetch_hops(const struct eth_switch *sw, const uint8_t *frame)
{
	unsigned int host = plan_find_host(sw->plan, mac_number(frame));

	if (host != PLAN_NOWHERE)
		prefetch(addresses_to_host(&sw->addresses, host));
	prefetch_bytes(sw->addresses.route_ports, 3 * CACHE_LINE);
	prefetch(sw->targets);
}

unsigned int switch_prefetch_egress(const struct eth_switch *sw, const uint8_t *frame, size_t len)
{
	const struct hops *hops = mac_is_multicast(frame) ? NULL :
				  addresses_route(&sw->addresses, mac_number(frame));
	const struct arrival in = { .frame = frame, .len = len };

	if (!hops || !hops->count)
		return PLAN_NOWHERE;
	return prefetch_egress(sw, &sw->ports[hops->ports[forward_first_choice(sw, &in, hops)]]);
}

void switch_prefetch_tail(const struct eth_switch *sw, unsigned int port)
{
	const struct switch_port *out = &sw->ports[port];

	for_each_priority(priority, out->queued)
		prefetch(priority_at(sw, out, priority)->tail);
	if (sw->timers.min)
		prefetch(sw->timers.min->child);
}

void switch_prefetch_timers(const struct eth_switch *sw)
{
	prefetch_bytes(sw->port_timers,
		       min_u32(sw->port_count, MOST_TIMERS) * sizeof(*sw->port_timers));
}

uint64_t switch_prefetch_due(const struct eth_switch *sw, uint64_t at)
{
	uint64_t due = 0;

	if (!sw->timers.min || sw->timers.min->key > at)
		return 0;
	prefetch_rules(sw);
	for (unsigned int port = 0; port < min_u32(sw->port_count, MOST_TIMERS); port++)
		due |= (uint64_t)(rnic_heap_holds(&sw->port_timers[port]) &
				  (sw->port_timers[port].key <= at)) << port;
	for (uint64_t rest = due; rest; rest &= rest - 1)
		prefetch_egress(sw, &sw->ports[__builtin_ctzll(rest)]);
	return due;
}

void switch_prefetch_head(const struct eth_switch *sw, unsigned int port)
{
	const struct switch_port *out = &sw->ports[port];

	for_each_priority(priority, out->queued)
		prefetch_bytes((const char *)priority_at(sw, out, priority)->head - BEFORE_COPY,
			       BEFORE_COPY + sizeof(struct copy) + stored_size(sw, PREFETCH_FRAME_BYTES));
}

void switch_prefetch_release(const struct eth_switch *sw, unsigned int port)
{
	const struct switch_port *out = &sw->ports[port];

	for_each_priority(priority, out->queued) {
		const struct switch_port *in = priority_at(sw, out, priority)->head->packet->ingress;

		prefetch_members(in, settings, pauses);
		prefetch_members(priority_at(sw, in, priority), counters.ingress_bytes,
				 counters.headroom_bytes);
	}
}
