// SPDX-License-Identifier: GPL-2.0-only
/* The command queue. */

#include <linux/dma-mapping.h>

#include "device.h"
#include "trace.h"

#define RNIC_CMDQ_BYTES		(RNIC_CMDQ_ENTRIES * sizeof(struct rnic_cmd_slot))
#define RNIC_CMD_TIMEOUT	(10 * HZ)

int rnic_cmdq_init(struct rnic_dev *dev)
{
	struct rnic_cmdq *cmdq = &dev->cmdq;

	cmdq->slots = dma_alloc_coherent(&dev->pdev->dev, RNIC_CMDQ_BYTES, &cmdq->dma, GFP_KERNEL);
	if (!cmdq->slots)
		return -ENOMEM;

	mutex_init(&cmdq->lock);
	init_waitqueue_head(&cmdq->wait);
	cmdq->timeout = RNIC_CMD_TIMEOUT;
	return 0;
}

/* Gives the ring to a device that has been reset. */
void rnic_cmdq_start(struct rnic_dev *dev)
{
	struct rnic_cmdq *cmdq = &dev->cmdq;

	/* Also waits for a command from before the reset to see the halt. */
	guard(mutex)(&cmdq->lock);

	WRITE_ONCE(cmdq->producer, 0);
	rnic_write(dev, RNIC_REG_CMDQ_ADDR_LO, lower_32_bits(cmdq->dma));
	rnic_write(dev, RNIC_REG_CMDQ_ADDR_HI, upper_32_bits(cmdq->dma));
	rnic_write(dev, RNIC_REG_CMDQ_CONTROL, RNIC_CMDQ_ENABLE | RNIC_CMDQ_LOG_ENTRIES);
}

void rnic_cmdq_cleanup(struct rnic_dev *dev)
{
	struct rnic_cmdq *cmdq = &dev->cmdq;

	mutex_destroy(&cmdq->lock);
	dma_free_coherent(&dev->pdev->dev, RNIC_CMDQ_BYTES, cmdq->slots, cmdq->dma);
}

static int rnic_cmd_errno(struct rnic_dev *dev, u16 opcode, u8 status)
{
	switch (status) {
	case RNIC_CMD_OK:
		return 0;
	case RNIC_CMD_BAD_OPCODE:
		return -EOPNOTSUPP;
	case RNIC_CMD_BAD_PARAM:
	case RNIC_CMD_BAD_STATE:
		return -EINVAL;
	case RNIC_CMD_NO_OBJECT:
		return -ENOENT;
	case RNIC_CMD_EXISTS:
		return -EEXIST;
	case RNIC_CMD_IN_USE:
		return -EBUSY;
	case RNIC_CMD_NO_MEMORY:
		return -ENOMEM;
	default:
		/* Nothing says that it was refused, so the device may hold its memory. */
		rnic_fail_sync(dev, "command %#x has the unknown status %u", opcode, status);
		return -EIO;
	}
}

static int rnic_cmd_wait(struct rnic_dev *dev, const struct rnic_cmd_slot *slot, u16 opcode)
{
	struct rnic_cmdq *cmdq = &dev->cmdq;

	lockdep_assert_held(&cmdq->lock);

	/* This does not sleep for a command that finished within the doorbell. */
	if (!wait_event_timeout(cmdq->wait, READ_ONCE(slot->done) || rnic_halted(dev),
				cmdq->timeout)) {
		/* It could still run later, on memory that the caller has freed. */
		rnic_fail_sync(dev, "command %#x timed out", opcode);
		return -ETIMEDOUT;
	}
	if (!READ_ONCE(slot->done))
		return -EIO;

	/* The answer is written before @done. */
	dma_rmb();
	if (le16_to_cpu(READ_ONCE(slot->opcode)) != opcode ||
	    rnic_garbled(dev, slot->reserved, sizeof(slot->reserved))) {
		rnic_fail_sync(dev, "command %#x has a garbled answer", opcode);
		return -EIO;
	}
	return rnic_cmd_errno(dev, opcode, READ_ONCE(slot->status));
}

/**
 * rnic_cmd() - run a command and wait for it
 * @dev: the device
 * @opcode: the command
 * @in: its input
 * @in_len: bytes of input
 * @out: takes the answer, cut or padded with zeros to fit
 * @out_len: size of @out
 *
 * Context: May sleep.
 * Return: 0 or a negative errno. After an error the device makes no use of the
 * input, as it has either refused it or been halted.
 */
int rnic_cmd(struct rnic_dev *dev, enum rnic_cmd_opcode opcode, const void *in, size_t in_len,
	     void *out, size_t out_len)
{
	struct rnic_cmdq *cmdq = &dev->cmdq;
	struct rnic_cmd_slot *slot;
	size_t answer_len;
	int err;

	if (WARN_ON_ONCE(in_len > RNIC_CMD_DATA_SIZE))
		return -EINVAL;

	guard(mutex)(&cmdq->lock);

	if (rnic_halting(dev)) {
		rnic_finish_halt(dev);
		return -EIO;
	}

	slot = &cmdq->slots[cmdq->producer % RNIC_CMDQ_ENTRIES];
	memset(slot, 0, sizeof(*slot));
	if (in_len)
		memcpy(slot->data, in, in_len);
	slot->opcode = cpu_to_le16(opcode);
	slot->in_length = cpu_to_le16(in_len);
	WRITE_ONCE(cmdq->last_opcode, opcode);
	WRITE_ONCE(cmdq->producer, cmdq->producer + 1);
	trace_rnic_cmd_start(dev, opcode);
	rnic_write(dev, RNIC_REG_CMDQ_PRODUCER, cmdq->producer);

	err = rnic_cmd_wait(dev, slot, opcode);
	trace_rnic_cmd_done(dev, opcode, err);
	if (err) {
		pci_dbg(dev->pdev, "command %#x failed: %d\n", opcode, err);
		return err;
	}

	answer_len = le16_to_cpu(READ_ONCE(slot->out_length));
	if (answer_len > RNIC_CMD_DATA_SIZE) {
		rnic_fail_sync(dev, "command %#x has an answer of %zu bytes", opcode, answer_len);
		return -EIO;
	}
	if (out_len)
		memcpy_and_pad(out, out_len, slot->data, answer_len, 0);
	return 0;
}

/*
 * For an object that user space can keep in use. Returns -EBUSY if it does, and
 * otherwise 0 with the memory safe to free: a device that refuses is halted.
 */
int rnic_cmd_destroy_unused(struct rnic_dev *dev, enum rnic_cmd_opcode opcode, u32 id)
{
	struct rnic_cmd_object cmd = { .id = cpu_to_le32(id) };
	int err;

	err = rnic_cmd_write(dev, opcode, &cmd, sizeof(cmd));
	if (err == -EBUSY)
		return err;
	if (err)
		rnic_fail_sync(dev, "command %#x did not destroy object %u: %d", opcode, id, err);
	return 0;
}

/* For an object that is known to be unused. Always leaves its memory safe to free. */
void rnic_cmd_destroy(struct rnic_dev *dev, enum rnic_cmd_opcode opcode, u32 id)
{
	if (rnic_cmd_destroy_unused(dev, opcode, id))
		rnic_fail_sync(dev, "command %#x found object %u in use", opcode, id);
}
