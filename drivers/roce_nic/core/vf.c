// SPDX-License-Identifier: GPL-2.0-only
/*
 * A VF's dependence on its PF. The PF's reset can take the VF off the bus for a
 * while, and clears its configuration. The PF's driver may run in another
 * machine, so the VF finds that out from the device.
 */

#include <linux/slab.h>

#include "device.h"

static void rnic_vf_free_config(void *config)
{
	kfree(config);
}

static void rnic_vf_unlink(void *link)
{
	device_link_del(link);
}

/* Follows pci_save_state(). All that this takes is released by devres. */
int rnic_vf_setup(struct rnic_dev *dev)
{
	struct pci_dev *pdev = dev->pdev;
	struct device_link *link;
	int err;

	/* Any later copy could be one of a function that has just gone. */
	dev->vf_config = pci_store_saved_state(pdev);
	if (!dev->vf_config)
		return -ENOMEM;

	err = devm_add_action_or_reset(&pdev->dev, rnic_vf_free_config, dev->vf_config);
	if (err || !pdev->is_virtfn)
		return err;

	/* The VF goes to sleep before its PF, and wakes up after it. */
	link = device_link_add(&pdev->dev, &pci_physfn(pdev)->dev, DL_FLAG_STATELESS);
	return link ? devm_add_action_or_reset(&pdev->dev, rnic_vf_unlink, link) : -ENOMEM;
}

static u16 rnic_vf_msix_flags(struct rnic_dev *dev)
{
	u16 flags;

	pci_read_config_word(dev->pdev, dev->pdev->msix_cap + PCI_MSIX_FLAGS, &flags);
	return flags;
}

/* A VF has no vendor ID, so pci_device_is_present() could answer only for its PF. */
bool rnic_vf_present(struct rnic_dev *dev)
{
	return !PCI_POSSIBLE_ERROR(rnic_vf_msix_flags(dev));
}

void rnic_vf_restore_config(struct rnic_dev *dev)
{
	if (!pci_load_saved_state(dev->pdev, dev->vf_config))
		pci_restore_state(dev->pdev);
}

/* For a halted VF: whether a restart has to wait for the PF's. Mends a cleared configuration. */
bool rnic_vf_must_wait(struct rnic_dev *dev)
{
	if (!rnic_reachable(dev))
		return true;
	if (!(rnic_vf_msix_flags(dev) & PCI_MSIX_FLAGS_ENABLE))
		rnic_vf_restore_config(dev);
	return rnic_read(dev, RNIC_REG_STATUS) == RNIC_STATUS_WAITING;
}
