/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loses, corrupts, reorders and duplicates the frames of one direction. */
#ifndef HW_MODEL_RELAY_IMPAIR_H
#define HW_MODEL_RELAY_IMPAIR_H

#include "relay/port.h"

/* How long a frame waits for another to overtake it. */
#define IMPAIR_HOLD_MS	2

/* Each is a fraction of frames. */
struct impair_rates {
	double loss, corrupt, reorder, duplicate;
};

struct impair_counts {
	uint64_t frames, lost, corrupted, reordered, duplicated;
};

struct impair {
	struct impair_rates rates;
	struct impair_counts counts;
	struct port *to;
	uint64_t random;

	/* A frame that waits for the next to overtake it, unless @held_len is 0. */
	size_t held_len;
	bool held_twice;
	uint8_t held[PORT_MAX_FRAME];
};

/* Each @direction draws its own numbers from @seed. */
void impair_init(struct impair *impair, const struct impair_rates *rates, uint64_t seed,
		 unsigned int direction, struct port *to);
/* May change @frame. One above PORT_MAX_FRAME is lost, unread. */
void impair_frame(struct impair *impair, uint8_t *frame, size_t len);
/* Sends the held frame, if any, though nothing has overtaken it. */
void impair_release(struct impair *impair);
void impair_add_counts(struct impair_counts *sum, const struct impair_counts *counts);

#endif /* HW_MODEL_RELAY_IMPAIR_H */
