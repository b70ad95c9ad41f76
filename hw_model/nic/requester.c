// SPDX-License-Identifier: GPL-2.0-or-later
/* The RC requester: cuts requests into packets, within the limits on what is in flight. */
#include "nic/qp.h"

/* Unacknowledged packets: a megabyte at the largest MTU, and the most that one loss costs. */
#define WINDOW			256
/* A long message asks for an ACK this often, which keeps the window moving. */
#define ACK_INTERVAL		32
/* Bounds the model's memory. Past it, each QP holds one request at a time. */
#define MAX_REQUESTS_HELD	65536

static struct nic_request *request_after(struct nic_qp *qp, struct nic_request *request)
{
	struct list *next = request->node.next;

	return next == &qp->req.requests ? NULL : container_of(next, struct nic_request, node);
}

void requester_seek(struct nic_qp *qp, uint32_t psn)
{
	struct nic_request *request = oldest_request(qp);

	while (request && !psn_before(psn, request->end_psn))
		request = request_after(qp, request);
	qp->req.sending = request;
	qp->req.next_psn = psn;
}

static struct nic_request *next_request(struct nic *nic, struct nic_qp *qp)
{
	struct nic_requester *req = &qp->req;
	struct nic_request *request;

	if (req->sending || (req->held && nic->requests_held >= MAX_REQUESTS_HELD))
		return req->sending;

	request = request_fetch(nic, qp);
	if (request) {
		request->first_psn = req->next_psn;
		request->end_psn = req->next_psn + qp_packets(qp, request->length);
		req->sending = request;
	}
	return request;
}

/* Whether a request that has never been sent may start. The completer wakes us if not. */
static bool may_start(const struct nic_qp *qp, const struct nic_request *request)
{
	const struct nic_requester *req = &qp->req;

	if (request->wqe.flags & RNIC_WQE_FENCE && req->reads_outstanding)
		return false;
	return !request->type->reads ||
	       (req->reads_outstanding < qp->attr.max_rd_atomic &&
		request->end_psn - req->unacked_psn <= PSN_HALF_RANGE);
}

/* Describes the packet at next_psn, and returns the PSN after it. */
static uint32_t describe(const struct nic_qp *qp, const struct nic_request *request,
			 uint32_t offset, struct roce_transport *hdr)
{
	const struct nic_requester *req = &qp->req;
	const struct nic_request_type *type = request->type;
	uint32_t psn = req->next_psn;
	bool ends = psn + 1 == request->end_psn;

	*hdr = (struct roce_transport){
		.dest_qpn = qp->attr.dest_qpn,
		.psn = psn & RNIC_PSN_MASK,
		.addr = le64toh(request->wqe.rdma.addr) + offset,
		.rkey = le32toh(request->wqe.rdma.rkey),
		.dma_length = request->length - offset,
		.imm = be32toh(request->wqe.imm),
	};
	if (type->reads) {
		hdr->opcode = type->opcodes.only;
		hdr->ack_request = true;
		return request->end_psn;
	}

	hdr->opcode = roce_pick_opcode(&type->opcodes, !offset, ends);
	hdr->payload_length = min_u32(request->length - offset, qp_mtu(qp));
	hdr->solicited = ends && type->solicits && request->wqe.flags & RNIC_WQE_SOLICITED;
	hdr->ack_request = ends || (psn + 1 - request->first_psn) % ACK_INTERVAL == 0 ||
			   (req->resending && psn == req->unacked_psn);
	return psn + 1;
}

static void note_sent(struct nic *nic, struct nic_qp *qp, uint32_t after, bool asked)
{
	struct nic_requester *req = &qp->req;

	if (psn_before(req->next_psn, req->fresh_psn)) {
		nic_count(nic, RNIC_CNT_RETRANSMITTED);
	} else {
		req->fresh_psn = after;
		req->reads_outstanding += req->sending->type->reads;
	}
	req->next_psn = after;
	if (after == req->sending->end_psn)
		req->sending = request_after(qp, req->sending);

	if (asked && psn_before(req->asked_psn, after))
		req->asked_psn = after;
	if (asked && !timer_running(&req->timer))
		completer_start_timer(nic, qp);
}

/* A failed request waits for those before it, so that completions stay in order. */
static enum flow_result report_failure(struct nic *nic, struct nic_qp *qp,
				       struct nic_request *request)
{
	if (request == oldest_request(qp))
		complete_request(nic, qp, request->status);
	return FLOW_IDLE;
}

enum flow_result requester_send(struct nic *nic, struct nic_flow *flow)
{
	struct nic_qp *qp = container_of(flow, struct nic_qp, req.flow);
	struct nic_requester *req = &qp->req;
	struct nic_request *request;
	struct nic_outgoing out;
	uint32_t offset, after;

	if (qp->attr.state != RNIC_QPS_RTS || req->waiting_for_rnr ||
	    req->next_psn - req->unacked_psn >= WINDOW)
		return FLOW_IDLE;
	request = next_request(nic, qp);
	if (!request)
		return FLOW_IDLE;
	if (request->status)
		return report_failure(nic, qp, request);
	if (request->first_psn == req->fresh_psn && !may_start(qp, request))
		return FLOW_IDLE;

	offset = (req->next_psn - request->first_psn) << qp->attr.log_mtu;
	after = describe(qp, request, offset, &out.hdr);
	if (!port_begin_packet(nic, &out, &qp->attr.av, qp->qpn))
		return FLOW_BLOCKED;
	if (request_read(nic, qp, request, offset, out.payload, out.hdr.payload_length)) {
		request->status = RNIC_WC_LOC_PROT_ERR;
		return report_failure(nic, qp, request);
	}
	port_send_packet(nic, &out);

	note_sent(nic, qp, after, out.hdr.ack_request);
	return req->sending || ring_used(&qp->sq) ? FLOW_MORE : FLOW_IDLE;
}
