/*
 * RoCE NIC: a port that is a QEMU netdev, or leads nowhere
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_PORT_NETDEV_H
#define HW_NET_ROCE_NIC_PORT_NETDEV_H

#include "roce-nic.h"

void roce_nic_netdev_init(RoceNicState *s);

#endif
