// SPDX-License-Identifier: GPL-2.0-only
/* The port's counters, carried on over resets. */

#include <linux/sizes.h>

#include "device.h"

/* No counter moves further between two reads in a row: it is 40 ms of bytes at 800 Gb/s. */
#define RNIC_MAX_COUNTER_STEP	SZ_4G

void rnic_counters_init(struct rnic_dev *dev)
{
	spin_lock_init(&dev->counters.lock);
}

/* What is taken here stays for good, so a second read and the device's health must bear it out. */
static void rnic_counter_update(struct rnic_dev *dev, enum rnic_counter counter)
{
	void __iomem *reg = dev->regs + RNIC_REG_COUNTER(counter);
	u64 value = readq(reg);

	lockdep_assert_held(&dev->counters.lock);

	if (value <= dev->counters.last[counter] || readq(reg) - value > RNIC_MAX_COUNTER_STEP)
		return;

	rnic_check_health(dev);
	if (!rnic_halting(dev) && value != U64_MAX)
		dev->counters.last[counter] = value;
}

/* Never goes back. While the device is halted, it is what it last was. Any context. */
u64 rnic_read_counter(struct rnic_dev *dev, enum rnic_counter counter)
{
	struct rnic_counters *counters = &dev->counters;
	unsigned long flags;
	u64 value;

	spin_lock_irqsave(&counters->lock, flags);
	if (!rnic_halting(dev))
		rnic_counter_update(dev, counter);
	value = counters->offset[counter] + counters->last[counter];
	spin_unlock_irqrestore(&counters->lock, flags);
	return value;
}

u64 rnic_buffer_discards(struct rnic_dev *dev)
{
	u64 sum = 0;

	for (u32 prio = 0; prio < RNIC_PRIORITIES; prio++)
		sum += rnic_read_counter(dev, RNIC_CNT_PRIORITY(prio, RNIC_PRIO_RX_BUFFER_FULL));
	return sum;
}

/* A device that fails or is reset takes with it what has not been read. */
void rnic_counters_save(struct rnic_dev *dev)
{
	for (u32 counter = 0; counter < RNIC_COUNTERS; counter++)
		rnic_read_counter(dev, counter);
}

/* The device has been reset, and still counts as halted. */
void rnic_counters_start(struct rnic_dev *dev)
{
	struct rnic_counters *counters = &dev->counters;

	spin_lock_irq(&counters->lock);
	for (u32 counter = 0; counter < RNIC_COUNTERS; counter++) {
		counters->offset[counter] += counters->last[counter];
		counters->last[counter] = 0;
	}
	spin_unlock_irq(&counters->lock);
}
