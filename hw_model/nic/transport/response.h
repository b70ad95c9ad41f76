/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sending half of the responder: READ and atomic responses, ACKs and NAKs, in PSN order. */
#ifndef HW_MODEL_NIC_TRANSPORT_RESPONSE_H
#define HW_MODEL_NIC_TRANSPORT_RESPONSE_H

#include "nic/transport/qp.h"

enum flow_result rnic_response_send(struct nic_flow *flow);
void rnic_response_owe_ack(struct nic_qp *qp);
/* @psn is the packet that was dropped. */
void rnic_response_owe_nak(struct nic_qp *qp, uint8_t syndrome, uint32_t psn);
/* Makes the ring of responses large enough for one of @kind. False without memory. */
bool rnic_response_prepare(struct nic_qp *qp, uint32_t kind);
void rnic_response_add(struct nic_qp *qp, const struct nic_response *response);
/* Answers a duplicate request again. False if its response is no longer kept. */
bool rnic_response_repeat(struct nic_qp *qp, const struct roce_packet *pkt, uint32_t psn);
/* Drops every response but an ACK that is ready to leave. */
void rnic_response_stop(struct nic_qp *qp);

static inline void responder_fail(struct nic_responder *resp, const struct nic_refusal *refusal)
{
	resp->failing = true;
	resp->refusal = *refusal;
}

static inline struct nic_response *response_at(const struct nic_responder *resp, uint32_t number)
{
	return &resp->responses[number & (resp->response_slots - 1)];
}

#endif /* HW_MODEL_NIC_TRANSPORT_RESPONSE_H */
