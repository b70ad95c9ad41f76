// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"

void sched_init(struct nic_sched *sched)
{
	for (size_t i = 0; i < ARRAY_SIZE(sched->ready); i++)
		list_init(&sched->ready[i]);
	throttle_init(&sched->line, NULL);
	for (unsigned int class = 0; class < DCB_CLASSES; class++)
		throttle_init(&sched->classes[class], NULL);
}

static uint32_t max_rate(const struct nic *nic, unsigned int class)
{
	return dcb_get(&nic->dcb, RNIC_REG_CLASS_MAX_RATE(class));
}

void sched_configure(struct nic *nic, const struct ets_config *ets)
{
	struct nic_sched *sched = &nic->sched;

	rnic_ets_configure(&sched->ets, ets);
	sched->limited_classes = 0;
	for (unsigned int class = 0; class < DCB_CLASSES; class++) {
		/* A wait that a very low rate began must not outlive that rate. */
		throttle_clear(&sched->classes[class]);
		if (max_rate(nic, class))
			sched->limited_classes |= BIT(class);
	}
}

void sched_wake(struct nic *nic, struct nic_flow *flow)
{
	list_append(&nic->sched.ready[flow->priority], &flow->node);
	if (flow->priority != NIC_LOOPBACK)
		nic->sched.ready_priorities |= BIT(flow->priority);
}

void sched_set_priority(struct nic *nic, struct nic_flow *flow, uint8_t priority)
{
	bool moves = flow->priority != priority && !list_empty(&flow->node);

	flow->priority = priority;
	if (moves) {
		sched_cancel(flow);
		sched_wake(nic, flow);
	}
}

void sched_charge_line(struct nic *nic, size_t len)
{
	if (nic->line.paced)
		throttle_charge_line(nic, &nic->sched.line, len);
}

void sched_charge_class(struct nic *nic, uint8_t priority, size_t len)
{
	struct nic_sched *sched = &nic->sched;
	unsigned int class = sched->ets.config.class_of[priority];

	rnic_ets_charge(&sched->ets, priority, len);
	if (sched->limited_classes & BIT(class))
		throttle_charge(nic, &sched->classes[class], len, max_rate(nic, class));
}

static bool line_free(const struct nic_sched *sched)
{
	return !sched->cable_full && throttle_open(&sched->line);
}

static uint8_t eligible_priorities(const struct nic *nic)
{
	const struct nic_sched *sched = &nic->sched;
	uint8_t eligible = sched->ready_priorities & ~nic->flow_control.paused;

	for (unsigned int rest = sched->limited_classes; rest; rest &= rest - 1)
		if (!throttle_open(&sched->classes[__builtin_ctz(rest)]))
			eligible &= ~sched->ets.priorities_of[__builtin_ctz(rest)];
	return eligible;
}

bool sched_has_work(const struct nic *nic)
{
	const struct nic_sched *sched = &nic->sched;

	return (line_free(sched) && (nic->flow_control.frame_due || eligible_priorities(nic))) ||
	       !list_empty(&sched->ready[NIC_LOOPBACK]);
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

static unsigned int serve_line(struct nic *nic)
{
	struct nic_sched *sched = &nic->sched;
	unsigned int served = 0;
	uint8_t eligible;

	if (nic->flow_control.frame_due) {
		sched->cable_full = !flow_control_send(nic);
		return !sched->cable_full;
	}
	while (!served && !sched->cable_full && (eligible = eligible_priorities(nic))) {
		uint8_t priority = rnic_ets_pick(&sched->ets, eligible);

		served = serve(nic, &sched->ready[priority]);
		if (list_empty(&sched->ready[priority]))
			sched->ready_priorities &= ~BIT(priority);
	}
	return served;
}

unsigned int sched_step(struct nic *nic)
{
	unsigned int served = line_free(&nic->sched) ? serve_line(nic) : 0;

	return served + serve(nic, &nic->sched.ready[NIC_LOOPBACK]);
}
