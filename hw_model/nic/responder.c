// SPDX-License-Identifier: GPL-2.0-or-later
/* The RC responder: executes the peer's requests in order, and notes the replies owed. */
#include <stdlib.h>

#include "nic/qp.h"

#define MESSAGE_KINDS	(ROCE_IS_SEND | ROCE_IS_WRITE | ROCE_IS_READ)

static const struct nic_refusal bad_opcode = {
	ROCE_NAK_INVALID, RNIC_WC_REM_INV_REQ_ERR, RNIC_EVENT_QP_REQUEST_ERROR,
	RNIC_CNT_RESP_INVALID_REQUEST
};

/* A wrong length, or one READ too many. */
static const struct nic_refusal bad_request = {
	ROCE_NAK_INVALID, RNIC_WC_REM_INV_REQ_ERR, RNIC_EVENT_QP_ACCESS_ERROR,
	RNIC_CNT_RESP_INVALID_REQUEST
};

static const struct nic_refusal receive_too_small = {
	ROCE_NAK_INVALID, RNIC_WC_LOC_LEN_ERR, RNIC_EVENT_QP_ACCESS_ERROR,
	RNIC_CNT_RESP_LOCAL_LENGTH
};

static const struct nic_refusal bad_rkey = {
	ROCE_NAK_ACCESS, RNIC_WC_LOC_ACCESS_ERR, RNIC_EVENT_QP_ACCESS_ERROR,
	RNIC_CNT_RESP_REMOTE_ACCESS
};

static const struct nic_refusal bad_lkey = {
	ROCE_NAK_OPERATION, RNIC_WC_LOC_PROT_ERR, RNIC_EVENT_QP_FATAL, NO_COUNTER
};

static const struct nic_refusal local_fault = {
	ROCE_NAK_OPERATION, RNIC_WC_LOC_QP_OP_ERR, RNIC_EVENT_QP_FATAL, NO_COUNTER
};

const struct nic_refusal *responder_refusal_for(enum mr_fault fault)
{
	return fault == MR_BUS_ERROR ? &local_fault : &bad_rkey;
}

static void owe_nak(struct nic *nic, struct nic_qp *qp, uint8_t syndrome, uint32_t psn)
{
	qp->resp.nak_owed = syndrome;
	qp->resp.dropped_psn = psn;
	qp->resp.awaiting_resend = true;
	sched_wake(nic, &qp->resp.flow);
}

static void owe_ack(struct nic *nic, struct nic_qp *qp)
{
	qp->resp.ack_owed = true;
	sched_wake(nic, &qp->resp.flow);
}

/* Like the functions that call it, returns false for a packet that was not executed. */
static bool refuse(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt,
		   const struct nic_refusal *refusal, const char *why)
{
	nic_trace(nic, NIC_TRACE_QP_ERROR,
		  "QP %u (path MTU %u) refused opcode %#x with %u bytes at PSN %#x: %s", qp->qpn,
		  qp_mtu(qp), pkt->hdr.opcode, pkt->hdr.payload_length, pkt->hdr.psn, why);
	qp->resp.refusal = refusal;
	owe_nak(nic, qp, refusal->syndrome, qp->resp.expected_psn);
	return false;
}

static bool take_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	switch (receive_fetch(nic, qp)) {
	case RECEIVE_READY:
		return true;
	case RECEIVE_MALFORMED:
		return refuse(nic, qp, pkt, &local_fault, "the receive entry is malformed");
	default:
		nic_drop(nic, RNIC_CNT_OUT_OF_BUFFER, "packet for QP %u: no receive is posted",
			 qp->qpn);
		owe_nak(nic, qp, ROCE_SYNDROME_RNR | qp->attr.min_rnr_timer, qp->resp.expected_psn);
		return false;
	}
}

static bool finish_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct rnic_cqe cqe = {
		.opcode = pkt->traits & ROCE_IS_WRITE ? RNIC_CQE_RECV_WRITE : RNIC_CQE_RECV,
		.byte_len = htole32(qp->resp.offset + pkt->hdr.payload_length),
		.imm = htobe32(pkt->hdr.imm),
		.flags = pkt->traits & ROCE_HAS_IMM ? RNIC_CQE_WITH_IMM : 0,
	};

	return complete_receive(nic, qp, &cqe, pkt->hdr.solicited);
}

static bool execute_send(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;
	uint32_t length = pkt->hdr.payload_length;
	bool ends = pkt->traits & ROCE_ENDS;

	if (!take_receive(nic, qp, pkt))
		return false;
	if (length > resp->receive.length - resp->offset)
		return refuse(nic, qp, pkt, &receive_too_small, "the receive is too small");
	if (receive_write(nic, qp, resp->offset, pkt->payload, length, ends))
		return refuse(nic, qp, pkt, &bad_lkey, "the receive's memory cannot be written");
	return !ends || finish_receive(nic, qp, pkt);
}

static struct nic_sge named_range(const struct roce_transport *hdr)
{
	return (struct nic_sge){ hdr->addr, hdr->dma_length, hdr->rkey };
}

static bool execute_write(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;
	struct mr_access access = { &qp->domain, &resp->target, 1, RNIC_ACCESS_REMOTE_WRITE };
	uint32_t length = pkt->hdr.payload_length;
	bool notifies = pkt->traits & ROCE_HAS_IMM;
	bool ends = pkt->traits & ROCE_ENDS;
	enum mr_fault fault;
	uint32_t left;

	if (pkt->traits & ROCE_STARTS)
		resp->target = named_range(&pkt->hdr);
	left = resp->target.length - resp->offset;
	if (left > RNIC_MAX_MESSAGE || (ends ? length != left : length >= left))
		return refuse(nic, qp, pkt, &bad_request, "that does not fit the WRITE's length");

	/* A bad key is reported on the receive if there is one, but never waits for one. */
	fault = notifies ? mr_check(nic, &access) : MR_OK;
	if (fault)
		receive_fetch(nic, qp);
	else if (notifies && !take_receive(nic, qp, pkt))
		return false;
	else
		fault = mr_write(nic, &access, resp->offset, pkt->payload, length, ends);
	if (fault)
		return refuse(nic, qp, pkt, responder_refusal_for(fault), "the WRITE was denied");

	if (ends)
		nic_count(nic, RNIC_CNT_RX_WRITE_REQUESTS);
	return !notifies || finish_receive(nic, qp, pkt);
}

/* Soft-RoCE rounds the agreed depth up to a power of two, so that much is allowed. */
static bool read_depth_left(const struct nic_qp *qp)
{
	const struct nic_responder *resp = &qp->resp;
	uint32_t depth = 1;

	if (!qp->attr.max_dest_rd_atomic)
		return false;
	while (depth < qp->attr.max_dest_rd_atomic)
		depth *= 2;
	return !resp->reads || responder_read(resp, resp->reads_accepted - depth)->answered;
}

static bool allocate_reads(struct nic_responder *resp)
{
	resp->reads = calloc(NIC_MAX_RD_ATOMIC, sizeof(*resp->reads));
	for (size_t i = 0; resp->reads && i < NIC_MAX_RD_ATOMIC; i++)
		resp->reads[i].answered = true;
	return resp->reads;
}

/* The response to the READ at @psn acknowledges all before it, and Soft-RoCE trips on both. */
static void owe_read_response(struct nic *nic, struct nic_qp *qp, uint32_t psn)
{
	if (psn_before(qp->resp.ack_psn, psn))
		qp->resp.ack_owed = false;
	sched_wake(nic, &qp->resp.flow);
}

static bool accept_read(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct nic_sge range = named_range(&pkt->hdr);
	struct mr_access access = { &qp->domain, &range, 1, RNIC_ACCESS_REMOTE_READ };
	struct nic_responder *resp = &qp->resp;

	if (pkt->hdr.payload_length || range.length > RNIC_MAX_MESSAGE)
		return refuse(nic, qp, pkt, &bad_request, "the READ is too long or carries data");
	if (!read_depth_left(qp))
		return refuse(nic, qp, pkt, &bad_request, "too many READs are outstanding");
	if (mr_check(nic, &access))
		return refuse(nic, qp, pkt, &bad_rkey, "the READ was denied");
	if (!resp->reads && !allocate_reads(resp))
		return refuse(nic, qp, pkt, &local_fault, "the model is out of memory");

	*responder_read(resp, resp->reads_accepted++) = (struct nic_read){
		.range = range,
		.first_psn = resp->expected_psn,
		.msn = resp->msn + 1,
		.end = qp_packets(qp, range.length),
		.end_offset = range.length,
	};
	/* The oldest may have been in the middle of a repeat that nobody waits for. */
	if (resp->reads_accepted - resp->reads_replied > NIC_MAX_RD_ATOMIC)
		resp->reads_replied++;
	nic_count(nic, RNIC_CNT_RX_READ_REQUESTS);
	owe_read_response(nic, qp, resp->expected_psn);
	return true;
}

static bool enabled(const struct nic_qp *qp, uint32_t kind)
{
	return kind == ROCE_IS_SEND ||
	       (kind == ROCE_IS_WRITE && qp->attr.access & RNIC_ACCESS_REMOTE_WRITE) ||
	       (kind == ROCE_IS_READ && qp->attr.access & RNIC_ACCESS_REMOTE_READ);
}

static bool length_suits_opcode(const struct nic_qp *qp, const struct roce_packet *pkt)
{
	uint32_t length = pkt->hdr.payload_length;

	if (!(pkt->traits & ROCE_ENDS))
		return length == qp_mtu(qp);
	return length <= qp_mtu(qp) && (length || pkt->traits & ROCE_STARTS);
}

static bool execute(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	uint32_t kind = pkt->traits & MESSAGE_KINDS;

	if (!enabled(qp, kind))
		return refuse(nic, qp, pkt, &bad_opcode, "the QP does not allow that operation");
	if (qp->resp.message_kind != (pkt->traits & ROCE_STARTS ? 0 : kind))
		return refuse(nic, qp, pkt, &bad_opcode, "the opcode is out of sequence");
	if (!length_suits_opcode(qp, pkt))
		return refuse(nic, qp, pkt, &bad_request, "the length does not suit the path MTU");

	if (kind == ROCE_IS_SEND)
		return execute_send(nic, qp, pkt);
	return kind == ROCE_IS_WRITE ? execute_write(nic, qp, pkt) : accept_read(nic, qp, pkt);
}

static void advance(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;

	if (pkt->traits & ROCE_IS_READ) {
		resp->expected_psn += qp_packets(qp, pkt->hdr.dma_length);
	} else {
		resp->ack_psn = resp->expected_psn++;
		if (pkt->hdr.ack_request)
			owe_ack(nic, qp);
	}

	if (pkt->traits & ROCE_ENDS) {
		resp->msn++;
		resp->message_kind = 0;
		resp->offset = 0;
	} else {
		resp->message_kind = pkt->traits & MESSAGE_KINDS;
		resp->offset += pkt->hdr.payload_length;
	}

	/* A NAK that has not left is still needed while the packet it dropped is. */
	if (resp->nak_owed && psn_before(resp->dropped_psn, resp->expected_psn))
		resp->nak_owed = 0;
	resp->awaiting_resend = resp->nak_owed;
}

/* Whether a repeated READ asks for packets of @read, from its packet @start on. */
static bool lies_within(const struct nic_qp *qp, const struct nic_read *read, uint32_t start,
			const struct roce_transport *hdr)
{
	uint32_t skipped = start << qp->attr.log_mtu;

	if (!read->end || start >= qp_packets(qp, read->range.length))
		return false;
	return hdr->rkey == read->range.key && hdr->addr == read->range.addr + skipped &&
	       hdr->dma_length <= read->range.length - skipped;
}

static void repeat_read(struct nic *nic, struct nic_qp *qp, const struct roce_transport *hdr,
			uint32_t psn)
{
	struct nic_responder *resp = &qp->resp;

	for (uint32_t age = 1; resp->reads && age <= NIC_MAX_RD_ATOMIC; age++) {
		uint32_t number = resp->reads_accepted - age;
		struct nic_read *read = responder_read(resp, number);
		uint32_t start = psn - read->first_psn;

		if (!lies_within(qp, read, start, hdr))
			continue;
		read->start = start;
		read->next = start;
		read->end = start + qp_packets(qp, hdr->dma_length);
		read->end_offset = (start << qp->attr.log_mtu) + hdr->dma_length;
		if (age > resp->reads_accepted - resp->reads_replied)
			resp->reads_replied = number;
		owe_read_response(nic, qp, psn);
		return;
	}
	nic_trace(nic, NIC_TRACE_DROP, "repeated READ for QP %u: PSN %#x matches no recent one",
		  qp->qpn, hdr->psn);
}

static void take_duplicate(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt,
			   uint32_t psn)
{
	nic_count(nic, RNIC_CNT_DUPLICATE_REQUEST);
	if (pkt->traits & ROCE_IS_READ)
		repeat_read(nic, qp, &pkt->hdr, psn);
	else if (pkt->traits & MESSAGE_KINDS)
		owe_ack(nic, qp);
}

static void take_early(struct nic *nic, struct nic_qp *qp, uint32_t psn)
{
	if (qp->resp.awaiting_resend)
		return;
	nic_drop(nic, RNIC_CNT_OUT_OF_SEQUENCE, "packet for QP %u: PSN %#x, but %#x is next",
		 qp->qpn, psn & RNIC_PSN_MASK, qp->resp.expected_psn & RNIC_PSN_MASK);
	owe_nak(nic, qp, ROCE_NAK_SEQUENCE, psn);
}

void responder_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;
	uint32_t psn = psn_extend(pkt->hdr.psn, resp->expected_psn);

	if (resp->refusal)
		return;
	if (qp->attr.state == RNIC_QPS_RTR && !resp->established) {
		resp->established = true;
		eq_raise_async(nic, &qp->event, RNIC_EVENT_QP_ESTABLISHED);
	}

	if (psn_before(psn, resp->expected_psn))
		take_duplicate(nic, qp, pkt, psn);
	else if (psn != resp->expected_psn)
		take_early(nic, qp, psn);
	else if (execute(nic, qp, pkt))
		advance(nic, qp, pkt);
}
