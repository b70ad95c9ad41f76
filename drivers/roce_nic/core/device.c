// SPDX-License-Identifier: GPL-2.0-only
/* Takes the device from reset to where it runs commands and reports events. */

#include <linux/bitfield.h>
#include <linux/interrupt.h>
#include <linux/iopoll.h>

#include "device.h"

#define RNIC_RESET_POLL_US	1000
#define RNIC_RESET_TIMEOUT_US	USEC_PER_SEC

static int rnic_reset(struct rnic_dev *dev)
{
	u32 status;
	int err;

	dev->version = rnic_read(dev, RNIC_REG_VERSION);
	if (FIELD_GET(RNIC_VERSION_MAJOR_MASK, dev->version) != RNIC_VERSION_MAJOR)
		return dev_err_probe(&dev->pdev->dev, -ENODEV,
				     "unknown interface version %#x\n", dev->version);

	rnic_write(dev, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	err = readl_poll_timeout(dev->regs + RNIC_REG_STATUS, status, status & RNIC_STATUS_READY,
				 RNIC_RESET_POLL_US, RNIC_RESET_TIMEOUT_US);
	if (err || status & RNIC_STATUS_FATAL)
		return dev_err_probe(&dev->pdev->dev, err ?: -EIO,
				     "not ready after a reset, status %#x\n", status);
	return 0;
}

static void rnic_async_event(struct rnic_eq *eq, u8 type, u32 id)
{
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

int rnic_dev_start(struct rnic_dev *dev)
{
	int err;

	/* Reset first: an earlier kernel may have left rings running. */
	err = rnic_reset(dev);
	if (err)
		return err;
	pci_set_master(dev->pdev);

	err = rnic_cmdq_init(dev);
	if (err)
		goto err_clear_master;

	err = rnic_eq_alloc(dev, &dev->async_eq, RNIC_ASYNC_EQN, rnic_async_event);
	if (err)
		goto err_cleanup_cmdq;

	err = rnic_health_init(dev);
	if (err)
		goto err_free_eq;

	err = pci_request_irq(dev->pdev, RNIC_CONTROL_VECTOR, rnic_control_irq, NULL, dev,
			      RNIC_DRIVER_NAME "-control@%s", pci_name(dev->pdev));
	if (err)
		goto err_cleanup_health;

	err = rnic_query_limits(dev);
	if (err)
		goto err_free_irq;

	err = rnic_eq_start(&dev->async_eq, RNIC_CONTROL_VECTOR);
	if (err)
		goto err_free_irq;
	return 0;

err_free_irq:
	pci_free_irq(dev->pdev, RNIC_CONTROL_VECTOR, dev);
err_cleanup_health:
	rnic_health_cleanup(dev);
err_free_eq:
	rnic_eq_free(&dev->async_eq);
err_cleanup_cmdq:
	rnic_cmdq_cleanup(dev);
err_clear_master:
	pci_clear_master(dev->pdev);
	return err;
}

void rnic_dev_stop(struct rnic_dev *dev)
{
	pci_free_irq(dev->pdev, RNIC_CONTROL_VECTOR, dev);
	rnic_health_cleanup(dev);
	rnic_eq_free(&dev->async_eq);
	rnic_cmdq_cleanup(dev);
}
