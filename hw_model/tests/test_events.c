// SPDX-License-Identifier: GPL-2.0-or-later
/* Event queues and their interrupts. */
#include "harness/peer.h"

#define SMALL_EQN	2
#define SMALL_VECTOR	(NIC_VECTORS - 1)
#define LOG_SMALL	1

/* A QP in ERR on one CQ, which completes whatever is posted to it. */
static struct drv_qp *flushing_qp(const struct bm_ring *eq)
{
	struct bm_ring *cq = drv_create_cq(near, eq->id, 4);
	struct drv_qp *qp = drv_create_qp_on(cq, cq, RNIC_QP_RC);

	drv_enter(qp, RNIC_QPS_ERR);
	return qp;
}

static uint32_t raise_event(struct drv_qp *qp)
{
	bm_arm_cq(qp->recv_cq, false);
	drv_post_recv(qp, 0, 8);
	assert_received(qp, qp->rq->producer - 1, RNIC_WC_FLUSH_ERR);
	return qp->recv_cq->id;
}

static struct bm_ring *small_eq(void)
{
	return drv_create_eq(near, SMALL_EQN, SMALL_VECTOR, LOG_SMALL);
}

static struct bm_ring *full_eq(void)
{
	struct bm_ring *eq = small_eq();
	struct drv_qp *qp = flushing_qp(eq);

	for (uint32_t i = 0; i < eq->entries; i++)
		assert_event(eq, RNIC_EVENT_COMPLETION, raise_event(qp));
	return eq;
}

TEST(interrupts_once_for_each_arm)
{
	struct bm_ring *eq = small_eq();
	struct drv_qp *qp = flushing_qp(eq);

	for (unsigned int lap = 0; lap < 5; lap++) {
		bm_arm_eq(eq);
		assert_interrupts(near, SMALL_VECTOR, lap);
		assert_event(eq, RNIC_EVENT_COMPLETION, raise_event(qp));
		assert_interrupts(near, SMALL_VECTOR, lap + 1);
		assert_event(eq, RNIC_EVENT_COMPLETION, raise_event(qp));
		assert_interrupts(near, SMALL_VECTOR, lap + 1);
	}
	assert_no_event(near->async_eq);
}

TEST(starts_unarmed_and_interrupts_for_a_waiting_entry)
{
	host_set_link(&near->host, false);
	assert_interrupts(near, DRV_ASYNC_VECTOR, 0);
	bm_arm_eq(near->async_eq);
	assert_interrupts(near, DRV_ASYNC_VECTOR, 1);
}

TEST(writes_the_phase_last_and_after_the_completion)
{
	struct bm_ring *eq = small_eq();
	struct drv_qp *qp = flushing_qp(eq);
	struct memory *mem = &near->host.memory;

	mem->recording = true;
	raise_event(qp);
	assert_last_byte_last(near, eq->data, sizeof(struct rnic_eqe));
	assert_true(memory_write_rank(mem, eq->data, sizeof(struct rnic_eqe)) >
		    memory_write_rank(mem, qp->recv_cq->data, sizeof(struct rnic_cqe)));
}

TEST(a_full_queue_holds_and_merges_events)
{
	struct bm_ring *eq = full_eq();
	struct drv_qp *qps[3];

	for (size_t i = 0; i < COUNT_OF(qps); i++)
		qps[i] = flushing_qp(eq);
	for (size_t i = 0; i < 3 * COUNT_OF(qps); i++)
		raise_event(qps[i % COUNT_OF(qps)]);

	for (unsigned int i = 0; i < COUNT_OF(qps); i++) {
		if (i % eq->entries == 0) {
			assert_no_event(eq);
			bm_arm_eq(eq);
		}
		assert_event(eq, RNIC_EVENT_COMPLETION, qps[i]->recv_cq->id);
		assert_interrupts(near, SMALL_VECTOR, i / eq->entries + 1);
	}
	bm_arm_eq(eq);
	assert_no_event(eq);
}

TEST(a_destroyed_cq_leaves_no_waiting_event)
{
	struct bm_ring *eq = full_eq();
	struct drv_qp *gone = flushing_qp(eq), *kept = flushing_qp(eq);

	raise_event(gone);
	raise_event(kept);
	drv_destroy(near, RNIC_CMD_DESTROY_QP, gone->qpn);
	drv_destroy(near, RNIC_CMD_DESTROY_CQ, gone->recv_cq->id);
	bm_arm_eq(eq);
	assert_event(eq, RNIC_EVENT_COMPLETION, kept->recv_cq->id);
	assert_no_event(eq);
}

/* Replaces EQ 0 by a full one of one entry, behind which a QP has two events waiting. */
static struct drv_qp *qp_with_waiting_events(void)
{
	struct drv_qp *qp = peer_qp_in(RNIC_QP_RC, RNIC_QPS_RTR);

	drv_destroy(near, RNIC_CMD_DESTROY_EQ, RNIC_ASYNC_EQN);
	near->async_eq = drv_create_eq(near, RNIC_ASYNC_EQN, DRV_ASYNC_VECTOR, 0);
	host_set_link(&near->host, false);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
	host_set_link(&near->host, true);
	peer_send(qp, WRITE_ONLY, 0, 0, 8);
	peer_send(qp, SEND_LAST, 1, 0, 8);
	return qp;
}

static void assert_next_after_arm(uint8_t type, uint32_t id)
{
	bm_arm_eq(near->async_eq);
	assert_event(near->async_eq, type, id);
}

TEST(waiting_events_of_different_types_stay_apart)
{
	struct drv_qp *qp = qp_with_waiting_events();
	unsigned int seen = 0;

	assert_next_after_arm(RNIC_EVENT_PORT_CHANGE, 0);
	for (int i = 0; i < 2; i++) {
		const struct rnic_eqe *event;

		bm_arm_eq(near->async_eq);
		rig_settle();
		event = bm_ring_take(near->async_eq);
		require(event);
		assert_int_equal(event->id, qp->qpn);
		seen |= 1U << event->type;
	}
	assert_int_equal(seen, 1U << RNIC_EVENT_QP_ESTABLISHED | 1U << RNIC_EVENT_QP_REQUEST_ERROR);
}

TEST(a_destroyed_qp_leaves_no_waiting_event)
{
	drv_destroy(near, RNIC_CMD_DESTROY_QP, qp_with_waiting_events()->qpn);
	assert_next_after_arm(RNIC_EVENT_PORT_CHANGE, 0);
	bm_arm_eq(near->async_eq);
	assert_no_event(near->async_eq);
}

TEST(drops_asynchronous_events_without_eq_0)
{
	struct drv_qp *qp = qp_with_waiting_events();

	drv_destroy(near, RNIC_CMD_DESTROY_EQ, RNIC_ASYNC_EQN);
	host_set_link(&near->host, false);
	bm_arm_eq(near->async_eq);
	assert_no_event(near->async_eq);
	near->async_eq = drv_create_eq(near, RNIC_ASYNC_EQN, DRV_ASYNC_VECTOR, 2);
	bm_arm_eq(near->async_eq);
	assert_no_event(near->async_eq);
	drv_destroy(near, RNIC_CMD_DESTROY_QP, qp->qpn);
	host_set_link(&near->host, true);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
}

TEST(ignores_a_consumer_past_the_producer)
{
	struct bm_ring *eq = full_eq();
	uint32_t cqn = raise_event(flushing_qp(eq));

	host_write(&near->host, RNIC_REG_EQ_ARM(eq->id), eq->consumer + 1);
	assert_no_event(eq);
	assert_int_equal(near->host.traces[NIC_TRACE_GUEST_ERROR], 1);
	bm_arm_eq(eq);
	assert_event(eq, RNIC_EVENT_COMPLETION, cqn);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(interrupts_once_for_each_arm),
		CASE(starts_unarmed_and_interrupts_for_a_waiting_entry),
		CASE(writes_the_phase_last_and_after_the_completion),
		CASE(a_full_queue_holds_and_merges_events),
		CASE(a_destroyed_cq_leaves_no_waiting_event),
		CASE(waiting_events_of_different_types_stay_apart),
		CASE(a_destroyed_qp_leaves_no_waiting_event),
		CASE(drops_asynchronous_events_without_eq_0),
		CASE(ignores_a_consumer_past_the_producer),
	};

	return cases_run("events", cases, COUNT_OF(cases));
}
