/*
 * RoCE NIC: what the PF and the VFs have in common
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_FUNCTION_H
#define HW_NET_ROCE_NIC_FUNCTION_H

#include "qemu/units.h"

#include "roce-nic.h"

#define ROCE_NIC_MSIX_SIZE (4 * KiB)
#define ROCE_NIC_PF_BAR \
    (PCI_BASE_ADDRESS_SPACE_MEMORY | PCI_BASE_ADDRESS_MEM_TYPE_64)
/* Only a bridge's prefetchable window can lie above 4 GiB, where all fit. */
#define ROCE_NIC_VF_BAR (ROCE_NIC_PF_BAR | PCI_BASE_ADDRESS_MEM_PREFETCH)

/* Gives @dev its BARs, MSI-X, the PCI Express capability and DMA. */
bool roce_nic_function_init(RoceNicState *s, RoceNicFunction *f, PCIDevice *dev,
                            MemoryRegion *msix, Error **errp);
void roce_nic_function_exit(RoceNicFunction *f, MemoryRegion *msix);

/* Goes before a configuration cycle. Returns false if nothing answers it. */
bool roce_nic_config_begin(RoceNicState *s);
uint32_t roce_nic_function_config_read(RoceNicFunction *f, uint32_t addr,
                                       int len);

#endif
