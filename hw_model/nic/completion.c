// SPDX-License-Identifier: GPL-2.0-or-later
/* Turning a QP's finished, failed and flushed work into completions. */
#include "nic/qp.h"

static bool push(struct nic *nic, struct nic_qp *qp, struct nic_cq *cq, struct rnic_cqe *cqe,
		 bool solicited)
{
	bool receive = cqe->opcode & RNIC_CQE_IS_RECV;

	if (cqe->status == RNIC_WC_FLUSH_ERR)
		qp_count(nic, qp, receive ? RNIC_CNT_RESP_CQE_FLUSH : RNIC_CNT_REQ_CQE_FLUSH);
	else if (cqe->status != RNIC_WC_SUCCESS)
		qp_count(nic, qp, receive ? RNIC_CNT_RESP_CQE_ERROR : RNIC_CNT_REQ_CQE_ERROR);

	cqe->qpn = htole32(qp->qpn);
	if (cq_push(nic, cq, cqe, solicited))
		return true;
	if (!qp->lost_completion) {
		qp->lost_completion = true;
		qp_explain(nic, qp, "lost a completion, since CQ %u has failed", cq->error_event.id);
		qp_fail(nic, qp);
	}
	return false;
}

void complete_request(struct nic *nic, struct nic_qp *qp, enum rnic_cqe_status status)
{
	struct nic_request *request = oldest_request(qp);
	bool signaled = request->wqe.flags & RNIC_WQE_SIGNALED;
	struct rnic_cqe cqe = {
		.wqe = htole32(request->index),
		.byte_len = htole32(request->length),
		.opcode = request->wqe.opcode,
		.status = status,
	};

	request_free(nic, qp, request);
	if (status != RNIC_WC_SUCCESS && qp_active(qp)) {
		if (qp->type != RNIC_QP_UD && qp->type != RNIC_QP_UC) {
			qp_enter_error(nic, qp);
		} else {
			qp->attr.state = RNIC_QPS_SQE;
			qp_wake(nic, qp);
		}
	}
	if (signaled || status != RNIC_WC_SUCCESS)
		push(nic, qp, qp->send_cq, &cqe, false);
}

void complete_local_requests(struct nic *nic, struct nic_qp *qp)
{
	while (qp->req.held && qp_active(qp) &&
	       oldest_request(qp)->first_psn == oldest_request(qp)->end_psn)
		complete_request(nic, qp, RNIC_WC_SUCCESS);
}

bool complete_receive(struct nic *nic, struct nic_qp *qp, struct rnic_cqe *cqe, bool solicited)
{
	struct nic_srq *srq = qp->resp.receive.srq;

	receive_release(qp);
	cqe->wqe = htole32(qp->resp.receive.tag);
	if (srq) {
		cqe->flags |= RNIC_CQE_WITH_SRQ;
		cqe->srqn = htole32(srq->event.id);
	}
	if (push(nic, qp, srq && srq->cq ? srq->cq : qp->recv_cq, cqe, solicited))
		return true;
	if (srq)
		srq_keep(nic, srq, &qp->resp.receive);
	return false;
}

void fail_receive(struct nic *nic, struct nic_qp *qp, enum rnic_cqe_status status)
{
	struct rnic_cqe cqe = { .opcode = RNIC_CQE_RECV, .status = status };

	complete_receive(nic, qp, &cqe, false);
}

void report_refusal(struct nic *nic, struct nic_qp *qp, const struct nic_refusal *refusal)
{
	if (refusal->counter != NO_COUNTER)
		qp_count(nic, qp, refusal->counter);
	qp_enter_error(nic, qp);
	if (qp->resp.receive.in_use)
		fail_receive(nic, qp, refusal->status);
	else
		eq_raise_async(nic, &qp->event, refusal->event);
}

bool qp_flush_send(struct nic *nic, struct nic_qp *qp)
{
	if (qp->req.held) {
		complete_request(nic, qp, RNIC_WC_FLUSH_ERR);
	} else if (ring_used(&qp->sq)) {
		struct rnic_cqe cqe = {
			.wqe = htole32(qp->sq.consumer++),
			.status = RNIC_WC_FLUSH_ERR,
		};

		push(nic, qp, qp->send_cq, &cqe, false);
	} else {
		return false;
	}
	return true;
}

static bool flush_one(struct nic *nic, struct nic_qp *qp)
{
	enum rnic_qp_state state = qp->attr.state;

	if ((state == RNIC_QPS_ERR || state == RNIC_QPS_SQE) && qp_flush_send(nic, qp))
		return true;
	if (state != RNIC_QPS_ERR)
		return false;
	if (receive_fetch(nic, qp, NULL) != RECEIVE_NONE) {
		fail_receive(nic, qp, RNIC_WC_FLUSH_ERR);
		return true;
	}
	if ((qp->srq || qp->type == RNIC_QP_XRC_TARGET) && !qp->last_wqe_raised) {
		qp->last_wqe_raised = true;
		eq_raise_async(nic, &qp->event, RNIC_EVENT_QP_LAST_WQE);
	}
	return false;
}

bool qp_flush_step(struct nic *nic)
{
	struct nic_qp *qp = list_first(&nic->flushing, struct nic_qp, flush_node);

	if (!qp)
		return false;
	list_remove(&qp->flush_node);
	if (flush_one(nic, qp))
		list_append(&nic->flushing, &qp->flush_node);
	return true;
}
