/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The UD transport, which QP 1 uses too. */
#ifndef HW_MODEL_NIC_TRANSPORT_DATAGRAM_H
#define HW_MODEL_NIC_TRANSPORT_DATAGRAM_H

#include "nic/transport/qp.h"

enum flow_result rnic_datagram_send(struct nic_flow *flow);
void rnic_datagram_receive(struct nic_qp *qp, const struct roce_packet *pkt);

#endif /* HW_MODEL_NIC_TRANSPORT_DATAGRAM_H */
