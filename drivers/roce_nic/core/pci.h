/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_CORE_PCI_H
#define RNIC_CORE_PCI_H

#include <linux/pci.h>

extern struct pci_driver rnic_pci_driver;

#endif /* RNIC_CORE_PCI_H */
