// SPDX-License-Identifier: GPL-2.0-or-later
#include <arpa/inet.h>
#include <stdlib.h>

#include "switch/subnets.h"
#include "switch/values.h"

/* Any shorter, and a subnet of IPv6 could hold the mapped addresses of IPv4. */
#define SHORTEST_PREFIX	8

static bool parse_address(const char *text, struct ip_address *address, struct plan_error *error)
{
	*address = (struct ip_address){ GID_IPV4_PREFIX };
	if (inet_pton(AF_INET, text, address->bytes + GID_IPV4_AT) != 1 &&
	    inet_pton(AF_INET6, text, address->bytes) != 1)
		return plan_refuse(error, "an IP address looks like 10.0.0.1 or fd00::1, not '%s'",
				   text);
	return ip_is_routable(address) || plan_refuse(error, "%s cannot be routed", text);
}

/* Returns @array with room for one more, or NULL. */
static void *extend(void *array, unsigned int count, size_t size, struct plan_error *error)
{
	if (count == PLAN_MAX_ADDRESSES) {
		plan_refuse(error, "switches have at most %d IP addresses, and so have hosts",
			    PLAN_MAX_ADDRESSES);
		return NULL;
	}
	/* It doubles at each power of two. */
	if (!(count & (count - 1)))
		array = reallocarray(array, 2 * count + 1, size);
	if (!array)
		plan_refuse(error, "no memory for the address");
	return array;
}

const struct ip_address *subnets_add(struct subnets *subnets, unsigned int sw, char *text,
				     struct plan_error *error)
{
	struct subnet subnet = { .sw = sw }, *all;
	unsigned int bits;
	uint64_t prefix;

	if (!parse_address(strsep(&text, "/"), &subnet.gateway, error))
		return NULL;
	bits = 8 * (ip_is_v4(&subnet.gateway) ? IPV4_ADDR_SIZE : ROCE_GID_SIZE);
	if (!text || !parse_number(text, SHORTEST_PREFIX, bits, &prefix)) {
		plan_refuse(error, "this address needs a prefix from /%d to /%u", SHORTEST_PREFIX,
			    bits);
		return NULL;
	}
	subnet.prefix = prefix;
	subnet.first = subnet.gateway;
	subnet.last = subnet.gateway;
	for (unsigned int bit = 0; bit < bits - prefix; bit++) {
		subnet.first.bytes[ROCE_GID_SIZE - 1 - bit / 8] &= ~BIT(bit % 8);
		subnet.last.bytes[ROCE_GID_SIZE - 1 - bit / 8] |= BIT(bit % 8);
	}

	all = extend(subnets->all, subnets->count, sizeof(*all), error);
	if (!all)
		return NULL;
	subnets->all = all;
	all[subnets->count] = subnet;
	return &all[subnets->count++].gateway;
}

const struct ip_address *subnets_add_host(struct subnets *subnets, unsigned int host,
					  const char *text, struct plan_error *error)
{
	struct host_address entry = { .host = host }, *hosts;

	if (!parse_address(text, &entry.address, error))
		return NULL;
	hosts = extend(subnets->hosts, subnets->host_count, sizeof(*hosts), error);
	if (!hosts)
		return NULL;
	subnets->hosts = hosts;
	hosts[subnets->host_count] = entry;
	return &hosts[subnets->host_count++].address;
}

/* Both kinds of entry start with the address that orders them. */
static int compare_entries(const void *a, const void *b)
{
	return ip_compare(a, b);
}

bool subnets_complete(struct subnets *subnets, struct plan_error *error)
{
	struct host_address *hosts = subnets->hosts;
	struct subnet *all = subnets->all;

	if (all)
		qsort(all, subnets->count, sizeof(*all), compare_entries);
	for (unsigned int i = 1; all && i < subnets->count; i++)
		if (ip_compare(&all[i].first, &all[i - 1].last) <= 0)
			return plan_refuse(error, "the subnets of %s and %s overlap",
					   ip_text(&all[i - 1].gateway).s,
					   ip_text(&all[i].gateway).s);
	if (hosts)
		qsort(hosts, subnets->host_count, sizeof(*hosts), compare_entries);
	for (unsigned int i = 1; hosts && i < subnets->host_count; i++)
		if (!compare_entries(&hosts[i], &hosts[i - 1]))
			return plan_refuse(error, "%s is given twice", ip_text(&hosts[i].address).s);
	return true;
}

void subnets_free(struct subnets *subnets)
{
	free(subnets->all);
	free(subnets->hosts);
}

static int compare_with_subnet(const void *address, const void *entry)
{
	const struct subnet *subnet = entry;

	return ip_compare(address, &subnet->first) < 0 ? -1 : ip_compare(address, &subnet->last) > 0;
}

const struct subnet *subnets_find(const struct subnets *subnets, const struct ip_address *address)
{
	return subnets->all ? bsearch(address, subnets->all, subnets->count, sizeof(*subnets->all),
				      compare_with_subnet) : NULL;
}

const struct host_address *subnets_find_host(const struct subnets *subnets,
					     const struct ip_address *address)
{
	return subnets->hosts ? bsearch(address, subnets->hosts, subnets->host_count,
					sizeof(*subnets->hosts), compare_entries) : NULL;
}
