/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ethernet receive, with its offloads. */
#ifndef HW_MODEL_NIC_ETH_RX_H
#define HW_MODEL_NIC_ETH_RX_H

#include "nic/eth/eth.h"

/* The frame has at most NIC_MAX_FRAME bytes. With @hide_tag, it arrives as if it had none. */
void rnic_eth_receive(struct nic_eth *eth, const struct roce_packet *pkt, bool hide_tag);

#endif /* HW_MODEL_NIC_ETH_RX_H */
