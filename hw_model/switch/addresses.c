// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "switch/addresses.h"
#include "util/random.h"

/* A route's key is its address alone, since it serves every VLAN. */
static uint64_t learned_key(uint64_t mac, uint16_t vlan)
{
	return (vlan + 1ULL) << (8 * MAC_SIZE) | mac;
}

/* The pointer to the entry, or the NULL at the end of its bucket. */
static struct address **find(const struct addresses *table, uint64_t key)
{
	struct address **link = &table->buckets[random_mix(key ^ table->salt) & table->bucket_mask];

	while (*link && (*link)->key != key)
		link = &(*link)->next;
	return link;
}

static void insert(struct addresses *table, struct address *entry, uint64_t key, struct hops hops)
{
	*entry = (struct address){ .key = key, .hops = hops };
	list_init(&entry->by_age);
	*find(table, key) = entry;
}

bool addresses_init(struct addresses *table, const struct plan_switch *plan, uint64_t salt)
{
	uint32_t capacity = plan->route_count + plan->settings.mac_table, buckets = 1;

	while (buckets < capacity)
		buckets *= 2;
	*table = (struct addresses){
		.buckets = calloc(buckets, sizeof(struct address *)),
		.bucket_mask = buckets - 1,
		.entries = calloc(capacity, sizeof(struct address)),
		.capacity = capacity,
		.route_ports = calloc(plan->hop_count + 1, sizeof(uint16_t)),
		.salt = salt,
	};
	list_init(&table->by_age);
	if (!table->buckets || !table->entries || !table->route_ports)
		return false;

	memcpy(table->route_ports, plan->hops, plan->hop_count * sizeof(uint16_t));
	for (unsigned int i = 0; i < plan->route_count; i++) {
		const struct plan_route *route = &plan->routes[i];

		insert(table, &table->entries[table->used++], route->address,
		       (struct hops){ table->route_ports + route->first, route->count });
	}
	return true;
}

void addresses_free(struct addresses *table)
{
	free(table->buckets);
	free(table->entries);
	free(table->route_ports);
}

static bool aged(const struct addresses *table, const struct address *entry, uint64_t now)
{
	return now - entry->seen_ns >= table->age_ns;
}

static struct address *take_entry(struct addresses *table, uint64_t now)
{
	struct address *oldest = list_first(&table->by_age, struct address, by_age);

	if (table->used < table->capacity)
		return &table->entries[table->used++];
	if (!oldest || !aged(table, oldest, now))
		return NULL;
	*find(table, oldest->key) = oldest->next;
	list_remove(&oldest->by_age);
	return oldest;
}

void addresses_learn(struct addresses *table, uint64_t mac, uint16_t vlan, uint16_t port,
		     uint64_t now)
{
	struct address *entry = *find(table, learned_key(mac, vlan));

	if (!entry) {
		entry = take_entry(table, now);
		if (!entry)
			return;
		insert(table, entry, learned_key(mac, vlan), (struct hops){ &entry->port, 1 });
	}
	entry->port = port;
	entry->seen_ns = now;
	list_remove(&entry->by_age);
	list_append(&table->by_age, &entry->by_age);
}

const struct hops *addresses_route(const struct addresses *table, uint64_t mac)
{
	const struct address *entry = *find(table, mac);

	return entry ? &entry->hops : NULL;
}

const struct hops *addresses_learned(const struct addresses *table, uint64_t mac, uint16_t vlan,
				     uint64_t now)
{
	const struct address *entry = *find(table, learned_key(mac, vlan));

	return entry && !aged(table, entry, now) ? &entry->hops : NULL;
}
