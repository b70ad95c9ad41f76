// SPDX-License-Identifier: GPL-2.0-or-later
/* What transmit and receive rings have in common. */
#include "nic/commands.h"
#include "nic/eth.h"

#define DESC_SIZE	BIT(RNIC_ETH_LOG_STRIDE)

static void stop(struct nic *nic, struct nic_eth_ring *eth)
{
	eth->stopped = true;
	nic_count(nic, RNIC_CNT_ETH_BAD_DESCRIPTOR);
	nic_trace(nic, NIC_TRACE_GUEST_ERROR, "Ethernet ring %u stopped: it is out of reach",
		  eth->id);
}

bool eth_fetch(struct nic *nic, struct nic_eth_ring *eth, uint32_t ahead, void *desc)
{
	if (!eth->stopped &&
	    !ring_read(nic, &eth->ring, eth->ring.consumer + ahead, 0, desc, DESC_SIZE))
		stop(nic, eth);
	return !eth->stopped;
}

void eth_hand_back(struct nic *nic, struct nic_eth_ring *eth, const void *tail, size_t len)
{
	if (eth->stopped)
		return;
	if (ring_publish(nic, &eth->ring, eth->ring.consumer, DESC_SIZE - len, tail, len))
		eth->ring.consumer++;
	else
		stop(nic, eth);
}

static void interrupt(struct nic *nic, struct nic_timer *timer)
{
	struct nic_eth_ring *eth = container_of(timer, struct nic_eth_ring, timer);

	timer_stop(timer);
	eth->armed = false;
	eth->held_for = 0;
	nic->ops->interrupt(nic->host, eth->vector);
}

void eth_notify(struct nic *nic, struct nic_eth_ring *eth)
{
	uint32_t us = eth->moderation & RNIC_MODERATION_US_MASK, frames = eth->moderation >> 16;

	if (!eth->armed || eth->stopped)
		return;
	if (!us || (frames && ++eth->held_for >= frames))
		interrupt(nic, &eth->timer);
	else if (!timer_running(&eth->timer))
		nic_timer_start(nic, &eth->timer, us * NS_PER_US);
}

bool eth_moderate(struct nic *nic, uint32_t id, uint32_t moderation)
{
	struct nic_eth_ring *eth = rnic_table_get(&nic->eth_rings, id);

	if (eth)
		eth->moderation = moderation;
	return eth;
}

uint32_t eth_moderation(struct nic *nic, uint32_t id)
{
	const struct nic_eth_ring *eth = rnic_table_get(&nic->eth_rings, id);

	return eth ? eth->moderation : 0;
}

bool eth_set_producer(struct nic *nic, uint32_t id, uint32_t producer)
{
	struct nic_eth_ring *eth = rnic_table_get(&nic->eth_rings, id);

	if (!eth || !ring_set_producer(&eth->ring, producer))
		return false;
	if (eth->transmits)
		eth_schedule(nic, eth);
	return true;
}

bool eth_arm(struct nic *nic, uint32_t id, uint32_t consumer)
{
	struct nic_eth_ring *eth = rnic_table_get(&nic->eth_rings, id);

	if (!eth || eth->ring.consumer - consumer > eth->ring.entries)
		return false;
	eth->armed = true;
	if (consumer != eth->ring.consumer)
		eth_notify(nic, eth);
	return true;
}

enum rnic_cmd_status cmd_create_eth(struct nic *nic, struct nic_command *cmd)
{
	static const struct nic_ring_rules rules = {
		NIC_LOG_MAX_ETH_DESC, RNIC_ETH_LOG_STRIDE, RNIC_ETH_LOG_STRIDE, 0
	};
	const struct rnic_cmd_create_eth *in = &cmd->in.create_eth;
	struct nic_eth_ring draft = {
		.flow.send = eth_transmit,
		.id = cmd->id,
		.vector = le16toh(in->vector),
		.transmits = in->direction == RNIC_ETH_TX,
	};
	enum rnic_cmd_status status;
	struct nic_eth_ring *eth;

	if (in->reserved || draft.vector >= NIC_VECTORS ||
	    (!draft.transmits && in->direction != RNIC_ETH_RX) ||
	    !ring_init(&draft.ring, &in->ring, &rules))
		return RNIC_CMD_BAD_PARAM;
	status = add_object(&nic->eth_rings, cmd->id, NIC_MAX_ETH_RINGS, &draft, sizeof(draft));
	if (status != RNIC_CMD_OK)
		return status;

	eth = nic->eth_rings.slots[cmd->id];
	list_init(&eth->flow.node);
	timer_init(&eth->timer, interrupt);
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_destroy_eth(struct nic *nic, struct nic_command *cmd)
{
	struct nic_eth_ring *eth = rnic_table_get(&nic->eth_rings, cmd->id);

	if (!eth)
		return RNIC_CMD_NO_OBJECT;
	sched_cancel(&eth->flow);
	nic_timer_remove(nic, &eth->timer);
	remove_object(&nic->eth_rings, cmd->id);
	return RNIC_CMD_OK;
}
