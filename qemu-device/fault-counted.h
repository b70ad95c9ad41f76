/*
 * RoCE NIC: the properties of faults that strike the Nth packet or command
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_FAULT_COUNTED_H
#define HW_NET_ROCE_NIC_FAULT_COUNTED_H

#include "qom/object.h"

void roce_nic_add_counted_fault_properties(ObjectClass *klass);

#endif
