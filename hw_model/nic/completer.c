// SPDX-License-Identifier: GPL-2.0-or-later
/* The RC completer: takes responses, completes requests, and decides when to go back. */
#include <inttypes.h>

#include "nic/qp.h"

#define TIMEOUT_UNIT_NS		4096ULL
/* A timeout may be up to four times as long as asked. Using that outlasts a busy peer. */
#define MAX_BACKOFF_SHIFT	2
#define RNR_RETRY_FOREVER	7

void completer_start_timer(struct nic *nic, struct nic_qp *qp)
{
	unsigned int shift = qp->attr.timeout + min_u32(qp->req.retries, MAX_BACKOFF_SHIFT);

	if (qp->attr.timeout)
		nic_timer_start(nic, &qp->req.timer, TIMEOUT_UNIT_NS << shift);
	else
		timer_stop(&qp->req.timer);
}

static void go_back(struct nic *nic, struct nic_qp *qp)
{
	qp->req.resending = true;
	requester_seek(qp, qp->req.unacked_psn);
	qp_wake(nic, qp);
}

static void retry(struct nic *nic, struct nic_qp *qp, enum rnic_counter counter, const char *cause)
{
	struct nic_requester *req = &qp->req;
	uint32_t psn = req->unacked_psn & RNIC_PSN_MASK;

	nic_count(nic, counter);
	if (req->retries >= qp->attr.retry_count) {
		nic_count(nic, RNIC_CNT_REQ_RETRY_EXCEEDED);
		nic_trace(nic, NIC_TRACE_QP_ERROR, "QP %u: %s at PSN %#x, after all %u retries",
			  qp->qpn, cause, psn, req->retries);
		complete_request(nic, qp, RNIC_WC_RETRY_EXC_ERR);
		return;
	}
	nic_trace(nic, NIC_TRACE_RETRY, "QP %u: %s at PSN %#x", qp->qpn, cause, psn);
	req->retries++;
	completer_start_timer(nic, qp);
	go_back(nic, qp);
}

void completer_expire(struct nic *nic, struct nic_timer *timer)
{
	struct nic_qp *qp = container_of(timer, struct nic_qp, req.timer);

	if (qp->req.waiting_for_rnr) {
		qp->req.waiting_for_rnr = false;
		qp_wake(nic, qp);
	} else {
		retry(nic, qp, RNIC_CNT_ACK_TIMEOUT, "ACK timeout");
	}
}

static void note_progress(struct nic *nic, struct nic_qp *qp)
{
	struct nic_requester *req = &qp->req;

	req->retries = 0;
	req->rnr_retries = 0;
	req->resending = false;
	req->refused_for_rnr = false;
	req->waiting_for_rnr = false;
	if (qp->attr.state != RNIC_QPS_RTS)
		return;

	/* The first sending got further than the resending has. */
	if (psn_before(req->next_psn, req->unacked_psn))
		requester_seek(qp, req->unacked_psn);
	if (psn_before(req->unacked_psn, req->asked_psn))
		completer_start_timer(nic, qp);
	else
		timer_stop(&req->timer);
	qp_wake(nic, qp);
}

/*
 * Takes every packet before @psn as executed. Returns false if there is no more
 * to do with the response: the QP has failed, or a READ's data went missing.
 */
static bool acknowledge(struct nic *nic, struct nic_qp *qp, uint32_t psn)
{
	struct nic_requester *req = &qp->req;
	uint32_t before = req->unacked_psn;

	while (req->unacked_psn != psn && qp->attr.state == RNIC_QPS_RTS) {
		struct nic_request *request = oldest_request(qp);

		if (request->type->reads)
			break;
		req->unacked_psn = psn_before(psn, request->end_psn) ? psn : request->end_psn;
		if (req->unacked_psn == request->end_psn)
			complete_request(nic, qp, request->status);
	}
	if (req->unacked_psn != before)
		note_progress(nic, qp);
	if (qp->attr.state != RNIC_QPS_RTS)
		return false;

	/* What was in flight behind a hole all says the same, so go back only once. */
	if (req->unacked_psn != psn && !req->resending)
		retry(nic, qp, RNIC_CNT_IMPLIED_NAK, "missing READ response");
	return req->unacked_psn == psn;
}

/* A resumed READ may be answered with or without a FIRST, so that is not checked. */
static enum rnic_cqe_status place_read_data(struct nic *nic, struct nic_qp *qp,
					    const struct roce_packet *pkt)
{
	const struct nic_request *request = oldest_request(qp);
	uint32_t psn = qp->req.unacked_psn;
	uint32_t offset = (psn - request->first_psn) << qp->attr.log_mtu;
	uint32_t length = min_u32(request->length - offset, qp_mtu(qp));
	bool ends = pkt->traits & ROCE_ENDS;

	if (!request->type->reads || !(pkt->traits & ROCE_IS_READ) ||
	    (!offset && !(pkt->traits & ROCE_STARTS)))
		return RNIC_WC_BAD_RESP_ERR;
	if (pkt->hdr.payload_length != length || ends != (psn + 1 == request->end_psn)) {
		nic_trace(nic, NIC_TRACE_QP_ERROR,
			  "QP %u: READ response of %u bytes at offset %u of %u, with path MTU %u",
			  qp->qpn, pkt->hdr.payload_length, offset, request->length, qp_mtu(qp));
		return RNIC_WC_LOC_LEN_ERR;
	}
	if (request_write(nic, qp, request, offset, pkt->payload, length))
		return RNIC_WC_LOC_PROT_ERR;
	return RNIC_WC_SUCCESS;
}

static void take_data(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	enum rnic_cqe_status status = place_read_data(nic, qp, pkt);

	if (status || pkt->traits & ROCE_ENDS)
		complete_request(nic, qp, status);
	if (status)
		return;
	if (pkt->traits & ROCE_ENDS)
		qp->req.reads_outstanding--;
	qp->req.unacked_psn++;
	note_progress(nic, qp);
}

static void take_rnr_nak(struct nic *nic, struct nic_qp *qp, uint8_t code)
{
	struct nic_requester *req = &qp->req;
	uint64_t wait_ns = roce_rnr_wait_ns(code);

	if (req->waiting_for_rnr)
		return;
	nic_count(nic, RNIC_CNT_RNR_NAK);
	if (qp->attr.rnr_retry != RNR_RETRY_FOREVER && req->rnr_retries++ >= qp->attr.rnr_retry) {
		nic_count(nic, RNIC_CNT_REQ_RNR_RETRY_EXCEEDED);
		nic_trace(nic, NIC_TRACE_QP_ERROR,
			  "QP %u: the peer posted no receive in %u RNR retries", qp->qpn,
			  qp->attr.rnr_retry);
		complete_request(nic, qp, RNIC_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	nic_trace(nic, NIC_TRACE_RETRY, "QP %u: the peer has no receive; waiting %" PRIu64 " ns",
		  qp->qpn, wait_ns);

	/* The peer is alive, so losses during a long wait for it do not add up. */
	req->retries = 0;
	req->refused_for_rnr = true;
	req->waiting_for_rnr = true;
	nic_timer_start(nic, &req->timer, wait_ns);
	go_back(nic, qp);
}

static void take_nak(struct nic *nic, struct nic_qp *qp, uint8_t syndrome)
{
	switch (syndrome) {
	case ROCE_NAK_SEQUENCE:
		/* Soft-RoCE follows an RNR NAK with one of these, though nothing was lost. */
		if (!qp->req.refused_for_rnr)
			retry(nic, qp, RNIC_CNT_PACKET_SEQ_ERR, "sequence NAK");
		break;
	case ROCE_NAK_INVALID:
		nic_count(nic, RNIC_CNT_REQ_INVALID_REQUEST);
		complete_request(nic, qp, RNIC_WC_REM_INV_REQ_ERR);
		break;
	case ROCE_NAK_ACCESS:
		nic_count(nic, RNIC_CNT_REQ_REMOTE_ACCESS);
		complete_request(nic, qp, RNIC_WC_REM_ACCESS_ERR);
		break;
	case ROCE_NAK_OPERATION:
		complete_request(nic, qp, RNIC_WC_REM_OP_ERR);
		break;
	default:
		take_rnr_nak(nic, qp, syndrome & ROCE_SYNDROME_CODE_MASK);
	}
}

static bool well_formed(const struct roce_transport *hdr)
{
	uint8_t kind = hdr->syndrome & ROCE_SYNDROME_KIND_MASK;

	if (hdr->opcode != ROCE_ACKNOWLEDGE)
		return kind == ROCE_SYNDROME_ACK;
	return !hdr->payload_length &&
	       (kind == ROCE_SYNDROME_ACK || kind == ROCE_SYNDROME_RNR ||
		(hdr->syndrome >= ROCE_NAK_SEQUENCE && hdr->syndrome <= ROCE_NAK_OPERATION));
}

void completer_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	const struct roce_transport *hdr = &pkt->hdr;
	struct nic_requester *req = &qp->req;
	uint32_t psn = psn_extend(hdr->psn, req->unacked_psn);

	if (!well_formed(hdr)) {
		nic_drop(nic, RNIC_CNT_RX_MALFORMED,
			 "response for QP %u: syndrome %#x and %u bytes do not suit opcode %#x",
			 qp->qpn, hdr->syndrome, hdr->payload_length, hdr->opcode);
		return;
	}
	/* A repeat of an earlier response, or an answer to nothing that was sent. */
	if (psn_before(psn, req->unacked_psn) || !psn_before(psn, req->fresh_psn))
		return;

	if (hdr->opcode != ROCE_ACKNOWLEDGE) {
		if (acknowledge(nic, qp, psn))
			take_data(nic, qp, pkt);
	} else if ((hdr->syndrome & ROCE_SYNDROME_KIND_MASK) == ROCE_SYNDROME_ACK) {
		acknowledge(nic, qp, psn + 1);
	} else if (acknowledge(nic, qp, psn)) {
		take_nak(nic, qp, hdr->syndrome);
	}
}
