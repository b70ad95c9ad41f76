// SPDX-License-Identifier: GPL-2.0-only
/* The PCI driver. */

#include <linux/dma-mapping.h>
#include <linux/idr.h>
#include <linux/module.h>

#include "client.h"
#include "devlink.h"
#include "pci.h"

static DEFINE_IDA(rnic_indexes);

/* Claims all of a BAR, and maps part of it. */
static void __iomem *rnic_map_bar(struct pci_dev *pdev, int bar, u32 offset, resource_size_t length)
{
	resource_size_t start = pci_resource_start(pdev, bar);

	if (!(pci_resource_flags(pdev, bar) & IORESOURCE_MEM))
		return IOMEM_ERR_PTR(-ENODEV);
	if (!devm_request_mem_region(&pdev->dev, start, pci_resource_len(pdev, bar),
				     RNIC_DRIVER_NAME))
		return IOMEM_ERR_PTR(-EBUSY);
	return devm_ioremap(&pdev->dev, start + offset, length) ?: IOMEM_ERR_PTR(-ENOMEM);
}

/* All that this takes is released by devres. */
static int rnic_pci_setup(struct rnic_dev *dev)
{
	struct pci_dev *pdev = dev->pdev;
	int ret;

	if (!IS_ENABLED(CONFIG_64BIT))
		return dev_err_probe(&pdev->dev, -ENODEV, "doorbells need 64-bit writes\n");

	ret = pcim_enable_device(pdev);
	if (ret)
		return ret;

	if (pci_resource_len(pdev, RNIC_BAR_REGS) < RNIC_REGS_SIZE ||
	    pci_resource_len(pdev, RNIC_BAR_DOORBELLS) < RNIC_PAGE_SIZE)
		return dev_err_probe(&pdev->dev, -ENODEV, "a BAR is missing or too small\n");

	dev->regs = rnic_map_bar(pdev, RNIC_BAR_REGS, 0, pci_resource_len(pdev, RNIC_BAR_REGS));
	if (IS_ERR(dev->regs))
		return PTR_ERR(dev->regs);

	dev->doorbells = rnic_map_bar(pdev, RNIC_BAR_DOORBELLS,
				      RNIC_KERNEL_DOORBELL_PAGE * RNIC_PAGE_SIZE, RNIC_PAGE_SIZE);
	if (IS_ERR(dev->doorbells))
		return PTR_ERR(dev->doorbells);

	ret = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (ret)
		return ret;
	dma_set_max_seg_size(&pdev->dev, UINT_MAX);

	/* Each client needs one vector, and can use one for each CPU. */
	ret = pci_alloc_irq_vectors(pdev, RNIC_FIRST_ETH_VECTOR + 2,
				    RNIC_FIRST_ETH_VECTOR + 2 * num_online_cpus(), PCI_IRQ_MSIX);
	if (ret < 0)
		return dev_err_probe(&pdev->dev, ret, "cannot get MSI-X vectors\n");
	dev->eth_vectors = umin((ret - RNIC_FIRST_ETH_VECTOR) / 2, RNIC_MAX_CHANNELS);
	dev->comp_vectors = ret - rnic_comp_vector(dev, 0);

	/* What a reset goes back to: MSI-X on, and bus mastering still off. */
	ret = pci_save_state(pdev);
	return ret || !dev->is_vf ? ret : rnic_vf_setup(dev);
}

static void rnic_index_free(void *dev)
{
	ida_free(&rnic_indexes, ((struct rnic_dev *)dev)->index);
}

static int rnic_index_alloc(struct rnic_dev *dev)
{
	int index = ida_alloc(&rnic_indexes, GFP_KERNEL);

	if (index < 0)
		return index;
	dev->index = index;
	return devm_add_action_or_reset(&dev->pdev->dev, rnic_index_free, dev);
}

static int rnic_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct rnic_dev *dev;
	int err;

	dev = rnic_devlink_alloc(&pdev->dev);
	if (!dev)
		return -ENOMEM;
	dev->pdev = pdev;
	dev->is_vf = id->device == RNIC_PCI_VF_DEVICE_ID;
	pci_set_drvdata(pdev, dev);

	err = rnic_index_alloc(dev);
	if (err)
		return err;

	err = rnic_pci_setup(dev);
	if (err)
		return err;

	err = rnic_dev_init(dev);
	if (err)
		return err;

	err = rnic_dcb_init(dev);
	if (err)
		goto err_cleanup_dev;

	err = rnic_devlink_register(dev);
	if (err)
		goto err_cleanup_dcb;

	dev->port = rnic_auxdev_create(dev, RNIC_AUX_ETH, NULL);
	err = PTR_ERR_OR_ZERO(dev->port);
	if (err)
		goto err_unregister_devlink;

	err = rnic_recovery_init(dev);
	if (err)
		goto err_destroy_port;
	return 0;

err_destroy_port:
	rnic_auxdev_destroy(dev->port);
err_unregister_devlink:
	rnic_devlink_unregister(dev);
err_cleanup_dcb:
	rnic_dcb_cleanup(dev);
err_cleanup_dev:
	rnic_dev_cleanup(dev);
	return err;
}

static void rnic_remove(struct pci_dev *pdev)
{
	struct rnic_dev *dev = pci_get_drvdata(pdev);

	rnic_recovery_cleanup(dev);
	/* After a surprise removal, spare the first command its wait. */
	rnic_check_health(dev);

	rnic_sriov_disable(dev);
	rnic_auxdev_destroy(dev->port);
	rnic_devlink_unregister(dev);
	rnic_dcb_cleanup(dev);
	rnic_dev_cleanup(dev);
}

static int rnic_sriov_configure(struct pci_dev *pdev, int count)
{
	struct rnic_dev *dev = pci_get_drvdata(pdev);

	if (count)
		return rnic_sriov_enable(dev, count) ?: count;
	if (pci_vfs_assigned(pdev))
		return -EBUSY;

	rnic_sriov_disable(dev);
	return 0;
}

/* A peer could otherwise go on writing into the next kernel's memory. */
static void rnic_shutdown(struct pci_dev *pdev)
{
	struct rnic_dev *dev = pci_get_drvdata(pdev);

	rnic_recovery_suspend(dev);
	rnic_halt(dev);
}

/* Even an error that is not fatal has lost a transaction, and there is no telling which. */
static pci_ers_result_t rnic_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct rnic_dev *dev = pci_get_drvdata(pdev);

	rnic_recovery_suspend(dev);
	rnic_fail(dev, "%s PCI error", state == pci_channel_io_normal ? "non-fatal" : "fatal");
	rnic_recovery_take_down(dev);

	return state == pci_channel_io_perm_failure ? PCI_ERS_RESULT_DISCONNECT :
						      PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t rnic_slot_reset(struct pci_dev *pdev)
{
	if (!rnic_present(pci_get_drvdata(pdev)))
		return PCI_ERS_RESULT_DISCONNECT;

	rnic_restore_config(pci_get_drvdata(pdev));
	return PCI_ERS_RESULT_RECOVERED;
}

static void rnic_reset_prepare(struct pci_dev *pdev)
{
	struct rnic_dev *dev = pci_get_drvdata(pdev);

	rnic_recovery_suspend(dev);
	/* A device that has failed is spared its last commands. */
	rnic_check_health(dev);
	rnic_recovery_take_down(dev);
}

static void rnic_reset_done(struct pci_dev *pdev)
{
	/* The PCI core has used up the state that it saved over the driver's. */
	rnic_save_config(pci_get_drvdata(pdev));
	rnic_recovery_resume(pci_get_drvdata(pdev));
}

static void rnic_error_resume(struct pci_dev *pdev)
{
	rnic_recovery_resume(pci_get_drvdata(pdev));
}

static const struct pci_error_handlers rnic_error_handlers = {
	.error_detected	= rnic_error_detected,
	.slot_reset	= rnic_slot_reset,
	.resume		= rnic_error_resume,
	.reset_prepare	= rnic_reset_prepare,
	.reset_done	= rnic_reset_done,
};

/* No QP can be saved, so each step of a suspend or a hibernation is a reset. */
static int rnic_suspend(struct device *device)
{
	rnic_reset_prepare(to_pci_dev(device));
	return 0;
}

static int rnic_resume(struct device *device)
{
	rnic_reset_done(to_pci_dev(device));
	return 0;
}

static DEFINE_SIMPLE_DEV_PM_OPS(rnic_pm_ops, rnic_suspend, rnic_resume);

static const struct pci_device_id rnic_pci_ids[] = {
	{ PCI_DEVICE(RNIC_PCI_VENDOR_ID, RNIC_PCI_DEVICE_ID) },
	{ PCI_DEVICE(RNIC_PCI_VENDOR_ID, RNIC_PCI_VF_DEVICE_ID) },
	{ }
};
MODULE_DEVICE_TABLE(pci, rnic_pci_ids);

struct pci_driver rnic_pci_driver = {
	.name		= RNIC_DRIVER_NAME,
	.id_table	= rnic_pci_ids,
	.probe		= rnic_probe,
	.remove		= rnic_remove,
	.shutdown	= rnic_shutdown,
	.sriov_configure = rnic_sriov_configure,
	.err_handler	= &rnic_error_handlers,
	.driver.pm	= pm_sleep_ptr(&rnic_pm_ops),
};
