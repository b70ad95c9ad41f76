/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_CORE_CMD_H
#define RNIC_CORE_CMD_H

#include <linux/mutex.h>
#include <linux/wait.h>
#include <roce_nic/cmd.h>

#define RNIC_CMDQ_LOG_ENTRIES	4
#define RNIC_CMDQ_ENTRIES	BIT(RNIC_CMDQ_LOG_ENTRIES)

struct rnic_dev;

/* The device runs one command at a time, so the driver posts one at a time. */
struct rnic_cmdq {
	struct mutex lock;	/* guards the slots, @producer and @last_opcode */
	struct rnic_cmd_slot *slots;
	dma_addr_t dma;
	u32 producer;
	u16 last_opcode;
	unsigned long timeout;	/* in jiffies */
	wait_queue_head_t wait;
};

static inline void rnic_cmdq_wake(struct rnic_cmdq *cmdq)
{
	wake_up(&cmdq->wait);
}

int rnic_cmdq_init(struct rnic_dev *dev);
void rnic_cmdq_start(struct rnic_dev *dev);
void rnic_cmdq_cleanup(struct rnic_dev *dev);
int rnic_cmd(struct rnic_dev *dev, enum rnic_cmd_opcode opcode, const void *in, size_t in_len,
	     void *out, size_t out_len);
int rnic_cmd_destroy_unused(struct rnic_dev *dev, enum rnic_cmd_opcode opcode, u32 id);
void rnic_cmd_destroy(struct rnic_dev *dev, enum rnic_cmd_opcode opcode, u32 id);

/* Runs a command that has no answer. */
static inline int rnic_cmd_write(struct rnic_dev *dev, enum rnic_cmd_opcode opcode, const void *in,
				 size_t in_len)
{
	return rnic_cmd(dev, opcode, in, in_len, NULL, 0);
}

#endif /* RNIC_CORE_CMD_H */
