// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/icmp.h"

#define HOP_LIMIT		64
/* The packets that any host takes: RFC 1812, 4.3.2.3, and RFC 4443, 2.4. */
#define MAX_IPV4_ERROR		(ETHER_HEADER_SIZE + 576)

enum {
	V4_ECHO_REPLY = 0, V4_UNREACHABLE = 3, V4_ECHO = 8, V4_TIME_EXCEEDED = 11,
	V4_TIMESTAMP = 13, V4_TIMESTAMP_REPLY,
};

enum { V6_UNREACHABLE = 1, V6_TOO_BIG, V6_TIME_EXCEEDED, V6_ECHO = 128, V6_ECHO_REPLY };

/* The type and the code, in IPv6 and in IPv4. */
static const uint8_t kinds[][2][2] = {
	[ICMP_NO_ROUTE]		= { { V6_UNREACHABLE, 0 }, { V4_UNREACHABLE, 0 } },
	[ICMP_NO_NEIGHBOUR]	= { { V6_UNREACHABLE, 3 }, { V4_UNREACHABLE, 1 } },
	[ICMP_NO_PORT]		= { { V6_UNREACHABLE, 4 }, { V4_UNREACHABLE, 3 } },
	[ICMP_TOO_BIG]		= { { V6_TOO_BIG, 0 }, { V4_UNREACHABLE, 4 } },
	[ICMP_HOP_LIMIT]	= { { V6_TIME_EXCEEDED, 0 }, { V4_TIME_EXCEEDED, 0 } },
};

static bool may_be_error(const struct datagram *packet)
{
	uint8_t type;

	if (!datagram_is_icmp(packet))
		return false;
	if (!datagram_payload_size(packet))
		return true;
	type = *datagram_payload(packet);
	if (!packet->ipv4)
		return type < V6_ECHO;
	return type != V4_ECHO && type != V4_ECHO_REPLY && type != V4_TIMESTAMP &&
	       type != V4_TIMESTAMP_REPLY;
}

size_t icmp_build_error(uint8_t *frame, const struct datagram *packet, enum icmp_error error,
			uint32_t mtu, const struct ip_address *source)
{
	uint8_t *message = datagram_icmp_at(frame, &packet->source), *quote = message + ICMP_SIZE;
	size_t room = frame + (packet->ipv4 ? MAX_IPV4_ERROR : ICMP_MAX_ERROR) - quote;
	size_t quoted = min_u64(packet->size, room);

	if (packet->later_fragment || may_be_error(packet) || !ip_is_routable(&packet->destination))
		return 0;
	memcpy(message, kinds[error][packet->ipv4], sizeof(kinds[0][0]));
	put_be32(message + ICMP_VALUE_AT, mtu);
	memcpy(quote, packet->header, quoted);
	return datagram_build_icmp(frame, source, &packet->source, HOP_LIMIT, ICMP_SIZE + quoted);
}

size_t icmp_build_echo_reply(uint8_t *frame, const struct datagram *packet)
{
	uint8_t *message = datagram_icmp_at(frame, &packet->source);
	size_t size = datagram_payload_size(packet);

	if (!datagram_has_icmp(packet, packet->ipv4 ? V4_ECHO : V6_ECHO))
		return 0;
	memcpy(message, datagram_payload(packet), size);
	message[0] = packet->ipv4 ? V4_ECHO_REPLY : V6_ECHO_REPLY;
	return datagram_build_icmp(frame, &packet->destination, &packet->source, HOP_LIMIT, size);
}
