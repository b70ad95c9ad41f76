// SPDX-License-Identifier: GPL-2.0-or-later
/* The command queue. */
#include <stdlib.h>

#include "nic/commands.h"

enum rnic_cmd_status add_object(struct table *table, uint32_t id, uint32_t limit,
				const void *object, size_t size)
{
	if (id >= limit)
		return RNIC_CMD_BAD_PARAM;
	if (rnic_table_get(table, id))
		return RNIC_CMD_EXISTS;
	if (!rnic_table_reserve(table, id))
		return RNIC_CMD_NO_MEMORY;
	table->slots[id] = malloc(size);
	if (!table->slots[id])
		return RNIC_CMD_NO_MEMORY;
	memcpy(table->slots[id], object, size);
	return RNIC_CMD_OK;
}

void remove_object(struct table *table, uint32_t id)
{
	free(table->slots[id]);
	table->slots[id] = NULL;
}

static enum rnic_cmd_status cmd_query_device(struct nic *nic, struct nic_command *cmd)
{
	cmd->out.device = (struct rnic_device_info){
		.caps = htole64(RNIC_CAP_ROCE_V1 | RNIC_CAP_ROCE_V2 | RNIC_CAP_RC | RNIC_CAP_UD |
				RNIC_CAP_ETH_CSUM | RNIC_CAP_ETH_VLAN | RNIC_CAP_CC_AUTO |
				RNIC_CAP_STATIC_RATE),
		.page_sizes = htole64(NIC_PAGE_SIZES),
		.max_mr_size = htole64(NIC_MAX_MR_SIZE),
		.max_mtu = htole16(NIC_MAX_MTU),
		.max_qp = htole32(NIC_MAX_QP),
		.max_cq = htole32(NIC_MAX_CQ),
		.max_mr = htole32(NIC_MAX_MR),
		.max_pd = htole32(NIC_MAX_PD),
		.doorbell_pages = htole32(NIC_DOORBELL_PAGES),
		.max_eq = htole16(NIC_MAX_EQ),
		.max_eth_rings = htole16(NIC_MAX_ETH_RINGS),
		.max_gid = htole16(NIC_MAX_GID),
		.mac_filters = htole16(NIC_MAC_FILTERS),
		.max_inline = htole16(NIC_MAX_INLINE),
		.max_sge = NIC_MAX_SGE,
		.max_rd_atomic = NIC_MAX_RD_ATOMIC,
		.log_max_wqe = NIC_LOG_MAX_WQE,
		.log_max_cqe = NIC_LOG_MAX_CQE,
		.log_max_eqe = NIC_LOG_MAX_EQE,
		.log_max_eth_desc = NIC_LOG_MAX_ETH_DESC,
		.max_eth_frags = NIC_MAX_ETH_FRAGS,
		.ack_delay = NIC_ACK_DELAY,
		.max_srq = htole32(NIC_MAX_SRQ),
		.max_xrcd = htole32(NIC_MAX_XRCD),
		.max_groups = htole16(NIC_MAX_GROUPS),
		.max_group_qps = htole16(NIC_MAX_GROUP_QPS),
		.clock_khz = htole32(NIC_CLOCK_KHZ),
		.memory_offset = htole32(NIC_MEMORY_OFFSET),
		.memory_size = htole32(NIC_MEMORY_SIZE),
		.max_counter_sets = htole32(NIC_MAX_COUNTER_SETS),
		.firmware_major = htole16(NIC_FIRMWARE_MAJOR),
		.firmware_minor = htole16(NIC_FIRMWARE_MINOR),
	};
	memcpy(cmd->out.device.mac, nic->mac, MAC_SIZE);
	return RNIC_CMD_OK;
}

struct command_type {
	command_fn *run;
	uint16_t opcode;
	uint16_t in_size;
	uint16_t out_size;
};

#define SIZE(name)	sizeof(struct name)
/* Leaving out its reserved word has that checked with the rest of the excess. */
#define OBJECT		offsetof(struct rnic_cmd_object, reserved)

static const struct command_type command_types[] = {
	{ cmd_query_device, RNIC_CMD_QUERY_DEVICE, 0, SIZE(rnic_device_info) },
	{ cmd_read_module, RNIC_CMD_READ_MODULE, SIZE(rnic_cmd_read_module),
	  SIZE(rnic_module_page) },
	{ cmd_create_eq, RNIC_CMD_CREATE_EQ, SIZE(rnic_cmd_create_eq), 0 },
	{ cmd_destroy_eq, RNIC_CMD_DESTROY_EQ, OBJECT, 0 },
	{ cmd_create_eth, RNIC_CMD_CREATE_ETH, SIZE(rnic_cmd_create_eth), 0 },
	{ cmd_destroy_eth, RNIC_CMD_DESTROY_ETH, OBJECT, 0 },
	{ cmd_set_gid, RNIC_CMD_SET_GID, SIZE(rnic_cmd_set_gid), 0 },
	{ cmd_query_gid, RNIC_CMD_QUERY_GID, OBJECT, SIZE(rnic_gid_entry) },
	{ cmd_create_mr, RNIC_CMD_CREATE_MR, SIZE(rnic_cmd_create_mr), 0 },
	{ cmd_destroy_mr, RNIC_CMD_DESTROY_MR, OBJECT, 0 },
	{ cmd_modify_mr, RNIC_CMD_MODIFY_MR, SIZE(rnic_cmd_create_mr), 0 },
	{ cmd_create_cq, RNIC_CMD_CREATE_CQ, SIZE(rnic_cmd_create_cq), 0 },
	{ cmd_destroy_cq, RNIC_CMD_DESTROY_CQ, OBJECT, 0 },
	{ cmd_resize_cq, RNIC_CMD_RESIZE_CQ, SIZE(rnic_cmd_resize), 0 },
	{ cmd_moderate_cq, RNIC_CMD_MODERATE_CQ, SIZE(rnic_cmd_moderate_cq), 0 },
	{ cmd_create_qp, RNIC_CMD_CREATE_QP, SIZE(rnic_cmd_create_qp), 0 },
	{ cmd_destroy_qp, RNIC_CMD_DESTROY_QP, OBJECT, 0 },
	{ cmd_modify_qp, RNIC_CMD_MODIFY_QP, SIZE(rnic_cmd_modify_qp), 0 },
	{ cmd_query_qp, RNIC_CMD_QUERY_QP, OBJECT, SIZE(rnic_qp_attr) },
	{ cmd_dump_qp, RNIC_CMD_DUMP_QP, OBJECT, SIZE(rnic_qp_dump) },
	{ cmd_create_srq, RNIC_CMD_CREATE_SRQ, SIZE(rnic_cmd_create_srq), 0 },
	{ cmd_destroy_srq, RNIC_CMD_DESTROY_SRQ, OBJECT, 0 },
	{ cmd_resize_srq, RNIC_CMD_RESIZE_SRQ, SIZE(rnic_cmd_resize), 0 },
	{ cmd_arm_srq, RNIC_CMD_ARM_SRQ, SIZE(rnic_srq_limit), 0 },
	{ cmd_query_srq, RNIC_CMD_QUERY_SRQ, OBJECT, SIZE(rnic_srq_limit) },
	{ cmd_attach_group, RNIC_CMD_ATTACH_GROUP, SIZE(rnic_cmd_group), 0 },
	{ cmd_detach_group, RNIC_CMD_DETACH_GROUP, SIZE(rnic_cmd_group), 0 },
	{ cmd_create_counters, RNIC_CMD_CREATE_COUNTERS, OBJECT, 0 },
	{ cmd_destroy_counters, RNIC_CMD_DESTROY_COUNTERS, OBJECT, 0 },
	{ cmd_bind_counters, RNIC_CMD_BIND_COUNTERS, SIZE(rnic_cmd_bind_counters), 0 },
	{ cmd_query_counters, RNIC_CMD_QUERY_COUNTERS, SIZE(rnic_cmd_query_counters),
	  SIZE(rnic_counter_values) },
};

static const struct command_type *find_type(uint16_t opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(command_types); i++)
		if (command_types[i].opcode == opcode)
			return &command_types[i];
	return NULL;
}

/* Runs the command in the queue's slot, and leaves the answer there once it has finished. */
static enum rnic_cmd_status execute(struct nic *nic, struct nic_cmdq *cmdq)
{
	struct rnic_cmd_slot *slot = &cmdq->slot;
	const struct command_type *type = find_type(le16toh(slot->opcode));
	size_t length = le16toh(slot->in_length);
	struct nic_command cmd = { .progress = cmdq->unfinished ? cmdq->progress : 0 };
	enum rnic_cmd_status status;

	slot->out_length = 0;
	if (!type)
		return RNIC_CMD_BAD_OPCODE;
	if (length > RNIC_CMD_DATA_SIZE || !IS_ZERO(slot->reserved))
		return RNIC_CMD_BAD_PARAM;
	memcpy(cmd.in.bytes, slot->data, length);
	if (!all_zero(cmd.in.bytes + type->in_size, RNIC_CMD_DATA_SIZE - type->in_size))
		return RNIC_CMD_BAD_PARAM;

	if (!cmdq->unfinished && fault_refuses_command(nic))
		return RNIC_CMD_NO_MEMORY;

	cmd.id = le32toh(cmd.in.object.id);
	status = type->run(nic, &cmd);
	cmdq->unfinished = cmd.unfinished;
	cmdq->progress = cmd.progress;
	if (status == RNIC_CMD_OK && !cmd.unfinished) {
		memcpy(slot->data, cmd.out.bytes, RNIC_CMD_DATA_SIZE);
		slot->out_length = htole16(type->out_size);
	}
	return status;
}

void cmdq_step(struct nic *nic)
{
	struct nic_cmdq *cmdq = &nic->cmdq;
	struct rnic_cmd_slot *slot = &cmdq->slot;
	uint64_t addr = cmdq->addr + (cmdq->consumer & (cmdq->entries - 1)) * sizeof(*slot);

	if (!cmdq->unfinished && !dma_read(nic, addr, slot, sizeof(*slot))) {
		nic_fail(nic, RNIC_FATAL_CMDQ, "cannot read the command ring");
		return;
	}

	slot->status = execute(nic, cmdq);
	if (cmdq->unfinished)
		return;
	cmdq->consumer++;
	slot->done = 1;
	if (slot->status != RNIC_CMD_OK)
		nic_trace(nic, NIC_TRACE_GUEST_ERROR, "command %#x refused with status %u",
			  le16toh(slot->opcode), slot->status);

	fault_garble(nic, GARBAGE_COMMANDS, slot, offsetof(struct rnic_cmd_slot, done));
	if (dma_publish(nic, addr, slot, sizeof(*slot)))
		nic->ops->interrupt(nic->host, RNIC_CONTROL_VECTOR);
	else
		nic_fail(nic, RNIC_FATAL_CMDQ, "cannot write the command ring");
}
