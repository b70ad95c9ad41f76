/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The IP addresses of a routed plan: those of its switches, with their subnets, and of its hosts. */
#ifndef HW_MODEL_SWITCH_SUBNETS_H
#define HW_MODEL_SWITCH_SUBNETS_H

#include "switch/ip_address.h"
#include "switch/plan_error.h"

#define PLAN_MAX_ADDRESSES	16384	/* of switches, and again of hosts */

struct subnet {
	struct ip_address first, last;
	struct ip_address gateway;	/* the switch's own */
	uint16_t sw;
	uint8_t prefix;
};

struct host_address {
	struct ip_address address;
	uint16_t host;
};

/* Starts zeroed. No two subnets overlap, so a lookup needs no longest match. */
struct subnets {
	struct subnet *all;
	unsigned int count;
	struct host_address *hosts;
	unsigned int host_count;
};

/* These read "ADDRESS/PREFIX" and "ADDRESS", and return the address until the next call, or NULL. */
const struct ip_address *subnets_add(struct subnets *subnets, unsigned int sw, char *text,
				     struct plan_error *error);
const struct ip_address *subnets_add_host(struct subnets *subnets, unsigned int host,
					  const char *text, struct plan_error *error);
/* Runs once, before any lookup. Refuses subnets that overlap, and an address given twice. */
bool subnets_complete(struct subnets *subnets, struct plan_error *error);
void subnets_free(struct subnets *subnets);

/* Both give NULL if there is none. */
const struct subnet *subnets_find(const struct subnets *subnets, const struct ip_address *address);
const struct host_address *subnets_find_host(const struct subnets *subnets,
					     const struct ip_address *address);

static inline bool subnet_has_gateway(const struct subnet *subnet, const struct ip_address *address)
{
	return !ip_compare(&subnet->gateway, address);
}

#endif /* HW_MODEL_SWITCH_SUBNETS_H */
