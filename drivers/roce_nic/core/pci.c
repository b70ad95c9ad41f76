// SPDX-License-Identifier: GPL-2.0-only
/* The module and its PCI driver. */

#include <linux/dma-mapping.h>
#include <linux/module.h>

#include "../eth/eth.h"
#include "../rdma/rdma.h"
#include "device.h"

/* All that this takes is released by devres. */
static int rnic_pci_setup(struct rnic_dev *dev)
{
	struct pci_dev *pdev = dev->pdev;
	int ret;

	ret = pcim_enable_device(pdev);
	if (ret)
		return ret;

	if (pci_resource_len(pdev, RNIC_BAR_REGS) < RNIC_REGS_SIZE ||
	    pci_resource_len(pdev, RNIC_BAR_DOORBELLS) < RNIC_PAGE_SIZE)
		return dev_err_probe(&pdev->dev, -ENODEV, "a BAR is missing or too small\n");

	dev->regs = pcim_iomap_region(pdev, RNIC_BAR_REGS, RNIC_DRIVER_NAME);
	if (IS_ERR(dev->regs))
		return PTR_ERR(dev->regs);

	ret = pcim_request_region(pdev, RNIC_BAR_DOORBELLS, RNIC_DRIVER_NAME);
	if (ret)
		return ret;

	dev->doorbells = pcim_iomap_range(pdev, RNIC_BAR_DOORBELLS,
					  RNIC_KERNEL_DOORBELL_PAGE * RNIC_PAGE_SIZE,
					  RNIC_PAGE_SIZE);
	if (IS_ERR(dev->doorbells))
		return PTR_ERR(dev->doorbells);

	ret = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (ret)
		return ret;
	dma_set_max_seg_size(&pdev->dev, UINT_MAX);

	/* Each half of the driver needs one vector, and can use one for each CPU. */
	ret = pci_alloc_irq_vectors(pdev, RNIC_FIRST_ETH_VECTOR + 2,
				    RNIC_FIRST_ETH_VECTOR + 2 * num_online_cpus(), PCI_IRQ_MSIX);
	if (ret < 0)
		return dev_err_probe(&pdev->dev, ret, "cannot get MSI-X vectors\n");
	dev->eth_vectors = umin((ret - RNIC_FIRST_ETH_VECTOR) / 2, RNIC_MAX_CHANNELS);
	dev->comp_vectors = ret - rnic_comp_vector(dev, 0);
	return 0;
}

static int rnic_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct rnic_dev *dev;
	int err;

	dev = rnic_devlink_alloc(&pdev->dev);
	if (!dev)
		return -ENOMEM;
	dev->pdev = pdev;
	pci_set_drvdata(pdev, dev);

	err = rnic_pci_setup(dev);
	if (err)
		return err;

	err = rnic_dev_start(dev);
	if (err)
		return err;

	err = rnic_dcb_init(dev);
	if (err)
		goto err_stop_dev;

	err = rnic_devlink_register(dev);
	if (err)
		goto err_cleanup_dcb;

	err = rnic_eth_add(dev);
	if (err)
		goto err_unregister_devlink;

	err = rnic_rdma_add(dev, dev->eth->netdev);
	if (err)
		goto err_remove_eth;
	return 0;

err_remove_eth:
	rnic_eth_remove(dev);
err_unregister_devlink:
	rnic_devlink_unregister(dev);
err_cleanup_dcb:
	rnic_dcb_cleanup(dev);
err_stop_dev:
	rnic_dev_stop(dev);
	return err;
}

static void rnic_remove(struct pci_dev *pdev)
{
	struct rnic_dev *dev = pci_get_drvdata(pdev);

	/* After a surprise removal, spare the first command its wait. */
	rnic_check_health(dev);

	rnic_rdma_remove(dev);
	rnic_eth_remove(dev);
	rnic_devlink_unregister(dev);
	rnic_dcb_cleanup(dev);
	rnic_dev_stop(dev);
}

/* A peer could otherwise go on writing into the next kernel's memory. */
static void rnic_shutdown(struct pci_dev *pdev)
{
	rnic_halt(pci_get_drvdata(pdev));
}

static const struct pci_device_id rnic_pci_ids[] = {
	{ PCI_DEVICE(RNIC_PCI_VENDOR_ID, RNIC_PCI_DEVICE_ID) },
	{ }
};
MODULE_DEVICE_TABLE(pci, rnic_pci_ids);

static struct pci_driver rnic_pci_driver = {
	.name		= RNIC_DRIVER_NAME,
	.id_table	= rnic_pci_ids,
	.probe		= rnic_probe,
	.remove		= rnic_remove,
	.shutdown	= rnic_shutdown,
};
module_pci_driver(rnic_pci_driver);

MODULE_DESCRIPTION("Ethernet and RDMA driver for the roce_nic adapter");
MODULE_LICENSE("GPL");
