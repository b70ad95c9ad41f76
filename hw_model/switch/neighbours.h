/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a gateway has learned by ARP and neighbour discovery, in a table of fixed size. */
#ifndef HW_MODEL_SWITCH_NEIGHBOURS_H
#define HW_MODEL_SWITCH_NEIGHBOURS_H

#include "switch/ip_address.h"
#include "util/marshal.h"

struct neighbour {
	struct ip_address address;
	bool used;
	bool known;		/* it has given @mac */
	uint8_t mac[MAC_SIZE];
	uint8_t unanswered;	/* requests since then */
	uint64_t heard_ns, asked_ns;
};

/* Zeroed, it has no room, and may only be freed, saved and loaded. */
struct neighbours {
	struct neighbour *entries;
	uint32_t capacity;
};

/* Makes room for at least @count. False without memory. */
bool neighbours_init(struct neighbours *table, uint32_t count);
void neighbours_free(struct neighbours *table);
/* NULL if there is none. */
struct neighbour *neighbours_find(const struct neighbours *table, const struct ip_address *address);
/* Finds it, or adds it in place of one that has been silent for longest. */
struct neighbour *neighbours_take(struct neighbours *table, const struct ip_address *address);
void neighbours_snapshot(struct marshal *m, struct neighbours *table, uint64_t now);

#endif /* HW_MODEL_SWITCH_NEIGHBOURS_H */
