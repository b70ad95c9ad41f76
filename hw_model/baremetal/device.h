/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A driver for hosts that have no kernel: the simulator's, the unit tests' and the fuzzers'.
 * It knows only the hardware interface, and reaches the card through its host's operations.
 * This part has the registers, the command queue and the port.
 */
#ifndef HW_MODEL_BAREMETAL_DEVICE_H
#define HW_MODEL_BAREMETAL_DEVICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <roce_nic/cmd.h>
#include <roce_nic/regs.h>

struct bm_device;

struct bm_host_ops {
	uint64_t (*read)(struct bm_device *dev, uint32_t reg, unsigned int size);
	void (*write)(struct bm_device *dev, uint32_t reg, uint32_t value);
	/* @offset is in the doorbell BAR. */
	void (*doorbell)(struct bm_device *dev, uint64_t offset, uint64_t value);
	/* Zeroed memory that the host frees. The card may see it scattered, unless @contiguous. */
	void *(*dma_alloc)(struct bm_device *dev, size_t size, bool contiguous,
			   struct rnic_page_list *pages);
	/* Lets the card run until it has nothing left to do. */
	void (*wait)(struct bm_device *dev);
	/* Does not return. */
	void (*fail)(const char *format, ...) __attribute__((format(printf, 1, 2)));
};

/* The host sets the first two fields. */
struct bm_device {
	const struct bm_host_ops *ops;
	uint32_t doorbell_page;

	struct rnic_cmd_slot *commands;
	uint32_t command_slots;
	uint32_t command_index;
};

static inline uint32_t bm_read(struct bm_device *dev, uint32_t reg)
{
	return dev->ops->read(dev, reg, sizeof(uint32_t));
}

static inline void bm_write(struct bm_device *dev, uint32_t reg, uint32_t value)
{
	dev->ops->write(dev, reg, value);
}

static inline void bm_doorbell(struct bm_device *dev, uint32_t doorbell, uint64_t value)
{
	dev->ops->doorbell(dev, (uint64_t)dev->doorbell_page * RNIC_PAGE_SIZE + doorbell, value);
}

static inline uint64_t bm_counter(struct bm_device *dev, unsigned int counter)
{
	return dev->ops->read(dev, RNIC_REG_COUNTER(counter), sizeof(uint64_t));
}

void bm_reset(struct bm_device *dev);
void bm_enable_commands(struct bm_device *dev, uint8_t log_slots);

/* Fills the next slot, without telling the card. */
struct rnic_cmd_slot *bm_command_slot(struct bm_device *dev, uint16_t opcode, const void *in,
				      size_t len);
/* Tells the card of the slots filled, and lets it run. */
void bm_run_commands(struct bm_device *dev);
/* Returns the finished slot, whatever its status. */
const struct rnic_cmd_slot *bm_command(struct bm_device *dev, uint16_t opcode, const void *in,
				       size_t len);
/* The same for a command that must succeed. */
const struct rnic_cmd_slot *bm_must(struct bm_device *dev, uint16_t opcode, const void *in,
				    size_t len);

void bm_set_gid(struct bm_device *dev, uint32_t index, const struct rnic_gid_entry *entry);
void bm_enable_port(struct bm_device *dev, uint32_t mtu);

#endif /* HW_MODEL_BAREMETAL_DEVICE_H */
