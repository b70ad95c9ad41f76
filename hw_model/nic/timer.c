// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"

void timers_init(struct nic_timers *timers)
{
	timers->requested = NIC_NEVER;
}

static void request_wakeup(struct nic *nic)
{
	struct nic_timers *timers = &nic->timers;

	if (timers->heap.min && timers->heap.min->key < timers->requested) {
		timers->requested = timers->heap.min->key;
		nic->ops->set_timer(nic->host, timers->requested);
	}
}

void nic_timer_set(struct nic *nic, struct nic_timer *timer, uint64_t deadline_ns)
{
	timer->deadline = deadline_ns;
	if (rnic_heap_holds(&timer->node) && timer->node.key <= timer->deadline)
		return;
	rnic_heap_remove(&nic->timers.heap, &timer->node);
	rnic_heap_insert(&nic->timers.heap, &timer->node, timer->deadline);
	request_wakeup(nic);
}

void nic_timer_start(struct nic *nic, struct nic_timer *timer, uint64_t delay_ns)
{
	nic_timer_set(nic, timer, nic_now(nic) + delay_ns);
}

void nic_timer_remove(struct nic *nic, struct nic_timer *timer)
{
	timer_stop(timer);
	rnic_heap_remove(&nic->timers.heap, &timer->node);
}

void timers_fire(struct nic *nic)
{
	struct nic_timers *timers = &nic->timers;
	uint64_t now;

	if (timers->requested == NIC_NEVER)
		return;
	now = nic_now(nic);
	if (now < timers->requested)
		return;

	while (timers->heap.min && timers->heap.min->key <= now) {
		struct nic_timer *timer = container_of(timers->heap.min, struct nic_timer, node);

		rnic_heap_remove(&timers->heap, &timer->node);
		if (timer->deadline <= now) {
			timer_stop(timer);
			if (timer->expire)
				timer->expire(nic, timer);
		} else if (timer_running(timer)) {
			rnic_heap_insert(&timers->heap, &timer->node, timer->deadline);
		}
	}
	timers->requested = NIC_NEVER;
	request_wakeup(nic);
}
