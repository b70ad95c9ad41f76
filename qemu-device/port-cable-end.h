/*
 * RoCE NIC: holding a cable's end, and handing it over in a migration
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_PORT_CABLE_END_H
#define HW_NET_ROCE_NIC_PORT_CABLE_END_H

#include "port-cable.h"

void roce_nic_cable_end_init(CablePort *port);
/* Also unplugs the cable, which wakes the port's thread. */
void roce_nic_cable_end_exit(CablePort *port);

#endif
