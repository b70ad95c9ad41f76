/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frames that Linux sends to its gateway and from a bond. Each builder returns the length. */
#ifndef HARNESS_LINUX_H
#define HARNESS_LINUX_H

#include "frame.h"

#define BROADCAST_MAC		0xffffffffffffULL
#define STATION_MAC(number)	(0x020000000000ULL + (number))
#define ROUTER_MAC(sw)		(0x02535700ffffULL + ((uint64_t)(sw) << 16))

/* A frame's ends. The IP addresses are text, of one version. */
struct ends {
	uint64_t smac, dmac;
	const char *source, *destination;
};

/* Writes an address as a GID has it, and returns true for IPv4. */
bool linux_gid(uint8_t *gid, const char *address);
/* The checksum over an untagged frame's ICMP or ICMPv6 message: 0xffff if that is right. */
uint16_t linux_icmp_sum(const uint8_t *frame);

/* By ARP or by neighbour discovery: asks for the destination, or gives the source's MAC address. */
size_t linux_ask(uint8_t *frame, struct ends ends);
size_t linux_answer(uint8_t *frame, struct ends ends);
/* An ICMP message of @size bytes, which IPv4 may fragment. */
size_t linux_icmp(uint8_t *frame, struct ends ends, uint8_t type, uint8_t hop_limit, size_t size);
size_t linux_ping(uint8_t *frame, struct ends ends, uint8_t hop_limit, size_t size);

#define LACPDU_LEN	124
#define LACP_ACTOR	18
#define LACP_PARTNER	38
#define LACP_INFO_LEN	15
#define LACP_STATE	14	/* within either */

enum {
	LACP_ACTIVE = 1, LACP_FAST = 2, LACP_AGGREGATES = 4, LACP_IN_SYNC = 8, LACP_COLLECTS = 0x10,
	LACP_DISTRIBUTES = 0x20, LACP_DEFAULTED = 0x40, LACP_EXPIRED = 0x80,
	LACP_WORKING = LACP_AGGREGATES | LACP_IN_SYNC | LACP_COLLECTS | LACP_DISTRIBUTES,
};

/* From a station in the bond that has @bond's address. It echoes @heard, an LACPDU or NULL. */
size_t linux_lacpdu(uint8_t *frame, unsigned int bond, unsigned int station, uint8_t state,
		    const uint8_t *heard);

#endif /* HARNESS_LINUX_H */
