// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "nic/device.h"

struct held_frame {
	struct list node;
	uint32_t length;
	uint8_t buffer;
	uint8_t bytes[];
};

/* A runt takes as much room as the least frame, which bounds how many are held. */
static uint32_t room_for(size_t len)
{
	return max_u64(len, ETHER_MIN_FRAME);
}

void buffers_init(struct nic_buffers *buffers)
{
	list_init(&buffers->frames);
	throttle_init(&buffers->throttle, NULL);
}

void buffers_free(struct nic_buffers *buffers)
{
	struct list *node = buffers->frames.next;

	while (node && node != &buffers->frames) {
		struct held_frame *held = container_of(node, struct held_frame, node);

		node = node->next;
		free(held);
	}
}

void buffers_check_thresholds(struct nic *nic)
{
	struct nic_buffers *buffers = &nic->buffers;

	for (unsigned int i = 0; i < RNIC_BUFFERS; i++) {
		if (buffers->used[i] > dcb_get(&nic->dcb, RNIC_REG_BUFFER_XOFF(i)))
			buffers->full |= BIT(i);
		else if (buffers->used[i] <= dcb_get(&nic->dcb, RNIC_REG_BUFFER_XON(i)))
			buffers->full &= ~BIT(i);
	}
}

static uint8_t buffer_of(const struct nic *nic, unsigned int priority)
{
	return dcb_get(&nic->dcb, RNIC_REG_PRIORITY_BUFFER(priority));
}

uint8_t buffers_full_priorities(const struct nic *nic)
{
	uint8_t priorities = 0;

	for (unsigned int priority = 0; priority < RNIC_PRIORITIES; priority++)
		if (nic->buffers.full & BIT(buffer_of(nic, priority)))
			priorities |= BIT(priority);
	return priorities;
}

void buffers_receive(struct nic *nic, const uint8_t *frame, size_t len, uint8_t priority)
{
	struct nic_buffers *buffers = &nic->buffers;
	uint8_t buffer = buffer_of(nic, priority);
	uint32_t size = dcb_get(&nic->dcb, RNIC_REG_BUFFER_SIZE(buffer));
	struct held_frame *held;
	bool fits;

	/* One out for each one in, so that a busy link cannot keep an old backlog growing. */
	if (nic->receive_mbps == NIC_UNLIMITED)
		buffers_step(nic);
	fits = buffers->used[buffer] + room_for(len) <= size;
	if (fits && nic->receive_mbps == NIC_UNLIMITED && list_empty(&buffers->frames)) {
		port_deliver(nic, frame, len);
		return;
	}
	if (!fits) {
		nic_drop(nic, RNIC_CNT_PRIORITY(priority, RNIC_PRIO_RX_BUFFER_FULL),
			 "frame of %zu bytes on priority %u: buffer %u holds %u of its %u bytes",
			 len, priority, buffer, buffers->used[buffer], size);
		return;
	}
	held = malloc(sizeof(*held) + len);
	if (!held) {
		nic_fail(nic, RNIC_FATAL_INTERNAL, "the host has no memory for a received frame");
		return;
	}
	held->length = len;
	held->buffer = buffer;
	memcpy(held->bytes, frame, len);
	list_init(&held->node);
	list_append(&buffers->frames, &held->node);
	buffers->used[buffer] += room_for(len);
	buffers_check_thresholds(nic);
	flow_control_update(nic, false);
}

bool buffers_have_work(const struct nic *nic)
{
	return !list_empty(&nic->buffers.frames) && nic->receive_mbps &&
	       throttle_open(&nic->buffers.throttle);
}

bool buffers_step(struct nic *nic)
{
	struct nic_buffers *buffers = &nic->buffers;
	struct held_frame *held;

	if (!buffers_have_work(nic))
		return false;
	held = container_of(buffers->frames.next, struct held_frame, node);
	list_remove(&held->node);
	buffers->used[held->buffer] -= room_for(held->length);
	if (nic->receive_mbps != NIC_UNLIMITED)
		throttle_charge(nic, &buffers->throttle, held->length,
				nic->receive_mbps * KBPS_PER_MBPS);
	port_deliver(nic, held->bytes, held->length);
	free(held);

	buffers_check_thresholds(nic);
	flow_control_update(nic, true);
	return true;
}

uint32_t nic_receive_rate(const struct nic *nic)
{
	return nic->receive_mbps;
}

void nic_set_receive_rate(struct nic *nic, uint32_t mbps)
{
	bool was_stalled = !nic->receive_mbps;

	nic->receive_mbps = mbps > NIC_MAX_SPEED_MBPS ? NIC_UNLIMITED : mbps;
	throttle_clear(&nic->buffers.throttle);
	/* The storm guard's time depends on whether the receiver works at all. */
	if (was_stalled != !mbps) {
		timer_stop(&nic->flow_control.storm_timer);
		flow_control_update(nic, false);
	}
}
