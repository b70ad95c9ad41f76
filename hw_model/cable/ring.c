// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames into and out of a cable's rings. */
#include <endian.h>
#include <sched.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "cable/bypass.h"
#include "cable/ring.h"
#include "cable/tap.h"
#include "util/base.h"

/* With more than this in a ring, the next record may not fit. */
#define FULL_RING	(CABLE_RING_SIZE - CABLE_MAX_RECORD)
/* From this size on, a record is written past the caches. */
#define LARGE_RECORD	512U
/* Few enough bytes that the receiver works on a message while the rest is being sent. */
#define PUBLISH_EVERY	16384U

void rnic_cable_shorten(struct cable *cable, bool wanted)
{
	cable->shortened = wanted;
	if (cable->plugged)
		atomic_store(&cable->near->shortened, wanted);
}

bool rnic_cable_far_wants_short(const struct cable *cable)
{
	return atomic_load(&cable->far->shortened);
}

bool rnic_cable_is_short(const struct cable *cable)
{
	return atomic_load(&cable->near->shortened) || rnic_cable_far_wants_short(cable);
}

static bool has_room(struct cable *cable)
{
	const uint32_t limit = rnic_cable_is_short(cable) ? CABLE_WINDOW - 1 : FULL_RING;

	if (cable_is_tapped(cable) && cable->sent - atomic_load(&cable->near->copied) > FULL_RING)
		return false;
	/* The other end keeps writing its index, so reading it costs a cache miss. */
	if (cable->sent - cable->far_received > limit) {
		cable->far_received = cable_index(atomic_load(&cable->far->received));
		cable->shares_cache = (int)atomic_load(&cable->far->receiving_cpu) == sched_getcpu();
	}
	return cable->sent - cable->far_received <= limit;
}

uint8_t *rnic_cable_reserve(struct cable *cable)
{
	uint32_t presence = atomic_load(&cable->far->presence);

	cable->discarding = presence && !(presence & 1);
	if (!cable->discarding && !has_room(cable)) {
		atomic_fetch_or(&cable->near->wanted, CABLE_ROOM);
		if (!has_room(cable))
			return NULL;
	}
	return cable->draft + CABLE_FRAME_OFFSET;
}

/*
 * An ordinary store first takes its line back from the receiver's cache. Between
 * cores that share none, that halves the bandwidth.
 */
static void copy_past_caches(uint8_t *to, const uint8_t *from, size_t size)
{
#ifdef __SSE2__
#pragma GCC unroll 4
	for (size_t at = 0; at < size; at += sizeof(__m128i))
		_mm_stream_si128((__m128i *)(to + at),
				 _mm_load_si128((const __m128i *)(from + at)));
#else
	memcpy(to, from, size);
#endif
}

void rnic_cable_publish(struct cable *cable)
{
	if (cable->published == cable->sent)
		return;
#ifdef __SSE2__
	/* A release does not order stores that went past the caches. */
	_mm_sfence();
#endif
	cable->published = cable->sent;
	atomic_store_explicit(&cable->near->sent, cable->sent, memory_order_release);
}

void rnic_cable_append(struct cable *cable, size_t len)
{
	uint8_t *record = cable_record(cable->near, cable->sent);
	uint32_t length = len, size = CABLE_RECORD_SIZE(length);

	if (cable->discarding)
		return;
	memcpy(cable->draft, &length, sizeof(length));
	if (cable_is_tapped(cable))
		memcpy(cable->draft + CABLE_TIME_OFFSET, &(uint64_t){ htole64(rnic_tap_clock()) },
		       CABLE_TIME_SIZE);
	/* Or the rest of the last line would show an earlier frame. */
	memset(cable->draft + CABLE_FRAME_OFFSET + len, 0, size - CABLE_FRAME_OFFSET - len);
	if (size >= LARGE_RECORD && !cable->shares_cache && !rnic_cable_is_short(cable))
		copy_past_caches(record, cable->draft, size);
	else
		memcpy(record, cable->draft, size);
	cable->sent += size;
	if (size < LARGE_RECORD) {
		__builtin_prefetch(cable_record(cable->near, cable->sent), 1);
		__builtin_prefetch(cable_record(cable->near, cable->sent + CABLE_LINE), 1);
	}
	if (cable->sent - cable->published >= PUBLISH_EVERY)
		rnic_cable_publish(cable);
}

void rnic_cable_send(struct cable *cable, size_t len)
{
	rnic_cable_append(cable, len);
	rnic_cable_publish(cable);
}

bool rnic_cable_must_listen(struct cable *cable)
{
	uint32_t received, far_sent, unread;

	if (cable->sent - cable->window_start < CABLE_WINDOW || !rnic_cable_is_short(cable))
		return false;

	received = cable->received;
	far_sent = rnic_cable_far_sent(cable);
	unread = cable->far_sent_at_start - received;
	if (unread && unread <= far_sent - received)
		return true;
	cable->window_start = cable->sent;
	cable->far_sent_at_start = far_sent;
	return false;
}

static void set_received(struct cable *cable, uint32_t index)
{
	atomic_store_explicit(&cable->received, index, memory_order_relaxed);
	atomic_store_explicit(&cable->near->received, index, memory_order_release);
}

const uint8_t *rnic_cable_peek(struct cable *cable, size_t *len)
{
	uint32_t index = cable->received;
	uint8_t *record = cable_record(cable->far, index);
	uint32_t backlog, length;

	if (cable->far_sent == index) {
		cable->far_sent = rnic_cable_far_sent(cable);
		if (cable->far_sent == index) {
			cable->peeked_size = 0;
			return rnic_bypass_take(cable, len);
		}
		atomic_store_explicit(&cable->near->receiving_cpu, sched_getcpu(),
				      memory_order_relaxed);
	}
	backlog = cable->far_sent - index;

	length = cable_frame_length(record, backlog);
	if (!length) {
		/* No later record can be found, so start afresh where the sender is. */
		set_received(cable, cable->far_sent);
		return NULL;
	}

	cable->peeked_size = CABLE_RECORD_SIZE(length);
	cable_prefetch(cable->far, &cable->prefetched, index, cable->peeked_size, backlog);
	*len = length;
	return record + CABLE_FRAME_OFFSET;
}

void rnic_cable_consume(struct cable *cable)
{
	set_received(cable, cable->received + cable->peeked_size);
	cable->peeked_size = 0;
}
