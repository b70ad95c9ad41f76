/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading a function's Ethernet rings. */
#ifndef HW_MODEL_NIC_ETH_SNAPSHOT_H
#define HW_MODEL_NIC_ETH_SNAPSHOT_H

#include "nic/base/snapshot.h"
#include "nic/eth/eth.h"

void rnic_eth_snapshot(struct nic_snapshot *s, struct nic_eth *eth);

#endif /* HW_MODEL_NIC_ETH_SNAPSHOT_H */
