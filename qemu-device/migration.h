/*
 * RoCE NIC: migration and snapshots
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_MIGRATION_H
#define HW_NET_ROCE_NIC_MIGRATION_H

#include "migration/vmstate.h"

extern const VMStateDescription roce_nic_vmstate;

#endif
