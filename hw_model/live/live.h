/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan's switches in real time, with guests on its host ports. */
#ifndef HW_MODEL_LIVE_H
#define HW_MODEL_LIVE_H

#include "relay/impair.h"
#include "switch/plan.h"

#define LIVE_MAX_ENDS		8
#define LIVE_MAX_SWITCHES	16
#define LIVE_MAX_PORTS		256
#define LIVE_MAX_MEMORY_GIB	8

struct live_config {
	struct plan *plan;		/* must outlive the fabric, which changes it */
	const char *ends[LIVE_MAX_ENDS];	/* one for each host, as for port_open() */
	const char *control;		/* or NULL */
	const char *pcap;		/* or NULL */
	struct impair_rates rates;
	uint64_t seed;
	bool trace;
};

struct live;

/* Whether the plan is small enough to run live. */
bool live_accepts(const struct plan *plan, struct plan_error *error);
/* On failure, says why and returns NULL. */
struct live *live_start(const struct live_config *config);
/* Frees the fabric, and gives the totals of all ends. False if the capture is incomplete. */
bool live_stop(struct live *live, struct impair_counts *totals);

#endif /* HW_MODEL_LIVE_H */
