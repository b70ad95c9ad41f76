// SPDX-License-Identifier: GPL-2.0-or-later
/* Paths that ordinary traffic does not take. */
#include "harness/dcb.h"

#define ABSENT	77

TEST(retries_used_up_during_a_pause_say_so)
{
	struct drv_qp *qp;

	near->attr.timeout = 1;
	near->attr.av.sl = 3;
	dcb_set(near, RNIC_REG_PAUSE, 1 << 3);
	dcb_set_line(near, 1000, 1, false);
	qp = peer_qp();
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	assert_packet(qp, SEND_ONLY, 0);
	peer_pause(1 << 3, LONGEST_PAUSE);
	rig_wait(MS);
	assert_sent(qp, 0, RNIC_WC_RETRY_EXC_ERR);
	assert_traced(near, NIC_TRACE_QP_ERROR, "priority 3 is paused");
	assert_silence(near);
}

TEST(a_datagram_waits_through_new_priorities_and_a_repeated_doorbell)
{
	struct pair pair = rig_pair(RNIC_QP_UD);

	pair.a->attr.av.sl = 2;
	dcb_set(near, RNIC_REG_PAUSE, 1 << 2);
	peer_pause(1 << 2, LONGEST_PAUSE);
	drv_post_recv(pair.b, 0, 100);
	drv_post(pair.a, RNIC_WQE_SEND, 0, 8);
	assert_no_completion(pair.a);
	dcb_set(near, RNIC_REG_DEFAULT_PRIORITY, 1);
	host_doorbell(&near->host, DRV_DOORBELL_PAGE, RNIC_DB_SEND, rnic_doorbell(pair.a->qpn, 1));
	assert_no_completion(pair.a);

	peer_pause(1 << 2, 0);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_received(pair.b, 0, RNIC_WC_SUCCESS);
	assert_no_completion(pair.a);
}

TEST(a_datagram_qp_that_is_flushed_before_its_turn_sends_nothing)
{
	struct pair pair = rig_pair(RNIC_QP_UD);

	dcb_set(near, RNIC_REG_PAUSE, 1);
	peer_pause(1, LONGEST_PAUSE);
	drv_post(pair.a, RNIC_WQE_SEND, 0, 8);
	drv_enter(pair.a, RNIC_QPS_ERR);
	assert_sent(pair.a, 0, RNIC_WC_FLUSH_ERR);
	peer_pause(1, 0);
	assert_silence(near);
}

static void hide_table(const struct drv_ring *ring)
{
	struct memory *mem = &ring->node->host.memory;

	memory_fault(mem, memory_at(mem, ring->desc.pages.root, 8), 8, FAULT_READ);
}

TEST(a_datagram_qp_fails_if_its_entry_is_behind_a_table_out_of_reach)
{
	struct pair pair = rig_pair(RNIC_QP_UD);

	hide_table(pair.a->sq);
	drv_post(pair.a, RNIC_WQE_SEND, 0, 8);
	assert_sent(pair.a, 0, RNIC_WC_LOC_QP_OP_ERR);
	assert_state(pair.a, RNIC_QPS_SQE);
	assert_silence(near);
}

TEST(a_cq_fails_if_its_table_is_out_of_reach)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	hide_table(pair.a->send_cq);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
	assert_event(near->async_eq, RNIC_EVENT_CQ_ERROR, pair.a->send_cq->id);
	assert_state(pair.a, RNIC_QPS_ERR);
}

TEST(diagnosis_refuses_what_is_not_there)
{
	struct rnic_cmd_query_counters query = { .set = ABSENT };
	struct nic_rate rate;

	assert_false(nic_query_rate(near->host.nic, ABSENT, &rate));
	assert_int_equal(drv_object_command(near, RNIC_CMD_DUMP_QP, ABSENT)->status,
			 RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_object_command(near, RNIC_CMD_DESTROY_COUNTERS, ABSENT)->status,
			 RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_status(near, RNIC_CMD_QUERY_COUNTERS, &query, sizeof(query)),
			 RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_object_command(near, RNIC_CMD_CREATE_COUNTERS, ABSENT)->status,
			 RNIC_CMD_OK);
	query.first = RNIC_CNT_FIRST_PRIORITY;
	assert_int_equal(drv_status(near, RNIC_CMD_QUERY_COUNTERS, &query, sizeof(query)),
			 RNIC_CMD_BAD_PARAM);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(retries_used_up_during_a_pause_say_so),
		CASE(a_datagram_waits_through_new_priorities_and_a_repeated_doorbell),
		CASE(a_datagram_qp_that_is_flushed_before_its_turn_sends_nothing),
		CASE(a_datagram_qp_fails_if_its_entry_is_behind_a_table_out_of_reach),
		CASE(a_cq_fails_if_its_table_is_out_of_reach),
		CASE(diagnosis_refuses_what_is_not_there),
	};

	return cases_run("corners", cases, COUNT_OF(cases));
}
