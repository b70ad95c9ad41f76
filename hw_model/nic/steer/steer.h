/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding whom a received frame is for: a QP, a multicast group or the Ethernet rings. */
#ifndef HW_MODEL_NIC_STEER_STEER_H
#define HW_MODEL_NIC_STEER_STEER_H

#include "nic/eth/eth.h"
#include "nic/steer/filter.h"
#include "nic/transport/transport.h"

struct nic_steer {
	struct nic_transport *transport;
	struct nic_eth *eth;
	struct nic_filters filters;
};

void rnic_steer_frame(struct nic_steer *steer, struct roce_packet *pkt);

#endif /* HW_MODEL_NIC_STEER_STEER_H */
