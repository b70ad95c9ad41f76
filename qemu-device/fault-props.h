/*
 * RoCE NIC: the properties that inject faults
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_FAULT_PROPS_H
#define HW_NET_ROCE_NIC_FAULT_PROPS_H

#include "qom/object.h"

void roce_nic_add_fault_properties(ObjectClass *klass);

#endif
