// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "fabric/pcap.h"
#include "util/base.h"

#define PCAP_MAGIC_NANOSECONDS	0xa1b23c4dU
#define LINK_ETHERNET		1
#define SNAP_LENGTH		65535

#define PCAPNG_MAGIC		0x1a2b3c4dU
#define BLOCK_SECTION		0x0a0d0d0aU
#define BLOCK_INTERFACE		1
#define   OPTION_NAME		2
#define   OPTION_TIME_DIGITS	9
#define BLOCK_PACKET		6
#define   OPTION_FLAGS		2
#define     FLAG_INBOUND	1
#define     FLAG_OUTBOUND	2

#define put_array(at, type, ...) mempcpy(at, (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))
#define put_words(at, ...)	put_array(at, uint32_t, __VA_ARGS__)
#define put_halves(at, ...)	put_array(at, uint16_t, __VA_ARGS__)

static uint8_t *put_padded(uint8_t *at, const void *data, size_t len)
{
	return mempcpy(mempcpy(at, data, len), (uint8_t[sizeof(uint32_t)]){}, -len % sizeof(uint32_t));
}

static uint8_t *put_option(uint8_t *at, uint16_t code, const void *value, uint16_t len)
{
	return put_padded(put_halves(at, code, len), value, len);
}

static uint8_t *open_block(uint8_t *block, uint32_t type)
{
	return put_words(block, type, 0);
}

/* Ends its options, and puts its size at both ends. */
static size_t close_block(uint8_t *block, uint8_t *end)
{
	uint32_t size = end + 2 * sizeof(size) - block;

	memcpy(end, (uint32_t[]){ 0, size }, 2 * sizeof(size));
	memcpy(block + sizeof(uint32_t), &size, sizeof(size));
	return size;
}

size_t pcap_put_header(uint8_t *out, bool pcapng)
{
	uint8_t *at;

	if (!pcapng) {
		at = put_halves(put_words(out, PCAP_MAGIC_NANOSECONDS), 2, 4);
		at = put_words(at, 0, 0, SNAP_LENGTH, LINK_ETHERNET);
		return at - out;
	}
	/* Version 1.0, and a section whose length is not known. */
	at = put_halves(put_words(open_block(out, BLOCK_SECTION), PCAPNG_MAGIC), 1, 0);
	return close_block(out, put_words(at, UINT32_MAX, UINT32_MAX));
}

size_t pcap_put_interface(uint8_t *out, uint8_t node, uint8_t interface)
{
	uint8_t *at = put_halves(open_block(out, BLOCK_INTERFACE), LINK_ETHERNET, 0);
	const uint8_t nanosecond_digits = 9;
	char name[sizeof("node255:255")];

	at = put_option(put_words(at, SNAP_LENGTH), OPTION_NAME, name,
			snprintf(name, sizeof(name), "node%u:%u", node, interface));
	return close_block(out, put_option(at, OPTION_TIME_DIGITS, &nanosecond_digits, 1));
}

size_t pcap_put_frame(uint8_t *out, const struct capture_point *point, const struct timespec *time,
		      const uint8_t *frame, size_t len)
{
	uint64_t ns = time->tv_sec * 1000 * NS_PER_MS + time->tv_nsec;
	uint32_t flags;
	uint8_t *at;

	if (!point) {
		at = mempcpy(put_words(out, time->tv_sec, time->tv_nsec, len, len), frame, len);
		return at - out;
	}
	flags = point->outbound ? FLAG_OUTBOUND : FLAG_INBOUND;
	at = put_words(open_block(out, BLOCK_PACKET), point->interface, ns >> 32, ns, len, len);
	at = put_padded(at, frame, len);
	return close_block(out, put_option(at, OPTION_FLAGS, &flags, sizeof(flags)));
}
