// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"

void sched_init(struct nic_sched *sched)
{
	for (size_t i = 0; i < ARRAY_SIZE(sched->ready); i++)
		list_init(&sched->ready[i]);
	for (unsigned int class = 0; class < NIC_CLASSES; class++)
		sched->class_priorities[class] = BIT(class);
}

void sched_wake(struct nic *nic, struct nic_flow *flow)
{
	list_append(&nic->sched.ready[flow->priority], &flow->node);
	if (flow->priority != NIC_LOOPBACK)
		nic->sched.ready_priorities |= BIT(flow->priority);
}

bool sched_has_work(const struct nic_sched *sched)
{
	return (sched->ready_priorities && !sched->cable_full) ||
	       !list_empty(&sched->ready[NIC_LOOPBACK]);
}

/* The first bit of @mask after @last, going round. */
static uint8_t next_in_turn(unsigned int mask, uint8_t last)
{
	unsigned int later = mask & ~(BIT(last + 1) - 1);

	return (uint8_t)__builtin_ctz(later ? later : mask);
}

static uint8_t pick_priority(struct nic_sched *sched)
{
	unsigned int classes = 0;
	uint8_t class;

	for (unsigned int i = 0; i < NIC_CLASSES; i++)
		if (sched->class_priorities[i] & sched->ready_priorities)
			classes |= BIT(i);
	class = next_in_turn(classes, sched->last_class);
	sched->last_class = class;
	sched->last_priority[class] =
		next_in_turn(sched->class_priorities[class] & sched->ready_priorities,
			     sched->last_priority[class]);
	return sched->last_priority[class];
}

static unsigned int serve(struct nic *nic, struct list *ready)
{
	struct nic_flow *flow = list_first(ready, struct nic_flow, node);
	enum flow_result result;

	if (!flow)
		return 0;
	result = flow->send(nic, flow);
	if (result == FLOW_BLOCKED) {
		nic->sched.cable_full = true;
		return 0;
	}
	sched_cancel(flow);
	if (result == FLOW_MORE)
		sched_wake(nic, flow);
	port_deliver_loopback(nic);
	return 1;
}

unsigned int sched_step(struct nic *nic)
{
	struct nic_sched *sched = &nic->sched;
	unsigned int served = 0;

	while (!served && sched->ready_priorities && !sched->cable_full) {
		uint8_t priority = pick_priority(sched);

		served = serve(nic, &sched->ready[priority]);
		if (list_empty(&sched->ready[priority]))
			sched->ready_priorities &= ~BIT(priority);
	}
	return served + serve(nic, &sched->ready[NIC_LOOPBACK]);
}
