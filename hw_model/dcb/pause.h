/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The timing of pauses, at the end that asks for them and at the end that obeys. */
#ifndef HW_MODEL_DCB_PAUSE_H
#define HW_MODEL_DCB_PAUSE_H

#include "dcb/line.h"
#include "wire/pause.h"

/* The time for which a priority is stopped. Starts zeroed. */
struct pause_clock {
	uint64_t since_ns;	/* the start of the latest unbroken pause */
	uint64_t until_ns;
	uint64_t earlier_ns;	/* the sum of those before it */
};

static inline bool rnic_pause_clock_over(const struct pause_clock *clock, uint64_t now)
{
	return now >= clock->until_ns;
}

/* A pause that is not over may have yet to act. */
static inline bool rnic_pause_clock_running(const struct pause_clock *clock, uint64_t now)
{
	return now >= clock->since_ns && !rnic_pause_clock_over(clock, now);
}

/* How long one frame can stop the line, with the time scale. */
uint64_t rnic_pause_longest_ns(const struct line *line);

/* Replaces what is left of a pause. Returns true if that starts a new one. */
bool rnic_pause_clock_set(struct pause_clock *clock, const struct line *line, uint64_t now,
			  uint16_t quanta);
/* The same after the line's reaction time. A break that is shorter than that may be left out. */
bool rnic_pause_clock_obey(struct pause_clock *clock, const struct line *line, uint64_t now,
			   uint16_t quanta);
/* All the time stopped so far, without the line's time scale. */
uint64_t rnic_pause_clock_total_ns(const struct pause_clock *clock, const struct line *line,
				   uint64_t now);

/* Keeps a peer stopped on the priorities in @wanted, which the user sets. Starts zeroed. */
struct pause_sender {
	uint8_t wanted;
	uint8_t told;
	uint64_t refresh_ns;	/* if @told */
};

static inline bool rnic_pause_sender_due(const struct pause_sender *sender, uint64_t now)
{
	return sender->wanted != sender->told || (sender->told && sender->refresh_ns <= now);
}

/* The PFC frame that is due, which the caller sends at once. */
struct pause_frame rnic_pause_sender_take(struct pause_sender *sender, const struct line *line,
					  uint64_t now);

#endif /* HW_MODEL_DCB_PAUSE_H */
