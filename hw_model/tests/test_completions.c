// SPDX-License-Identifier: GPL-2.0-or-later
/* Completion queues: arming, moderation, laps, resizing, timestamps and overflow. */
#include "harness/peer.h"

static void receive_one(struct drv_qp *qp, bool solicited)
{
	struct roce packet = peer_packet(qp, SEND_ONLY, (int)qp->rq->producer, 0, 8);

	packet.solicited = solicited;
	drv_post_recv(qp, 0, 8);
	peer_send_packet(&packet);
}

#define PERIOD_US	10

static uint8_t moderate(uint32_t cqn, uint16_t count, uint16_t period_us)
{
	const struct rnic_cmd_moderate_cq in = { cqn, count, period_us };

	return drv_status(near, RNIC_CMD_MODERATE_CQ, &in, sizeof(in));
}

static struct bm_ring *new_ring(const struct bm_ring *cq, uint8_t log_entries)
{
	return drv_ring_alloc(near, cq->id, log_entries, RNIC_CQE_LOG_STRIDE,
			      sizeof(struct rnic_cq_record));
}

static uint8_t resize(struct bm_ring *cq, const struct bm_ring *ring)
{
	const struct rnic_cmd_resize in = { .id = cq->id, .ring = ring->desc };
	uint8_t status = drv_status(near, RNIC_CMD_RESIZE_CQ, &in, sizeof(in));

	if (status == RNIC_CMD_OK)
		*cq = *ring;
	return status;
}

/*
 * A script: A arms, S arms for solicited completions, c completes a plain
 * receive, s a solicited one, e one in error, and p polls one. R resizes, a digit
 * moderates to that count, and w waits half of the period. An event is due after
 * each step that "!" follows, and after no other.
 */
static const struct arm_row {
	const char *name;
	const char *script;
} arm_rows[] = {
	{ "unarmed", "cse" },
	{ "once for each arm", "Ac!cppAc!c" },
	{ "two arms are one", "AAc!c" },
	{ "solicited only", "Sccs!s" },
	{ "an error is solicited", "Sce!" },
	{ "solicited does not narrow", "ASc!" },
	{ "any widens", "SAc!s" },
	{ "solicited after an event", "Ac!pScs!" },
	{ "a crossing completion", "cA!c" },
	{ "a polled completion", "cpAc!" },
	{ "one of two polled", "ccpA!" },
	{ "a crossing solicited completion", "scS!" },
	{ "a crossing plain completion", "cSs!" },
	{ "a polled solicited completion", "scpSs!" },
	{ "widening over a completion", "ScA!" },
	{ "already announced", "Ac!Ac!" },
	{ "already announced, solicited", "Ss!Scs!" },
	{ "written after the event", "Ac!cA!A" },
	{ "armed across a resize", "cpARc!" },
	{ "a crossing completion, resized", "ccpRA!" },
	{ "a crossing solicited completion, resized", "ccsppRS!" },
	{ "a polled solicited completion, resized", "sccpRSs!" },
	{ "moderated by count", "3Accc!wwwAccc!" },
	{ "moderated by time", "3Awwcwcw!wwAccc!" },
	{ "moderated, from the solicited one on", "2Sccwwsc!" },
	{ "moderated, crossing", "3cAwAw!" },
	{ "moderated and unarmed", "2ccwww" },
	{ "a count of 1", "1Ac!" },
	{ "moderation ended", "3Ac0c!ww" },
};

TEST(arming)
{
	const struct arm_row *row = *state;
	struct drv_qp *qp = peer_qp();
	struct rnic_cqe cqe;

	for (const char *step = row->script; *step; step++) {
		switch (*step) {
		case 'A':
		case 'S':
			bm_arm_cq(qp->recv_cq, *step == 'S');
			break;
		case 'c':
		case 's':
			receive_one(qp, *step == 's');
			break;
		case 'e':
			drv_post_recv(qp, 0, 8);
			drv_enter(qp, RNIC_QPS_ERR);
			break;
		case 'p':
			assert_true(bm_poll(qp->recv_cq, &cqe));
			break;
		case 'R':
			assert_int_equal(resize(qp->recv_cq, new_ring(qp->recv_cq, 2)),
					 RNIC_CMD_OK);
			break;
		case 'w':
			rig_wait(PERIOD_US * 1000 / 2);
			break;
		case '!':
			assert_event(near->completion_eq, RNIC_EVENT_COMPLETION, qp->recv_cq->id);
			break;
		default:
			assert_int_equal(moderate(qp->recv_cq->id, *step - '0', PERIOD_US),
					 RNIC_CMD_OK);
		}
		if (step[1] != '!')
			assert_no_event(near->completion_eq);
	}
}

TEST(moderation_needs_a_period_and_ends_with_the_cq)
{
	struct drv_qp *qp = peer_qp();
	struct bm_ring *cq = qp->recv_cq;

	for (uint16_t period = 0; period <= 1; period++) {
		assert_int_equal(moderate(cq->id, 2, period), RNIC_CMD_OK);
		bm_arm_cq(cq, false);
		receive_one(qp, false);
	}
	drv_destroy(near, RNIC_CMD_DESTROY_QP, qp->qpn);
	drv_destroy(near, RNIC_CMD_DESTROY_CQ, cq->id);
	rig_wait(LONG_WAIT_NS);
	assert_event(near->completion_eq, RNIC_EVENT_COMPLETION, cq->id);
	assert_no_event(near->completion_eq);
	assert_int_equal(moderate(cq->id, 2, 1), RNIC_CMD_NO_OBJECT);
	assert_int_equal(resize(cq, new_ring(cq, 1)), RNIC_CMD_NO_OBJECT);
}

TEST(stamps_completions_with_the_clock_that_software_reads)
{
	const uint64_t at = (uint64_t)DRV_DOORBELL_PAGE * RNIC_PAGE_SIZE + RNIC_DB_CLOCK;
	const uint64_t start = rnic_doorbell_read(near->host.function, at, 8), wait_ms = 5000;
	const uint64_t later = start + wait_ms * near->info.clock_khz;
	struct drv_qp *qp = peer_qp();

	receive_one(qp, false);
	rig_wait(wait_ms * 1000000);
	assert_int_equal(rnic_doorbell_read(near->host.function, at, 8), later);
	assert_int_equal(rnic_doorbell_read(near->host.function, at, 4), 0);
	drv_post_recv(qp, 0, 8);
	drv_enter(qp, RNIC_QPS_ERR);
	assert_int_equal(assert_received(qp, 0, RNIC_WC_SUCCESS).timestamp, start);
	assert_int_equal(assert_received(qp, 1, RNIC_WC_FLUSH_ERR).timestamp, later);
}

TEST(resizing_keeps_what_was_not_polled)
{
	static const uint8_t logs[] = { 7, 1, 3 };
	struct drv_qp *qp;
	uint32_t polled = 0;

	near->shape.log_cqes = 2;
	qp = peer_qp();
	for (size_t i = 0; i < COUNT_OF(logs); i++) {
		/* A full ring and then one more, so that the two that are left straddle its end. */
		while (qp->rq->producer - polled < qp->recv_cq->entries)
			receive_one(qp, false);
		while (qp->rq->producer - polled > 1)
			assert_received(qp, polled++, RNIC_WC_SUCCESS);
		receive_one(qp, false);
		assert_int_equal(resize(qp->recv_cq, new_ring(qp->recv_cq, 0)), RNIC_CMD_BAD_PARAM);
		assert_int_equal(resize(qp->recv_cq, new_ring(qp->recv_cq, logs[i])), RNIC_CMD_OK);
	}
	assert_received(qp, polled, RNIC_WC_SUCCESS);
	assert_received(qp, polled + 1, RNIC_WC_SUCCESS);
	assert_no_completion(qp);
	assert_no_event(near->async_eq);
}

TEST(a_refused_resize_leaves_the_old_ring_in_use)
{
	struct drv_qp *qp = peer_qp();
	struct bm_ring *cq = qp->recv_cq, *ring = new_ring(cq, 3);
	const struct rnic_cmd_resize reserved = { cq->id, 1, ring->desc };

	receive_one(qp, false);
	assert_int_equal(drv_status(near, RNIC_CMD_RESIZE_CQ, &reserved, sizeof(reserved)),
			 RNIC_CMD_BAD_PARAM);
	memory_fault(&near->host.memory, ring->data, 1, FAULT_WRITE);
	assert_int_equal(resize(cq, ring), RNIC_CMD_BAD_PARAM);
	ring->desc.log_entries = near->info.log_max_cqe + 1;
	assert_int_equal(resize(cq, ring), RNIC_CMD_BAD_PARAM);
	receive_one(qp, false);
	assert_received(qp, 0, RNIC_WC_SUCCESS);
	assert_received(qp, 1, RNIC_WC_SUCCESS);
}

TEST(a_solicited_send_is_not_solicited_at_its_sender)
{
	struct drv_qp *qp = peer_qp();
	struct send_entry entry = drv_request(qp, RNIC_WQE_SEND, 0, 8);

	entry.wqe.flags |= RNIC_WQE_SOLICITED;
	bm_arm_cq(qp->send_cq, true);
	drv_post_entry(qp, &entry);
	peer_ack(qp, ACK_PLAIN, 0);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_no_event(near->completion_eq);
}

static const struct lap_row {
	const char *name;
	uint8_t log_entries;
	struct layout layout;
} lap_rows[] = {
	{ "one entry", 0, { 12, 0, 0, 0 } },
	{ "the record on a page of its own", 6, { 12, 1, 0, 0 } },
	{ "contiguous", 7, { 12, 0, 0, 0 } },
	{ "three levels", 7, { 12, 3, 0, 0 } },
	{ "across large pages", 7, { 21, 1, (1U << 21) - RNIC_PAGE_SIZE, 0 } },
};

TEST(uses_every_entry_on_every_lap)
{
	const struct lap_row *row = *state;
	struct drv_qp *qp;

	near->shape.log_cqes = row->log_entries;
	near->ring_layout = row->layout;
	qp = peer_qp();
	for (uint32_t first = 0; first < 3U << row->log_entries; first = qp->rq->producer) {
		for (uint32_t i = 0; i < qp->recv_cq->entries; i++)
			receive_one(qp, false);
		for (uint32_t i = first; i < qp->rq->producer; i++)
			assert_received(qp, i, RNIC_WC_SUCCESS);
		assert_no_completion(qp);
	}
	assert_no_event(near->async_eq);
}

static const struct failure_row {
	const char *name;
	uint32_t consumer;
	unsigned int faults;
} failure_rows[] = {
	{ "full", 0, 0 },
	{ "consumer past the producer", 3, 0 },
	{ "record unreadable", 2, FAULT_READ },
	{ "entry unwritable", 2, FAULT_WRITE },
};

TEST(fails_for_good)
{
	const struct failure_row *row = *state;
	struct bm_ring *cq = drv_create_cq(near, near->completion_eq->id, 1);
	struct pair bystanders = rig_pair(RNIC_QP_RC);
	struct pair first = rig_connect(drv_create_qp_on(cq, cq, RNIC_QP_RC),
					drv_create_qp(far, RNIC_QP_RC));
	struct pair second = rig_connect(drv_create_qp_on(cq, cq, RNIC_QP_RC),
					 drv_create_qp(far, RNIC_QP_RC));

	for (uint32_t i = 0; i < cq->entries; i++)
		drv_post(first.a, RNIC_WQE_WRITE, 0, 8);
	assert_no_event(near->async_eq);
	bm_cq_record(cq)->consumer = row->consumer;
	memory_fault(&near->host.memory, cq->data, rnic_cq_bytes(cq->entries), row->faults);
	drv_post(first.a, RNIC_WQE_WRITE, 0, 8);
	assert_event(near->async_eq, RNIC_EVENT_CQ_ERROR, cq->id);
	assert_event(near->async_eq, RNIC_EVENT_QP_FATAL, first.a->qpn);
	assert_state(first.a, RNIC_QPS_ERR);
	assert_state(second.a, RNIC_QPS_RTS);
	assert_counter(near, CQ_OVERFLOW, row->faults != FAULT_WRITE);

	memory_fault(&near->host.memory, NULL, 0, 0);
	assert_sent(first.a, 0, RNIC_WC_SUCCESS);
	assert_sent(first.a, 1, RNIC_WC_SUCCESS);
	drv_post_recv(second.a, 0, 8);
	drv_post(second.b, RNIC_WQE_SEND, 0, 8);
	assert_event(near->async_eq, RNIC_EVENT_QP_FATAL, second.a->qpn);
	assert_state(second.a, RNIC_QPS_ERR);
	drv_post(first.a, RNIC_WQE_WRITE, 0, 8);
	assert_no_completion(first.a);
	assert_no_event(near->async_eq);
	assert_int_equal(resize(cq, new_ring(cq, 4)), RNIC_CMD_BAD_STATE);
	assert_pair_works(bystanders);
}

TEST(a_cq_fails_if_its_table_is_out_of_reach)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	drv_hide_table(pair.a->send_cq);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
	assert_event(near->async_eq, RNIC_EVENT_CQ_ERROR, pair.a->send_cq->id);
	assert_state(pair.a, RNIC_QPS_ERR);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(arming, arm_rows),
		CASE(moderation_needs_a_period_and_ends_with_the_cq),
		CASE(stamps_completions_with_the_clock_that_software_reads),
		CASE(resizing_keeps_what_was_not_polled),
		CASE(a_refused_resize_leaves_the_old_ring_in_use),
		CASE(a_solicited_send_is_not_solicited_at_its_sender),
		TABLE(uses_every_entry_on_every_lap, lap_rows),
		TABLE(fails_for_good, failure_rows),
		CASE(a_cq_fails_if_its_table_is_out_of_reach),
	};

	return cases_run("completions", cases, COUNT_OF(cases));
}
