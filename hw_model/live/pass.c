// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The fabric's clock. Each pass plays the time since the last one event by
 * event, so that frames which waited for the host still arrive and leave at line
 * rate. Time beyond max_lag_ns is skipped, for every port alike.
 */
#include <sched.h>
#include <sys/timerfd.h>

#include "live/fabric.h"
#include "relay/capture.h"
#include "relay/clock.h"
#include "switch/convergence.h"

/* Then others get the lock. */
#define MAX_STEPS	256
/* Waking for less than this part of the lag would only cost CPU. */
#define SLEEP_PARTS	16
/* How long to poll for one frame, and for all before others get the lock. */
#define POLL_NS		(60 * NS_PER_US)
#define SPELL_NS	(2 * NS_PER_MS)

static void set_timer(struct live *live, uint64_t when)
{
	const struct itimerspec timer = { .it_value = { when / NS_PER_S, when % NS_PER_S } };

	/* One that fires too early only makes an empty pass. */
	if (when == SWITCH_NEVER || (live->timer_ns > live->real_ns && live->timer_ns <= when))
		return;
	live->timer_ns = when;
	timerfd_settime(live->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

static uint64_t held_until(struct live *live)
{
	uint64_t until = 0;

	for_each_end(end, live)
		until = max_u64(until, end_holds_until(end));
	return until;
}

/* Guests' clocks run on while the fabric waits. Returns the real time at which to go on. */
static uint64_t keep_guests_paused(struct live *live, uint64_t until)
{
	for_each_end(end, live) {
		uint64_t next = switch_refresh_pause(end->sw, end->number);

		next = min_u64(next, end_pass_on(end));
		if (next != SWITCH_NEVER)
			until = min_u64(until, next + live->max_lag_ns);
	}
	return until;
}

/* Otherwise all that is on its way to a switch would arrive in one burst. */
static void postpone_arrivals(struct live *live, uint64_t ns)
{
	for (unsigned int i = 0; i < live->trunk_count; i++)
		live->trunks[i].frames.postponed_ns += ns;
	for_each_end(end, live) {
		end->inbound.postponed_ns += ns;
		/* The frame that renews a guest's pause may be among them. */
		switch_prolong_pauses(end->sw, end->number, ns);
	}
}

/* Between switches a pause always ends with a frame, so it need not run out in skipped time. */
static void skip_lost_time(struct live *live)
{
	uint64_t earliest = live->real_ns - min_u64(live->max_lag_ns, live->real_ns);

	if (live->now_ns >= earliest)
		return;
	for (unsigned int i = 0; i < live->trunk_count; i++)
		switch_prolong_pauses(live->trunks[i].from, live->trunks[i].from_port,
				      earliest - live->now_ns);
	/* The wait for the next event is no loss. */
	if (live->plan->settings.paced && live->next_ns < earliest)
		postpone_arrivals(live, earliest - max_u64(live->now_ns, live->next_ns));
	live->now_ns = earliest;
}

/* Does what is due now, and returns the time of the next event. */
static uint64_t step(struct live *live)
{
	uint64_t next = SWITCH_NEVER;

	for_each_end(end, live)
		end_deliver(end);
	for (unsigned int i = 0; i < live->trunk_count; i++)
		trunk_deliver(&live->trunks[i], live->now_ns);

	for (unsigned int i = 0; i < live->plan->switch_count; i++)
		next = min_u64(next, switch_run(live->chassis[i].sw));
	for (unsigned int i = 0; i < live->trunk_count; i++)
		next = min_u64(next, delay_next(&live->trunks[i].frames));
	for_each_end(end, live)
		next = min_u64(next, end_next_event(end));
	return next;
}

/* Returns the real time at which to go on. */
static uint64_t catch_up(struct live *live)
{
	for (unsigned int steps = 0; steps < MAX_STEPS; steps++) {
		uint64_t next = held_until(live);

		if (next)
			return keep_guests_paused(live, next);
		next = step(live);
		live->next_ns = next;
		live->now_ns = max_u64(live->now_ns, min_u64(next, live->real_ns));
		if (next > live->real_ns && !held_until(live))
			return max_u64(next, live->real_ns + live->max_lag_ns / SLEEP_PARTS);
	}
	return live->real_ns;
}

/* In real time, since not every guest's timeouts follow the time scale. */
static void converge(struct live *live)
{
	struct eth_switch *switches[LIVE_MAX_SWITCHES];

	for (unsigned int i = 0; i < live->plan->switch_count; i++)
		switches[i] = live->chassis[i].sw;
	live->converge_ns = convergence_run(live->plan, switches, live->real_ns);
}

/* Returns the real time at which to go on. */
static uint64_t move_frames(struct live *live)
{
	uint64_t next;

	live->real_ns = real_time();
	skip_lost_time(live);
	for_each_end(end, live)
		end_refresh(end);
	if (live->converge_ns <= live->real_ns)
		converge(live);
	next = min_u64(catch_up(live), live->converge_ns);
	for_each_end(end, live)
		end->port->ops->push(end->port);
	return next;
}

static void prepare_to_sleep(struct live *live, uint64_t next)
{
	for_each_end(end, live)
		if (end->drained && end->port->ops->ask_for_frames(end->port))
			next = live->real_ns;
	if (live->capture)
		capture_flush(live->capture);
	set_timer(live, next);
}

void fabric_pass(struct live *live)
{
	prepare_to_sleep(live, move_frames(live));
}

static bool may_poll(struct live *live)
{
	for_each_end(end, live)
		if (end->line.paced || !end->drained || end->refused || !end->port->ops->has_frames)
			return false;
	return rnic_backoff_allows(&live->frame_comes);
}

/* Guests that wait for an answer yield too, so that they and the switch can share a CPU. */
static bool frame_comes(struct live *live)
{
	uint64_t deadline = real_time() + POLL_NS;
	bool found = false;

	while (!found && real_time() < deadline) {
		for_each_end(end, live)
			found |= end->port->ops->has_frames(end->port);
		if (!found)
			sched_yield();
	}
	rnic_backoff_update(&live->frame_comes, found);
	return found;
}

void fabric_poll(struct live *live)
{
	uint64_t next = move_frames(live);
	uint64_t last = live->real_ns + SPELL_NS;

	while (live->real_ns < min_u64(next, last) && may_poll(live) && frame_comes(live))
		next = move_frames(live);
	prepare_to_sleep(live, next);
}
