// SPDX-License-Identifier: GPL-2.0-only
/* Takes the device from reset to where it runs commands and reports events. */

#include <linux/interrupt.h>
#include <linux/iopoll.h>

#include "device.h"

#define RNIC_RESET_POLL_US	1000
#define RNIC_RESET_TIMEOUT_US	USEC_PER_SEC
#define RNIC_LOCK_TIMEOUT_US	(USEC_PER_SEC / 4)

bool rnic_present(struct rnic_dev *dev)
{
	return dev->is_vf ? rnic_vf_present(dev) : pci_device_is_present(dev->pdev);
}

/* Whether the function answers configuration cycles, without which no reset can help. */
bool rnic_reachable(struct rnic_dev *dev)
{
	return !pci_channel_offline(dev->pdev) && rnic_present(dev);
}

/* A function that does not answer would be saved as all ones. */
void rnic_save_config(struct rnic_dev *dev)
{
	if (!dev->is_vf && rnic_present(dev))
		pci_save_state(dev->pdev);
}

void rnic_restore_config(struct rnic_dev *dev)
{
	if (dev->is_vf) {
		rnic_vf_restore_config(dev);
		return;
	}

	pci_restore_state(dev->pdev);
	/* Restoring uses the saved state up. */
	rnic_save_config(dev);
}

/* Not pci_reset_function(), which calls back into the driver. */
static int rnic_flr(struct rnic_dev *dev)
{
	int err;

	device_lock_assert(&dev->pdev->dev);

	if (!rnic_reachable(dev))
		return -ENODEV;

	err = pcie_reset_flr(dev->pdev, PCI_RESET_DO_RESET);
	if (!err)
		rnic_restore_config(dev);
	return err;
}

/**
 * rnic_reset_function() - do a function level reset, under the device lock
 * @dev: the device
 * @locked: the caller holds that lock, as probe and the PCI core's callbacks do
 *
 * Whoever keeps the lock from a recovery is waiting for that recovery, in order
 * to reset or remove the device. So this gives up on the lock after a while.
 *
 * Return: 0 or a negative errno.
 */
int rnic_reset_function(struct rnic_dev *dev, bool locked)
{
	int err;

	if (locked)
		return rnic_flr(dev);

	if (read_poll_timeout(pci_dev_trylock, locked, locked, RNIC_RESET_POLL_US,
			      RNIC_LOCK_TIMEOUT_US, false, dev->pdev))
		return -EBUSY;

	err = rnic_flr(dev);
	pci_dev_unlock(dev->pdev);
	return err;
}

static bool rnic_version_known(u32 version)
{
	return FIELD_GET(RNIC_VERSION_MAJOR_MASK, version) == RNIC_VERSION_MAJOR;
}

static int rnic_reset_by_register(struct rnic_dev *dev)
{
	u32 status;
	int err;

	if (!rnic_version_known(rnic_read(dev, RNIC_REG_VERSION)))
		return -ENODEV;

	rnic_write(dev, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	err = readl_poll_timeout(dev->regs + RNIC_REG_STATUS, status, status & RNIC_STATUS_READY,
				 RNIC_RESET_POLL_US, RNIC_RESET_TIMEOUT_US);
	if (err || status & RNIC_STATUS_FATAL)
		return err ?: -EIO;

	/* Before the reset, the version may have been garbage that looked right. */
	dev->version = rnic_read(dev, RNIC_REG_VERSION);
	return rnic_version_known(dev->version) ? 0 : -ENODEV;
}

static int rnic_reset(struct rnic_dev *dev, bool locked)
{
	int err = rnic_reset_by_register(dev);

	if (err && !rnic_reset_function(dev, locked))
		err = rnic_reset_by_register(dev);
	if (err)
		pci_err(dev->pdev, "unusable after a reset: interface version %#x, status %#x\n",
			rnic_read(dev, RNIC_REG_VERSION), rnic_read(dev, RNIC_REG_STATUS));
	return err;
}

static void rnic_async_event(struct rnic_eq *eq, u8 type, u32 id)
{
	if (type == RNIC_EVENT_COMPLETION)
		rnic_fail(eq->dev, "a completion event came on the asynchronous queue");
	else
		atomic_notifier_call_chain(&eq->dev->events, type, &id);
}

static irqreturn_t rnic_control_irq(int irq, void *data)
{
	struct rnic_dev *dev = data;

	rnic_cmdq_wake(&dev->cmdq);
	rnic_check_health(dev);
	rnic_eq_poll(&dev->async_eq);
	return IRQ_HANDLED;
}

static int rnic_query_limits(struct rnic_dev *dev)
{
	struct rnic_device_info info;
	int err;

	err = rnic_cmd(dev, RNIC_CMD_QUERY_DEVICE, NULL, 0, &info, sizeof(info));
	if (err)
		return dev_err_probe(&dev->pdev->dev, err, "cannot query the device\n");
	return rnic_parse_limits(dev, &info);
}

/* Resets and starts the device, or leaves it halted. @locked is for rnic_reset_function(). */
int rnic_dev_start(struct rnic_dev *dev, bool locked)
{
	int err;

	/* Even at probe: an earlier kernel may have left rings running. */
	err = rnic_reset(dev, locked);
	if (err)
		return err;

	err = rnic_eq_alloc(dev, &dev->async_eq, RNIC_ASYNC_EQN, rnic_async_event);
	if (err)
		return err;

	err = pci_request_irq(dev->pdev, RNIC_CONTROL_VECTOR, rnic_control_irq, NULL, dev,
			      RNIC_DRIVER_NAME "-control@%s", pci_name(dev->pdev));
	if (err) {
		rnic_eq_free(&dev->async_eq);
		return err;
	}

	pci_set_master(dev->pdev);
	rnic_cmdq_start(dev);
	rnic_counters_start(dev);
	rnic_health_start(dev);
	dev->started = true;

	err = rnic_eq_start(&dev->async_eq, RNIC_CONTROL_VECTOR);
	if (err)
		rnic_dev_stop(dev);
	return err;
}

void rnic_dev_stop(struct rnic_dev *dev)
{
	if (!dev->started)
		return;

	dev->started = false;
	rnic_health_stop(dev);
	pci_free_irq(dev->pdev, RNIC_CONTROL_VECTOR, dev);
	rnic_eq_free(&dev->async_eq);
}

/* Sets up what outlasts a reset, the limits included, and starts the device. */
int rnic_dev_init(struct rnic_dev *dev)
{
	int err;

	INIT_LIST_HEAD(&dev->clients);
	rnic_counters_init(dev);
	err = rnic_cmdq_init(dev);
	if (err)
		return err;

	err = rnic_health_init(dev);
	if (err)
		goto err_cleanup_cmdq;

	err = rnic_dev_start(dev, true);
	if (err)
		goto err_cleanup_health;

	err = rnic_query_limits(dev);
	if (err)
		goto err_stop_dev;
	return 0;

err_stop_dev:
	rnic_dev_stop(dev);
err_cleanup_health:
	rnic_health_cleanup(dev);
err_cleanup_cmdq:
	rnic_cmdq_cleanup(dev);
	return err;
}

void rnic_dev_cleanup(struct rnic_dev *dev)
{
	rnic_dev_stop(dev);
	rnic_health_cleanup(dev);
	rnic_cmdq_cleanup(dev);
}
