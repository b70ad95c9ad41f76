// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "switch/buffer.h"
#include "switch/drop.h"
#include "switch/forward.h"
#include "switch/lag.h"
#include "util/random.h"
#include "wire/ip.h"
#include "wire/trim.h"

struct arrival forward_classify(struct switch_port *port, const uint8_t *frame, size_t len)
{
	const struct frame_marks marks = rnic_marks_of_frame(frame, len);
	const uint8_t *bth = extended_bth(frame, len, &marks);
	uint8_t priority = rnic_classify(port->classifier, &marks);

	if (priority == DCB_NO_PRIORITY)
		priority = port->settings->default_priority;
	if (bth && port->settings->trim & BIT(priority) && goes_ahead(bth))
		priority = port->settings->trim_priority;
	return (struct arrival){
		.port = port, .frame = frame, .len = len, .marks = marks,
		.vlan = marks.vlan_tci & VLAN_ID_MASK, .priority = priority, .extended_bth = bth,
	};
}

static uint64_t hash_words(uint64_t hash, const uint8_t *data, size_t len)
{
	for (size_t i = 0; i < len; i += sizeof(uint32_t))
		hash = random_mix(hash ^ get_be32(data + i));
	return hash;
}

/* Of IP, the addresses, protocol and ports. Of anything else, the MAC addresses. */
static uint64_t hash_flow(const struct eth_switch *sw, const struct arrival *in)
{
	struct ip_layout ip;
	uint64_t hash;

	if (!rnic_ip_locate(&ip, in->frame, in->len))
		return hash_words(sw->flow_salt, in->frame, ETHER_TYPE_AT);
	hash = hash_words(sw->flow_salt, in->frame + ip.addresses_at, ip.addresses_size);
	if ((ip.protocol == PROTOCOL_UDP || ip.protocol == PROTOCOL_TCP) && !ip.fragment &&
	    ip.payload_at + sizeof(uint32_t) <= in->len)
		hash = hash_words(hash, in->frame + ip.payload_at, sizeof(uint32_t));
	return random_mix(hash ^ ip.protocol);
}

static bool turns_back(const struct eth_switch *sw, const struct arrival *in,
		       const struct switch_port *to)
{
	return (to == in->port || (to->in_lag && lag_joins(sw, to, in->port))) && !in->routed;
}

static struct switch_port *member_for(struct eth_switch *sw, const struct arrival *in,
				      struct switch_port *port)
{
	return port->in_lag ? lag_choose(sw, port, hash_flow(sw, in)) : port;
}

/* How long a frame would wait there, in bytes. */
static uint64_t backlog(const struct eth_switch *sw, const struct switch_port *port,
			unsigned int priority)
{
	return priority_at(sw, port, priority)->counters.queue_bytes +
	       !rnic_pacer_ready(&port->pacer, sw->now) +
	       (port->stopped & BIT(priority) ? UINT32_MAX : 0);
}

static __attribute__((noinline)) struct switch_port *
least_loaded(struct eth_switch *sw, const struct arrival *in, const struct hops *hops)
{
	unsigned int first = random_next(&sw->contention) % hops->count;
	struct switch_port *best = NULL;

	for (unsigned int i = 0; i < hops->count; i++) {
		struct switch_port *port = &sw->ports[hops->ports[(first + i) % hops->count]];

		if (turns_back(sw, in, port))
			continue;
		port = member_for(sw, in, port);
		if (!best || !best->up ||
		    (port->up && backlog(sw, port, in->priority) < backlog(sw, best, in->priority)))
			best = port;
	}
	return best;
}

/* Only selective repeat bears packets that overtake each other. */
static bool may_adapt(const struct eth_switch *sw, const struct arrival *in)
{
	return sw->settings.adaptive && in->extended_bth &&
	       (in->extended_bth[BTH_SIZE] & (SETH_SELECTIVE | SETH_ONE_PATH)) == SETH_SELECTIVE;
}

unsigned int forward_first_choice(const struct eth_switch *sw, const struct arrival *in,
				  const struct hops *hops)
{
	return hops->count > 1 ? hash_flow(sw, in) % hops->count : 0;
}

struct switch_port *forward_choose(struct eth_switch *sw, const struct arrival *in,
				   const struct hops *hops)
{
	unsigned int first = forward_first_choice(sw, in, hops);
	struct switch_port *down = NULL;

	if (hops->count > 1 && may_adapt(sw, in))
		return least_loaded(sw, in, hops);
	for (unsigned int i = 0; i < hops->count; i++) {
		struct switch_port *port = &sw->ports[hops->ports[(first + i) % hops->count]];

		if (turns_back(sw, in, port))
			continue;
		port = member_for(sw, in, port);
		if (port->up)
			return port;
		down = port;
	}
	return down;
}

bool forward_passes(struct eth_switch *sw, struct switch_port *port, enum direction direction,
		    const struct arrival *in)
{
	if (!port->up)
		switch_drop(sw, port, direction, in->priority, SWITCH_DROP_LINK_DOWN,
			    "a frame from port %u", in->port->number);
	else if (!carries_vlan(port, in))
		switch_drop(sw, port, direction, in->priority, SWITCH_DROP_VLAN,
			    "not a member of VLAN %u", in->vlan);
	else if (rnic_ether_payload_size(in->frame, in->len) > port->settings->mtu)
		switch_drop(sw, port, direction, in->priority, SWITCH_DROP_MTU,
			    "a frame of %zu bytes, with an MTU of %u", in->len, port->settings->mtu);
	else
		return true;
	return false;
}

bool forward_loses(struct eth_switch *sw, struct switch_port *port, enum direction direction,
		   const uint8_t *frame, size_t len)
{
	if (random_next(&sw->contention) % SETTING_ONE >= port->settings->loss)
		return false;
	switch_drop(sw, port, direction, forward_classify(port, frame, len).priority,
		    SWITCH_DROP_LOSS, "the link lost a frame of %zu bytes", len);
	return true;
}

static unsigned int add_target(struct eth_switch *sw, const struct arrival *in,
			       struct switch_port *to, unsigned int count)
{
	if (forward_passes(sw, to, EGRESS, in) && buffer_admits(sw, in, to, false) == ADMITTED)
		sw->targets[count++] = to->number;
	return count;
}

static void store(struct eth_switch *sw, const struct arrival *in, unsigned int targets)
{
	if (targets && !buffer_store(sw, in, targets))
		sw->out_of_memory = true;
}

static __attribute__((noinline)) void forward_or_trim(struct eth_switch *sw,
						      const struct arrival *in,
						      struct switch_port *to)
{
	enum admission admission = forward_passes(sw, to, EGRESS, in) ?
				   buffer_admits(sw, in, to, true) : REFUSED;
	uint8_t frame[ROCE_MAX_HEADERS];
	struct arrival headers = *in;

	sw->targets[0] = to->number;
	if (admission != TO_BE_TRIMMED) {
		store(sw, in, admission == ADMITTED);
		return;
	}
	headers.frame = frame;
	headers.len = rnic_trim(frame, in->frame, in->extended_bth);
	headers.extended_bth = NULL;
	headers.priority = to->settings->trim_priority;
	if (headers.len)
		store(sw, &headers, add_target(sw, &headers, to, 0));
}

void forward_to(struct eth_switch *sw, const struct arrival *in, struct switch_port *to)
{
	if (in->extended_bth && to->settings->trim & BIT(in->priority) &&
	    can_be_trimmed(in->extended_bth))
		forward_or_trim(sw, in, to);
	else
		store(sw, in, add_target(sw, in, to, 0));
}

void forward_flood(struct eth_switch *sw, const struct arrival *in)
{
	unsigned int count = 0;

	for (struct switch_port *to = sw->ports; to < sw->ports + sw->port_count; to++)
		if (to->up && to->floods && carries_vlan(to, in) && !turns_back(sw, in, to) &&
		    member_for(sw, in, to) == to)
			count = add_target(sw, in, to, count);
	store(sw, in, count);
}

void forward_learn(struct eth_switch *sw, const struct arrival *in)
{
	uint64_t source = mac_number(in->frame + MAC_SIZE);

	if (!sw->ops->planned_hosts_only)
		addresses_learn(&sw->addresses, source, in->vlan, in->port->number, sw->now);
	if (sw->addresses.movable && in->port->host != PLAN_NOWHERE)
		addresses_follow(&sw->addresses, source, in->port->host);
}

void forward_stop_at_router(struct eth_switch *sw, const struct arrival *in)
{
	if (in->marks.roce_v1)
		switch_drop(sw, in->port, INGRESS, in->priority, SWITCH_DROP_NOT_ROUTABLE,
			    "RoCE v1 has no IP header, so it stops at a router; use a RoCE v2 GID");
	else if (in->marks.ip)
		switch_drop(sw, in->port, INGRESS, in->priority, SWITCH_DROP_NOT_ROUTABLE,
			    "%012" PRIx64 " is beyond a router, which a link-local address cannot cross",
			    mac_number(in->frame));
	else
		switch_drop(sw, in->port, INGRESS, in->priority, SWITCH_DROP_NOT_ROUTABLE,
			    "a frame of type %#06x is not IP, so it stops at a router",
			    arrival_type(in));
}

void forward_bridge(struct eth_switch *sw, const struct arrival *in)
{
	bool off_tree = in->port->to_switch && !in->port->floods, has_route = false;
	uint64_t destination = mac_number(in->frame);
	const struct hops *hops = NULL;
	struct switch_port *to;

	if (!mac_is_multicast(in->frame)) {
		hops = addresses_route(&sw->addresses, destination);
		has_route = hops;
		if (!hops)
			hops = addresses_learned(&sw->addresses, destination, in->vlan, sw->now);
		if (!hops) {
			hops = addresses_route(&sw->addresses, PLAN_ANY_ADDRESS);
			has_route = hops;
		}
	}
	/* A frame with a route may have left the tree, and then does not show the way back along it. */
	if (!in->port->to_switch || !(has_route || off_tree))
		forward_learn(sw, in);

	if (!hops && !off_tree) {
		forward_flood(sw, in);
		return;
	}
	to = hops ? forward_choose(sw, in, hops) : NULL;
	if (!to)
		switch_drop(sw, in->port, INGRESS, in->priority, SWITCH_DROP_NO_ROUTE,
			    "%012" PRIx64 " %s", destination, !hops ? "would flood from off the tree" :
			    hops->count ? "lies back this way" : "is cut off");
	else if (sw->routes && to->to_switch)
		forward_stop_at_router(sw, in);
	else
		forward_to(sw, in, to);
}
