// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/commands.h"
#include "nic/cq.h"

static void announce(struct nic *nic, struct nic_cq *cq)
{
	cq->arming = CQ_DISARMED;
	cq->unannounced = false;
	cq->unannounced_solicited = false;
	eq_raise(nic, cq->eq, &cq->completion_event, RNIC_EVENT_COMPLETION);
}

static bool fail(struct nic *nic, struct nic_cq *cq, const char *why)
{
	cq->failed = true;
	nic_trace(nic, NIC_TRACE_QP_ERROR, "CQ %u of %u entries %s", cq->error_event.id,
		  cq->ring.entries, why);
	eq_raise_async(nic, &cq->error_event, RNIC_EVENT_CQ_ERROR);
	return false;
}

static bool has_room(struct nic *nic, struct nic_cq *cq)
{
	uint32_t consumer;

	if (ring_full(&cq->ring) && ring_read_trailer(nic, &cq->ring, &consumer, sizeof(consumer)))
		ring_set_consumer(&cq->ring, le32toh(consumer));
	return !ring_full(&cq->ring);
}

bool cq_push(struct nic *nic, struct nic_cq *cq, struct rnic_cqe *cqe, bool solicited)
{
	if (cq->failed)
		return false;
	if (!has_room(nic, cq)) {
		nic_count(nic, RNIC_CNT_CQ_OVERFLOW);
		return fail(nic, cq, "overflowed");
	}
	cqe->owner = ring_phase(&cq->ring);
	if (!ring_publish(nic, &cq->ring, cq->ring.producer, 0, cqe, sizeof(*cqe)))
		return fail(nic, cq, "cannot be written");

	solicited |= cqe->status != RNIC_WC_SUCCESS;
	if (solicited) {
		cq->unannounced_solicited = true;
		cq->solicited_index = cq->ring.producer;
	}
	cq->unannounced = true;
	cq->ring.producer++;

	if (cq->arming == CQ_ARMED_ALL || (cq->arming == CQ_ARMED_SOLICITED && solicited))
		announce(nic, cq);
	return true;
}

void cq_arm(struct nic *nic, struct nic_cq *cq, uint32_t consumer, bool solicited_only)
{
	uint32_t unpolled = cq->ring.producer - consumer;
	bool missed;

	if (solicited_only && cq->arming != CQ_ARMED_ALL) {
		cq->arming = CQ_ARMED_SOLICITED;
		missed = cq->unannounced_solicited && cq->solicited_index - consumer < unpolled;
	} else {
		cq->arming = CQ_ARMED_ALL;
		missed = cq->unannounced && unpolled;
	}
	if (missed)
		announce(nic, cq);
}

enum rnic_cmd_status cmd_create_cq(struct nic *nic, struct nic_command *cmd)
{
	static const struct nic_ring_rules rules = {
		NIC_LOG_MAX_CQE, RNIC_CQE_LOG_STRIDE, RNIC_CQE_LOG_STRIDE,
		sizeof(struct rnic_cq_record)
	};
	const struct rnic_cmd_create_cq *in = &cmd->in.create_cq;
	struct nic_cq draft = {
		.eq = table_get(&nic->eqs, le32toh(in->eqn)),
		.doorbell_page = le32toh(in->doorbell_page),
	};
	enum rnic_cmd_status status;
	struct nic_cq *cq;

	if (in->reserved || draft.doorbell_page >= NIC_DOORBELL_PAGES ||
	    !ring_init(&draft.ring, &in->ring, &rules))
		return RNIC_CMD_BAD_PARAM;
	if (!draft.eq)
		return RNIC_CMD_NO_OBJECT;
	status = add_object(&nic->cqs, cmd->id, NIC_MAX_CQ, &draft, sizeof(draft));
	if (status != RNIC_CMD_OK)
		return status;

	cq = nic->cqs.slots[cmd->id];
	event_source_init(&cq->completion_event, cmd->id);
	event_source_init(&cq->error_event, cmd->id);
	cq->eq->users++;
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_destroy_cq(struct nic *nic, struct nic_command *cmd)
{
	struct nic_cq *cq = table_get(&nic->cqs, cmd->id);

	if (!cq)
		return RNIC_CMD_NO_OBJECT;
	if (cq->users)
		return RNIC_CMD_IN_USE;
	event_source_cancel(&cq->completion_event);
	event_source_cancel(&cq->error_event);
	cq->eq->users--;
	remove_object(&nic->cqs, cmd->id);
	return RNIC_CMD_OK;
}
