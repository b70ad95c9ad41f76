/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_CORE_HEALTH_H
#define RNIC_CORE_HEALTH_H

#include <linux/spinlock.h>
#include <linux/workqueue.h>

#define RNIC_REASON_SIZE	96

struct rnic_dev;

/* The registers that say how the device is. */
struct rnic_health_regs {
	u32 status;
	u32 version;
	u32 fatal_reason;
	u32 cmdq_control;
	u32 cmdq_producer;
	u32 port_status;
	u32 port_control;
};

/* Taken before the halt, whose reset clears the registers. */
struct rnic_failure {
	char reason[RNIC_REASON_SIZE];
	struct rnic_health_regs regs;
	u32 commands_posted;
	u16 last_opcode;
};

/**
 * struct rnic_health - whether the device runs, and why not
 * @lock: makes whoever halts the device second wait for the first
 * @halting: a halt has begun or is complete, so the registers are not to be believed
 * @halted: the device makes no DMA and takes no commands
 * @failures: how many halts had a reason
 * @failure: the last of them
 * @poll_work: finds a failure that raised no interrupt
 * @halt_work: completes the halt, and announces RNIC_EVENT_DEVICE_FAILED
 */
struct rnic_health {
	spinlock_t lock;	/* guards @failures, @failure and changes to the two flags */
	bool halting;
	bool halted;
	unsigned int failures;
	struct rnic_failure failure;
	struct delayed_work poll_work;
	struct work_struct halt_work;
};

int rnic_health_init(struct rnic_dev *dev);
void rnic_health_cleanup(struct rnic_dev *dev);
void rnic_health_start(struct rnic_dev *dev);
void rnic_health_stop(struct rnic_dev *dev);
void rnic_check_health(struct rnic_dev *dev);
void rnic_halt(struct rnic_dev *dev);
void rnic_finish_halt(struct rnic_dev *dev);
__printf(2, 3) void rnic_fail(struct rnic_dev *dev, const char *fmt, ...);
void rnic_read_health_regs(struct rnic_dev *dev, struct rnic_health_regs *regs);
unsigned int rnic_last_failure(struct rnic_dev *dev, struct rnic_failure *failure);

/* As rnic_fail(), for a caller that may sleep. The device's DMA has ended when this returns. */
#define rnic_fail_sync(dev, ...) ({		\
	struct rnic_dev *__dev = (dev);		\
						\
	rnic_fail(__dev, __VA_ARGS__);		\
	rnic_finish_halt(__dev);		\
})

#endif /* RNIC_CORE_HEALTH_H */
