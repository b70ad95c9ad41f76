// SPDX-License-Identifier: GPL-2.0-only
/* Notices that the device has failed, stops it, and tells the rest of the driver. */

#include "device.h"

#define RNIC_HEALTH_INTERVAL	HZ

void rnic_read_health_regs(struct rnic_dev *dev, struct rnic_health_regs *regs)
{
	memset(regs, 0xff, sizeof(*regs));

	/* Each read that goes unanswered holds the CPU for a completion time-out. */
	regs->status = rnic_read(dev, RNIC_REG_STATUS);
	if (PCI_POSSIBLE_ERROR(regs->status))
		return;

	regs->version = rnic_read(dev, RNIC_REG_VERSION);
	regs->fatal_reason = rnic_read(dev, RNIC_REG_FATAL_REASON);
	regs->cmdq_control = rnic_read(dev, RNIC_REG_CMDQ_CONTROL);
	regs->cmdq_producer = rnic_read(dev, RNIC_REG_CMDQ_PRODUCER);
	regs->port_status = rnic_read(dev, RNIC_REG_PORT_STATUS);
	regs->port_control = rnic_read(dev, RNIC_REG_PORT_CONTROL);
}

/* The part of a halt that an interrupt handler may do. */
static void rnic_begin_halt(struct rnic_dev *dev)
{
	lockdep_assert_held(&dev->health.lock);

	WRITE_ONCE(dev->health.halting, true);
	rnic_write(dev, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	/* The caller may be inside a verb, where no consumer can be called. */
	queue_work(dev->wq, &dev->health.halt_work);
}

/* Completes a halt, if one has begun. It writes PCI configuration, so it needs process context. */
void rnic_finish_halt(struct rnic_dev *dev)
{
	might_sleep();

	spin_lock_irq(&dev->health.lock);
	if (dev->health.halting && !dev->health.halted) {
		/* A device that ignored the reset still loses the bus. */
		pci_clear_master(dev->pdev);
		/* The answer to a read arrives behind the device's last writes. */
		rnic_read(dev, RNIC_REG_STATUS);

		/* Pairs with rnic_halted(). */
		smp_store_release(&dev->health.halted, true);
		rnic_cmdq_wake(&dev->cmdq);
	}
	spin_unlock_irq(&dev->health.lock);
}

/**
 * rnic_halt() - end the device's DMA, and make it forget every object
 * @dev: the device, which may have been halted already
 *
 * Context: Process context.
 */
void rnic_halt(struct rnic_dev *dev)
{
	spin_lock_irq(&dev->health.lock);
	if (!dev->health.halting)
		rnic_begin_halt(dev);
	spin_unlock_irq(&dev->health.lock);
	rnic_finish_halt(dev);
}

/**
 * rnic_fail() - halt a device that broke the interface, and have it recovered
 * @dev: the device
 * @fmt: the reason, which counts only if the device was running
 * @...: its values
 *
 * A work item completes the halt. No buffer may be given back before rnic_halted().
 *
 * Context: Any.
 */
void rnic_fail(struct rnic_dev *dev, const char *fmt, ...)
{
	struct rnic_failure *failure = &dev->health.failure;
	unsigned long flags;
	va_list args;

	spin_lock_irqsave(&dev->health.lock, flags);
	if (dev->health.halting)
		goto out_unlock;

	va_start(args, fmt);
	vsnprintf(failure->reason, sizeof(failure->reason), fmt, args);
	va_end(args);
	rnic_read_health_regs(dev, &failure->regs);
	failure->commands_posted = READ_ONCE(dev->cmdq.producer);
	failure->last_opcode = READ_ONCE(dev->cmdq.last_opcode);
	dev->health.failures++;

	rnic_begin_halt(dev);
	pci_err(dev->pdev, "device halted: %s\n", failure->reason);
out_unlock:
	spin_unlock_irqrestore(&dev->health.lock, flags);
}

/* Returns how many there have been. If none, @failure is all zeros. */
unsigned int rnic_last_failure(struct rnic_dev *dev, struct rnic_failure *failure)
{
	unsigned int failures;

	spin_lock_irq(&dev->health.lock);
	*failure = dev->health.failure;
	failures = dev->health.failures;
	spin_unlock_irq(&dev->health.lock);
	return failures;
}

void rnic_check_health(struct rnic_dev *dev)
{
	u32 status;

	if (rnic_halting(dev))
		return;

	status = rnic_read(dev, RNIC_REG_STATUS);
	if (PCI_POSSIBLE_ERROR(status))
		rnic_fail(dev, "it reads as all ones");
	else if (rnic_read(dev, RNIC_REG_VERSION) != dev->version)
		rnic_fail(dev, "its registers read as garbage");
	else if (status & RNIC_STATUS_FATAL)
		rnic_fail(dev, "fatal error %u", rnic_read(dev, RNIC_REG_FATAL_REASON));
	else if (status & RNIC_STATUS_WAITING)
		rnic_fail(dev, "its PF has stopped");
	else if (!(status & RNIC_STATUS_READY))
		rnic_fail(dev, "it is no longer ready");
	else if (!(rnic_read(dev, RNIC_REG_CMDQ_CONTROL) & RNIC_CMDQ_ENABLE))
		rnic_fail(dev, "it was reset");
}

static void rnic_poll_work(struct work_struct *work)
{
	struct rnic_dev *dev = container_of(work, struct rnic_dev, health.poll_work.work);

	rnic_check_health(dev);
	rnic_counters_save(dev);
	if (!rnic_halting(dev))
		queue_delayed_work(dev->wq, &dev->health.poll_work,
				   round_jiffies_relative(RNIC_HEALTH_INTERVAL));
}

static void rnic_halt_work(struct work_struct *work)
{
	struct rnic_dev *dev = container_of(work, struct rnic_dev, health.halt_work);
	u32 id = 0;

	rnic_finish_halt(dev);
	atomic_notifier_call_chain(&dev->events, RNIC_EVENT_DEVICE_FAILED, &id);
}

/* The device has been reset and has its command ring. Nothing of an earlier run is left. */
void rnic_health_start(struct rnic_dev *dev)
{
	spin_lock_irq(&dev->health.lock);
	WRITE_ONCE(dev->health.halting, false);
	/* Pairs with rnic_halted(). */
	smp_store_release(&dev->health.halted, false);
	spin_unlock_irq(&dev->health.lock);
	queue_delayed_work(dev->wq, &dev->health.poll_work, RNIC_HEALTH_INTERVAL);
}

/* Halts the device, and waits for the notifier chain, so that its event cannot come late. */
void rnic_health_stop(struct rnic_dev *dev)
{
	rnic_counters_save(dev);
	rnic_halt(dev);
	cancel_delayed_work_sync(&dev->health.poll_work);
	flush_work(&dev->health.halt_work);
}

/* The device counts as halted until it is started. */
int rnic_health_init(struct rnic_dev *dev)
{
	struct rnic_health *health = &dev->health;

	spin_lock_init(&health->lock);
	health->halting = true;
	health->halted = true;
	INIT_DELAYED_WORK(&health->poll_work, rnic_poll_work);
	INIT_WORK(&health->halt_work, rnic_halt_work);
	ATOMIC_INIT_NOTIFIER_HEAD(&dev->events);

	/* Storage drivers wait for flush completions while they reclaim memory. */
	dev->wq = alloc_workqueue(RNIC_DRIVER_NAME, WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	return dev->wq ? 0 : -ENOMEM;
}

void rnic_health_cleanup(struct rnic_dev *dev)
{
	rnic_health_stop(dev);
	destroy_workqueue(dev->wq);
}
