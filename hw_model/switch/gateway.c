// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/datagram.h"
#include "switch/forward.h"
#include "switch/gateway.h"

#define ASK_INTERVAL_NS		(1000 * NS_PER_MS)
#define MAX_UNANSWERED		3

#define ARP_SIZE		28
#define ARP_OPERATION_AT	6
#define   ARP_REQUEST		1
#define   ARP_REPLY		2
#define ARP_SENDER_AT		8
#define ARP_TARGET_AT		18

#define ND_SOLICITATION		135
#define ND_ADVERTISEMENT	136
#define ND_HOP_LIMIT		255
#define   ND_ROUTER		0x80
#define   ND_SOLICITED		0x40
#define   ND_OVERRIDE		0x20
#define ND_TARGET_AT		8
#define ND_OPTIONS_AT		24
#define   ND_SOURCE_MAC		1
#define   ND_TARGET_MAC		2
#define ND_OPTION_UNIT		8
#define ND_SIZE			(ND_OPTIONS_AT + ND_OPTION_UNIT)
#define ND_FRAME_SIZE		(ETHER_HEADER_SIZE + ROCE_GRH_SIZE + ND_SIZE)
/* So many of an address's last bytes go into its solicited-node group, and into a group's MAC. */
#define ND_GROUP_BYTES		3
#define GROUP_MAC_BYTES		4

/* For Ethernet and IPv4, with the sizes of their addresses. */
static const uint8_t arp_kind[ARP_OPERATION_AT] = { 0, 1, 8, 0, MAC_SIZE, IPV4_ADDR_SIZE };

/* The subnet, if that is one of this switch's. */
static const struct subnet *own_subnet(const struct eth_switch *sw,
				       const struct ip_address *address)
{
	const struct subnet *subnet = subnets_find(&sw->plan->subnets, address);

	return subnet && subnet->sw == sw->index ? subnet : NULL;
}

static bool is_own(const struct eth_switch *sw, const struct ip_address *address)
{
	const struct subnet *subnet = own_subnet(sw, address);

	return subnet && subnet_has_gateway(subnet, address);
}

static void learn(struct eth_switch *sw, const struct ip_address *address, const uint8_t *mac)
{
	const struct subnet *subnet = own_subnet(sw, address);
	struct neighbour *entry;

	if (!mac || mac_is_multicast(mac) || !subnet || subnet_has_gateway(subnet, address))
		return;
	entry = neighbours_take(&sw->neighbours, address);
	memcpy(entry->mac, mac, MAC_SIZE);
	entry->known = true;
	entry->unanswered = 0;
	entry->heard_ns = sw->now;
}

/* An answer goes back the way that its request came, and a request to every host. */
static void send(struct eth_switch *sw, const struct arrival *cause, uint8_t *frame, size_t len,
		 bool answer)
{
	struct arrival own;

	memcpy(frame + MAC_SIZE, sw->mac, MAC_SIZE);
	own = forward_classify(cause->port, frame, len);
	own.routed = true;
	if (answer)
		forward_to(sw, &own, cause->port);
	else
		forward_flood(sw, &own);
}

/* A request has no @target_mac. */
static void send_arp(struct eth_switch *sw, const struct arrival *cause,
		     const struct ip_address *own, const struct ip_address *target,
		     const uint8_t *target_mac)
{
	uint8_t frame[ETHER_MIN_FRAME] = {}, *arp = frame + ETHER_HEADER_SIZE;

	memset(frame, 0xff, MAC_SIZE);
	put_be16(frame + ETHER_TYPE_AT, ETHER_TYPE_ARP);
	memcpy(arp, arp_kind, sizeof(arp_kind));
	put_be16(arp + ARP_OPERATION_AT, target_mac ? ARP_REPLY : ARP_REQUEST);
	ip_put(mempcpy(arp + ARP_SENDER_AT, sw->mac, MAC_SIZE), own);
	ip_put(arp + ARP_TARGET_AT + MAC_SIZE, target);
	if (target_mac) {
		memcpy(frame, target_mac, MAC_SIZE);
		memcpy(arp + ARP_TARGET_AT, target_mac, MAC_SIZE);
	}
	send(sw, cause, frame, sizeof(frame), target_mac);
}

static bool listen_to_arp(struct eth_switch *sw, const struct arrival *in)
{
	size_t at = ether_header_size(in->marks.tagged);
	const uint8_t *arp = in->frame + at, *mac;
	struct ip_address sender, target;

	if (arrival_type(in) != ETHER_TYPE_ARP || in->len < at + ARP_SIZE ||
	    memcmp(arp, arp_kind, sizeof(arp_kind)) != 0)
		return false;
	mac = arp + ARP_SENDER_AT;
	sender = ip_get(mac + MAC_SIZE, true);
	target = ip_get(arp + ARP_TARGET_AT + MAC_SIZE, true);
	learn(sw, &sender, mac);
	if (get_be16(arp + ARP_OPERATION_AT) == ARP_REQUEST && is_own(sw, &target) &&
	    !mac_is_multicast(mac))
		send_arp(sw, in, &target, &sender, mac);
	return true;
}

/* Completes a frame whose message has its type and flags. A group's MAC address follows from it. */
static void send_nd(struct eth_switch *sw, const struct arrival *cause, uint8_t *frame,
		    const struct ip_address *own, const struct ip_address *to,
		    const struct ip_address *target)
{
	uint8_t *message = datagram_icmp_at(frame, to), *option = message + ND_OPTIONS_AT;
	bool answer = message[0] == ND_ADVERTISEMENT;

	if (to->bytes[0] == 0xff)
		memcpy(mempcpy(frame, "\x33\x33", MAC_SIZE - GROUP_MAC_BYTES),
		       to->bytes + ROCE_GID_SIZE - GROUP_MAC_BYTES, GROUP_MAC_BYTES);
	else
		memcpy(frame, cause->frame + MAC_SIZE, MAC_SIZE);
	ip_put(message + ND_TARGET_AT, target);
	*option++ = answer ? ND_TARGET_MAC : ND_SOURCE_MAC;
	*option++ = 1;
	memcpy(option, sw->mac, MAC_SIZE);
	send(sw, cause, frame, datagram_build_icmp(frame, own, to, ND_HOP_LIMIT, ND_SIZE), answer);
}

static void solicit(struct eth_switch *sw, const struct arrival *cause,
		    const struct ip_address *own, const struct ip_address *target)
{
	struct ip_address group = { { 0xff, 0x02, [11] = 0x01, 0xff } };
	const size_t kept_at = ROCE_GID_SIZE - ND_GROUP_BYTES;
	uint8_t frame[ND_FRAME_SIZE] = {};

	memcpy(group.bytes + kept_at, target->bytes + kept_at, ND_GROUP_BYTES);
	*datagram_icmp_at(frame, &group) = ND_SOLICITATION;
	send_nd(sw, cause, frame, own, &group, target);
}

/* A host that has no address yet is asking whether it may take this one. */
static void advertise(struct eth_switch *sw, const struct arrival *request,
		      const struct ip_address *own, const struct ip_address *asker)
{
	static const struct ip_address all_nodes = { { 0xff, 0x02, [15] = 0x01 } };
	bool unspecified = IS_ZERO(*asker);
	uint8_t frame[ND_FRAME_SIZE] = {}, *message = datagram_icmp_at(frame, asker);

	message[0] = ND_ADVERTISEMENT;
	message[ICMP_VALUE_AT] = ND_ROUTER | ND_OVERRIDE | (unspecified ? 0 : ND_SOLICITED);
	send_nd(sw, request, frame, own, unspecified ? &all_nodes : asker, own);
}

/* The MAC address in the option of that type, or NULL. */
static const uint8_t *find_mac(const struct datagram *packet, uint8_t type)
{
	const uint8_t *message = datagram_payload(packet);
	size_t size = datagram_payload_size(packet);

	for (size_t at = ND_OPTIONS_AT; at + ND_OPTION_UNIT <= size && message[at + 1];
	     at += (size_t)ND_OPTION_UNIT * message[at + 1])
		if (message[at] == type)
			return message + at + ND_OPTION_UNIT - MAC_SIZE;
	return NULL;
}

static bool listen_to_nd(struct eth_switch *sw, const struct arrival *in)
{
	struct ip_address target;
	struct datagram packet;

	if (!in->marks.ip || in->marks.ipv4 || in->marks.roce_v2 ||
	    !datagram_parse(&packet, in->frame, in->len) || packet.hop_limit != ND_HOP_LIMIT ||
	    datagram_payload_size(&packet) < ND_OPTIONS_AT)
		return false;
	target = ip_get(datagram_payload(&packet) + ND_TARGET_AT, false);
	if (ip_is_v4(&target))
		return false;
	if (datagram_has_icmp(&packet, ND_ADVERTISEMENT)) {
		learn(sw, &target, find_mac(&packet, ND_TARGET_MAC));
		return true;
	}
	if (!datagram_has_icmp(&packet, ND_SOLICITATION))
		return false;
	learn(sw, &packet.source, find_mac(&packet, ND_SOURCE_MAC));
	if (is_own(sw, &target))
		advertise(sw, in, &target, &packet.source);
	return true;
}

bool gateway_listen(struct eth_switch *sw, const struct arrival *in)
{
	return !in->port->to_switch && !in->vlan && (listen_to_arp(sw, in) || listen_to_nd(sw, in));
}

static void ask(struct eth_switch *sw, const struct arrival *cause, const struct subnet *subnet,
		struct neighbour *entry)
{
	if (entry->unanswered && sw->now - entry->asked_ns < ASK_INTERVAL_NS)
		return;
	entry->asked_ns = sw->now;
	entry->unanswered += entry->unanswered <= MAX_UNANSWERED;
	if (ip_is_v4(&entry->address))
		send_arp(sw, cause, &subnet->gateway, &entry->address, NULL);
	else
		solicit(sw, cause, &subnet->gateway, &entry->address);
}

/* The plan's hosts need not answer first, so that their first packets are not lost. */
static const uint8_t *planned_mac(const struct plan *plan, const struct ip_address *address)
{
	const struct host_address *planned = subnets_find_host(&plan->subnets, address);

	return planned ? plan->hosts[planned->host].mac : NULL;
}

const uint8_t *gateway_resolve(struct eth_switch *sw, const struct arrival *cause,
			       const struct subnet *subnet, const struct ip_address *address)
{
	struct neighbour *entry;

	if (sw->plan->settings.static_neighbours)
		return planned_mac(sw->plan, address);
	entry = neighbours_take(&sw->neighbours, address);
	if (!entry->known || sw->now - entry->heard_ns >= sw->addresses.age_ns)
		ask(sw, cause, subnet, entry);
	entry->known &= entry->unanswered <= MAX_UNANSWERED;
	return entry->known ? entry->mac : planned_mac(sw->plan, address);
}

bool gateway_has_given_up(const struct eth_switch *sw, const struct ip_address *address)
{
	const struct neighbour *entry = neighbours_find(&sw->neighbours, address);

	return !entry || entry->unanswered > MAX_UNANSWERED;
}
