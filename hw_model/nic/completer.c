// SPDX-License-Identifier: GPL-2.0-or-later
/* The completer: takes responses, completes requests, and decides when to go back. */
#include <inttypes.h>

#include "nic/qp.h"

#define TIMEOUT_UNIT_NS		4096ULL
/* A timeout may be up to four times as long as asked. Using that outlasts a busy peer. */
#define MAX_BACKOFF_SHIFT	2
/* 4.3 s, up to which the wait for a slow peer goes on doubling. */
#define SLOW_PEER_TIMEOUT	20
/* A loss halves what is in flight, since all that follows is sent in vain, but not below this. */
#define MIN_WINDOW_AFTER_LOSS	16
#define RNR_RETRY_FOREVER	7

void nic_set_slow_peer(struct nic *nic, bool slow)
{
	nic->slow_peer = slow;
}

static uint64_t ack_timeout_ns(const struct nic *nic, const struct nic_qp *qp)
{
	uint32_t asked = qp->attr.timeout;
	uint32_t longest = max_u64(asked + MAX_BACKOFF_SHIFT, nic->slow_peer * SLOW_PEER_TIMEOUT);

	/* The time scale stretches queues but not a busy host's delays, so the two do not multiply. */
	return max_u64((TIMEOUT_UNIT_NS << asked) * nic->line.time_scale,
		       TIMEOUT_UNIT_NS << min_u32(asked + qp->req.retries, longest));
}

void completer_start_timer(struct nic *nic, struct nic_qp *qp)
{
	if (qp->attr.timeout)
		nic_timer_start(nic, &qp->req.timer, ack_timeout_ns(nic, qp));
	else
		timer_stop(&qp->req.timer);
}

static void go_back(struct nic *nic, struct nic_qp *qp)
{
	qp->req.resending = true;
	requester_seek(qp, qp->req.unacked_psn);
	qp_wake(nic, qp);
}

/* What this end can know of why its packets get nowhere. */
static const char *likely_cause(struct nic *nic, const struct nic_qp *qp)
{
	uint8_t priority = qp->req.flow.priority;
	struct roce_route route;

	if (!av_route(&nic->gids, &qp->attr.av, &route))
		return "its source GID is gone, or of another IP version";
	if (qp_mtu(qp) > port_path_mtu(&nic->port))
		return nic_detail(nic, "its path MTU of %u does not fit the port's MTU of %u",
				  qp_mtu(qp), nic->port.mtu);
	if (priority != NIC_LOOPBACK && !port_is_up(nic))
		return port_down_text(nic);
	if (nic->flow_control.paused & BIT(priority))
		return nic_detail(nic, "priority %u is paused", priority);
	return qp->heard_peer ? "the peer has stopped answering, or packets are being lost" :
				"the peer has never answered, so it may have no such GID or QP";
}

static void halve_window(struct nic_requester *req)
{
	uint32_t in_flight = min_u32(req->fresh_psn - req->unacked_psn, req->window);

	req->window = min_u32(max_u64(in_flight / 2, MIN_WINDOW_AFTER_LOSS), req->window);
}

static void retry(struct nic *nic, struct nic_qp *qp, enum rnic_counter counter, const char *cause)
{
	struct nic_requester *req = &qp->req;
	uint32_t psn = req->unacked_psn & RNIC_PSN_MASK;

	qp_count(nic, qp, counter);
	if (req->retries >= qp->attr.retry_count) {
		qp_count(nic, qp, RNIC_CNT_REQ_RETRY_EXCEEDED);
		qp_explain(nic, qp, "%u retries are used up after %s at PSN %#x to QP %u at %s: %s",
			   req->retries, cause, psn, qp->attr.dest_qpn,
			   rnic_gid_text(qp->attr.av.dgid).s, likely_cause(nic, qp));
		complete_request(nic, qp, RNIC_WC_RETRY_EXC_ERR);
		return;
	}
	nic_trace(nic, NIC_TRACE_RETRY, "QP %u: %s at PSN %#x", qp->qpn, cause, psn);
	req->retries++;
	/* A silent peer may only be slow, and a window of duplicates would slow it further. */
	if (counter == RNIC_CNT_ACK_TIMEOUT)
		req->window = 1;
	else
		halve_window(req);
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
		retry(nic, qp, RNIC_CNT_ACK_TIMEOUT, "an ACK timeout");
	}
}

static void note_progress(struct nic *nic, struct nic_qp *qp, uint32_t packets)
{
	struct nic_requester *req = &qp->req;

	req->window = min_u32(req->window + packets, max_window(nic));
	req->retries = 0;
	req->rnr_retries = 0;
	req->resending = false;
	req->refused_for_rnr = false;
	req->waiting_for_rnr = false;
	if (!qp_active(qp))
		return;

	/* The first sending got further than the resending has. */
	if (psn_before(req->next_psn, req->unacked_psn))
		requester_seek(qp, req->unacked_psn);
	if (psn_before(req->unacked_psn, req->asked_psn))
		completer_start_timer(nic, qp);
	else
		timer_stop(&req->timer);
	qp_wake(nic, qp);
	qp_check_drained(nic, qp);
}

bool completer_acknowledge(struct nic *nic, struct nic_qp *qp, uint32_t psn)
{
	struct nic_requester *req = &qp->req;
	uint32_t before = req->unacked_psn;

	while (req->unacked_psn != psn && qp_active(qp)) {
		struct nic_request *request = oldest_request(qp);

		if (request->type->kind & KINDS_WITH_REPLY)
			break;
		req->unacked_psn = psn_before(psn, request->end_psn) ? psn : request->end_psn;
		if (req->unacked_psn == request->end_psn)
			complete_request(nic, qp, request->status);
		complete_local_requests(nic, qp);
	}
	if (req->unacked_psn != before)
		note_progress(nic, qp, req->unacked_psn - before);
	if (!qp_active(qp))
		return false;

	/* What was in flight behind a hole all says the same, so go back only once. */
	if (req->unacked_psn != psn && !req->resending)
		retry(nic, qp, RNIC_CNT_IMPLIED_NAK, "a missing reply");
	return req->unacked_psn == psn;
}

/* A resumed READ may be answered with or without a FIRST, so that is not checked. */
static bool reply_suits(const struct nic_request *request, const struct roce_packet *pkt,
			uint32_t offset)
{
	uint32_t kind = request->type->kind;

	return kind & KINDS_WITH_REPLY && (offset || pkt->traits & ROCE_STARTS) &&
	       pkt->traits & (kind == ROCE_IS_ATOMIC ? ROCE_IS_ATOMIC : ROCE_IS_READ);
}

static enum rnic_cqe_status place_reply(struct nic *nic, struct nic_qp *qp,
					const struct roce_packet *pkt)
{
	const struct nic_request *request = oldest_request(qp);
	uint32_t psn = qp->req.unacked_psn;
	uint32_t offset = (psn - request->first_psn) << qp->attr.log_mtu;
	uint32_t length = min_u32(request->length - offset, qp_mtu(qp));
	uint64_t original = htole64(pkt->hdr.original);
	bool ends = pkt->traits & ROCE_ENDS;
	uint32_t kind = request->type->kind;

	if (!reply_suits(request, pkt, offset)) {
		qp_explain(nic, qp, "a %s packet is no answer to send entry %u at offset %u",
			   rnic_opcode_text(pkt->hdr.opcode).s, request->index, offset);
		return RNIC_WC_BAD_RESP_ERR;
	}
	if (pkt->hdr.payload_length != (kind == ROCE_IS_READ ? length : 0) ||
	    ends != (psn + 1 == request->end_psn)) {
		qp_explain(nic, qp,
			   "a %u-byte %s packet came at offset %u of %u: the QP's path MTU is %u",
			   pkt->hdr.payload_length, rnic_opcode_text(pkt->hdr.opcode).s, offset,
			   request->length, qp_mtu(qp));
		return RNIC_WC_LOC_LEN_ERR;
	}
	if (kind & KINDS_THAT_FETCH &&
	    request_write(nic, qp, request, offset,
			  kind == ROCE_IS_READ ? pkt->payload : (const uint8_t *)&original, length))
		return RNIC_WC_LOC_PROT_ERR;
	return RNIC_WC_SUCCESS;
}

static void take_reply(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	enum rnic_cqe_status status = place_reply(nic, qp, pkt);

	if (status) {
		complete_request(nic, qp, status);
		return;
	}
	if (pkt->traits & ROCE_ENDS) {
		qp->req.replies_awaited--;
		complete_request(nic, qp, RNIC_WC_SUCCESS);
		complete_local_requests(nic, qp);
	}
	qp->req.unacked_psn++;
	note_progress(nic, qp, 1);
}

static void take_rnr_nak(struct nic *nic, struct nic_qp *qp, uint8_t code)
{
	struct nic_requester *req = &qp->req;
	uint64_t wait_ns = rnic_rnr_wait_ns(code);

	if (req->waiting_for_rnr)
		return;
	qp_count(nic, qp, RNIC_CNT_RNR_NAK);
	if (qp->attr.rnr_retry != RNR_RETRY_FOREVER && req->rnr_retries++ >= qp->attr.rnr_retry) {
		qp_count(nic, qp, RNIC_CNT_REQ_RNR_RETRY_EXCEEDED);
		qp_explain(nic, qp, "QP %u at %s posted no receive in %u RNR retries",
			   qp->attr.dest_qpn, rnic_gid_text(qp->attr.av.dgid).s,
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
	nic_timer_start(nic, &req->timer, wait_ns * nic->line.time_scale);
	go_back(nic, qp);
}

static void take_refusal(struct nic *nic, struct nic_qp *qp, enum rnic_cqe_status status,
			 const char *why)
{
	const struct nic_request *request = oldest_request(qp);

	qp_explain(nic, qp, "QP %u at %s refused send entry %u, of %u bytes: %s",
		   qp->attr.dest_qpn, rnic_gid_text(qp->attr.av.dgid).s, request->index,
		   request->type->kind == ROCE_IS_FLUSH ? le32toh(request->wqe.rdma.flush_length) :
							  request->length, why);
	complete_request(nic, qp, status);
}

/* The NAK does not say which of these it was. The peer's own trace does. */
static const char *access_causes(struct nic *nic, struct nic_qp *qp)
{
	const struct rnic_wqe_rdma *rdma = &oldest_request(qp)->wqe.rdma;

	return nic_detail(
		nic,
		"address %#" PRIx64
		" is out of range for key %#x, or that key is not valid or lacks the right",
		(uint64_t)le64toh(rdma->addr), le32toh(rdma->rkey));
}

static void take_nak(struct nic *nic, struct nic_qp *qp, uint8_t syndrome)
{
	switch (syndrome) {
	case ROCE_NAK_SEQUENCE:
		/* Soft-RoCE follows an RNR NAK with one of these, though nothing was lost. */
		if (!qp->req.refused_for_rnr)
			retry(nic, qp, RNIC_CNT_PACKET_SEQ_ERR, "a sequence NAK");
		break;
	case ROCE_NAK_INVALID:
		qp_count(nic, qp, RNIC_CNT_REQ_INVALID_REQUEST);
		take_refusal(
			nic, qp, RNIC_WC_REM_INV_REQ_ERR,
			"its opcode, length or alignment does not suit that QP, its access flags or its receive");
		break;
	case ROCE_NAK_ACCESS:
		qp_count(nic, qp, RNIC_CNT_REQ_REMOTE_ACCESS);
		take_refusal(nic, qp, RNIC_WC_REM_ACCESS_ERR, access_causes(nic, qp));
		break;
	case ROCE_NAK_OPERATION:
		take_refusal(nic, qp, RNIC_WC_REM_OP_ERR,
			     "that QP has a fault of its own, such as a bad receive");
		break;
	default:
		take_rnr_nak(nic, qp, syndrome & ROCE_SYNDROME_CODE_MASK);
	}
}

static bool well_formed(const struct roce_packet *pkt)
{
	const struct roce_transport *hdr = &pkt->hdr;
	uint8_t kind = hdr->syndrome & ROCE_SYNDROME_KIND_MASK;

	if (pkt->traits & ROCE_KINDS)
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

	if (!well_formed(pkt)) {
		qp_drop(nic, qp, RNIC_CNT_RX_MALFORMED,
			"response for QP %u: syndrome %#x and %u bytes do not suit opcode %#x",
			qp->qpn, hdr->syndrome, hdr->payload_length, hdr->opcode);
		return;
	}
	/* A repeat of an earlier response, or an answer to nothing that was sent. */
	if (psn_before(psn, req->unacked_psn) || !psn_before(psn, req->fresh_psn)) {
		nic_trace(nic, NIC_TRACE_DROP, "response for QP %u: PSN %#x is not outstanding",
			  qp->qpn, hdr->psn);
		return;
	}

	if (pkt->traits & ROCE_KINDS) {
		if (completer_acknowledge(nic, qp, psn))
			take_reply(nic, qp, pkt);
	} else if ((hdr->syndrome & ROCE_SYNDROME_KIND_MASK) == ROCE_SYNDROME_ACK) {
		completer_acknowledge(nic, qp, psn + 1);
	} else if (completer_acknowledge(nic, qp, psn)) {
		take_nak(nic, qp, hdr->syndrome);
	}
}
