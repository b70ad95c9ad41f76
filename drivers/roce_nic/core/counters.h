/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_CORE_COUNTERS_H
#define RNIC_CORE_COUNTERS_H

#include <linux/spinlock.h>
#include <roce_nic/regs.h>

struct rnic_dev;

/**
 * struct rnic_counters - the port's counts, which the device starts again at a reset
 * @lock: taken with interrupts off
 * @offset: what had been counted before the last reset
 * @last: what the device has counted since, as last read
 */
struct rnic_counters {
	spinlock_t lock;	/* guards the arrays */
	u64 offset[RNIC_COUNTERS];
	u64 last[RNIC_COUNTERS];
};

void rnic_counters_init(struct rnic_dev *dev);
u64 rnic_read_counter(struct rnic_dev *dev, enum rnic_counter counter);
u64 rnic_buffer_discards(struct rnic_dev *dev);
void rnic_counters_save(struct rnic_dev *dev);
void rnic_counters_start(struct rnic_dev *dev);

#endif /* RNIC_CORE_COUNTERS_H */
