// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>

#include "fabric/snapshot.h"
#include "live/live.h"
#include "live/snapshot.h"

#define MAGIC_SIZE	(sizeof(RELAY_SNAPSHOT_MAGIC) - 1)
#define WORD_SIZE	sizeof(uint32_t)
#define VERSION_AT	MAGIC_SIZE
#define PLAN_AT		(VERSION_AT + WORD_SIZE)
#define HEADER_SIZE	(PLAN_AT + WORD_SIZE)

static void snapshot_relay(struct marshal *m, struct wall_clock *clock)
{
	struct fabric_sender senders[LIVE_MAX_GUESTS];
	unsigned int count = 0;

	for_each_guest(guest, clock)
		senders[count++] = (struct fabric_sender){ &guest->link, &guest->turn };
	fabric_snapshot(m, clock->fabric, senders, count);
	marshal_up_to(m, clock->real_ns, MARSHAL_MAX_TIME / 2);
	marshal_require(m, clock->real_ns >= clock->fabric->medium.events.now);
	for_each_guest(guest, clock)
		guest_snapshot(m, guest, clock->real_ns);
}

static void put_word(struct marshal *m, uint32_t value)
{
	value = htole32(value);
	rnic_marshal_bytes(m, &value, sizeof(value));
}

static uint32_t word_at(const uint8_t *bytes)
{
	uint32_t value;

	memcpy(&value, bytes, sizeof(value));
	return le32toh(value);
}

const char *relay_snapshot_save(struct wall_clock *clock, uint8_t **bytes, size_t *size)
{
	struct marshal m = {};

	rnic_marshal_span(&m, RELAY_SNAPSHOT_MAGIC, MAGIC_SIZE);
	put_word(&m, RELAY_SNAPSHOT_VERSION);
	put_word(&m, clock->fabric->plan->text_crc);
	snapshot_relay(&m, clock);
	put_word(&m, libdeflate_crc32(0, m.out, m.at));
	*bytes = m.out;
	*size = m.at;
	return m.failure;
}

const char *relay_snapshot_check(const struct plan *plan, const uint8_t *bytes, size_t size)
{
	if (size < MAGIC_SIZE || memcmp(bytes, RELAY_SNAPSHOT_MAGIC, MAGIC_SIZE) != 0)
		return "it is not that of roce-wire or roce-fabric";
	if (size < HEADER_SIZE + WORD_SIZE ||
	    word_at(bytes + size - WORD_SIZE) != libdeflate_crc32(0, bytes, size - WORD_SIZE))
		return "it is damaged";
	if (word_at(bytes + VERSION_AT) != RELAY_SNAPSHOT_VERSION)
		return "it is from a newer version";
	if (word_at(bytes + PLAN_AT) != plan->text_crc)
		return "it belongs to another plan";
	return NULL;
}

const char *relay_snapshot_load(struct wall_clock *clock, const uint8_t *bytes, size_t size)
{
	struct marshal m = {
		.loading = true, .in = bytes, .size = size - WORD_SIZE, .at = HEADER_SIZE,
		.failure = relay_snapshot_check(clock->fabric->plan, bytes, size),
	};

	if (m.failure)
		return m.failure;
	snapshot_relay(&m, clock);
	marshal_require(&m, m.at == m.size);
	return m.failure;
}
