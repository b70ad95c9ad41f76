// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <string.h>

#include "baremetal/device.h"

void bm_reset(struct bm_device *dev)
{
	uint32_t status;

	bm_write(dev, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	dev->ops->wait(dev);
	status = bm_read(dev, RNIC_REG_STATUS);
	if (status != RNIC_STATUS_READY)
		dev->ops->fail("a NIC has status %#x after a reset", status);
}

void bm_enable_commands(struct bm_device *dev, uint8_t log_slots)
{
	struct rnic_page_list pages;
	uint64_t bus;

	dev->commands = dev->ops->dma_alloc(dev, sizeof(*dev->commands) << log_slots, true, &pages);
	dev->command_slots = 1U << log_slots;
	dev->command_index = 0;
	bus = le64toh(pages.root);
	bm_write(dev, RNIC_REG_CMDQ_ADDR_LO, (uint32_t)bus);
	bm_write(dev, RNIC_REG_CMDQ_ADDR_HI, bus >> 32);
	bm_write(dev, RNIC_REG_CMDQ_CONTROL, RNIC_CMDQ_ENABLE | log_slots);
}

struct rnic_cmd_slot *bm_command_slot(struct bm_device *dev, uint16_t opcode, const void *in,
				      size_t len)
{
	struct rnic_cmd_slot *slot = &dev->commands[dev->command_index++ % dev->command_slots];

	*slot = (struct rnic_cmd_slot){ .opcode = htole16(opcode), .in_length = htole16(len) };
	if (len)
		memcpy(slot->data, in, len);
	return slot;
}

void bm_run_commands(struct bm_device *dev)
{
	bm_write(dev, RNIC_REG_CMDQ_PRODUCER, dev->command_index);
	dev->ops->wait(dev);
}

const struct rnic_cmd_slot *bm_command(struct bm_device *dev, uint16_t opcode, const void *in,
				       size_t len)
{
	const struct rnic_cmd_slot *slot = bm_command_slot(dev, opcode, in, len);

	bm_run_commands(dev);
	if (slot->done != 1)
		dev->ops->fail("a NIC did not finish command %#x", opcode);
	return slot;
}

const struct rnic_cmd_slot *bm_must(struct bm_device *dev, uint16_t opcode, const void *in,
				    size_t len)
{
	const struct rnic_cmd_slot *slot = bm_command(dev, opcode, in, len);

	if (slot->status != RNIC_CMD_OK)
		dev->ops->fail("a NIC refused command %#x with status %u", opcode, slot->status);
	return slot;
}

void bm_set_gid(struct bm_device *dev, uint32_t index, const struct rnic_gid_entry *entry)
{
	struct rnic_cmd_set_gid in = { .index = htole32(index), .entry = *entry };

	bm_must(dev, RNIC_CMD_SET_GID, &in, sizeof(in));
}

void bm_enable_port(struct bm_device *dev, uint32_t mtu)
{
	bm_write(dev, RNIC_REG_PORT_MTU, mtu);
	bm_write(dev, RNIC_REG_PORT_CONTROL, RNIC_PORT_ENABLE);
}
