/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Timers that are cheap to restart and stop, as an ACK timer is for every
 * packet: both only note the new deadline, and the heap catches up when the
 * old one comes due.
 */
#ifndef HW_MODEL_NIC_BASE_TIMER_H
#define HW_MODEL_NIC_BASE_TIMER_H

#include "nic/base/base.h"

struct nic_timer;

typedef void nic_timer_fn(struct nic_timer *timer);

struct nic_timer {
	struct heap_node node;		/* its key is never past @deadline */
	uint64_t deadline;
	nic_timer_fn *expire;		/* optional */
};

static inline void rnic_timer_init(struct nic_timer *timer, nic_timer_fn *expire)
{
	*timer = (struct nic_timer){ .deadline = NIC_NEVER, .expire = expire };
}

static inline void rnic_timer_stop(struct nic_timer *timer)
{
	timer->deadline = NIC_NEVER;
}

static inline bool rnic_timer_running(const struct nic_timer *timer)
{
	return timer->deadline != NIC_NEVER;
}

/* Asks the host for the first deadline, whatever it was asked before. */
void rnic_timers_request(struct nic_base *base);
void rnic_timers_fire(struct nic_base *base);
/* In place of rnic_timers_fire(), while all other timers are to stand still. */
void rnic_timer_fire_alone(struct nic_base *base, struct nic_timer *timer);
void rnic_timer_set(struct nic_base *base, struct nic_timer *timer, uint64_t deadline_ns);
void rnic_timer_start(struct nic_base *base, struct nic_timer *timer, uint64_t delay_ns);
/* Needed before the timer's memory goes. */
void rnic_timer_remove(struct nic_base *base, struct nic_timer *timer);

#endif /* HW_MODEL_NIC_BASE_TIMER_H */
