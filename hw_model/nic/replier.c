// SPDX-License-Identifier: GPL-2.0-or-later
/* The sending half of the responder: replies, ACKs and NAKs, in PSN order. */
#include <stdlib.h>

#include "nic/congestion.h"
#include "nic/execute.h"

#define NO_PD	NIC_MAX_PD
/* Spares a peer that was set up with a greater depth than this end. */
#define MIN_REPLY_SLOTS	16

static struct nic_reply *pending_reply(struct nic_responder *resp)
{
	for (; resp->replies_sent != resp->replies_owed; resp->replies_sent++) {
		struct nic_reply *reply = responder_reply(resp, resp->replies_sent);

		if (reply->next != reply->end)
			return reply;
	}
	return NULL;
}

/* A reply at @psn acknowledges all before it, and Soft-RoCE trips on an ACK in its midst. */
static void owe_reply(struct nic *nic, struct nic_qp *qp, uint32_t psn)
{
	if (psn_before(qp->resp.ack_psn, psn))
		qp->resp.ack_owed = false;
	sched_wake(nic, &qp->resp.flow);
}

bool replier_prepare(struct nic_qp *qp, uint32_t kind)
{
	struct nic_responder *resp = &qp->resp;
	/* Soft-RoCE sends any number of FLUSH requests, whatever the depth. */
	uint32_t slots = kind == ROCE_IS_FLUSH ? NIC_MAX_RD_ATOMIC : MIN_REPLY_SLOTS;
	struct nic_reply *replies;

	while (slots < qp->attr.max_dest_rd_atomic)
		slots *= 2;
	if (slots <= resp->reply_slots)
		return true;
	replies = calloc(slots, sizeof(*replies));
	if (!replies)
		return false;

	for (uint32_t n = resp->replies_owed - resp->reply_slots; n != resp->replies_owed; n++)
		replies[n & (slots - 1)] = *responder_reply(resp, n);
	free(resp->replies);
	resp->replies = replies;
	resp->reply_slots = slots;
	return true;
}

void replier_add(struct nic *nic, struct nic_qp *qp, const struct nic_reply *reply)
{
	struct nic_responder *resp = &qp->resp;

	*responder_reply(resp, resp->replies_owed++) = *reply;
	/* The oldest may have been in the middle of a repeat that nobody waits for. */
	if (resp->replies_owed - resp->replies_sent > resp->reply_slots)
		resp->replies_sent++;
	owe_reply(nic, qp, reply->first_psn);
}

/* Whether a repeated request asks for @reply, from its packet @start on. */
static bool asks_for(const struct nic_qp *qp, const struct nic_reply *reply, uint32_t start,
		     const struct roce_packet *pkt)
{
	uint32_t skipped = start << qp->attr.log_mtu;

	if (!reply->kind || reply->kind != (pkt->traits & ROCE_KINDS) ||
	    start >= qp_packets(qp, reply->range.length))
		return false;
	return reply->kind != ROCE_IS_READ ||
	       (pkt->hdr.rkey == reply->range.key && pkt->hdr.addr == reply->range.addr + skipped &&
		pkt->hdr.dma_length <= reply->range.length - skipped);
}

bool replier_repeat(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt, uint32_t psn)
{
	uint32_t length = pkt->traits & ROCE_IS_READ ? pkt->hdr.dma_length : 0;
	struct nic_responder *resp = &qp->resp;

	for (uint32_t age = 1; age <= resp->reply_slots; age++) {
		uint32_t number = resp->replies_owed - age;
		struct nic_reply *reply = responder_reply(resp, number);
		uint32_t start = psn - reply->first_psn;

		if (!asks_for(qp, reply, start, pkt))
			continue;
		reply->start = start;
		reply->next = start;
		reply->end = start + qp_packets(qp, length);
		reply->end_offset = (start << qp->attr.log_mtu) + length;
		if (age > resp->replies_owed - resp->replies_sent)
			resp->replies_sent = number;
		owe_reply(nic, qp, psn);
		return true;
	}
	return false;
}

void replier_stop(struct nic_qp *qp)
{
	struct nic_responder *resp = &qp->resp;

	/* An ACK would overtake the replies that are dropped here. */
	if (pending_reply(resp))
		resp->ack_owed = false;
	resp->replies_sent = resp->replies_owed;
	resp->nak_owed = 0;
	resp->refusal = NULL;
}

static void abandon_read(struct nic *nic, struct nic_qp *qp, struct nic_reply *reply,
			 enum mr_fault fault)
{
	struct nic_responder *resp = &qp->resp;

	/* A repeat never draws a NAK: its first answer may have arrived after all. */
	if (!reply->unanswered) {
		reply->next = reply->end;
		return;
	}
	qp_explain(nic, qp, "gave up answering a READ: %s", nic->detail);
	resp->replies_sent = resp->replies_owed;
	resp->expected_psn = reply->first_psn + reply->next;
	resp->refusal = refusal_for_fault(fault);
	resp->nak_owed = resp->refusal->syndrome;
}

/* An XRC reply reads in its SRQ's PD, whose number may be another's once the SRQ is gone. */
static struct nic_domain reply_domain(struct nic *nic, const struct nic_qp *qp,
				      const struct nic_reply *reply)
{
	struct nic_domain domain = qp->domain;

	if (qp->type == RNIC_QP_XRC_TARGET) {
		const struct nic_srq *srq = rnic_table_get(&nic->srqs, reply->srqn);

		domain.pd = srq && srq->serial == reply->srq_serial ? srq->pd : NO_PD;
	}
	return domain;
}

/* A FLUSH or an ATOMIC WRITE is answered like an empty READ. */
static bool send_reply(struct nic *nic, struct nic_qp *qp, struct nic_reply *reply)
{
	static const struct roce_message_opcodes opcodes = {
		ROCE_READ_FIRST, ROCE_READ_MIDDLE, ROCE_READ_LAST, ROCE_READ_ONLY
	};
	struct nic_domain domain = reply_domain(nic, qp, reply);
	struct mr_access access = { &domain, &reply->range, 1, RNIC_ACCESS_REMOTE_READ, MR_WHOLE };
	uint32_t offset = reply->next << qp->attr.log_mtu;
	bool ends = reply->next + 1 == reply->end;
	uint8_t operation = reply->kind == ROCE_IS_ATOMIC ? ROCE_ATOMIC_ACKNOWLEDGE :
			    rnic_pick_opcode(&opcodes, reply->next == reply->start, ends);
	struct nic_outgoing out;
	enum mr_fault fault;

	out.hdr = (struct roce_transport){
		.opcode = qp_service(qp) | operation,
		.dest_qpn = qp->attr.dest_qpn,
		.psn = (reply->first_psn + reply->next) & RNIC_PSN_MASK,
		.syndrome = ROCE_ACK_NO_CREDITS,
		.msn = reply->msn,
		.original = reply->original,
		.payload_length = min_u32(reply->end_offset - offset, qp_mtu(qp)),
	};
	if (!port_begin_packet(nic, &out, &qp->attr.av, qp))
		return false;

	fault = mr_read(nic, &access, offset, out.payload, out.hdr.payload_length);
	if (fault) {
		abandon_read(nic, qp, reply, fault);
		return true;
	}
	qp_send_packet(nic, qp, &qp->resp.flow, &qp->attr.av, &out);
	reply->next++;
	reply->unanswered &= !ends;
	return true;
}

/* A NAK acknowledges all before its PSN, so it stands in for an ACK. */
static bool send_acknowledgement(struct nic *nic, struct nic_qp *qp)
{
	struct nic_responder *resp = &qp->resp;
	struct nic_outgoing out;

	out.hdr = (struct roce_transport){
		.opcode = qp_service(qp) | ROCE_ACKNOWLEDGE,
		.dest_qpn = qp->attr.dest_qpn,
		.psn = (resp->nak_owed ? resp->expected_psn : resp->ack_psn) & RNIC_PSN_MASK,
		.syndrome = resp->nak_owed ? resp->nak_owed : ROCE_ACK_NO_CREDITS,
		.msn = resp->msn,
	};
	if (!port_begin_packet(nic, &out, &qp->attr.av, qp))
		return false;
	port_send_packet(nic, &out);

	resp->ack_owed = false;
	resp->nak_owed = 0;
	/* Only now, or software could destroy the QP before its peer heard why. */
	if (resp->refusal)
		report_refusal(nic, qp, resp->refusal);
	return true;
}

enum flow_result replier_send(struct nic *nic, struct nic_flow *flow)
{
	struct nic_qp *qp = container_of(flow, struct nic_qp, resp.flow);
	struct nic_reply *reply = pending_reply(&qp->resp);

	if (reply && !congestion_allows(qp))
		return FLOW_IDLE;
	if (reply)
		return send_reply(nic, qp, reply) ? FLOW_MORE : FLOW_BLOCKED;
	if (!qp->resp.ack_owed && !qp->resp.nak_owed)
		return FLOW_IDLE;
	return send_acknowledgement(nic, qp) ? FLOW_IDLE : FLOW_BLOCKED;
}
