/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Frames on their way along one direction of a link. */
#ifndef HW_MODEL_LIVE_DELAY_H
#define HW_MODEL_LIVE_DELAY_H

#include "dcb/line.h"

struct flight {
	struct flight *next;
	uint64_t arrival_ns;	/* less the line's @postponed_ns */
	size_t len;
	uint8_t frame[];
};

struct delay_line {
	struct flight *head, *tail;
	size_t bytes;
	size_t capacity;
	uint64_t postponed_ns;
};

/* Only an unpaced line can fill, with a window more than its delay holds at its speed. */
void delay_init(struct delay_line *delay, const struct line *line);
/* The times must not fall. Ends the program if there is no memory. */
void delay_push(struct delay_line *delay, uint64_t arrival_ns, const uint8_t *frame, size_t len);
void delay_pop(struct delay_line *delay);
void delay_discard(struct delay_line *delay);

static inline bool delay_has_room(const struct delay_line *delay)
{
	return delay->bytes < delay->capacity;
}

/* When @head arrives, or UINT64_MAX without one. */
static inline uint64_t delay_next(const struct delay_line *delay)
{
	return delay->head ? delay->head->arrival_ns + delay->postponed_ns : UINT64_MAX;
}

#endif /* HW_MODEL_LIVE_DELAY_H */
