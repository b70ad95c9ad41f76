// SPDX-License-Identifier: GPL-2.0-only
/* The module: a PCI driver, and an auxiliary driver each for Ethernet and RDMA. */

#include <linux/module.h>

#include "core/pci.h"
#include "eth/driver.h"
#include "rdma/driver.h"

/* The PCI driver comes last, so that a card has all its devices when its probe ends. */
static int __init rnic_init(void)
{
	int err;

	err = auxiliary_driver_register(&rnic_rdma_driver);
	if (err)
		return err;

	err = auxiliary_driver_register(&rnic_eth_driver);
	if (err)
		goto err_unregister_rdma;

	err = pci_register_driver(&rnic_pci_driver);
	if (err)
		goto err_unregister_eth;
	return 0;

err_unregister_eth:
	auxiliary_driver_unregister(&rnic_eth_driver);
err_unregister_rdma:
	auxiliary_driver_unregister(&rnic_rdma_driver);
	return err;
}
module_init(rnic_init);

static void __exit rnic_exit(void)
{
	pci_unregister_driver(&rnic_pci_driver);
	auxiliary_driver_unregister(&rnic_eth_driver);
	auxiliary_driver_unregister(&rnic_rdma_driver);
}
module_exit(rnic_exit);

MODULE_DESCRIPTION("Ethernet and RDMA driver for the roce_nic adapter");
MODULE_LICENSE("GPL");
