/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ethernet transmit, with its offloads. */
#ifndef HW_MODEL_NIC_ETH_TX_H
#define HW_MODEL_NIC_ETH_TX_H

#include "nic/eth/ring.h"

/* Lists a transmit ring under the priority of its oldest frame. */
void rnic_eth_schedule(struct nic_eth_ring *ring);
enum flow_result rnic_eth_transmit(struct nic_flow *flow);

#endif /* HW_MODEL_NIC_ETH_TX_H */
