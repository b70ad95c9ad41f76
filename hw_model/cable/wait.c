// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sleeping on a cable. A sleeper sets a bit in @wanted and then looks at the
 * indexes; the other end moves an index and then looks at @wanted. With a full
 * barrier in each, at least one sees what the other did.
 */
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cable/bell.h"
#include "cable/bypass.h"
#include "cable/cpu.h"
#include "cable/ring.h"
#include "cable/wait.h"

#define NS_PER_S		1000000000L
/* The least that Linux grants. */
#define SHORT_SLICE_NS		100000
/* In every sleeper's futex mask, so that a kick reaches it whatever it waits for. */
#define KICKED			0x80000000U

void rnic_cable_kick(struct cable *cable)
{
	rnic_cable_ring_bell(&cable->near->bell, KICKED);
}

/* A sender is woken for half a cable, not for every frame's worth. */
static uint32_t half_a_cable(bool is_short)
{
	return (is_short ? CABLE_WINDOW : CABLE_RING_SIZE) / 2;
}

static bool half_empty(const struct cable *cable)
{
	return rnic_cable_far_sent(cable) - cable->received <=
	       half_a_cable(rnic_cable_is_short(cable));
}

static void notify_tap(struct cable *cable)
{
	struct cable_file *file = cable->file;
	uint32_t bytes = atomic_load(&file->tap_wanted);

	if (bytes && cable_tap_backlog(cable->near) >= bytes &&
	    atomic_exchange(&file->tap_wanted, 0))
		rnic_cable_ring_bell(&file->tap_bell, CABLE_ANY_EVENT);
}

static void wake(struct cable_end *end, unsigned int events)
{
	if (!events)
		return;
	atomic_fetch_and(&end->wanted, ~events);
	rnic_cable_ring_bell(&end->bell, events);
}

static void notify_partner(struct cable *cable, struct cable_file *partner)
{
	struct cable_end *far = &partner->end[CABLE_NIC_END];
	unsigned int wanted = atomic_load(&far->wanted), events = 0;

	if ((wanted & CABLE_FRAMES) && bypass_backlog(cable->file))
		events |= CABLE_FRAMES;
	if ((wanted & CABLE_ROOM) && bypass_backlog(partner) <= half_a_cable(far->shortened))
		events |= CABLE_ROOM;
	wake(far, events);
}

void rnic_cable_notify(struct cable *cable)
{
	struct cable_end *near = cable->near, *far = cable->far;
	unsigned int wanted, events = 0;
	struct cable_file *partner;

	atomic_thread_fence(memory_order_seq_cst);
	wanted = atomic_load(&far->wanted);

	if ((wanted & CABLE_FRAMES) && atomic_load(&near->sent) != atomic_load(&far->received))
		events |= CABLE_FRAMES;
	if ((wanted & CABLE_ROOM) && half_empty(cable))
		events |= CABLE_ROOM;
	wake(far, events);

	partner = bypass_partner(cable);
	if (partner)
		notify_partner(cable, partner);
	notify_tap(cable);
}

uint32_t rnic_cable_ticket(const struct cable *cable)
{
	return atomic_load(&cable->near->bell);
}

bool rnic_cable_has_frames(const struct cable *cable)
{
	const struct cable_file *partner = bypass_partner(cable);

	return rnic_cable_far_sent(cable) != cable->received || (partner && bypass_backlog(partner));
}

bool rnic_cable_ask_for_frames(struct cable *cable)
{
	if (rnic_cable_has_frames(cable))
		return true;
	atomic_fetch_or(&cable->near->wanted, CABLE_FRAMES);
	return rnic_cable_has_frames(cable);
}

bool rnic_cable_stop_asking(struct cable *cable)
{
	return atomic_load(&cable->near->wanted) & CABLE_FRAMES &&
	       atomic_fetch_and(&cable->near->wanted, ~CABLE_FRAMES) & CABLE_FRAMES;
}

bool rnic_cable_poll(struct cable *cable, uint32_t ticket, int64_t deadline_ns)
{
	for (;;) {
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		/* First, or a peer that never stops could keep the caller here. */
		if (now.tv_sec * NS_PER_S + now.tv_nsec >= deadline_ns)
			return false;
		if (rnic_cable_has_frames(cable) || rnic_cable_ticket(cable) != ticket)
			return true;
		rnic_cable_relax(cable);
	}
}

bool rnic_cable_sleep(struct cable *cable, uint32_t ticket, unsigned int events, int64_t timeout_ns)
{
	return rnic_cable_await_bell(&cable->near->bell, ticket, events | KICKED, timeout_ns);
}

bool rnic_cable_wait(struct cable *cable, uint32_t ticket, unsigned int events, int timeout_ms)
{
	return ((events & CABLE_FRAMES) && rnic_cable_ask_for_frames(cable)) ||
	       rnic_cable_sleep(cable, ticket, events, timeout_ms * (int64_t)NS_PER_MS);
}

void rnic_cable_shorten_slice(void)
{
	/* The first version of struct sched_attr, which older C libraries lack. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = {};

	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) || attr.policy != SCHED_OTHER)
		return;
	attr.runtime = SHORT_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}
