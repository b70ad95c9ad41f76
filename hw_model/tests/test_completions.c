// SPDX-License-Identifier: GPL-2.0-or-later
/* Completion queues: arming, laps and overflow. */
#include "harness/peer.h"

static void receive_one(struct drv_qp *qp, bool solicited)
{
	struct roce packet = peer_packet(qp, SEND_ONLY, (int)qp->rq->producer, 0, 8);

	packet.solicited = solicited;
	drv_post_recv(qp, 0, 8);
	peer_send_packet(&packet);
}

/*
 * A script: A arms, S arms for solicited completions, c completes a plain
 * receive, s a solicited one, e one in error, and p polls one. An event is due
 * after each step that "!" follows, and after no other.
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
			drv_arm_cq(qp->recv_cq, *step == 'S');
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
			assert_true(drv_poll(qp->recv_cq, &cqe));
			break;
		default:
			assert_event(near->completion_eq, RNIC_EVENT_COMPLETION, qp->recv_cq->id);
		}
		if (step[1] != '!')
			assert_no_event(near->completion_eq);
	}
}

TEST(a_solicited_send_is_not_solicited_at_its_sender)
{
	struct drv_qp *qp = peer_qp();
	struct send_entry entry = drv_request(qp, RNIC_WQE_SEND, 0, 8);

	entry.wqe.flags |= RNIC_WQE_SOLICITED;
	drv_arm_cq(qp->send_cq, true);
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
	struct drv_ring *cq = drv_create_cq(near, near->completion_eq->id, 1);
	struct pair bystanders = rig_pair(RNIC_QP_RC);
	struct pair first = rig_connect(drv_create_qp_on(cq, cq, RNIC_QP_RC),
					drv_create_qp(far, RNIC_QP_RC));
	struct pair second = rig_connect(drv_create_qp_on(cq, cq, RNIC_QP_RC),
					 drv_create_qp(far, RNIC_QP_RC));

	for (uint32_t i = 0; i < cq->entries; i++)
		drv_post(first.a, RNIC_WQE_WRITE, 0, 8);
	assert_no_event(near->async_eq);
	drv_cq_record(cq)->consumer = row->consumer;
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
	assert_pair_works(bystanders);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(arming, arm_rows),
		CASE(a_solicited_send_is_not_solicited_at_its_sender),
		TABLE(uses_every_entry_on_every_lap, lap_rows),
		TABLE(fails_for_good, failure_rows),
	};

	return cases_run("completions", cases, COUNT_OF(cases));
}
