/*
 * RoCE NIC: SR-IOV
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_SRIOV_H
#define HW_NET_ROCE_NIC_SRIOV_H

#include "roce-nic.h"

/* Realizes all VFs, if the NIC has any. pcie_sriov_pf_exit() undoes it. */
bool roce_nic_sriov_init(RoceNicState *s, Error **errp);

#endif
