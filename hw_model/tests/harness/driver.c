// SPDX-License-Identifier: GPL-2.0-or-later
/* The control path of the tests' driver. */
#include "driver.h"

#define LOG_EVENTS	8
#define MAX_RUNS	100000

static void make_gids(struct node *node, uint8_t number)
{
	static const uint8_t prefixes[DRV_GIDS][16] = {
		[GID_IPV4] = { [10] = 0xff, 0xff, 192, 0, 2 },
		[GID_IPV6] = { 0x20, 0x01, 0x0d, 0xb8 },
		[GID_V1] = { [10] = 0xff, 0xff, 192, 0, 2 },
		[GID_IPV4_VLAN] = { [10] = 0xff, 0xff, 198, 51, 100 },
		[GID_IPV6_VLAN] = { 0x20, 0x01, 0x0d, 0xb8, 0, DRV_VLAN },
		[GID_V1_VLAN] = { 0x20, 0x01, 0x0d, 0xb8, 0, DRV_VLAN },
	};

	for (int i = 0; i < DRV_GIDS; i++) {
		struct rnic_gid_entry *entry = &node->gids[i];

		memcpy(entry->gid, prefixes[i], sizeof(entry->gid));
		entry->gid[15] = number;
		memcpy(entry->mac, node->mac, sizeof(entry->mac));
		entry->vlan = i >= GID_IPV4_VLAN ? DRV_VLAN : RNIC_NO_VLAN;
		entry->type = i == GID_V1 || i == GID_V1_VLAN ? RNIC_GID_ROCE_V1 : RNIC_GID_ROCE_V2;
	}
}

void drv_probe(struct node *node, const uint64_t *clock, uint8_t number)
{
	*node = (struct node){
		.mac = { 0x02, 0x11, 0x22, 0x33, 0x44, number },
		.next_cqn = 0x10,
		.next_mr = 0x20 * number,
		.next_srqn = 0x30 * number,
		.ring_layout = { RNIC_PAGE_SHIFT, 1, 0, 0 },
		.shape = {
			.qpn = 0x100 * number,
			.pd = DRV_PD,
			.log_wqes = 5,
			.log_cqes = 6,
			.log_send_stride = RNIC_MAX_LOG_STRIDE,
			.log_recv_stride = RNIC_MAX_LOG_STRIDE,
			.region_size = 0x10000,
			.region_layout = { RNIC_PAGE_SHIFT, 1, 0x123, 0 },
		},
		.attr = {
			.log_mtu = 10,
			.timeout = 14,
			.retry_count = 6,
			.rnr_retry = 6,
			.min_rnr_timer = 12,
			.max_rd_atomic = 4,
			.max_dest_rd_atomic = 4,
			.access = RNIC_ACCESS_REMOTE_WRITE | RNIC_ACCESS_REMOTE_READ |
				  RNIC_ACCESS_REMOTE_ATOMIC | RNIC_ACCESS_FLUSH_GLOBAL,
			.qkey = 0x11223344,
			.av.hop_limit = 64,
		},
	};
	make_gids(node, number);
	host_start(&node->host, clock, node->mac);
	drv_bring_up(node);
}

void drv_enable_commands(struct node *node)
{
	size_t size = sizeof(*node->commands) << DRV_LOG_COMMANDS;
	struct host *host = &node->host;
	uint64_t bus;

	node->commands = memory_alloc(&host->memory, size);
	node->command_index = 0;
	bus = memory_map(&host->memory, node->commands, size);
	host_write(host, RNIC_REG_CMDQ_ADDR_LO, (uint32_t)bus);
	host_write(host, RNIC_REG_CMDQ_ADDR_HI, bus >> 32);
	host_write(host, RNIC_REG_CMDQ_CONTROL, RNIC_CMDQ_ENABLE | DRV_LOG_COMMANDS);
}

void drv_bring_up(struct node *node)
{
	const struct rnic_cmd_slot *slot;

	host_write(&node->host, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	host_step(&node->host);
	assert_int_equal(host_read(&node->host, RNIC_REG_STATUS), RNIC_STATUS_READY);
	drv_enable_commands(node);
	slot = drv_command(node, RNIC_CMD_QUERY_DEVICE, NULL, 0);
	assert_int_equal(slot->status, RNIC_CMD_OK);
	memcpy(&node->info, slot->data, sizeof(node->info));

	host_write(&node->host, RNIC_REG_PORT_MTU, DRV_PORT_MTU);
	host_write(&node->host, RNIC_REG_PORT_CONTROL, RNIC_PORT_ENABLE);
	node->async_eq = drv_create_eq(node, RNIC_ASYNC_EQN, DRV_ASYNC_VECTOR, LOG_EVENTS);
	node->completion_eq = drv_create_eq(node, 1, DRV_COMPLETION_VECTOR, LOG_EVENTS);
	for (uint32_t i = 0; i < DRV_GIDS; i++)
		drv_set_gid(node, i, &node->gids[i]);
}

uint64_t drv_counter(struct node *node, enum rnic_counter counter)
{
	return nic_reg_read(node->host.nic, RNIC_REG_COUNTER(counter), 8);
}

struct rnic_cmd_slot *drv_command_slot(struct node *node, uint16_t opcode, const void *in,
				       size_t len)
{
	struct rnic_cmd_slot *slot;

	slot = &node->commands[node->command_index++ % (1U << DRV_LOG_COMMANDS)];
	*slot = (struct rnic_cmd_slot){ .opcode = opcode, .in_length = len };
	if (len)
		memcpy(slot->data, in, len);
	return slot;
}

void drv_run_commands(struct node *node)
{
	host_write(&node->host, RNIC_REG_CMDQ_PRODUCER, node->command_index);
	for (unsigned int runs = 0; host_step(&node->host); runs++)
		require(runs < MAX_RUNS);
}

const struct rnic_cmd_slot *drv_command(struct node *node, uint16_t opcode, const void *in,
					size_t len)
{
	const struct rnic_cmd_slot *slot = drv_command_slot(node, opcode, in, len);

	drv_run_commands(node);
	assert_int_equal(slot->done, 1);
	return slot;
}

const struct rnic_cmd_slot *drv_object_command(struct node *node, uint16_t opcode, uint32_t id)
{
	struct rnic_cmd_object in = { .id = id };

	return drv_command(node, opcode, &in, sizeof(in));
}

uint8_t drv_status(struct node *node, uint16_t opcode, const void *in, size_t len)
{
	return drv_command(node, opcode, in, len)->status;
}

uint8_t drv_object_status(struct node *node, uint16_t opcode, uint32_t id)
{
	return drv_object_command(node, opcode, id)->status;
}

void drv_must(struct node *node, uint16_t opcode, const void *in, size_t len)
{
	assert_int_equal(drv_status(node, opcode, in, len), RNIC_CMD_OK);
}

void drv_destroy(struct node *node, uint16_t opcode, uint32_t id)
{
	assert_int_equal(drv_object_status(node, opcode, id), RNIC_CMD_OK);
}

void drv_set_gid(struct node *node, uint32_t index, const struct rnic_gid_entry *entry)
{
	struct rnic_cmd_set_gid in = { .index = index, .entry = *entry };

	drv_must(node, RNIC_CMD_SET_GID, &in, sizeof(in));
}

struct drv_ring *drv_ring_alloc(struct node *node, uint32_t id, uint8_t log_entries,
				uint8_t log_stride, size_t extra)
{
	struct memory *mem = &node->host.memory;
	struct drv_ring *ring = memory_alloc(mem, sizeof(*ring));
	struct buffer buffer = memory_buffer(mem, ((size_t)1 << (log_entries + log_stride)) + extra,
					     &node->ring_layout);

	*ring = (struct drv_ring){
		.node = node,
		.id = id,
		.data = buffer.data,
		.desc.pages = buffer.pages,
		.desc.log_entries = log_entries,
		.desc.log_stride = log_stride,
		.entries = 1U << log_entries,
	};
	return ring;
}

void *drv_ring_entry(const struct drv_ring *ring, uint32_t index)
{
	return ring->data + ((size_t)(index % ring->entries) << ring->desc.log_stride);
}

void drv_hide_table(const struct drv_ring *ring)
{
	struct memory *mem = &ring->node->host.memory;

	memory_fault(mem, memory_at(mem, ring->desc.pages.root, 8), 8, FAULT_READ);
}

const void *drv_ring_take(struct drv_ring *ring)
{
	const uint8_t *entry = drv_ring_entry(ring, ring->consumer);

	if (entry[(1U << ring->desc.log_stride) - 1] != rnic_phase(ring->consumer, ring->entries))
		return NULL;
	ring->consumer++;
	return entry;
}

struct drv_ring *drv_create_eq(struct node *node, uint32_t eqn, uint16_t vector,
			       uint8_t log_entries)
{
	struct drv_ring *eq = drv_ring_alloc(node, eqn, log_entries, RNIC_EQE_LOG_STRIDE, 0);
	struct rnic_cmd_create_eq in = { .eqn = eqn, .vector = vector, .ring = eq->desc };

	drv_must(node, RNIC_CMD_CREATE_EQ, &in, sizeof(in));
	return eq;
}

void drv_arm_eq(struct drv_ring *eq)
{
	host_write(&eq->node->host, RNIC_REG_EQ_ARM(eq->id), eq->consumer);
}

struct drv_ring *drv_create_cq(struct node *node, uint32_t eqn, uint8_t log_entries)
{
	struct drv_ring *cq = drv_ring_alloc(node, node->next_cqn++, log_entries,
					     RNIC_CQE_LOG_STRIDE, sizeof(struct rnic_cq_record));
	struct rnic_cmd_create_cq in = {
		.cqn = cq->id,
		.eqn = eqn,
		.doorbell_page = DRV_DOORBELL_PAGE,
		.ring = cq->desc,
	};

	drv_must(node, RNIC_CMD_CREATE_CQ, &in, sizeof(in));
	return cq;
}

struct rnic_cq_record *drv_cq_record(const struct drv_ring *cq)
{
	return (struct rnic_cq_record *)((struct rnic_cqe *)cq->data + cq->entries);
}

void drv_arm_cq(struct drv_ring *cq, bool solicited)
{
	host_doorbell(&cq->node->host, DRV_DOORBELL_PAGE, RNIC_DB_ARM_CQ,
		      rnic_doorbell(cq->id, cq->consumer) | (solicited ? RNIC_DB_SOLICITED : 0));
}

bool drv_poll(struct drv_ring *cq, struct rnic_cqe *cqe)
{
	const struct rnic_cqe *entry = drv_ring_take(cq);

	if (!entry)
		return false;
	*cqe = *entry;
	drv_cq_record(cq)->consumer = cq->consumer;
	return true;
}
