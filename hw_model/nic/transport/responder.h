/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The responder: puts the peer's request packets in order, and notes the responses owed. */
#ifndef HW_MODEL_NIC_TRANSPORT_RESPONDER_H
#define HW_MODEL_NIC_TRANSPORT_RESPONDER_H

#include "nic/transport/qp.h"

void rnic_responder_receive(struct nic_qp *qp, const struct roce_packet *pkt);
/* Both say why a request packet is dropped: it follows a gap, or for the reason given. */
void rnic_responder_count_gap(struct nic_qp *qp, uint32_t psn);
void rnic_responder_trace_drop(const struct nic_qp *qp, const struct roce_packet *pkt,
			       const char *why);

#endif /* HW_MODEL_NIC_TRANSPORT_RESPONDER_H */
