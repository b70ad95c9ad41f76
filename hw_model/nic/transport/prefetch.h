/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Asks the CPU for the parts of a QP that its next packet needs, as many QPs outgrow the cache. */
#ifndef HW_MODEL_NIC_TRANSPORT_PREFETCH_H
#define HW_MODEL_NIC_TRANSPORT_PREFETCH_H

#include "nic/transport/qp.h"

void rnic_prefetch_request(const struct nic_qp *qp);
void rnic_prefetch_requester(const struct nic_flow *flow);
void rnic_prefetch_responder(const struct nic_flow *flow);
/* For a packet that has its route, and whose ICRC is about to be checked. */
void rnic_prefetch_receiver(const struct nic_transport *transport, const struct roce_packet *pkt);

#endif /* HW_MODEL_NIC_TRANSPORT_PREFETCH_H */
