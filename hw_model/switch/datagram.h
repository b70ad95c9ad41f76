/* SPDX-License-Identifier: GPL-2.0-or-later */
/* IP packets as a router reads, changes and builds them. */
#ifndef HW_MODEL_SWITCH_DATAGRAM_H
#define HW_MODEL_SWITCH_DATAGRAM_H

#include "switch/ip_address.h"

#define PROTOCOL_ICMP		1
#define PROTOCOL_ICMPV6		58
#define ICMP_SIZE		8
#define ICMP_CODE_AT		1
#define ICMP_CHECKSUM_AT	2
#define ICMP_VALUE_AT		4

struct datagram {
	struct ip_address source, destination;
	const uint8_t *header;
	size_t header_size;
	size_t size;		/* with the header, and without the frame's padding */
	bool ipv4;
	bool may_fragment;
	bool fragment, later_fragment;	/* only in IPv4 */
	uint8_t protocol;
	uint8_t hop_limit;
};

/* False unless the frame holds a whole IP packet with a sound header. */
bool datagram_parse(struct datagram *packet, const uint8_t *frame, size_t len);

static inline const uint8_t *datagram_payload(const struct datagram *packet)
{
	return packet->header + packet->header_size;
}

static inline size_t datagram_payload_size(const struct datagram *packet)
{
	return packet->size - packet->header_size;
}

static inline bool datagram_is_icmp(const struct datagram *packet)
{
	return packet->protocol == (packet->ipv4 ? PROTOCOL_ICMP : PROTOCOL_ICMPV6);
}

/* Whether it is a whole ICMP message of this type and code 0, with the right checksum. */
bool datagram_has_icmp(const struct datagram *packet, uint8_t type);

/* In a copy of its header. The ICRC covers neither the hop limit nor IPv4's checksum. */
void datagram_count_hop(const struct datagram *packet, uint8_t *header);
/*
 * Writes the fragment that starts @offset bytes into the payload and fits @mtu, and returns how
 * much of the payload it has.
 */
size_t datagram_fragment(const struct datagram *packet, size_t offset, size_t mtu, uint8_t *header);

/* Where the ICMP message goes in an untagged frame to @destination. */
static inline uint8_t *datagram_icmp_at(uint8_t *frame, const struct ip_address *destination)
{
	return frame + ETHER_HEADER_SIZE + (ip_is_v4(destination) ? IPV4_SIZE : ROCE_GRH_SIZE);
}

/*
 * Completes the frame around that message of @size bytes, but for its MAC addresses. Returns its
 * length, which is not padded.
 */
size_t datagram_build_icmp(uint8_t *frame, const struct ip_address *source,
			   const struct ip_address *destination, uint8_t hop_limit, size_t size);

#endif /* HW_MODEL_SWITCH_DATAGRAM_H */
