/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HW_MODEL_CABLE_PRIVATE_H
#define HW_MODEL_CABLE_PRIVATE_H

#include "cable/layout.h"
#include "util/prefetch.h"

/* Far enough to hide the memory's latency behind the work on one frame. */
#define CABLE_PREFETCH_AHEAD	4224U

struct bypass_reader {
	uint32_t considered;		/* the number of the last offer */
	_Atomic uint32_t accepted;	/* the same, or 0 */
	struct cable_file *_Atomic partner;
	uint32_t next;			/* past the last frame that it tried to take */
	uint32_t partner_sent;		/* as last read, or 0 */
	uint32_t prefetched;
	struct bypass_offer offer;
	struct bypass_mapping *mappings;
};

/* Indexes are kept here too, since the other end can overwrite those in the file. */
struct cable {
	int fd;
	char *path;
	unsigned int side;
	atomic_bool plugged;	/* it holds the end, and does not only stand by */
	atomic_bool dark, shortened, relays;	/* as wanted; the file has them while @plugged */
	struct cable_file *file;
	struct cable_end *near;
	struct cable_end *far;

	alignas(CABLE_LINE) uint32_t sent;
	uint32_t published;	/* as much of @sent as the other end knows of */
	uint32_t far_received;	/* as last read */
	bool shares_cache;	/* the other end received on this CPU then */
	bool discarding;	/* the other end had left at the last reservation */
	/* Both ends' counts of bytes sent, when this end last began a window. */
	uint32_t window_start;
	uint32_t far_sent_at_start;

	alignas(CABLE_LINE) _Atomic uint32_t received;
	uint32_t far_sent;	/* as last read */
	uint32_t prefetched;
	uint32_t peeked_size;
	struct bypass_reader bypass;	/* a NIC's */
	uint32_t last_offered;		/* this and the next are a switch's */
	bool bypassed;

	/* The next record. Building it in the ring would wait for the receiver's cache. */
	alignas(CABLE_LINE) uint8_t draft[CABLE_MAX_RECORD];
	/* The last record from a bypass. */
	uint8_t taken[CABLE_MAX_RECORD];
};

static inline struct bypass_grant *cable_grant(const struct cable *cable)
{
	return &cable->file->end[CABLE_SWITCH_END].grant;
}

static inline void cable_withdraw_grant(const struct cable *cable)
{
	atomic_store(&cable_grant(cable)->open, 0);
	atomic_store(&cable_grant(cable)->offered, 0);
}

static inline struct bypass_use *cable_use(const struct cable *cable)
{
	return &cable->file->end[CABLE_NIC_END].use;
}

/* Of a word that the other end wrote. */
static inline uint32_t cable_index(uint32_t word)
{
	return word & ~(CABLE_LINE - 1);
}

static inline uint32_t rnic_cable_far_sent(const struct cable *cable)
{
	return cable_index(atomic_load(&cable->far->sent));
}

static inline uint8_t *cable_record(struct cable_end *end, uint32_t index)
{
	return end->ring + (index & (CABLE_RING_SIZE - 1));
}

/* Returns 0 unless the @backlog of bytes begins with a whole record. */
static inline uint32_t cable_frame_length(uint8_t *record, uint32_t backlog)
{
	uint32_t length;

	if (!backlog || backlog > CABLE_RING_SIZE)
		return 0;
	length = atomic_load_explicit((_Atomic uint32_t *)record, memory_order_relaxed);
	return length <= CABLE_MAX_FRAME && CABLE_RECORD_SIZE(length) <= backlog ? length : 0;
}

/* Asks for the record of @size at @index and for what follows. *@done is how far that has got. */
static inline void cable_prefetch(struct cable_end *sender, uint32_t *done, uint32_t index,
				  uint32_t size, uint32_t backlog)
{
	uint32_t bytes = min_u32(backlog, size + CABLE_PREFETCH_AHEAD);
	uint32_t at = *done - index <= bytes ? *done : index;

	for (; at - index < bytes; at += CABLE_LINE)
		prefetch(cable_record(sender, at));
	*done = at;
}

static inline bool cable_is_tapped(const struct cable *cable)
{
	return atomic_load(&cable->file->tap_presence) & 1;
}

static inline uint32_t cable_tap_backlog(const struct cable_end *end)
{
	return cable_index(atomic_load(&end->sent)) - atomic_load(&end->copied);
}

#endif /* HW_MODEL_CABLE_PRIVATE_H */
