// SPDX-License-Identifier: GPL-2.0-or-later
/* A QP's life cycle, and the way in for its packets. */
#include <stdlib.h>

#include "nic/commands.h"
#include "nic/congestion.h"
#include "nic/group.h"

/* In empty slots of the table: what a step may take, and what a QP does. */
#define PRIORITY_STEP_COST	1024
#define PRIORITY_QP_COST	128

void qp_free(void *object)
{
	struct nic_qp *qp = object;
	struct list *node = qp->req.requests.next;

	while (node != &qp->req.requests) {
		struct nic_request *request = container_of(node, struct nic_request, node);

		node = node->next;
		free(request);
	}
	free(qp->resp.replies);
	free(qp->congestion);
	free(qp);
}

static void init_state(struct nic *nic, struct nic_qp *qp)
{
	qp->attr = (struct nic_qp_attr){};
	qp->req = (struct nic_requester){
		.flow.send = qp->type == RNIC_QP_UD ? datagram_send : requester_send,
		.window = max_window(nic),
	};
	qp->resp = (struct nic_responder){ .flow.send = replier_send };
	qp->sq.producer = 0;
	qp->sq.consumer = 0;
	qp->rq.producer = 0;
	qp->rq.consumer = 0;
	qp->heard_peer = false;
	qp->lost_completion = false;
	qp->last_wqe_raised = false;
	timer_init(&qp->req.timer, completer_expire);
	congestion_init(qp);
	list_init(&qp->req.flow.node);
	list_init(&qp->req.requests);
	list_init(&qp->resp.flow.node);
	list_init(&qp->resp.receive.borrower);
	list_init(&qp->flush_node);
	event_source_init(&qp->event, qp->qpn);
}

void qp_reset(struct nic *nic, struct nic_qp *qp)
{
	/* Software may have seen a message whose ACK is still here, and its sender needs that. */
	replier_stop(qp);
	replier_send(nic, &qp->resp.flow);
	qp->attr.state = RNIC_QPS_RESET;
	port_deliver_loopback(nic);

	/* An SRQ lives on, and its software must learn that the entry is free. */
	if (qp->resp.receive.in_use && qp->resp.receive.srq)
		fail_receive(nic, qp, RNIC_WC_FLUSH_ERR);
	while (qp->req.held)
		request_free(nic, qp, oldest_request(qp));
	free(qp->resp.replies);
	congestion_reset(nic, qp);
	sched_cancel(&qp->req.flow);
	sched_cancel(&qp->resp.flow);
	nic_timer_remove(nic, &qp->req.timer);
	list_remove(&qp->flush_node);
	event_source_cancel(&qp->event);
	init_state(nic, qp);
}

void qp_wake(struct nic *nic, struct nic_qp *qp)
{
	if (qp->attr.state == RNIC_QPS_ERR || qp->attr.state == RNIC_QPS_SQE) {
		list_append(&nic->flushing, &qp->flush_node);
	} else if (qp_active(qp) && (qp->req.sending || ring_used(&qp->sq))) {
		if (qp->type == RNIC_QP_UD && !qp->req.sending)
			sched_set_priority(nic, &qp->req.flow, NIC_UNDECIDED);
		sched_wake(nic, &qp->req.flow);
	}
}

void qp_choose_priority(struct nic *nic, struct nic_qp *qp)
{
	uint8_t priority;

	if (qp->type == RNIC_QP_UD)
		return;
	priority = port_priority(nic, &qp->attr.av);
	sched_set_priority(nic, &qp->req.flow, priority);
	sched_set_priority(nic, &qp->resp.flow, priority);
}

void qp_choose_priorities(struct nic *nic)
{
	nic->unprioritized = nic->qps.size;
}

void qp_priority_step(struct nic *nic)
{
	for (unsigned int cost = 0; nic->unprioritized && cost < PRIORITY_STEP_COST; cost++) {
		struct nic_qp *qp = nic->qps.slots[--nic->unprioritized];

		if (qp) {
			qp_choose_priority(nic, qp);
			cost += PRIORITY_QP_COST;
		}
	}
}

void qp_enter_error(struct nic *nic, struct nic_qp *qp)
{
	qp->attr.state = RNIC_QPS_ERR;
	timer_stop(&qp->req.timer);
	replier_stop(qp);
	qp_wake(nic, qp);
}

void qp_fail(struct nic *nic, struct nic_qp *qp)
{
	eq_raise_async(nic, &qp->event, RNIC_EVENT_QP_FATAL);
	qp_enter_error(nic, qp);
}

void qp_check_drained(struct nic *nic, struct nic_qp *qp)
{
	if (qp->req.notify_drained && qp->attr.state == RNIC_QPS_SQD && !qp_draining(qp)) {
		qp->req.notify_drained = false;
		eq_raise_async(nic, &qp->event, RNIC_EVENT_QP_DRAINED);
	}
}

static bool takes_opcode(const struct nic_qp *qp, const struct roce_packet *pkt)
{
	bool response = pkt->traits & ROCE_IS_RESPONSE;

	if (pkt->hdr.opcode == ROCE_CNP)
		return true;
	if ((pkt->hdr.opcode & ROCE_SERVICE_MASK) != qp_service(qp))
		return false;
	switch (qp->type) {
	case RNIC_QP_UD:
		return pkt->traits;
	case RNIC_QP_XRC_INITIATOR:
		return response;
	case RNIC_QP_XRC_TARGET:
		return !response;
	default:
		return true;
	}
}

/* Returns why @qp cannot take the packet, or NULL. */
static const char *check_destination(struct nic *nic, const struct nic_qp *qp,
				     const struct roce_packet *pkt)
{
	static const char * const states[] = {
		[RNIC_QPS_RESET] = "the QP is in RESET, not yet RTR",
		[RNIC_QPS_INIT] = "the QP is in INIT, not yet RTR",
		[RNIC_QPS_ERR] = "the QP is in ERR",
	};
	uint16_t index;

	if (!qp)
		return "there is no such QP";
	if (states[qp->attr.state])
		return states[qp->attr.state];
	if (!takes_opcode(qp, pkt))
		return "the QP is of another type";
	if (qp->type == RNIC_QP_UD)
		return NULL;
	if (memcmp(pkt->route.sgid, qp->attr.av.dgid, ROCE_GID_SIZE) != 0)
		return nic_detail(nic, "the QP is connected to %s",
				  rnic_gid_text(qp->attr.av.dgid).s);
	index = le16toh(qp->attr.av.sgid_index);
	if (!gid_matches(&nic->gids.entries[index], &pkt->route))
		return nic_detail(nic,
				  "it is for %s in RoCE v%d, which is not the QP's GID index %u",
				  rnic_gid_text(pkt->route.dgid).s,
				  pkt->route.format == ROCE_V1 ? 1 : 2, index);
	return NULL;
}

void qp_receive(struct nic *nic, uint32_t qpn, const struct roce_packet *pkt)
{
	struct nic_qp *qp = rnic_table_get(&nic->qps, qpn);
	const char *fault = check_destination(nic, qp, pkt);

	if (fault) {
		qp_drop(nic, qp, RNIC_CNT_RX_BAD_QP, "%s packet from %s for QP %u: %s",
			rnic_opcode_text(pkt->hdr.opcode).s, rnic_gid_text(pkt->route.sgid).s, qpn,
			fault);
		return;
	}
	qp->heard_peer = true;
	if (pkt->hdr.opcode == ROCE_CNP) {
		congestion_receive_cnp(nic, qp, pkt);
		return;
	}
	if (pkt->route.format != ROCE_V1 && (pkt->route.traffic_class & ECN_MASK) == ECN_CONGESTED)
		congestion_receive_mark(nic, qp, pkt);

	if (qp->type == RNIC_QP_UD)
		datagram_receive(nic, qp, pkt);
	else if (pkt->traits & ROCE_IS_RESPONSE)
		completer_receive(nic, qp, pkt);
	else
		responder_receive(nic, qp, pkt);
}

static bool kind_valid(const struct nic_qp *qp, uint8_t flags)
{
	bool xrc = qp->type == RNIC_QP_XRC_INITIATOR || qp->type == RNIC_QP_XRC_TARGET;

	if (flags & ~(RNIC_QP_PRIVILEGED | (xrc ? 0 : RNIC_QP_USES_SRQ)))
		return false;
	if (qp->qpn == RNIC_GSI_QPN)
		return qp->type == RNIC_QP_UD && qp->domain.privileged;
	return qp->qpn && qp->type >= RNIC_QP_RC && qp->type <= RNIC_QP_XRC_TARGET;
}

/* Both return BAD_PARAM also for a field of a queue that the QP does not have. */
static enum rnic_cmd_status find_send_side(struct nic *nic, struct nic_qp *qp,
					   const struct rnic_cmd_create_qp *in)
{
	static const struct nic_ring_rules rules = {
		NIC_LOG_MAX_WQE, RNIC_SEND_MIN_LOG_STRIDE, RNIC_MAX_LOG_STRIDE, 0
	};

	if (qp->type == RNIC_QP_XRC_TARGET)
		return in->pd || in->doorbell_page || in->send_cqn || !IS_ZERO(in->sq) ||
		       qp->xrcd >= NIC_MAX_XRCD ? RNIC_CMD_BAD_PARAM : RNIC_CMD_OK;
	if (qp->xrcd || !ring_init(&qp->sq, &in->sq, &rules))
		return RNIC_CMD_BAD_PARAM;
	qp->send_cq = rnic_table_get(&nic->cqs, le32toh(in->send_cqn));
	return qp->send_cq ? RNIC_CMD_OK : RNIC_CMD_NO_OBJECT;
}

static enum rnic_cmd_status find_receive_side(struct nic *nic, struct nic_qp *qp,
					      const struct rnic_cmd_create_qp *in)
{
	if (qp_service(qp) == ROCE_SERVICE_XRC)
		return in->recv_cqn || in->srqn || !IS_ZERO(in->rq) ? RNIC_CMD_BAD_PARAM :
								      RNIC_CMD_OK;
	if (in->flags & RNIC_QP_USES_SRQ) {
		qp->srq = rnic_table_get(&nic->srqs, le32toh(in->srqn));
		if (!qp->srq)
			return RNIC_CMD_NO_OBJECT;
		if (qp->srq->cq || !IS_ZERO(in->rq))
			return RNIC_CMD_BAD_PARAM;
	} else if (in->srqn || !ring_init(&qp->rq, &in->rq, &receive_ring_rules)) {
		return RNIC_CMD_BAD_PARAM;
	}
	qp->recv_cq = rnic_table_get(&nic->cqs, le32toh(in->recv_cqn));
	return qp->recv_cq ? RNIC_CMD_OK : RNIC_CMD_NO_OBJECT;
}

static void count_uses(const struct nic_qp *qp, int change)
{
	if (qp->send_cq)
		qp->send_cq->users += change;
	if (qp->recv_cq)
		qp->recv_cq->users += change;
	if (qp->srq)
		qp->srq->users += change;
}

enum rnic_cmd_status cmd_create_qp(struct nic *nic, struct nic_command *cmd)
{
	const struct rnic_cmd_create_qp *in = &cmd->in.create_qp;
	struct nic_qp draft = {
		.qpn = cmd->id,
		.type = in->type,
		.doorbell_page = le32toh(in->doorbell_page),
		.domain = { ++nic->last_serial, le32toh(in->pd), in->flags & RNIC_QP_PRIVILEGED },
		.xrcd = le32toh(in->xrcd),
	};
	enum rnic_cmd_status status;

	if (!IS_ZERO(in->reserved) || !kind_valid(&draft, in->flags) ||
	    draft.domain.pd >= NIC_MAX_PD || draft.doorbell_page >= NIC_DOORBELL_PAGES)
		return RNIC_CMD_BAD_PARAM;
	status = find_send_side(nic, &draft, in);
	if (status == RNIC_CMD_OK)
		status = find_receive_side(nic, &draft, in);
	if (status == RNIC_CMD_OK)
		status = add_object(&nic->qps, cmd->id, NIC_MAX_QP, &draft, sizeof(draft));
	if (status != RNIC_CMD_OK)
		return status;

	init_state(nic, nic->qps.slots[cmd->id]);
	count_uses(&draft, 1);
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_destroy_qp(struct nic *nic, struct nic_command *cmd)
{
	struct nic_qp *qp = rnic_table_get(&nic->qps, cmd->id);

	if (!qp)
		return RNIC_CMD_NO_OBJECT;
	qp_reset(nic, qp);
	qp_bind_counters(qp, NULL);
	group_detach_all(nic, qp->qpn);
	count_uses(qp, -1);
	remove_object(&nic->qps, cmd->id);
	return RNIC_CMD_OK;
}
