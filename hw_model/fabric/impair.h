/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loses, corrupts, reorders and duplicates the frames of one direction. */
#ifndef HW_MODEL_FABRIC_IMPAIR_H
#define HW_MODEL_FABRIC_IMPAIR_H

#include "util/marshal.h"

#define IMPAIR_MAX_FRAME	9216
/* How long a frame waits for another to overtake it. */
#define IMPAIR_HOLD_MS		2

/* Each is a fraction of frames. */
struct impair_rates {
	double loss, corrupt, reorder, duplicate;
};

static inline bool impair_any(const struct impair_rates *rates)
{
	return rates->loss + rates->corrupt + rates->reorder + rates->duplicate > 0;
}

struct impair_counts {
	uint64_t frames, lost, corrupted, reordered, duplicated;
};

typedef void impair_send_fn(void *context, const uint8_t *frame, size_t len);

struct impair {
	struct impair_rates rates;
	bool any_rate;
	struct impair_counts counts;
	impair_send_fn *send;
	void *context;
	uint64_t random;

	/* A frame that waits for the next to overtake it, unless @held_len is 0. */
	size_t held_len;
	bool held_twice;
	uint8_t held[IMPAIR_MAX_FRAME];
};

/* Each @stream draws its own numbers from @seed. @send gets the frames that are left. */
void impair_init(struct impair *impair, const struct impair_rates *rates, uint64_t seed,
		 unsigned int stream, impair_send_fn *send, void *context);
/* A frame above IMPAIR_MAX_FRAME is lost, unread. */
void impair_frame(struct impair *impair, const uint8_t *frame, size_t len);
/* Sends the held frame, if any, though nothing has overtaken it. */
void impair_release(struct impair *impair);
void impair_add_counts(struct impair_counts *sum, const struct impair_counts *counts);
/* All but the rates. */
void impair_snapshot(struct marshal *m, struct impair *impair);

#endif /* HW_MODEL_FABRIC_IMPAIR_H */
