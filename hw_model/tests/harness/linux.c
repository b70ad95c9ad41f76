// SPDX-License-Identifier: GPL-2.0-or-later
#include <arpa/inet.h>

#include "linux.h"

bool linux_gid(uint8_t *gid, const char *address)
{
	memset(gid, 0, 10);
	memset(gid + 10, 0xff, 2);
	if (inet_pton(AF_INET, address, gid + 12) == 1)
		return true;
	require(inet_pton(AF_INET6, address, gid) == 1);
	return false;
}

static bool is_ipv4(struct ends ends)
{
	return !strchr(ends.source, ':');
}

static void put_address(uint8_t *at, const char *address)
{
	uint8_t gid[16];
	size_t skipped = linux_gid(gid, address) ? 12 : 0;

	memcpy(at, gid + skipped, sizeof(gid) - skipped);
}

/* Zeroes @len bytes, and returns the place behind the header. */
static uint8_t *start_frame(uint8_t *frame, size_t len, struct ends ends, uint16_t type)
{
	memset(frame, 0, len);
	frame_put(frame, 6, ends.dmac);
	frame_put(frame + 6, 6, ends.smac);
	frame_put(frame + 12, 2, type);
	return frame + 14;
}

uint16_t linux_icmp_sum(const uint8_t *frame)
{
	const uint8_t *ip = frame + 14;
	size_t size = frame_get(ip + 4, 2);
	uint32_t sum;

	if (ip[0] >> 4 == 4)
		return frame_sum(ip + 20, frame_get(ip + 2, 2) - 20);
	sum = frame_sum(ip + 8, 32 + size) + size + IPPROTO_ICMPV6;
	return (sum & 0xffff) + (sum >> 16);
}

static void seal_icmp(const uint8_t *frame, uint8_t *message)
{
	frame_put(message + 2, 2, 0);
	frame_put(message + 2, 2, (uint16_t)~linux_icmp_sum(frame));
}

size_t linux_icmp(uint8_t *frame, struct ends ends, uint8_t type, uint8_t hop_limit, size_t size)
{
	size_t header = is_ipv4(ends) ? 20 : 40, len = 14 + header + size;
	uint8_t *ip = start_frame(frame, len, ends, is_ipv4(ends) ? 0x0800 : 0x86dd);

	if (is_ipv4(ends)) {
		frame_put(ip, 6, 0x450000001234 + ((header + size) << 16));
		frame_put(ip + 8, 2, hop_limit << 8 | IPPROTO_ICMP);
		put_address(ip + 12, ends.source);
		put_address(ip + 16, ends.destination);
		frame_put(ip + 10, 2, (uint16_t)~frame_sum(ip, header));
	} else {
		frame_put(ip, 8, 6ULL << 60 | size << 16 | IPPROTO_ICMPV6 << 8 | hop_limit);
		put_address(ip + 8, ends.source);
		put_address(ip + 24, ends.destination);
	}
	ip[header] = type;
	seeded_fill(ip + header + 4, size - 4, size);
	seal_icmp(frame, ip + header);
	return len;
}

size_t linux_ping(uint8_t *frame, struct ends ends, uint8_t hop_limit, size_t size)
{
	return linux_icmp(frame, ends, is_ipv4(ends) ? 8 : 128, hop_limit, size);
}

static size_t arp(uint8_t *frame, struct ends ends, bool answer)
{
	uint8_t *body = start_frame(frame, 42, ends, 0x0806);

	frame_put(body, 8, 0x0001080006040001 + answer);
	frame_put(body + 8, 6, ends.smac);
	put_address(body + 14, ends.source);
	frame_put(body + 18, 6, answer ? ends.dmac : 0);
	put_address(body + 24, ends.destination);
	return 42;
}

static size_t discover(uint8_t *frame, struct ends ends, bool answer)
{
	size_t len = linux_icmp(frame, ends, 135 + answer, 255, 32);
	uint8_t *message = frame + 54;

	frame_put(message + 4, 4, answer ? 0x60000000 : 0);
	put_address(message + 8, answer ? ends.source : ends.destination);
	frame_put(message + 24, 8, (1ULL + answer) << 56 | 1ULL << 48 | ends.smac);
	if (ends.dmac == BROADCAST_MAC) {
		memcpy(frame + 38, (uint8_t[13]){ 0xff, 2, [11] = 1, 0xff }, 13);
		frame_put(frame, 6, 0x333300000000 | frame_get(frame + 50, 4));
	}
	seal_icmp(frame, message);
	return len;
}

size_t linux_ask(uint8_t *frame, struct ends ends)
{
	return (is_ipv4(ends) ? arp : discover)(frame, ends, false);
}

size_t linux_answer(uint8_t *frame, struct ends ends)
{
	return (is_ipv4(ends) ? arp : discover)(frame, ends, true);
}

size_t linux_lacpdu(uint8_t *frame, unsigned int bond, unsigned int station, uint8_t state,
		    const uint8_t *heard)
{
	/* What the bonding driver takes its partner to be until that has spoken */
	static const uint8_t nobody[LACP_INFO_LEN] = { 0xff, 0xff, [9] = 1, 0, 0xff, 0, 1, 1 };
	uint8_t *actor = frame + LACP_ACTOR;

	start_frame(frame, LACPDU_LEN, (struct ends){ STATION_MAC(station), 0x0180c2000002, "", "" },
		    0x8809);
	frame_put(frame + 14, 4, 0x01010114);
	frame_put(actor, 8, 0xffffULL << 48 | STATION_MAC(bond));
	/* The key says 25 Gb/s and full duplex. */
	frame_put(actor + 8, 6, 0x001500ff0001 + station - bond);
	actor[LACP_STATE] = state;
	frame_put(frame + LACP_PARTNER - 2, 2, 0x0214);
	memcpy(frame + LACP_PARTNER, heard ? heard + LACP_ACTOR : nobody, LACP_INFO_LEN);
	frame_put(frame + 56, 2, 0x0310);
	return LACPDU_LEN;
}
