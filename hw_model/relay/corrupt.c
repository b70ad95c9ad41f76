// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/if_ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

#include "relay/corrupt.h"

#define ETH_P_ROCE_V1		0x8915
#define ROCE_V2_PORT		4791
#define TAG_SIZE		4
#define IPV4_NO_OPTIONS		0x45
/* A BTH and an ICRC. */
#define MIN_TRANSPORT		16
/* Switches may set congestion bits in this byte, so the ICRC leaves it out. */
#define BTH_UNCOVERED_BYTE	4

/* From the BTH through the ICRC, as offsets in a network-layer packet. */
struct span {
	size_t start, end;
};

static unsigned int be16_at(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

static bool find_transport(unsigned int type, const uint8_t *net, size_t len, struct span *span)
{
	bool is_udp;

	/* Any RoCE packet is this long, and it holds every field of the IP header. */
	if (len < sizeof(struct ip6_hdr))
		return false;

	if (type == ETH_P_IP) {
		span->start = sizeof(struct ip);
		span->end = be16_at(net + offsetof(struct ip, ip_len));
		is_udp = net[0] == IPV4_NO_OPTIONS && net[offsetof(struct ip, ip_p)] == IPPROTO_UDP &&
			 !(be16_at(net + offsetof(struct ip, ip_off)) & (IP_MF | IP_OFFMASK));
	} else if (type == ETH_P_IPV6 || type == ETH_P_ROCE_V1) {
		span->start = sizeof(struct ip6_hdr);
		span->end = span->start + be16_at(net + offsetof(struct ip6_hdr, ip6_plen));
		is_udp = net[offsetof(struct ip6_hdr, ip6_nxt)] == IPPROTO_UDP;
	} else {
		return false;
	}

	if (type != ETH_P_ROCE_V1) {
		const uint8_t *udp = net + span->start;

		span->start += sizeof(struct udphdr);
		if (!is_udp || span->start > len ||
		    be16_at(udp + offsetof(struct udphdr, uh_dport)) != ROCE_V2_PORT)
			return false;
	}
	return span->start + MIN_TRANSPORT <= span->end && span->end <= len;
}

bool corrupt_roce_frame(uint8_t *frame, size_t len, uint64_t random)
{
	unsigned int type;
	struct span span;
	size_t net, byte;

	for (net = ETH_HLEN; ; net += TAG_SIZE) {
		if (net > len)
			return false;
		type = be16_at(frame + net - ETH_TLEN);
		if (type != ETH_P_8021Q && type != ETH_P_8021AD)
			break;
	}
	if (!find_transport(type, frame + net, len - net, &span))
		return false;

	byte = random / 8 % (span.end - span.start - 1);
	if (byte >= BTH_UNCOVERED_BYTE)
		byte++;
	frame[net + span.start + byte] ^= 1U << (random % 8);
	return true;
}
