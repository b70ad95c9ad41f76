// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/datagram.h"
#include "wire/ip.h"

#define IPV4_MORE_FRAGMENTS	0x2000
#define IPV4_OFFSET_MASK	0x1fff
#define IPV4_OFFSET_UNIT	8

static bool parse_ipv4(struct datagram *packet)
{
	uint16_t fragment = get_be16(packet->header + IPV4_FRAGMENT_AT);
	size_t offset = (size_t)(fragment & IPV4_OFFSET_MASK) * IPV4_OFFSET_UNIT;

	packet->size = get_be16(packet->header + IPV4_LENGTH_AT);
	packet->hop_limit = packet->header[IPV4_TTL_AT];
	packet->may_fragment = !(fragment & IPV4_DONT_FRAGMENT);
	packet->later_fragment = offset;
	return packet->size >= packet->header_size && offset + packet->size <= UINT16_MAX &&
	       rnic_inet_sum(packet->header, packet->header_size) == UINT16_MAX;
}

static bool parse_ipv6(struct datagram *packet)
{
	packet->size = ROCE_GRH_SIZE + get_be16(packet->header + GRH_LENGTH_AT);
	packet->hop_limit = packet->header[GRH_HOPS_AT];
	return !ip_is_v4(&packet->source) && !ip_is_v4(&packet->destination);
}

bool datagram_parse(struct datagram *packet, const uint8_t *frame, size_t len)
{
	struct ip_layout ip;

	if (!rnic_ip_locate(&ip, frame, len) || frame[ip.header_at] >> 4 != (ip.ipv4 ? 4 : 6))
		return false;
	*packet = (struct datagram){
		.source = ip_get(frame + ip.addresses_at, ip.ipv4),
		.destination = ip_get(frame + ip.addresses_at + ip.addresses_size / 2, ip.ipv4),
		.header = frame + ip.header_at,
		.header_size = ip.payload_at - ip.header_at,
		.ipv4 = ip.ipv4,
		.fragment = ip.fragment,
		.protocol = ip.protocol,
	};
	return (ip.ipv4 ? parse_ipv4 : parse_ipv6)(packet) && packet->size <= len - ip.header_at;
}

static uint16_t icmp_sum(const uint8_t *header, bool ipv4, const uint8_t *message, size_t size)
{
	uint32_t sum = rnic_inet_sum(message, size);

	if (!ipv4)
		sum += rnic_inet_sum(header + GRH_SOURCE_AT, (size_t)2 * ROCE_GID_SIZE) + size +
		       PROTOCOL_ICMPV6;
	sum = (sum & UINT16_MAX) + (sum >> 16);
	return sum + (sum >> 16);
}

bool datagram_has_icmp(const struct datagram *packet, uint8_t type)
{
	const uint8_t *message = datagram_payload(packet);
	size_t size = datagram_payload_size(packet);

	return datagram_is_icmp(packet) && !packet->fragment && size >= ICMP_SIZE &&
	       message[0] == type && !message[ICMP_CODE_AT] &&
	       icmp_sum(packet->header, packet->ipv4, message, size) == UINT16_MAX;
}

static void seal_ipv4(uint8_t *header, size_t size)
{
	put_be16(header + IPV4_CHECKSUM_AT, 0);
	put_be16(header + IPV4_CHECKSUM_AT, (uint16_t)~rnic_inet_sum(header, size));
}

void datagram_count_hop(const struct datagram *packet, uint8_t *header)
{
	header[packet->ipv4 ? IPV4_TTL_AT : GRH_HOPS_AT]--;
	if (packet->ipv4)
		seal_ipv4(header, packet->header_size);
}

size_t datagram_fragment(const struct datagram *packet, size_t offset, size_t mtu, uint8_t *header)
{
	uint16_t place = get_be16(packet->header + IPV4_FRAGMENT_AT) + offset / IPV4_OFFSET_UNIT;
	size_t size = datagram_payload_size(packet) - offset, room = mtu - packet->header_size;

	/* The least MTU leaves a unit behind the longest header. */
	if (size > room) {
		size = room - room % IPV4_OFFSET_UNIT;
		place |= IPV4_MORE_FRAGMENTS;
	}
	memcpy(mempcpy(header, packet->header, packet->header_size),
	       datagram_payload(packet) + offset, size);
	put_be16(header + IPV4_LENGTH_AT, packet->header_size + size);
	put_be16(header + IPV4_FRAGMENT_AT, place);
	seal_ipv4(header, packet->header_size);
	return size;
}

size_t datagram_build_icmp(uint8_t *frame, const struct ip_address *source,
			   const struct ip_address *destination, uint8_t hop_limit, size_t size)
{
	uint8_t *header = frame + ETHER_HEADER_SIZE, *message = datagram_icmp_at(frame, destination);
	bool ipv4 = ip_is_v4(destination);

	put_be16(frame + ETHER_TYPE_AT, ipv4 ? ETHER_TYPE_IPV4 : ETHER_TYPE_IPV6);
	memset(header, 0, message - header);
	ip_put(ip_put(header + (ipv4 ? IPV4_SOURCE_AT : GRH_SOURCE_AT), source), destination);
	put_be16(message + ICMP_CHECKSUM_AT, 0);
	put_be16(message + ICMP_CHECKSUM_AT, (uint16_t)~icmp_sum(header, ipv4, message, size));
	if (ipv4) {
		header[0] = IPV4_PLAIN;
		put_be16(header + IPV4_LENGTH_AT, IPV4_SIZE + size);
		/* It may be fragmented, and the checksum tells it from others well enough. */
		memcpy(header + IPV4_ID_AT, message + ICMP_CHECKSUM_AT, sizeof(uint16_t));
		header[IPV4_TTL_AT] = hop_limit;
		header[IPV4_PROTOCOL_AT] = PROTOCOL_ICMP;
		seal_ipv4(header, IPV4_SIZE);
	} else {
		put_be32(header, GRH_VERSION << GRH_VERSION_SHIFT);
		put_be16(header + GRH_LENGTH_AT, size);
		header[GRH_NEXT_AT] = PROTOCOL_ICMPV6;
		header[GRH_HOPS_AT] = hop_limit;
	}
	return message + size - frame;
}
