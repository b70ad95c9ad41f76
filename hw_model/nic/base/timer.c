// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/base/timer.h"
#include "util/heap.h"

static void request_wakeup(struct nic_base *base)
{
	if (base->timers.min && base->timers.min->key < base->wakeup_ns) {
		base->wakeup_ns = base->timers.min->key;
		base->ops->set_timer(base->host, base->wakeup_ns);
	}
}

void rnic_timer_set(struct nic_base *base, struct nic_timer *timer, uint64_t deadline_ns)
{
	timer->deadline = deadline_ns;
	if (rnic_heap_holds(&timer->node) && timer->node.key <= timer->deadline)
		return;
	rnic_heap_remove(&base->timers, &timer->node);
	rnic_heap_insert(&base->timers, &timer->node, timer->deadline);
	request_wakeup(base);
}

void rnic_timer_start(struct nic_base *base, struct nic_timer *timer, uint64_t delay_ns)
{
	rnic_timer_set(base, timer, rnic_now(base) + delay_ns);
}

void rnic_timer_remove(struct nic_base *base, struct nic_timer *timer)
{
	rnic_timer_stop(timer);
	rnic_heap_remove(&base->timers, &timer->node);
}

void rnic_timers_request(struct nic_base *base)
{
	base->wakeup_ns = NIC_NEVER;
	request_wakeup(base);
}

void rnic_timers_fire(struct nic_base *base)
{
	uint64_t now;

	if (base->wakeup_ns == NIC_NEVER)
		return;
	now = rnic_now(base);
	if (now < base->wakeup_ns)
		return;

	while (base->timers.min && base->timers.min->key <= now) {
		struct nic_timer *timer = container_of(base->timers.min, struct nic_timer, node);

		rnic_heap_remove(&base->timers, &timer->node);
		if (timer->deadline <= now) {
			rnic_timer_stop(timer);
			if (timer->expire)
				timer->expire(timer);
		} else if (rnic_timer_running(timer)) {
			rnic_heap_insert(&base->timers, &timer->node, timer->deadline);
		}
	}
	rnic_timers_request(base);
}

void rnic_timer_fire_alone(struct nic_base *base, struct nic_timer *timer)
{
	if (!rnic_timer_running(timer))
		return;
	/* The next rnic_timers_fire() then asks the host anew. */
	base->wakeup_ns = 0;
	if (timer->deadline <= rnic_now(base)) {
		rnic_timer_stop(timer);
		timer->expire(timer);
	}
	if (rnic_timer_running(timer))
		base->ops->set_timer(base->host, timer->deadline);
}
