// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "driver.h"

#define LOG_EVENTS	8
#define MAX_RUNS	100000

static struct node *node_of(struct bm_device *dev)
{
	return (struct node *)((char *)dev - offsetof(struct node, device));
}

struct node *drv_ring_node(const struct bm_ring *ring)
{
	return node_of(ring->dev);
}

static uint64_t op_read(struct bm_device *dev, uint32_t reg, unsigned int size)
{
	return rnic_reg_read(node_of(dev)->host.function, reg, size);
}

static void op_write(struct bm_device *dev, uint32_t reg, uint32_t value)
{
	host_write(&node_of(dev)->host, reg, value);
}

static void op_doorbell(struct bm_device *dev, uint64_t offset, uint64_t value)
{
	host_doorbell(&node_of(dev)->host, offset / RNIC_PAGE_SIZE, offset % RNIC_PAGE_SIZE, value);
}

static void *op_dma_alloc(struct bm_device *dev, size_t size, bool contiguous,
			  struct rnic_page_list *pages)
{
	static const struct layout one_piece = { .page_shift = RNIC_PAGE_SHIFT };
	struct node *node = node_of(dev);
	struct buffer buffer = memory_buffer(&node->host.memory, size,
					     contiguous ? &one_piece : &node->ring_layout);

	*pages = buffer.pages;
	return buffer.data;
}

static void op_wait(struct bm_device *dev)
{
	for (unsigned int runs = 0; host_step(node_of(dev)->host.owner); runs++)
		require(runs < MAX_RUNS);
}

static __attribute__((format(printf, 1, 2))) void op_fail(const char *format, ...)
{
	char text[128];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fail_msg("%s", text);
}

static const struct bm_host_ops ops = {
	.read = op_read,
	.write = op_write,
	.doorbell = op_doorbell,
	.dma_alloc = op_dma_alloc,
	.wait = op_wait,
	.fail = op_fail,
};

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

void drv_init(struct node *node, uint8_t number)
{
	*node = (struct node){
		.device = { .ops = &ops, .doorbell_page = DRV_DOORBELL_PAGE },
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
}

void drv_probe(struct node *node, const uint64_t *clock, uint8_t number)
{
	drv_init(node, number);
	host_start(&node->host, clock, node->mac);
	drv_bring_up(node);
}

void drv_enable_commands(struct node *node)
{
	bm_enable_commands(&node->device, DRV_LOG_COMMANDS);
}

void drv_bring_up(struct node *node)
{
	const struct rnic_cmd_slot *slot;

	bm_reset(&node->device);
	drv_enable_commands(node);
	slot = bm_must(&node->device, RNIC_CMD_QUERY_DEVICE, NULL, 0);
	memcpy(&node->info, slot->data, sizeof(node->info));

	bm_enable_port(&node->device, DRV_PORT_MTU);
	node->async_eq = drv_create_eq(node, RNIC_ASYNC_EQN, DRV_ASYNC_VECTOR, LOG_EVENTS);
	node->completion_eq = drv_create_eq(node, 1, DRV_COMPLETION_VECTOR, LOG_EVENTS);
	for (uint32_t i = 0; i < DRV_GIDS; i++)
		drv_set_gid(node, i, &node->gids[i]);
}

uint64_t drv_counter(struct node *node, enum rnic_counter counter)
{
	return bm_counter(&node->device, counter);
}

struct rnic_cmd_slot *drv_command_slot(struct node *node, uint16_t opcode, const void *in,
				       size_t len)
{
	return bm_command_slot(&node->device, opcode, in, len);
}

void drv_run_commands(struct node *node)
{
	bm_run_commands(&node->device);
}

const struct rnic_cmd_slot *drv_command(struct node *node, uint16_t opcode, const void *in,
					size_t len)
{
	return bm_command(&node->device, opcode, in, len);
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
	bm_must(&node->device, opcode, in, len);
}

void drv_destroy(struct node *node, uint16_t opcode, uint32_t id)
{
	assert_int_equal(drv_object_status(node, opcode, id), RNIC_CMD_OK);
}

void drv_set_gid(struct node *node, uint32_t index, const struct rnic_gid_entry *entry)
{
	bm_set_gid(&node->device, index, entry);
}

static struct bm_ring *new_ring(struct node *node)
{
	return memory_alloc(&node->host.memory, sizeof(struct bm_ring));
}

struct bm_ring *drv_ring_alloc(struct node *node, uint32_t id, uint8_t log_entries,
			       uint8_t log_stride, size_t extra)
{
	struct bm_ring *ring = new_ring(node);

	bm_ring_init(ring, &node->device, id, log_entries, log_stride, extra);
	return ring;
}

void drv_hide_table(const struct bm_ring *ring)
{
	struct memory *mem = &drv_ring_node(ring)->host.memory;

	memory_fault(mem, memory_at(mem, ring->desc.pages.root, 8), 8, FAULT_READ);
}

struct bm_ring *drv_create_eq(struct node *node, uint32_t eqn, uint16_t vector,
			      uint8_t log_entries)
{
	struct bm_ring *eq = new_ring(node);

	bm_create_eq(eq, &node->device, eqn, vector, log_entries);
	return eq;
}

struct bm_ring *drv_create_cq(struct node *node, uint32_t eqn, uint8_t log_entries)
{
	struct bm_ring *cq = new_ring(node);

	bm_create_cq(cq, &node->device, node->next_cqn++, eqn, log_entries);
	return cq;
}

struct bm_ring *drv_create_eth(struct node *node, uint32_t id, uint8_t direction, uint16_t vector,
			       uint8_t log_entries)
{
	struct bm_ring *ring = new_ring(node);

	bm_create_eth(ring, &node->device, id, direction, vector, log_entries);
	return ring;
}
