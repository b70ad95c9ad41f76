// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/drop.h"
#include "switch/forward.h"
#include "switch/gateway.h"
#include "switch/icmp.h"
#include "switch/router.h"
#include "wire/trim.h"

/* ICMP errors are limited to a rate, as RFC 4443 demands. The burst is enough for traceroute. */
#define ERROR_INTERVAL_NS	NS_PER_MS
#define ERROR_BURST		64

/* A packet on its way through the router. */
struct transit {
	struct arrival in;
	struct datagram packet;
	bool own;		/* the router made it, so it has lost no hop and is owed no error */
};

#define drop(sw, transit, cause, ...) \
	switch_drop(sw, (transit)->in.port, INGRESS, (transit)->in.priority, cause, __VA_ARGS__)

static void route(struct eth_switch *sw, const struct transit *transit,
		  const struct subnet *subnet);

/* Its frames count against the port of the frame that caused them. */
static void send_own(struct eth_switch *sw, const struct transit *cause, const uint8_t *frame,
		     size_t len, const struct subnet *subnet)
{
	struct transit own = { .in = forward_classify(cause->in.port, frame, len), .own = true };

	if (datagram_parse(&own.packet, frame, len))
		route(sw, &own, subnet);
}

/* The subnet of a packet's source, if the router has anybody to answer there. */
static const struct subnet *way_back(const struct eth_switch *sw, const struct transit *transit)
{
	const struct ip_address *source = &transit->packet.source;
	const struct subnet *subnet = subnets_find(&sw->plan->subnets, source);

	if (!subnet || transit->own || (subnet->sw == sw->index && subnet_has_gateway(subnet, source)))
		return NULL;
	return subnet;
}

static void report(struct eth_switch *sw, const struct transit *transit, enum icmp_error error,
		   uint32_t mtu)
{
	const struct datagram *packet = &transit->packet;
	const struct subnet *subnet = way_back(sw, transit);
	const struct ip_address *source = &sw->plan->switches[sw->index].address[packet->ipv4];
	uint8_t frame[ICMP_MAX_ERROR];
	size_t len;

	if (!subnet || sw->errors_until_ns >= sw->now + ERROR_BURST * ERROR_INTERVAL_NS)
		return;
	if (error == ICMP_NO_PORT)
		source = &packet->destination;
	else if (subnet->sw == sw->index)
		source = &subnet->gateway;
	len = IS_ZERO(*source) ? 0 : icmp_build_error(frame, packet, error, mtu, source);
	if (!len)
		return;
	sw->errors_until_ns = max_u64(sw->errors_until_ns, sw->now) + ERROR_INTERVAL_NS;
	send_own(sw, transit, frame, len, subnet);
}

/* Without a port, it goes to every host. The frame has room to be padded. */
static void transmit(struct eth_switch *sw, struct arrival *out, uint8_t *frame, size_t len,
		     struct switch_port *to)
{
	out->frame = frame;
	out->len = room_for(len);
	memset(frame + len, 0, out->len - len);
	out->extended_bth = extended_bth(frame, out->len, &out->marks);
	if (to)
		forward_to(sw, out, to);
	else
		forward_flood(sw, out);
}

static void transmit_fragments(struct eth_switch *sw, struct arrival *out,
			       const struct datagram *whole, struct switch_port *to)
{
	size_t header_at = whole->header - out->frame, size;
	uint8_t frame[SWITCH_MAX_FRAME];

	memcpy(frame, out->frame, header_at);
	for (size_t done = 0; done < datagram_payload_size(whole); done += size) {
		size = datagram_fragment(whole, done, to->settings->mtu, frame + header_at);
		transmit(sw, out, frame, header_at + whole->header_size + size, to);
	}
}

/* A tag stays, since it has VLAN 0 and so only a priority. */
static void pass_on(struct eth_switch *sw, const struct transit *transit, const uint8_t *mac,
		    struct switch_port *to)
{
	struct datagram packet = transit->packet;
	size_t header_at = packet.header - transit->in.frame, len = header_at + packet.size;
	bool too_big = to && to->up && packet.size > to->settings->mtu;
	struct arrival out = transit->in;
	uint8_t frame[SWITCH_MAX_FRAME];

	if (too_big && !packet.may_fragment) {
		switch_drop(sw, to, EGRESS, out.priority, SWITCH_DROP_MTU,
			    "a packet of %zu bytes for %s, with an MTU of %u", packet.size,
			    ip_text(&packet.destination).s, to->settings->mtu);
		report(sw, transit, ICMP_TOO_BIG, to->settings->mtu);
		return;
	}
	memcpy(mempcpy(mempcpy(frame, mac, MAC_SIZE), sw->mac, MAC_SIZE),
	       out.frame + ETHER_TYPE_AT, len - ETHER_TYPE_AT);
	if (!transit->own)
		datagram_count_hop(&packet, frame + header_at);
	out.routed = true;
	out.frame = frame;
	packet.header = frame + header_at;
	if (too_big)
		transmit_fragments(sw, &out, &packet, to);
	else
		transmit(sw, &out, frame, len, to);
}

static void refuse_route(struct eth_switch *sw, const struct transit *transit, const char *why)
{
	drop(sw, transit, SWITCH_DROP_NO_ROUTE, "%s %s", ip_text(&transit->packet.destination).s,
	     why);
	report(sw, transit, ICMP_NO_ROUTE, 0);
}

/* Of hops that lead on from the router, and so may lead back out of the ingress port. */
static struct switch_port *choose(struct eth_switch *sw, const struct transit *transit,
				  const struct hops *hops)
{
	struct arrival out = transit->in;

	out.routed = true;
	return forward_choose(sw, &out, hops);
}

static void route_to_host(struct eth_switch *sw, const struct transit *transit,
			  const struct subnet *subnet)
{
	const struct ip_address *destination = &transit->packet.destination;
	const uint8_t *mac = gateway_resolve(sw, &transit->in, subnet, destination);
	const struct hops *hops;
	struct switch_port *to;

	if (!mac) {
		drop(sw, transit, SWITCH_DROP_NO_NEIGHBOUR, "no host has answered for %s",
		     ip_text(destination).s);
		if (gateway_has_given_up(sw, destination))
			report(sw, transit, ICMP_NO_NEIGHBOUR, 0);
		return;
	}
	hops = addresses_route(&sw->addresses, mac_number(mac));
	if (!hops)
		hops = addresses_learned(&sw->addresses, mac_number(mac), 0, sw->now);
	to = hops ? choose(sw, transit, hops) : NULL;
	if (hops && (!to || to->to_switch))
		refuse_route(sw, transit, "has moved to a switch that is not its subnet's");
	else
		pass_on(sw, transit, mac, to);
}

static void route_to_switch(struct eth_switch *sw, const struct transit *transit,
			    const struct subnet *subnet)
{
	const struct plan *plan = sw->plan;
	const struct plan_switch *planned = &plan->switches[sw->index];
	const struct host_address *host = NULL;
	struct switch_port *to;
	uint8_t mac[MAC_SIZE];

	if (planned->route_count)
		host = subnets_find_host(&plan->subnets, &transit->packet.destination);
	to = choose(sw, transit, host ? addresses_to_host(&sw->addresses, host->host) :
					&sw->addresses.to_switches[subnet->sw]);
	if (!to) {
		refuse_route(sw, transit, "is cut off");
		return;
	}
	plan_router_mac(planned->ports[to->number].far.sw, mac);
	pass_on(sw, transit, mac, to);
}

static void route(struct eth_switch *sw, const struct transit *transit, const struct subnet *subnet)
{
	(subnet->sw == sw->index ? route_to_host : route_to_switch)(sw, transit, subnet);
}

static void take(struct eth_switch *sw, const struct transit *transit)
{
	const struct datagram *packet = &transit->packet;
	const struct subnet *subnet = way_back(sw, transit);
	uint8_t frame[SWITCH_MAX_FRAME];
	size_t len = subnet ? icmp_build_echo_reply(frame, packet) : 0;

	if (len) {
		send_own(sw, transit, frame, len, subnet);
		return;
	}
	drop(sw, transit, SWITCH_DROP_NO_ROUTE,
	     "%s is the switch, which answers only pings from the fabric's subnets",
	     ip_text(&packet->destination).s);
	if (packet->protocol == PROTOCOL_UDP || packet->protocol == PROTOCOL_TCP)
		report(sw, transit, ICMP_NO_PORT, 0);
}

static void receive_packet(struct eth_switch *sw, const struct transit *transit)
{
	const struct datagram *packet = &transit->packet;
	const struct subnet *subnet = subnets_find(&sw->plan->subnets, &packet->destination);

	if (!ip_is_routable(&packet->source)) {
		drop(sw, transit, SWITCH_DROP_NOT_ROUTABLE, "the source %s means nothing off its link",
		     ip_text(&packet->source).s);
	} else if (!subnet) {
		refuse_route(sw, transit, "is in none of the fabric's subnets");
	} else if (subnet->sw == sw->index && subnet_has_gateway(subnet, &packet->destination)) {
		take(sw, transit);
	} else if (packet->hop_limit <= 1) {
		drop(sw, transit, SWITCH_DROP_HOP_LIMIT, "a packet from %s for %s has no hop left",
		     ip_text(&packet->source).s, ip_text(&packet->destination).s);
		report(sw, transit, ICMP_HOP_LIMIT, 0);
	} else {
		route(sw, transit, subnet);
	}
}

void router_receive(struct eth_switch *sw, const struct arrival *in)
{
	struct transit transit = { .in = *in };

	if (gateway_listen(sw, in))
		return;
	if (in->vlan)
		drop(sw, &transit, SWITCH_DROP_VLAN, "the router is not in VLAN %u", in->vlan);
	else if (!in->marks.ip)
		forward_stop_at_router(sw, in);
	else if (!datagram_parse(&transit.packet, in->frame, in->len))
		drop(sw, &transit, SWITCH_DROP_MALFORMED, "an IP header with a wrong length, "
		     "version, address or checksum");
	else
		receive_packet(sw, &transit);
}
