// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "switch/addresses.h"
#include "switch/topology.h"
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

static void insert(struct addresses *table, struct address *entry, uint64_t key)
{
	*entry = (struct address){ .key = key };
	list_init(&entry->by_age);
	*find(table, key) = entry;
}

bool addresses_init(struct addresses *table, struct plan *plan, unsigned int index, uint64_t salt)
{
	const struct plan_switch *sw = &plan->switches[index];
	uint32_t capacity = plan->host_count + sw->route_count + sw->settings.mac_table;
	uint32_t buckets = 1;

	while (buckets < capacity)
		buckets *= 2;
	*table = (struct addresses){
		.buckets = calloc(buckets, sizeof(struct address *)),
		.bucket_mask = buckets - 1,
		.entries = calloc(capacity, sizeof(struct address)),
		.route_ports = calloc(sw->hop_count + plan->switch_count * sw->port_count,
				      sizeof(uint16_t)),
		.to_switches = calloc(plan->switch_count, sizeof(struct hops)),
		.movable = plan->settings.interfaces > 1 ? plan : NULL,
		.salt = salt,
	};
	list_init(&table->by_age);
	if (!table->buckets || !table->entries || !table->route_ports || !table->to_switches)
		return false;

	for (unsigned int i = 0; i < plan->host_count; i++) {
		insert(table, &table->entries[table->used++], mac_number(plan->hosts[i].mac));
		table->entries[i].port = plan->hosts[i].place.port;
	}
	for (unsigned int i = 0; i < sw->route_count; i++)
		if (sw->routes[i].home == PLAN_NOWHERE)
			insert(table, &table->entries[table->used++], sw->routes[i].address);
	for (unsigned int i = 0; i < sw->hop_count; i++)
		table->route_ports[i] = sw->hops[i];
	table->capacity = table->used + sw->settings.mac_table;
	return true;
}

void addresses_reroute(struct addresses *table, const struct plan *plan, unsigned int index)
{
	const struct plan_switch *sw = &plan->switches[index];
	uint16_t *ports = table->route_ports + sw->hop_count;
	struct hops *shortest = table->to_switches;

	for (unsigned int to = 0; to < plan->switch_count; to++) {
		shortest[to] = (struct hops){ ports, 0 };
		for (unsigned int port = 0; port < sw->port_count; port++)
			if (topology_leads_to(plan, index, &sw->ports[port], to))
				ports[shortest[to].count++] = port;
		ports += shortest[to].count;
	}
	for (unsigned int i = 0; i < table->used; i++) {
		struct address *entry = &table->entries[i];

		if (i >= plan->host_count)
			entry->hops = (struct hops){};
		else if (plan->hosts[i].place.sw == index)
			entry->hops = (struct hops){ &entry->port, 1 };
		else
			entry->hops = shortest[plan->hosts[i].place.sw];
	}
	for (unsigned int i = 0; i < sw->route_count; i++) {
		const struct plan_route *route = &sw->routes[i];
		struct hops hops = { table->route_ports + route->first, route->count };
		struct address *entry = *find(table, route->address);

		if (entry && !route->withdrawn)
			entry->hops = hops;
	}
}

void addresses_free(struct addresses *table)
{
	free(table->buckets);
	free(table->entries);
	free(table->route_ports);
	free(table->to_switches);
}

static bool aged(const struct addresses *table, const struct address *entry, uint64_t now)
{
	return !entry->hops.ports || now - entry->seen_ns >= table->age_ns;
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
		insert(table, entry, learned_key(mac, vlan));
	}
	entry->hops = (struct hops){ &entry->port, 1 };
	entry->port = port;
	entry->seen_ns = now;
	list_remove(&entry->by_age);
	list_append(&table->by_age, &entry->by_age);
}

void addresses_follow(struct addresses *table, uint64_t mac, unsigned int host)
{
	const struct address *entry = *find(table, mac);
	struct plan *plan = table->movable;
	size_t owner = entry ? (size_t)(entry - table->entries) : plan->host_count;

	if (owner < plan->host_count && plan_node_of(plan, owner) == plan_node_of(plan, host))
		plan->hosts[owner].moved_to = host;
}

const struct hops *addresses_to_host(const struct addresses *table, unsigned int host)
{
	return &table->entries[host].hops;
}

const struct hops *addresses_route(const struct addresses *table, uint64_t mac)
{
	const struct address *entry = *find(table, mac);
	const struct plan *plan = table->movable;

	if (plan && entry && entry < table->entries + plan->host_count)
		return addresses_to_host(table, plan->hosts[entry - table->entries].moved_to);
	return entry && entry->hops.ports ? &entry->hops : NULL;
}

const struct hops *addresses_learned(const struct addresses *table, uint64_t mac, uint16_t vlan,
				     uint64_t now)
{
	const struct address *entry = *find(table, learned_key(mac, vlan));

	return entry && !aged(table, entry, now) ? &entry->hops : NULL;
}
