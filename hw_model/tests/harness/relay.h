/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A relay without its threads, in virtual time. Its guests flood it, pause it, stall and go dark
 * at random. They are no part of its state, so they outlast a load.
 */
#ifndef HARNESS_RELAY_H
#define HARNESS_RELAY_H

#include "cases.h"

#define RELAY_PLANS	5

struct relay_state {
	uint8_t *bytes;
	size_t size;
};

/* The first is NULL, for a wire. */
extern const char *const relay_plans[RELAY_PLANS];

void relay_start(const char *plan, uint64_t seed);
void relay_run(unsigned int steps);
/* A checksum of all frames and signals that guests have got, with their times. */
uint32_t relay_history(void);
/* The settings and counters, for the caller to free. */
char *relay_show(void);
void relay_stop(void);

/* The caller frees the bytes. */
struct relay_state relay_save(void);
/* Makes the checksum right again. */
void relay_seal(struct relay_state state);
/* Puts a new relay in place of the old. Returns NULL, or why it has not. */
const char *relay_load(struct relay_state state);

#endif /* HARNESS_RELAY_H */
