// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "switch/buffer.h"
#include "switch/drop.h"
#include "switch/ingress.h"
#include "switch/lldp.h"
#include "switch/pfc.h"
#include "util/random.h"
#include "wire/ip.h"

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

/* The flow's hop, or the next that works. Failing that, one that is down, or NULL. */
static struct switch_port *choose_hop(struct eth_switch *sw, const struct arrival *in,
				      const struct hops *hops)
{
	unsigned int first = hops->count > 1 ? hash_flow(sw, in) % hops->count : 0;
	struct switch_port *down = NULL;

	for (unsigned int i = 0; i < hops->count; i++) {
		struct switch_port *port = &sw->ports[hops->ports[(first + i) % hops->count]];

		if (port == in->port)
			continue;
		if (port->up)
			return port;
		down = port;
	}
	return down;
}

static bool carries_vlan(const struct switch_port *port, const struct arrival *in)
{
	return set_has(port->settings.vlans, in->vlan);
}

static bool port_passes(struct eth_switch *sw, struct switch_port *port, enum direction direction,
			const struct arrival *in)
{
	if (!port->up)
		switch_drop(sw, port, direction, in->priority, SWITCH_DROP_LINK_DOWN,
			    "a frame from port %u", in->port->number);
	else if (!carries_vlan(port, in))
		switch_drop(sw, port, direction, in->priority, SWITCH_DROP_VLAN,
			    "not a member of VLAN %u", in->vlan);
	else if (rnic_ether_payload_size(in->frame, in->len) > port->settings.mtu)
		switch_drop(sw, port, direction, in->priority, SWITCH_DROP_MTU,
			    "a frame of %zu bytes, with an MTU of %u", in->len, port->settings.mtu);
	else
		return true;
	return false;
}

static unsigned int add_target(struct eth_switch *sw, const struct arrival *in,
			       struct switch_port *to, unsigned int count)
{
	if (port_passes(sw, to, EGRESS, in) && buffer_admits(sw, in, to))
		sw->targets[count++] = to->number;
	return count;
}

static unsigned int flood(struct eth_switch *sw, const struct arrival *in)
{
	unsigned int count = 0;

	for (struct switch_port *to = sw->ports; to < sw->ports + sw->port_count; to++)
		if (to != in->port && to->up && to->floods && carries_vlan(to, in))
			count = add_target(sw, in, to, count);
	return count;
}

/* Fills sw->targets, and returns how many there are. */
static unsigned int forward(struct eth_switch *sw, const struct arrival *in)
{
	bool off_tree = in->port->to_switch && !in->port->floods, routed = false;
	uint64_t destination = mac_number(in->frame);
	const struct hops *hops = NULL;
	struct switch_port *to;

	if (!mac_is_multicast(in->frame)) {
		hops = addresses_route(&sw->addresses, destination);
		routed = hops;
		if (!hops)
			hops = addresses_learned(&sw->addresses, destination, in->vlan, sw->now);
		if (!hops) {
			hops = addresses_route(&sw->addresses, PLAN_ANY_ADDRESS);
			routed = hops;
		}
	}
	/* A routed frame may have left the tree, and then does not show the way back along it. */
	if (!in->port->to_switch || !(routed || off_tree))
		addresses_learn(&sw->addresses, mac_number(in->frame + MAC_SIZE), in->vlan,
				in->port->number, sw->now);

	if (!hops && !off_tree)
		return flood(sw, in);
	to = hops ? choose_hop(sw, in, hops) : NULL;
	if (to)
		return add_target(sw, in, to, 0);
	switch_drop(sw, in->port, INGRESS, in->priority, SWITCH_DROP_NO_ROUTE, "%012" PRIx64 " %s",
		    destination, !hops ? "would flood from off the tree" :
		    hops->count ? "lies back this way" : "is cut off");
	return 0;
}

/* Returns true if the frame is for the switch itself, or for nobody. */
static bool ends_here(struct eth_switch *sw, struct switch_port *port, const uint8_t *frame,
		      size_t len)
{
	if (len < ETHER_HEADER_SIZE || len > SWITCH_MAX_FRAME)
		switch_drop(sw, port, INGRESS, 0, SWITCH_DROP_MALFORMED, "a frame of %zu bytes",
			    len);
	else if (mac_is_multicast(frame + MAC_SIZE))
		switch_drop(sw, port, INGRESS, 0, SWITCH_DROP_MALFORMED, "group source %012" PRIx64,
			    mac_number(frame + MAC_SIZE));
	else if (ether_is_control(frame, len))
		pfc_receive(sw, port, frame, len);
	else if (!mac_is_link_local(frame))
		return false;
	else if (get_be16(frame + ETHER_TYPE_AT) == ETHER_TYPE_LLDP)
		lldp_answer(sw, port);
	return true;
}

bool ingress_receive(struct eth_switch *sw, struct switch_port *port, const uint8_t *frame,
		     size_t len)
{
	struct arrival in = { .port = port, .frame = frame, .len = len };
	struct switch_counters *counters;
	unsigned int targets;

	if (ends_here(sw, in.port, frame, len))
		return true;

	in.marks = rnic_marks_of_frame(frame, len);
	in.vlan = in.marks.tagged ? in.marks.vlan_tci & VLAN_ID_MASK : 0;
	in.priority = rnic_classify(&in.port->classifier, &in.marks);
	if (in.priority == DCB_NO_PRIORITY)
		in.priority = in.port->settings.default_priority;
	counters = &in.port->priorities[in.priority].counters;
	counters->rx_frames++;
	counters->rx_bytes += len;

	targets = port_passes(sw, in.port, INGRESS, &in) ? forward(sw, &in) : 0;
	return !targets || buffer_store(sw, &in, targets);
}
