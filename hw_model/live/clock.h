/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs a fabric by the wall clock. Each update plays the time since the last one event by
 * event, so that frames which waited for the host still arrive and leave at line rate.
 * The plan's time scale has already stretched the times of those events.
 */
#ifndef HW_MODEL_LIVE_CLOCK_H
#define HW_MODEL_LIVE_CLOCK_H

#include "cable/polling.h"
#include "live/guest.h"

struct wall_clock {
	struct fabric *fabric;
	struct guest *guests;
	unsigned int guest_count;
	bool frozen;
	/* Real time here leaves freezes out. This makes it the host's clock, and may wrap. */
	uint64_t offset_ns;
	uint64_t real_ns;	/* at the start of the last update */
	/* How far the fabric's time may fall behind that. What is beyond is skipped. */
	uint64_t max_lag_ns;
	int timer_fd;
	uint64_t timer_ns;
	struct poll_backoff backoff;
};

#define for_each_guest(it, clock) \
	for (struct guest *(it) = (clock)->guests; (it) < (clock)->guests + (clock)->guest_count; \
	     (it)++)

/* The guests are attached. It starts frozen, for a start or a load. On failure, says why. */
bool wall_clock_init(struct wall_clock *clock, struct fabric *fabric, struct guest *guests,
		     unsigned int guest_count);
void wall_clock_free(struct wall_clock *clock);
/* Sets the time of a new fabric, and starts that. */
void wall_clock_start(struct wall_clock *clock);
/* Stops the time where the last update left it, and lets it go on from there. */
void wall_clock_freeze(struct wall_clock *clock);
void wall_clock_thaw(struct wall_clock *clock);

/* Unless it is frozen, does what is due, and sets the timer for the rest. */
void wall_clock_update(struct wall_clock *clock);
/* The same, but goes on for a while if frames follow closely on an unpaced switch. */
void wall_clock_poll(struct wall_clock *clock);

/* Waits for the timer, and makes it fire at once. Only these two need no lock. */
void wall_clock_wait(const struct wall_clock *clock);
void wall_clock_wake(const struct wall_clock *clock);

#endif /* HW_MODEL_LIVE_CLOCK_H */
