/*
 * RoCE NIC: the properties of a flap, a delay and a loss
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_FAULT_LINK_H
#define HW_NET_ROCE_NIC_FAULT_LINK_H

#include "qom/object.h"

void roce_nic_add_link_fault_properties(ObjectClass *klass);

#endif
