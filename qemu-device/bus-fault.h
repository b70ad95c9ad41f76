/*
 * RoCE NIC: the faults that belong to PCI Express rather than to the model
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_BUS_FAULT_H
#define HW_NET_ROCE_NIC_BUS_FAULT_H

#include "qapi/util.h"

#include "roce-nic.h"

typedef enum RoceNicAer {
    ROCE_NIC_AER_CORRECTABLE,
    ROCE_NIC_AER_NONFATAL,
    ROCE_NIC_AER_FATAL,
    ROCE_NIC_AER__MAX,
} RoceNicAer;

extern const QEnumLookup roce_nic_aer_lookup;

void roce_nic_inject_aer(RoceNicState *s, RoceNicAer severity);

/* A surprise removal. The device goes once the guest turns its slot off. */
void roce_nic_pull_out(RoceNicState *s, Error **errp);

#endif
