// SPDX-License-Identifier: GPL-2.0-or-later
/* The table is set-associative, as a switch's is: an address can be in any way of one set. */
#include <stdlib.h>

#include "switch/neighbours.h"
#include "util/random.h"

#define WAYS	8

bool neighbours_init(struct neighbours *table, uint32_t count)
{
	uint32_t capacity = (count + WAYS - 1) / WAYS * WAYS;

	table->entries = calloc(capacity, sizeof(*table->entries));
	table->capacity = table->entries ? capacity : 0;
	return table->entries;
}

void neighbours_free(struct neighbours *table)
{
	free(table->entries);
}

static struct neighbour *set_of(const struct neighbours *table, const struct ip_address *address)
{
	uint64_t hash = random_mix(random_mix(get_be64(address->bytes)) ^
				   get_be64(address->bytes + sizeof(hash)));

	return &table->entries[hash % (table->capacity / WAYS) * WAYS];
}

struct neighbour *neighbours_find(const struct neighbours *table, const struct ip_address *address)
{
	struct neighbour *set = set_of(table, address);

	/* A set fills from its start, and nothing leaves it but to make way. */
	for (struct neighbour *entry = set; entry < set + WAYS && entry->used; entry++)
		if (!ip_compare(&entry->address, address))
			return entry;
	return NULL;
}

struct neighbour *neighbours_take(struct neighbours *table, const struct ip_address *address)
{
	struct neighbour *set = set_of(table, address), *oldest = neighbours_find(table, address);

	if (oldest)
		return oldest;
	/* Those that have never answered go first, so a sweep of a subnet displaces few others. */
	oldest = set;
	for (struct neighbour *entry = set; entry < set + WAYS && oldest->used; entry++)
		if (!entry->used || entry->heard_ns < oldest->heard_ns)
			oldest = entry;
	*oldest = (struct neighbour){ .address = *address, .used = true };
	return oldest;
}

static void snapshot_entry(struct marshal *m, struct neighbour *entry, uint64_t now)
{
	entry->used = true;
	rnic_marshal_bytes(m, &entry->address, sizeof(entry->address));
	marshal_field(m, entry->known);
	rnic_marshal_bytes(m, entry->mac, sizeof(entry->mac));
	marshal_require(m, !mac_is_multicast(entry->mac));
	marshal_field(m, entry->unanswered);
	marshal_up_to(m, entry->heard_ns, now);
	marshal_up_to(m, entry->asked_ns, now);
}

/* Each entry follows its place, counted from 1. A place of 0 ends them. */
void neighbours_snapshot(struct marshal *m, struct neighbours *table, uint64_t now)
{
	uint32_t place;

	for (place = 1; !m->loading && place <= table->capacity; place++) {
		if (!table->entries[place - 1].used)
			continue;
		marshal_field(m, place);
		snapshot_entry(m, &table->entries[place - 1], now);
	}
	while ((place = rnic_marshal_number(m, 0, table->capacity)))
		snapshot_entry(m, &table->entries[place - 1], now);
}
