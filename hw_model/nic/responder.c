// SPDX-License-Identifier: GPL-2.0-or-later
/* The responder: puts the peer's request packets in order, and notes the replies owed. */
#include "nic/execute.h"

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

static void trace_refusal(struct nic *nic, const struct nic_qp *qp, const struct roce_packet *pkt,
			  const char *why)
{
	uint32_t length = pkt->hdr.payload_length;

	/* These carry no data, and are known by how much they ask for. */
	if (!length && pkt->traits & (ROCE_IS_READ | ROCE_IS_FLUSH))
		length = pkt->hdr.dma_length;
	else if (!length && pkt->traits & ROCE_IS_ATOMIC)
		length = RNIC_ATOMIC_SIZE;
	qp_explain(nic, qp, "refused a %u-byte %s packet at PSN %#x: %s", length,
		   rnic_opcode_text(pkt->hdr.opcode).s, pkt->hdr.psn, why);
}

static void trace_skipped(struct nic *nic, const struct nic_qp *qp, const struct roce_packet *pkt,
			  const char *why)
{
	nic_trace(nic, NIC_TRACE_DROP, "packet for QP %u at PSN %#x: %s", qp->qpn, pkt->hdr.psn,
		  why);
}

static void end_message(struct nic_responder *resp)
{
	resp->message_kind = 0;
	resp->offset = 0;
}

static void advance(struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;

	resp->expected_psn += pkt->traits & ROCE_IS_READ ? qp_packets(qp, pkt->hdr.dma_length) : 1;
	if (pkt->traits & ROCE_ENDS) {
		resp->msn++;
		end_message(resp);
	} else {
		resp->message_kind = pkt->traits & ROCE_KINDS;
		resp->offset += pkt->hdr.payload_length;
	}
}

static void take_executed(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;

	if (pkt->traits & (ROCE_IS_SEND | ROCE_IS_WRITE)) {
		resp->ack_psn = resp->expected_psn;
		if (pkt->hdr.ack_request)
			owe_ack(nic, qp);
	}
	advance(qp, pkt);

	/* A NAK that has not left is still needed while the packet it dropped is. */
	if (resp->nak_owed && psn_before(resp->dropped_psn, resp->expected_psn))
		resp->nak_owed = 0;
	resp->awaiting_resend = resp->nak_owed;
}

static void take_expected(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct outcome outcome = execute_packet(nic, qp, pkt);
	uint32_t psn = qp->resp.expected_psn;

	switch (outcome.kind) {
	case OUTCOME_DONE:
		take_executed(nic, qp, pkt);
		break;
	case OUTCOME_FAILED:
		trace_refusal(nic, qp, pkt, outcome.why);
		take_executed(nic, qp, pkt);
		qp->resp.refusal = outcome.refusal;
		owe_ack(nic, qp);
		break;
	case OUTCOME_NOT_READY:
		owe_nak(nic, qp, ROCE_SYNDROME_RNR | qp->attr.min_rnr_timer, psn);
		break;
	case OUTCOME_REFUSED:
		trace_refusal(nic, qp, pkt, outcome.why);
		qp->resp.refusal = outcome.refusal;
		owe_nak(nic, qp, outcome.refusal->syndrome, psn);
		break;
	case OUTCOME_LOST:
		break;
	}
}

static void take_duplicate(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt,
			   uint32_t psn)
{
	qp_count(nic, qp, RNIC_CNT_DUPLICATE_REQUEST);
	if (pkt->traits & (ROCE_IS_SEND | ROCE_IS_WRITE))
		owe_ack(nic, qp);
	else if (!replier_repeat(nic, qp, pkt, psn))
		trace_skipped(nic, qp, pkt, "it repeats no recent request");
}

static void count_gap(struct nic *nic, const struct nic_qp *qp, uint32_t psn)
{
	qp_drop(nic, qp, RNIC_CNT_OUT_OF_SEQUENCE, "packet for QP %u: PSN %#x, but %#x is next",
		qp->qpn, psn & RNIC_PSN_MASK, qp->resp.expected_psn & RNIC_PSN_MASK);
}

static void receive_reliable(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt,
			     uint32_t psn)
{
	struct nic_responder *resp = &qp->resp;

	if (psn_before(psn, resp->expected_psn)) {
		take_duplicate(nic, qp, pkt, psn);
	} else if (psn == resp->expected_psn) {
		take_expected(nic, qp, pkt);
	} else if (!resp->awaiting_resend) {
		count_gap(nic, qp, psn);
		owe_nak(nic, qp, ROCE_NAK_SEQUENCE, psn);
	} else {
		trace_skipped(nic, qp, pkt, "an earlier one has yet to be sent again");
	}
}

/* UC gives up a message at its first fault, and keeps its receive for the next. */
static void receive_unreliable(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt,
			       uint32_t psn)
{
	struct nic_responder *resp = &qp->resp;
	struct outcome outcome;

	if (psn != resp->expected_psn)
		count_gap(nic, qp, psn);
	if (psn != resp->expected_psn || pkt->traits & ROCE_STARTS)
		end_message(resp);
	resp->expected_psn = psn;
	if (!resp->message_kind && !(pkt->traits & ROCE_STARTS)) {
		trace_skipped(nic, qp, pkt, "the start of its message was lost");
		resp->expected_psn++;
		return;
	}

	outcome = execute_packet(nic, qp, pkt);
	if (outcome.kind == OUTCOME_DONE) {
		advance(qp, pkt);
		return;
	}
	resp->expected_psn++;
	end_message(resp);
	if (outcome.kind != OUTCOME_REFUSED && outcome.kind != OUTCOME_FAILED)
		return;

	/* The QP fails for a fault of its own, or for a key that must not be left valid. */
	trace_refusal(nic, qp, pkt, outcome.why);
	if (outcome.kind == OUTCOME_FAILED || outcome.refusal->syndrome == ROCE_NAK_OPERATION)
		report_refusal(nic, qp, outcome.refusal);
	else
		qp_count(nic, qp, outcome.refusal->counter);
}

void responder_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;
	uint32_t psn = psn_extend(pkt->hdr.psn, resp->expected_psn);

	if (resp->refusal) {
		trace_skipped(nic, qp, pkt, "the QP is failing");
		return;
	}
	if (qp->attr.state == RNIC_QPS_RTR && !resp->established) {
		resp->established = true;
		eq_raise_async(nic, &qp->event, RNIC_EVENT_QP_ESTABLISHED);
	}

	if (qp->type == RNIC_QP_UC)
		receive_unreliable(nic, qp, pkt, psn);
	else
		receive_reliable(nic, qp, pkt, psn);
}
