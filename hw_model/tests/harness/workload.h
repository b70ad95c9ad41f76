/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Seeded traffic on many RC QPs, both ways, checked against a reference image. */
#ifndef HARNESS_WORKLOAD_H
#define HARNESS_WORKLOAD_H

#include "checks.h"

struct workload {
	uint64_t seed;
	unsigned int pairs;
	unsigned int requests;		/* from each QP */
	size_t max_len;
	bool loopback;			/* for every third pair */
};

/*
 * Runs it on the rig as the links are set up. Every request must succeed, once
 * and in order, and leave exactly its bytes.
 */
void workload_run(const struct workload *workload);

#endif /* HARNESS_WORKLOAD_H */
