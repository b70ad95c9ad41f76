// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "nic/commands.h"
#include "nic/qp.h"

const struct nic_ring_rules receive_ring_rules = {
	NIC_LOG_MAX_WQE, RNIC_RECV_MIN_LOG_STRIDE, RNIC_MAX_LOG_STRIDE, 0
};

void srq_check_limit(struct nic *nic, struct nic_srq *srq)
{
	if (ring_used(&srq->ring) + srq->kept_count < srq->limit) {
		srq->limit = 0;
		eq_raise_async(nic, &srq->event, RNIC_EVENT_SRQ_LIMIT);
	}
}

void srq_keep(struct nic *nic, struct nic_srq *srq, const struct nic_receive *receive)
{
	/* Each loss fails a QP, and kept entries go first, so few programs come near this. */
	struct nic_receive *kept = nic->receives_kept < NIC_MAX_QP ? malloc(sizeof(*kept)) : NULL;

	if (!kept) {
		nic_trace(nic, NIC_TRACE_QP_ERROR, "SRQ %u: the model has no room to keep entry %u",
			  srq->event.id, receive->tag);
		return;
	}
	*kept = *receive;
	list_init(&kept->borrower);
	list_append(&srq->kept, &kept->borrower);
	srq->kept_count++;
	nic->receives_kept++;
}

bool srq_take_kept(struct nic *nic, struct nic_srq *srq, struct nic_receive *receive)
{
	struct nic_receive *kept = list_first(&srq->kept, struct nic_receive, borrower);

	if (!kept)
		return false;
	list_remove(&kept->borrower);
	*receive = *kept;
	list_init(&receive->borrower);
	free(kept);
	srq->kept_count--;
	nic->receives_kept--;
	return true;
}

void srq_free(void *object)
{
	struct nic_srq *srq = object;
	struct list *node = srq->kept.next;

	while (node != &srq->kept) {
		struct nic_receive *kept = container_of(node, struct nic_receive, borrower);

		node = node->next;
		free(kept);
	}
	free(srq);
}

enum rnic_cmd_status cmd_create_srq(struct nic *nic, struct nic_command *cmd)
{
	const struct rnic_cmd_create_srq *in = &cmd->in.create_srq;
	bool xrc = in->type == RNIC_SRQ_XRC;
	struct nic_srq draft = {
		.cq = xrc ? rnic_table_get(&nic->cqs, le32toh(in->cqn)) : NULL,
		.serial = ++nic->last_serial,
		.pd = le32toh(in->pd),
		.xrcd = le32toh(in->xrcd),
		.doorbell_page = le32toh(in->doorbell_page),
	};
	enum rnic_cmd_status status;
	struct nic_srq *srq;

	if ((!xrc && (in->type != RNIC_SRQ_BASIC || in->xrcd || in->cqn)) ||
	    !IS_ZERO(in->reserved) || draft.pd >= NIC_MAX_PD || draft.xrcd >= NIC_MAX_XRCD ||
	    draft.doorbell_page >= NIC_DOORBELL_PAGES ||
	    !ring_init(&draft.ring, &in->ring, &receive_ring_rules))
		return RNIC_CMD_BAD_PARAM;
	if (xrc && !draft.cq)
		return RNIC_CMD_NO_OBJECT;
	status = add_object(&nic->srqs, cmd->id, NIC_MAX_SRQ, &draft, sizeof(draft));
	if (status != RNIC_CMD_OK)
		return status;

	srq = nic->srqs.slots[cmd->id];
	event_source_init(&srq->event, cmd->id);
	list_init(&srq->borrowers);
	list_init(&srq->kept);
	if (srq->cq)
		srq->cq->users++;
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_destroy_srq(struct nic *nic, struct nic_command *cmd)
{
	struct nic_srq *srq = rnic_table_get(&nic->srqs, cmd->id);

	if (!srq)
		return RNIC_CMD_NO_OBJECT;
	if (srq->users)
		return RNIC_CMD_IN_USE;

	/* Only XRC targets can be left, which may belong to another process. */
	while (!list_empty(&srq->borrowers)) {
		struct nic_qp *qp = container_of(srq->borrowers.next, struct nic_qp,
						 resp.receive.borrower);

		qp_explain(nic, qp, "SRQ %u was destroyed in the middle of a SEND", cmd->id);
		receive_release(qp);
		qp_fail(nic, qp);
	}
	event_source_cancel(&srq->event);
	if (srq->cq)
		srq->cq->users--;
	nic->receives_kept -= srq->kept_count;
	nic->srqs.slots[cmd->id] = NULL;
	srq_free(srq);
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_resize_srq(struct nic *nic, struct nic_command *cmd)
{
	struct nic_srq *srq = rnic_table_get(&nic->srqs, cmd->id);
	struct nic_ring ring;

	if (!srq)
		return RNIC_CMD_NO_OBJECT;
	if (cmd->in.resize.reserved ||
	    !ring_init(&ring, &cmd->in.resize.ring, &receive_ring_rules) ||
	    ring.entries < ring_used(&srq->ring))
		return RNIC_CMD_BAD_PARAM;
	ring.producer = srq->ring.producer;
	ring.consumer = srq->ring.consumer;
	srq->ring = ring;
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_arm_srq(struct nic *nic, struct nic_command *cmd)
{
	struct nic_srq *srq = rnic_table_get(&nic->srqs, cmd->id);
	uint32_t limit = le32toh(cmd->in.srq_limit.limit);

	if (!srq)
		return RNIC_CMD_NO_OBJECT;
	if (limit > srq->ring.entries)
		return RNIC_CMD_BAD_PARAM;
	srq->limit = limit;
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_query_srq(struct nic *nic, struct nic_command *cmd)
{
	const struct nic_srq *srq = rnic_table_get(&nic->srqs, cmd->id);

	if (!srq)
		return RNIC_CMD_NO_OBJECT;
	cmd->out.srq_limit = (struct rnic_srq_limit){ htole32(cmd->id), htole32(srq->limit) };
	return RNIC_CMD_OK;
}
