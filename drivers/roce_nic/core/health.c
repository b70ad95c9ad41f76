// SPDX-License-Identifier: GPL-2.0-only
/* Notices that the device has failed, stops it, and tells the rest of the driver. */

#include "device.h"

#define RNIC_HEALTH_INTERVAL	HZ

static void rnic_stop_dma(struct rnic_dev *dev)
{
	/* A device that is too far gone to reset still loses the bus. */
	pci_clear_master(dev->pdev);
	rnic_write(dev, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	/* The answer to a read arrives behind the device's last writes. */
	rnic_read(dev, RNIC_REG_STATUS);
}

/**
 * rnic_halt() - stop the device for good
 * @dev: the device
 *
 * Context: Any.
 * Return: true if it was running. Either way its DMA has ended.
 */
bool rnic_halt(struct rnic_dev *dev)
{
	unsigned long flags;
	bool running;

	spin_lock_irqsave(&dev->halt_lock, flags);
	running = !dev->halted;
	if (running) {
		rnic_stop_dma(dev);
		/* Pairs with rnic_halted(). */
		smp_store_release(&dev->halted, true);
		rnic_cmdq_wake(&dev->cmdq);
		/* The caller may be inside a verb, where no consumer can be called. */
		queue_work(dev->wq, &dev->halt_work);
	}
	spin_unlock_irqrestore(&dev->halt_lock, flags);
	return running;
}

/* Halts a device that broke the interface. Only the first reason is logged. */
void rnic_fail(struct rnic_dev *dev, const char *fmt, ...)
{
	va_list args;
	struct va_format reason = { .fmt = fmt, .va = &args };

	if (!rnic_halt(dev))
		return;

	va_start(args, fmt);
	pci_err(dev->pdev, "device halted: %pV\n", &reason);
	va_end(args);
}

void rnic_check_health(struct rnic_dev *dev)
{
	u32 status = rnic_read(dev, RNIC_REG_STATUS);

	if (PCI_POSSIBLE_ERROR(status))
		rnic_fail(dev, "it is gone from the bus");
	else if (status & RNIC_STATUS_FATAL)
		rnic_fail(dev, "fatal error %u", rnic_read(dev, RNIC_REG_FATAL_REASON));
	else if (!(status & RNIC_STATUS_READY))
		rnic_fail(dev, "it is no longer ready");
	else if (!(rnic_read(dev, RNIC_REG_CMDQ_CONTROL) & RNIC_CMDQ_ENABLE))
		rnic_fail(dev, "it was reset");
}

static void rnic_health_work(struct work_struct *work)
{
	struct rnic_dev *dev = container_of(work, struct rnic_dev, health_work.work);

	rnic_check_health(dev);
	if (!rnic_halted(dev))
		queue_delayed_work(dev->wq, &dev->health_work,
				   round_jiffies_relative(RNIC_HEALTH_INTERVAL));
}

static void rnic_halt_work(struct work_struct *work)
{
	struct rnic_dev *dev = container_of(work, struct rnic_dev, halt_work);
	u32 id = 0;

	atomic_notifier_call_chain(&dev->events, RNIC_EVENT_DEVICE_FAILED, &id);
}

int rnic_health_init(struct rnic_dev *dev)
{
	spin_lock_init(&dev->halt_lock);
	ATOMIC_INIT_NOTIFIER_HEAD(&dev->events);
	INIT_DELAYED_WORK(&dev->health_work, rnic_health_work);
	INIT_WORK(&dev->halt_work, rnic_halt_work);

	/* Storage drivers wait for flush completions while they reclaim memory. */
	dev->wq = alloc_workqueue(RNIC_DRIVER_NAME, WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	if (!dev->wq)
		return -ENOMEM;

	queue_delayed_work(dev->wq, &dev->health_work, RNIC_HEALTH_INTERVAL);
	return 0;
}

/* Leaves the device halted, since nothing watches it any more. */
void rnic_health_cleanup(struct rnic_dev *dev)
{
	cancel_delayed_work_sync(&dev->health_work);
	rnic_halt(dev);
	destroy_workqueue(dev->wq);
}
