// SPDX-License-Identifier: GPL-2.0-or-later
#include "sim/agenda.h"

#define WORD_BITS	64

void agenda_init(struct agenda *agenda)
{
	memset(agenda, 0, sizeof(*agenda));
	for (size_t slot = 0; slot < AGENDA_SLOTS; slot++)
		list_init(&agenda->slots[slot]);
}

void alarm_init(struct alarm *alarm, void (*ring)(struct alarm *alarm))
{
	*alarm = (struct alarm){ .at = AGENDA_NEVER, .ring = ring };
	list_init(&alarm->near);
}

static void cancel(struct agenda *agenda, struct alarm *alarm)
{
	uint32_t slot = alarm->at % AGENDA_SLOTS, word = slot / WORD_BITS;

	alarm->at = AGENDA_NEVER;
	if (list_empty(&alarm->near)) {
		rnic_heap_remove(&agenda->far, &alarm->far);
		return;
	}
	list_remove(&alarm->near);
	if (!list_empty(&agenda->slots[slot]))
		return;
	agenda->used_slots[word] &= ~(1ULL << slot % WORD_BITS);
	if (!agenda->used_slots[word])
		agenda->used_words &= ~(1ULL << word);
}

void alarm_set(struct agenda *agenda, struct alarm *alarm, uint64_t at)
{
	uint32_t slot;

	at = max_u64(at, agenda->now);
	if (alarm->at == at)
		return;
	if (alarm->at != AGENDA_NEVER)
		cancel(agenda, alarm);
	alarm->at = at;
	if (at == AGENDA_NEVER)
		return;
	if (at - agenda->now >= AGENDA_SLOTS) {
		rnic_heap_insert(&agenda->far, &alarm->far, at);
		return;
	}
	slot = at % AGENDA_SLOTS;
	list_append(&agenda->slots[slot], &alarm->near);
	agenda->used_slots[slot / WORD_BITS] |= 1ULL << slot % WORD_BITS;
	agenda->used_words |= 1ULL << slot / WORD_BITS;
}

static struct alarm *first_on_wheel(struct agenda *agenda)
{
	uint32_t slot = agenda->now % AGENDA_SLOTS, word = slot / WORD_BITS;
	uint64_t slots = agenda->used_slots[word] & ~0ULL << slot % WORD_BITS;

	if (!slots) {
		uint64_t later = agenda->used_words & ~1ULL << word;

		if (!agenda->used_words)
			return NULL;
		word = __builtin_ctzll(later ? later : agenda->used_words);
		slots = agenda->used_slots[word];
	}
	slot = word * WORD_BITS + __builtin_ctzll(slots);
	return container_of(agenda->slots[slot].next, struct alarm, near);
}

void agenda_run(struct agenda *agenda, uint64_t end)
{
	for (;;) {
		struct alarm *alarm = first_on_wheel(agenda);

		if (agenda->far.min && (!alarm || agenda->far.min->key <= alarm->at))
			alarm = container_of(agenda->far.min, struct alarm, far);
		if (!alarm || alarm->at >= end)
			break;
		agenda->now = alarm->at;
		cancel(agenda, alarm);
		alarm->ring(alarm);
	}
	agenda->now = end;
}
