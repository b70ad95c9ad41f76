/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An address of either version of IP. Those of IPv4 are mapped, as in a GID. */
#ifndef HW_MODEL_SWITCH_IP_ADDRESS_H
#define HW_MODEL_SWITCH_IP_ADDRESS_H

#include "wire/layout.h"
#include "wire/text.h"

struct ip_address {
	uint8_t bytes[ROCE_GID_SIZE];
};

static inline bool ip_is_v4(const struct ip_address *address)
{
	return !memcmp(address->bytes, GID_IPV4_PREFIX, GID_IPV4_AT);
}

static inline int ip_compare(const struct ip_address *a, const struct ip_address *b)
{
	return memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}

static inline struct ip_address ip_get(const uint8_t *at, bool ipv4)
{
	struct ip_address address = { GID_IPV4_PREFIX };

	if (ipv4)
		memcpy(address.bytes + GID_IPV4_AT, at, IPV4_ADDR_SIZE);
	else
		memcpy(address.bytes, at, sizeof(address.bytes));
	return address;
}

/* Returns the end of what it wrote. */
static inline uint8_t *ip_put(uint8_t *at, const struct ip_address *address)
{
	size_t skipped = ip_is_v4(address) ? GID_IPV4_AT : 0;

	return mempcpy(at, address->bytes + skipped, sizeof(address->bytes) - skipped);
}

/* Whether it is one host's beyond its own link: not unspecified, loopback, link-local or a group's. */
static inline bool ip_is_routable(const struct ip_address *address)
{
	const uint8_t *v4 = address->bytes + GID_IPV4_AT;

	if (ip_is_v4(address))
		return v4[0] && v4[0] != 127 && v4[0] < 224 && !(v4[0] == 169 && v4[1] == 254);
	return address->bytes[0] && get_be16(address->bytes) < 0xfe80;
}

static inline struct wire_text ip_text(const struct ip_address *address)
{
	return rnic_gid_text(address->bytes);
}

#endif /* HW_MODEL_SWITCH_IP_ADDRESS_H */
