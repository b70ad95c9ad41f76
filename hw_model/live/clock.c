// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "fabric/capture.h"
#include "live/bypass.h"
#include "live/clock.h"
#include "live/real_time.h"

/* However slow the links, the watchdog's times and convergence stay real to within this. */
#define LONGEST_LAG_NS	(4 * NS_PER_MS)
/* Waking for less than this part of the lag would only cost CPU. */
#define SLEEP_PARTS	16
/* How long to poll for one frame, and for all before others get the lock. */
#define POLL_NS		(50 * NS_PER_US)
#define POLL_ALL_NS	(2 * NS_PER_MS)
/* A guest that has been silent for longer has probably halted, and left its CPU. */
#define ACTIVE_NS	(20 * NS_PER_MS)

bool wall_clock_init(struct wall_clock *clock, struct fabric *fabric, struct guest *guests,
		     unsigned int guest_count)
{
	*clock = (struct wall_clock){
		.fabric = fabric,
		.guests = guests,
		.guest_count = guest_count,
		.frozen = true,
		.max_lag_ns = fabric->plan->settings.paced ? LONGEST_LAG_NS : 0,
		.timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
	};
	if (clock->timer_fd < 0) {
		warn("cannot make a timer");
		return false;
	}
	/* No more time can be made up than a cable holds frames for. */
	for_each_guest(guest, clock) {
		const struct line *line = &guest->link.line;

		if (line->paced)
			clock->max_lag_ns = min_u64(clock->max_lag_ns,
						    rnic_line_scaled_ns(line, CABLE_WINDOW * 8) /
						    line->speed_mbps);
	}
	return true;
}

void wall_clock_start(struct wall_clock *clock)
{
	clock->frozen = false;
	fabric_skip(clock->fabric, real_time() - clock->max_lag_ns);
	fabric_start(clock->fabric);
}

void wall_clock_freeze(struct wall_clock *clock)
{
	clock->frozen = true;
	for_each_guest(guest, clock)
		bypass_end(guest);
}

void wall_clock_thaw(struct wall_clock *clock)
{
	clock->frozen = false;
	clock->offset_ns = real_time() - clock->real_ns;
	clock->timer_ns = 0;
	for_each_guest(guest, clock)
		guest_thaw(guest);
}

void wall_clock_free(struct wall_clock *clock)
{
	if (clock->fabric && clock->timer_fd >= 0)
		close(clock->timer_fd);
}

static void arm_timer(const struct wall_clock *clock, uint64_t when)
{
	const struct itimerspec timer = { .it_value = { when / NS_PER_S, when % NS_PER_S } };

	timerfd_settime(clock->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

void wall_clock_wake(const struct wall_clock *clock)
{
	arm_timer(clock, 1);
}

void wall_clock_wait(const struct wall_clock *clock)
{
	uint64_t expiries;

	if (TEMP_FAILURE_RETRY(read(clock->timer_fd, &expiries, sizeof(expiries))) < 0)
		err(EXIT_FAILURE, "the fabric's timer");
}

/* Until what real time the fabric waits for a full cable, or 0. */
static uint64_t held_until(const struct wall_clock *clock)
{
	uint64_t until = 0;

	for_each_guest(guest, clock)
		until = max_u64(until, guest_holds_until(guest));
	return until > clock->real_ns ? until : 0;
}

/* Guests' clocks run on while the fabric waits. Returns the real time at which to go on. */
static uint64_t keep_guests_paused(struct wall_clock *clock, uint64_t until)
{
	for_each_guest(guest, clock) {
		uint64_t next = guest_keep_paused(guest);

		if (next != EVENT_NEVER)
			until = min_u64(until, next + clock->max_lag_ns);
	}
	return until;
}

/* Returns the real time at which to go on. */
static uint64_t catch_up(struct wall_clock *clock)
{
	struct event_queue *events = &clock->fabric->medium.events;
	uint64_t next, real_ns = clock->real_ns;

	if (!held_until(clock))
		event_queue_run_through(events, real_ns);
	next = held_until(clock);
	if (next)
		return keep_guests_paused(clock, next);
	next = event_queue_next(events);
	return next > real_ns ? max_u64(next, real_ns + clock->max_lag_ns / SLEEP_PARTS) : real_ns;
}

/* As catch_up(). */
static uint64_t move_frames(struct wall_clock *clock)
{
	uint64_t next;

	clock->real_ns = real_time() - clock->offset_ns;
	if (clock->fabric->medium.events.now + clock->max_lag_ns < clock->real_ns)
		fabric_skip(clock->fabric, clock->real_ns - clock->max_lag_ns);
	for_each_guest(guest, clock)
		guest_refresh(guest, clock->real_ns, clock->max_lag_ns);
	next = catch_up(clock);
	for_each_guest(guest, clock) {
		guest->backend->ops->push(guest->backend);
		next = min_u64(next, guest_refresh_by(guest, clock->real_ns));
	}
	return min_u64(next, bypass_update(clock->guests, clock->guest_count, clock->real_ns));
}

/* Returns true if some have come meanwhile. Otherwise the next one wakes its guest's thread. */
static bool ask_for_frames(struct wall_clock *clock)
{
	bool found = false;

	for_each_guest(guest, clock)
		found |= guest->drained && !guest_is_bypassed(guest) &&
			 guest->backend->ops->ask_for_frames(guest->backend);
	return found;
}

static void sleep_until(struct wall_clock *clock, uint64_t when)
{
	if (clock->fabric->medium.capture)
		capture_flush(clock->fabric->medium.capture);
	/* A timer that fires too early only makes an empty update. */
	if (when == EVENT_NEVER || (clock->timer_ns > clock->real_ns && clock->timer_ns <= when))
		return;
	clock->timer_ns = when;
	arm_timer(clock, max_u64(when, clock->real_ns) + clock->offset_ns);
}

void wall_clock_update(struct wall_clock *clock)
{
	uint64_t next;

	if (clock->frozen)
		return;
	next = move_frames(clock);
	sleep_until(clock, ask_for_frames(clock) ? clock->real_ns : next);
}

static bool is_active(const struct wall_clock *clock, const struct guest *guest)
{
	return clock->real_ns - guest->sent_ns < ACTIVE_NS;
}

static bool may_poll(struct wall_clock *clock)
{
	bool any_sends = false;

	for_each_guest(guest, clock) {
		if (guest->peer || guest->link.line.paced || !guest->drained ||
		    guest->link.reverse->refused || !guest->backend->ops->has_frames)
			return false;
		any_sends |= !guest_is_bypassed(guest) && is_active(clock, guest);
	}
	return any_sends && rnic_backoff_allows(&clock->backoff);
}

static bool guest_computes_here(struct wall_clock *clock)
{
	for_each_guest(guest, clock)
		if (is_active(clock, guest) && guest->backend->ops->computes_here(guest->backend))
			return true;
	return false;
}

/* Guests that wait for an answer yield too, so that they and the switch can share a CPU. */
static bool frame_comes(struct wall_clock *clock)
{
	uint64_t deadline = real_time() + POLL_NS;
	bool found = false;

	while (real_time() < deadline) {
		for_each_guest(guest, clock)
			found |= !guest_is_bypassed(guest) &&
				 guest->backend->ops->has_frames(guest->backend);
		if (found)
			break;
		if (guest_computes_here(clock))
			return false;
		sched_yield();
	}
	rnic_backoff_update(&clock->backoff, found);
	return found;
}

void wall_clock_poll(struct wall_clock *clock)
{
	uint64_t next, last;

	if (clock->frozen)
		return;
	next = move_frames(clock);
	last = clock->real_ns + POLL_ALL_NS;
	while ((clock->real_ns < min_u64(next, last) && may_poll(clock) && frame_comes(clock)) ||
	       ask_for_frames(clock)) {
		if (clock->real_ns >= min_u64(next, last)) {
			next = clock->real_ns;
			break;
		}
		next = move_frames(clock);
	}
	sleep_until(clock, next);
}
