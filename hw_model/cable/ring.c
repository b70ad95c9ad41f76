// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames into and out of a cable's rings. */
#include "cable/private.h"

static uint8_t *record_at(struct cable_end *end, uint32_t index)
{
	return end->ring + (index & (CABLE_RING_SIZE - 1));
}

static _Atomic uint32_t *record_length(uint8_t *record)
{
	return (_Atomic uint32_t *)record;
}

void cable_shorten(struct cable *cable, bool wanted)
{
	atomic_store(&cable->near->shortened, wanted);
}

bool cable_is_short(const struct cable *cable)
{
	return atomic_load(&cable->near->shortened) || atomic_load(&cable->far->shortened);
}

static bool has_room(struct cable *cable)
{
	const uint32_t limit = cable_is_short(cable) ? CABLE_WINDOW - 1 :
						       CABLE_RING_SIZE - CABLE_MAX_RECORD;

	/* The other end keeps writing its index, so reading it costs a cache miss. */
	if (cable->sent - cable->far_received > limit)
		cable->far_received = atomic_load(&cable->far->received);
	return cable->sent - cable->far_received <= limit;
}

uint8_t *cable_reserve(struct cable *cable)
{
	uint32_t presence = atomic_load(&cable->far->presence);

	cable->discarding = presence && !(presence & 1);
	if (cable->discarding)
		return cable->nowhere;

	if (!has_room(cable)) {
		atomic_fetch_or(&cable->near->wanted, CABLE_ROOM);
		if (!has_room(cable))
			return NULL;
	}
	return record_at(cable->near, cable->sent) + CABLE_FRAME_OFFSET;
}

void cable_send(struct cable *cable, size_t len)
{
	if (cable->discarding)
		return;
	atomic_store_explicit(record_length(record_at(cable->near, cable->sent)), len,
			      memory_order_relaxed);
	cable->sent += CABLE_RECORD_SIZE(len);
	atomic_store_explicit(&cable->near->sent, cable->sent, memory_order_release);
}

bool cable_must_listen(struct cable *cable)
{
	uint32_t received, far_sent, unread;

	if (cable->sent - cable->window_start < CABLE_WINDOW || !cable_is_short(cable))
		return false;

	received = cable->received;
	far_sent = cable_far_sent(cable);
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

const uint8_t *cable_peek(struct cable *cable, size_t *len)
{
	uint32_t index = cable->received;
	uint8_t *record = record_at(cable->far, index);
	uint32_t backlog, length;

	if (cable->far_sent == index)
		cable->far_sent = cable_far_sent(cable);
	backlog = cable->far_sent - index;
	if (!backlog)
		return NULL;

	length = atomic_load_explicit(record_length(record), memory_order_relaxed);
	if (backlog > CABLE_RING_SIZE || !length || length > CABLE_MAX_FRAME ||
	    CABLE_RECORD_SIZE(length) > backlog) {
		/* No later record can be found, so start afresh where the sender is. */
		set_received(cable, cable->far_sent);
		return NULL;
	}

	cable->peeked_size = CABLE_RECORD_SIZE(length);
	*len = length;
	return record + CABLE_FRAME_OFFSET;
}

void cable_consume(struct cable *cable)
{
	set_received(cable, cable->received + cable->peeked_size);
	cable->peeked_size = 0;
}
