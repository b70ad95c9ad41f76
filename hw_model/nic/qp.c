// SPDX-License-Identifier: GPL-2.0-or-later
/* A QP's life cycle, and the way in for its packets. */
#include <stdlib.h>

#include "nic/commands.h"
#include "nic/qp.h"

void qp_free(void *object)
{
	struct nic_qp *qp = object;
	struct list *node = qp->req.requests.next;

	while (node != &qp->req.requests) {
		struct nic_request *request = container_of(node, struct nic_request, node);

		node = node->next;
		free(request);
	}
	free(qp->resp.reads);
	free(qp);
}

static void init_state(struct nic_qp *qp)
{
	qp->attr = (struct nic_qp_attr){};
	qp->req = (struct nic_requester){
		.flow.send = qp->type == RNIC_QP_UD ? datagram_send : requester_send,
		.timer = { .deadline = NIC_NEVER, .expire = completer_expire },
	};
	qp->resp = (struct nic_responder){ .flow.send = replier_send };
	qp->sq.producer = 0;
	qp->sq.consumer = 0;
	qp->rq.producer = 0;
	qp->rq.consumer = 0;
	qp->lost_completion = false;
	list_init(&qp->req.flow.node);
	list_init(&qp->req.requests);
	list_init(&qp->resp.flow.node);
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

	while (qp->req.held)
		request_free(nic, qp, oldest_request(qp));
	free(qp->resp.reads);
	sched_cancel(&qp->req.flow);
	sched_cancel(&qp->resp.flow);
	nic_timer_remove(nic, &qp->req.timer);
	list_remove(&qp->flush_node);
	event_source_cancel(&qp->event);
	init_state(qp);
}

void qp_wake(struct nic *nic, struct nic_qp *qp)
{
	if (qp->attr.state == RNIC_QPS_ERR || qp->attr.state == RNIC_QPS_SQE)
		list_append(&nic->flushing, &qp->flush_node);
	else if (qp->attr.state == RNIC_QPS_RTS && (qp->req.sending || ring_used(&qp->sq)))
		sched_wake(nic, &qp->req.flow);
}

void qp_enter_error(struct nic *nic, struct nic_qp *qp)
{
	qp->attr.state = RNIC_QPS_ERR;
	timer_stop(&qp->req.timer);
	replier_stop(qp);
	qp_wake(nic, qp);
}

/* Returns why @qp cannot take the packet, or NULL. */
static const char *check_destination(struct nic *nic, const struct nic_qp *qp,
				     const struct roce_packet *pkt)
{
	uint8_t service = pkt->hdr.opcode & ROCE_SERVICE_MASK;

	if (!qp)
		return "there is no such QP";
	if (qp->attr.state < RNIC_QPS_RTR || qp->attr.state == RNIC_QPS_ERR)
		return "the QP is not ready to receive";
	if (qp->type == RNIC_QP_UD)
		return pkt->traits & ROCE_HAS_DETH ? NULL : "the QP takes only datagrams";
	if (service != ROCE_SERVICE_RC)
		return "the QP takes only RC packets";
	if (memcmp(pkt->route.sgid, qp->attr.av.dgid, ROCE_GID_SIZE) != 0 ||
	    !gid_matches(&nic->gids.entries[le16toh(qp->attr.av.sgid_index)], &pkt->route))
		return "the QP is connected between other addresses";
	return NULL;
}

void qp_receive(struct nic *nic, const struct roce_packet *pkt)
{
	struct nic_qp *qp = table_get(&nic->qps, pkt->hdr.dest_qpn);
	const char *fault = check_destination(nic, qp, pkt);

	if (fault)
		nic_drop(nic, RNIC_CNT_RX_BAD_QP, "packet with opcode %#x for QP %u: %s",
			 pkt->hdr.opcode, pkt->hdr.dest_qpn, fault);
	else if (qp->type == RNIC_QP_UD)
		datagram_receive(nic, qp, pkt);
	else if (pkt->traits & ROCE_IS_RESPONSE)
		completer_receive(nic, qp, pkt);
	else
		responder_receive(nic, qp, pkt);
}

static bool kind_valid(const struct nic_qp *qp)
{
	if (qp->qpn == RNIC_GSI_QPN)
		return qp->type == RNIC_QP_UD && qp->domain.privileged;
	return qp->qpn && (qp->type == RNIC_QP_RC || qp->type == RNIC_QP_UD);
}

enum rnic_cmd_status cmd_create_qp(struct nic *nic, struct nic_command *cmd)
{
	static const struct nic_ring_rules sq_rules = {
		NIC_LOG_MAX_WQE, RNIC_SEND_MIN_LOG_STRIDE, RNIC_MAX_LOG_STRIDE, 0
	};
	static const struct nic_ring_rules rq_rules = {
		NIC_LOG_MAX_WQE, RNIC_RECV_MIN_LOG_STRIDE, RNIC_MAX_LOG_STRIDE, 0
	};
	const struct rnic_cmd_create_qp *in = &cmd->in.create_qp;
	struct nic_qp draft = {
		.qpn = cmd->id,
		.type = in->type,
		.doorbell_page = le32toh(in->doorbell_page),
		.domain = { le32toh(in->pd), in->flags & RNIC_QP_PRIVILEGED },
		.send_cq = table_get(&nic->cqs, le32toh(in->send_cqn)),
		.recv_cq = table_get(&nic->cqs, le32toh(in->recv_cqn)),
	};
	enum rnic_cmd_status status;

	if (!IS_ZERO(in->reserved) || in->flags & ~RNIC_QP_PRIVILEGED || !kind_valid(&draft) ||
	    draft.domain.pd >= NIC_MAX_PD || draft.doorbell_page >= NIC_DOORBELL_PAGES ||
	    !ring_init(&draft.sq, &in->sq, &sq_rules) || !ring_init(&draft.rq, &in->rq, &rq_rules))
		return RNIC_CMD_BAD_PARAM;
	if (!draft.send_cq || !draft.recv_cq)
		return RNIC_CMD_NO_OBJECT;
	status = add_object(&nic->qps, cmd->id, NIC_MAX_QP, &draft, sizeof(draft));
	if (status != RNIC_CMD_OK)
		return status;

	init_state(nic->qps.slots[cmd->id]);
	draft.send_cq->users++;
	draft.recv_cq->users++;
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_destroy_qp(struct nic *nic, struct nic_command *cmd)
{
	struct nic_qp *qp = table_get(&nic->qps, cmd->id);

	if (!qp)
		return RNIC_CMD_NO_OBJECT;
	qp_reset(nic, qp);
	qp->send_cq->users--;
	qp->recv_cq->users--;
	remove_object(&nic->qps, cmd->id);
	return RNIC_CMD_OK;
}
