/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A wire between two ports. Without impairments, neither can tell it from a cable. */
#ifndef HW_MODEL_RELAY_H
#define HW_MODEL_RELAY_H

#include "relay/impair.h"

struct relay_config {
	const char *ends[2];		/* as for port_open() */
	const char *pcap;		/* or NULL */
	struct impair_rates rates;
	uint64_t seed;
};

struct relay;

/* On failure, says why and returns NULL. */
struct relay *relay_start(const struct relay_config *config);
/*
 * Passes on what has arrived and finds room, frees the relay, and gives the totals
 * of both directions. Returns false if the capture is incomplete.
 */
bool relay_stop(struct relay *relay, struct impair_counts *totals);

#endif /* HW_MODEL_RELAY_H */
