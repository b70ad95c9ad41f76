// SPDX-License-Identifier: GPL-2.0-or-later
/* The sending half of the RC responder: READ responses, ACKs and NAKs, in PSN order. */
#include "nic/qp.h"

static struct nic_read *pending_read(struct nic_responder *resp)
{
	for (; resp->reads_replied != resp->reads_accepted; resp->reads_replied++) {
		struct nic_read *read = responder_read(resp, resp->reads_replied);

		if (read->next != read->end)
			return read;
	}
	return NULL;
}

void replier_stop(struct nic_qp *qp)
{
	struct nic_responder *resp = &qp->resp;

	/* An ACK would overtake the READ data that is dropped here. */
	if (pending_read(resp))
		resp->ack_owed = false;
	resp->reads_replied = resp->reads_accepted;
	resp->nak_owed = 0;
	resp->refusal = NULL;
}

static void abandon_read(struct nic_qp *qp, struct nic_read *read, enum mr_fault fault)
{
	struct nic_responder *resp = &qp->resp;

	/* A repeat never draws a NAK: its first answer may have arrived after all. */
	if (read->answered) {
		read->next = read->end;
		return;
	}
	resp->reads_replied = resp->reads_accepted;
	resp->expected_psn = read->first_psn + read->next;
	resp->refusal = responder_refusal_for(fault);
	resp->nak_owed = resp->refusal->syndrome;
}

static bool send_read_data(struct nic *nic, struct nic_qp *qp, struct nic_read *read)
{
	static const struct roce_message_opcodes opcodes = {
		ROCE_READ_FIRST, ROCE_READ_MIDDLE, ROCE_READ_LAST, ROCE_READ_ONLY
	};
	struct mr_access access = { &qp->domain, &read->range, 1, RNIC_ACCESS_REMOTE_READ };
	uint32_t offset = read->next << qp->attr.log_mtu;
	bool ends = read->next + 1 == read->end;
	struct nic_outgoing out;
	enum mr_fault fault;

	out.hdr = (struct roce_transport){
		.opcode = roce_pick_opcode(&opcodes, read->next == read->start, ends),
		.dest_qpn = qp->attr.dest_qpn,
		.psn = (read->first_psn + read->next) & RNIC_PSN_MASK,
		.syndrome = ROCE_ACK_NO_CREDITS,
		.msn = read->msn,
		.payload_length = min_u32(read->end_offset - offset, qp_mtu(qp)),
	};
	if (!port_begin_packet(nic, &out, &qp->attr.av, qp->qpn))
		return false;

	fault = mr_read(nic, &access, offset, out.payload, out.hdr.payload_length);
	if (fault) {
		abandon_read(qp, read, fault);
		return true;
	}
	port_send_packet(nic, &out);
	read->next++;
	read->answered |= ends;
	return true;
}

static void report_refusal(struct nic *nic, struct nic_qp *qp)
{
	const struct nic_refusal *refusal = qp->resp.refusal;

	if (refusal->counter != NO_COUNTER)
		nic_count(nic, refusal->counter);
	qp_enter_error(nic, qp);
	if (qp->resp.has_receive)
		fail_receive(nic, qp, refusal->status);
	else
		eq_raise_async(nic, &qp->event, refusal->event);
}

/* A NAK acknowledges all before its PSN, so it stands in for an ACK. */
static bool send_acknowledgement(struct nic *nic, struct nic_qp *qp)
{
	struct nic_responder *resp = &qp->resp;
	struct nic_outgoing out;

	out.hdr = (struct roce_transport){
		.opcode = ROCE_ACKNOWLEDGE,
		.dest_qpn = qp->attr.dest_qpn,
		.psn = (resp->nak_owed ? resp->expected_psn : resp->ack_psn) & RNIC_PSN_MASK,
		.syndrome = resp->nak_owed ? resp->nak_owed : ROCE_ACK_NO_CREDITS,
		.msn = resp->msn,
	};
	if (!port_begin_packet(nic, &out, &qp->attr.av, qp->qpn))
		return false;
	port_send_packet(nic, &out);

	resp->ack_owed = false;
	resp->nak_owed = 0;
	/* Only now, or software could destroy the QP before its peer heard why. */
	if (resp->refusal)
		report_refusal(nic, qp);
	return true;
}

enum flow_result replier_send(struct nic *nic, struct nic_flow *flow)
{
	struct nic_qp *qp = container_of(flow, struct nic_qp, resp.flow);
	struct nic_read *read = pending_read(&qp->resp);

	if (read)
		return send_read_data(nic, qp, read) ? FLOW_MORE : FLOW_BLOCKED;
	if (!qp->resp.ack_owed && !qp->resp.nak_owed)
		return FLOW_IDLE;
	return send_acknowledgement(nic, qp) ? FLOW_IDLE : FLOW_BLOCKED;
}
