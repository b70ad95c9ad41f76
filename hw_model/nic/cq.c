// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/commands.h"
#include "nic/cq.h"

static const struct nic_ring_rules ring_rules = {
	NIC_LOG_MAX_CQE, RNIC_CQE_LOG_STRIDE, RNIC_CQE_LOG_STRIDE, sizeof(struct rnic_cq_record)
};

static void announce(struct nic *nic, struct nic_cq *cq)
{
	timer_stop(&cq->timer);
	cq->held_for = 0;
	cq->arming = CQ_DISARMED;
	cq->unannounced = false;
	cq->unannounced_solicited = false;
	eq_raise(nic, cq->eq, &cq->completion_event, RNIC_EVENT_COMPLETION);
}

static void moderation_expire(struct nic *nic, struct nic_timer *timer)
{
	announce(nic, container_of(timer, struct nic_cq, timer));
}

static void announce_in_time(struct nic *nic, struct nic_cq *cq)
{
	if (!cq->period_us || ++cq->held_for >= cq->count)
		announce(nic, cq);
	else if (!timer_running(&cq->timer))
		nic_timer_start(nic, &cq->timer, cq->period_us * NS_PER_US);
}

static bool fail(struct nic *nic, struct nic_cq *cq, const char *why)
{
	cq->failed = true;
	nic_trace(nic, NIC_TRACE_QP_ERROR, "CQ %u of %u entries %s", cq->error_event.id,
		  cq->ring.entries, why);
	eq_raise_async(nic, &cq->error_event, RNIC_EVENT_CQ_ERROR);
	return false;
}

static void read_consumer(struct nic *nic, struct nic_cq *cq)
{
	uint32_t consumer;

	if (ring_read_trailer(nic, &cq->ring, &consumer, sizeof(consumer)))
		ring_set_consumer(&cq->ring, le32toh(consumer));
}

static bool append(struct nic *nic, struct nic_ring *ring, struct rnic_cqe *cqe)
{
	cqe->owner = ring_phase(ring);
	return ring_publish(nic, ring, ring->producer++, 0, cqe, sizeof(*cqe));
}

bool cq_push(struct nic *nic, struct nic_cq *cq, struct rnic_cqe *cqe, bool solicited)
{
	if (cq->failed)
		return false;
	if (ring_full(&cq->ring))
		read_consumer(nic, cq);
	if (ring_full(&cq->ring)) {
		nic_count(nic, RNIC_CNT_CQ_OVERFLOW);
		return fail(nic, cq, "overflowed");
	}
	cqe->timestamp = htole64(nic_now(nic));
	fault_garble(nic, GARBAGE_COMPLETIONS, cqe, sizeof(*cqe));
	if (!append(nic, &cq->ring, cqe))
		return fail(nic, cq, "cannot be written");

	solicited |= cqe->status != RNIC_WC_SUCCESS;
	if (solicited) {
		cq->unannounced_solicited = true;
		cq->solicited_index = cq->ring.producer - 1;
	}
	cq->unannounced = true;

	if (cq->arming == CQ_ARMED_ALL || (cq->arming == CQ_ARMED_SOLICITED && solicited) ||
	    timer_running(&cq->timer))
		announce_in_time(nic, cq);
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
	if (missed && !timer_running(&cq->timer))
		announce_in_time(nic, cq);
}

enum rnic_cmd_status cmd_create_cq(struct nic *nic, struct nic_command *cmd)
{
	const struct rnic_cmd_create_cq *in = &cmd->in.create_cq;
	struct nic_cq draft = {
		.eq = rnic_table_get(&nic->eqs, le32toh(in->eqn)),
		.doorbell_page = le32toh(in->doorbell_page),
		.timer = { .deadline = NIC_NEVER, .expire = moderation_expire },
	};
	enum rnic_cmd_status status;
	struct nic_cq *cq;

	if (in->reserved || draft.doorbell_page >= NIC_DOORBELL_PAGES ||
	    !ring_init(&draft.ring, &in->ring, &ring_rules))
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
	struct nic_cq *cq = rnic_table_get(&nic->cqs, cmd->id);

	if (!cq)
		return RNIC_CMD_NO_OBJECT;
	if (cq->users)
		return RNIC_CMD_IN_USE;
	event_source_cancel(&cq->completion_event);
	event_source_cancel(&cq->error_event);
	nic_timer_remove(nic, &cq->timer);
	cq->eq->users--;
	remove_object(&nic->cqs, cmd->id);
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_resize_cq(struct nic *nic, struct nic_command *cmd)
{
	struct nic_cq *cq = rnic_table_get(&nic->cqs, cmd->id);
	struct nic_ring ring;
	struct rnic_cqe cqe;

	if (!cq)
		return RNIC_CMD_NO_OBJECT;
	if (cq->failed)
		return RNIC_CMD_BAD_STATE;
	if (!cmd->progress)
		read_consumer(nic, cq);
	if (cmd->in.resize.reserved || !ring_init(&ring, &cmd->in.resize.ring, &ring_rules) ||
	    ring.entries < ring_used(&cq->ring))
		return RNIC_CMD_BAD_PARAM;

	/* Until the copy has caught up, new completions go to the old ring. */
	for (ring.producer = cmd->progress; ring.producer < ring_used(&cq->ring);) {
		if (ring.producer == cmd->progress + COMMAND_BATCH)
			return command_continue(cmd);
		if (!ring_read(nic, &cq->ring, cq->ring.consumer + ring.producer, 0, &cqe,
			       sizeof(cqe)) || !append(nic, &ring, &cqe))
			return RNIC_CMD_BAD_PARAM;
	}
	cq->solicited_index -= cq->ring.consumer;
	cq->ring = ring;
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_moderate_cq(struct nic *nic, struct nic_command *cmd)
{
	struct nic_cq *cq = rnic_table_get(&nic->cqs, cmd->id);

	if (!cq)
		return RNIC_CMD_NO_OBJECT;
	cq->count = le16toh(cmd->in.moderate_cq.count);
	cq->period_us = le16toh(cmd->in.moderate_cq.period_us);
	return RNIC_CMD_OK;
}
