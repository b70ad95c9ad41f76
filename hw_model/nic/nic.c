// SPDX-License-Identifier: GPL-2.0-or-later
/* Life cycle and main loop. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "nic/device.h"
#include "nic/qp.h"

#define TRACE_LINE_SIZE		320

void nic_print_trace(struct nic *nic, enum nic_trace_kind kind, const char *format, ...)
{
	char text[TRACE_LINE_SIZE];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	nic->ops->trace(nic->host, kind, text);
}

const char *nic_detail(struct nic *nic, const char *format, ...)
{
	va_list args;

	if (!nic->ops->trace)
		return "";
	va_start(args, format);
	(void)vsnprintf(nic->detail, sizeof(nic->detail), format, args);
	va_end(args);
	return nic->detail;
}

void nic_fail(struct nic *nic, uint32_t reason, const char *why)
{
	if (nic->fatal_reason)
		return;
	nic->fatal_reason = reason;
	nic_trace(nic, NIC_TRACE_GUEST_ERROR, "fatal error: %s", why);
	nic->ops->interrupt(nic->host, RNIC_CONTROL_VECTOR);
}

/* Nothing is unlinked, since every list goes too. */
static void free_objects(struct nic *nic)
{
	rnic_table_clear(&nic->qps, qp_free);
	rnic_table_clear(&nic->groups, free);
	rnic_table_clear(&nic->srqs, srq_free);
	rnic_table_clear(&nic->cqs, free);
	rnic_table_clear(&nic->mrs, free);
	rnic_table_clear(&nic->eth_rings, free);
	rnic_table_clear(&nic->eqs, free);
	rnic_table_clear(&nic->counter_sets, free);
	buffers_free(&nic->buffers);
	free(nic->memory);
}

void nic_reset(struct nic *nic)
{
	const size_t kept = offsetof(struct nic, fatal_reason);

	free_objects(nic);
	memset((char *)nic + kept, 0, sizeof(*nic) - kept);
	list_init(&nic->flushing);
	port_init(&nic->port);
	sched_init(&nic->sched);
	timers_init(&nic->timers);
	buffers_init(&nic->buffers);
	flow_control_init(&nic->flow_control);
	phy_update(nic);
	dcb_init(nic);
}

struct nic *nic_create(const struct nic_host_ops *ops, void *host, const uint8_t mac[6])
{
	struct nic *nic = calloc(1, sizeof(*nic));

	if (!nic)
		return NULL;
	nic->ops = ops;
	nic->host = host;
	phy_init(&nic->phy);
	nic->receive_mbps = NIC_UNLIMITED;
	memcpy(nic->mac, mac, MAC_SIZE);
	nic_reset(nic);
	return nic;
}

void nic_destroy(struct nic *nic)
{
	free_objects(nic);
	free(nic);
}

/* One turn for each kind of work, so that none starves another. */
static unsigned int take_turns(struct nic *nic)
{
	unsigned int steps = buffers_step(nic);

	if (nic->unprioritized) {
		qp_priority_step(nic);
		return steps + 1;
	}
	steps += sched_step(nic);
	steps += qp_flush_step(nic);
	if (!cmdq_has_work(nic))
		return steps;
	cmdq_step(nic);
	return steps + 1;
}

bool nic_run(struct nic *nic, unsigned int budget)
{
	unsigned int done = 0;

	if (nic->fatal_reason)
		return false;
	timers_fire(nic);
	nic->sched.cable_full = false;

	while (done < budget) {
		unsigned int steps = take_turns(nic);

		if (!steps || nic->fatal_reason)
			return false;
		done += steps;
	}
	return sched_has_work(nic) || buffers_have_work(nic) || !list_empty(&nic->flushing) ||
	       cmdq_has_work(nic) || nic->unprioritized;
}
