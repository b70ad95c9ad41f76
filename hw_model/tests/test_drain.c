// SPDX-License-Identifier: GPL-2.0-or-later
/* SQD: what finishes, what is held, and when the QP says that it has drained. */
#include "harness/peer.h"

static void drain(struct drv_qp *qp)
{
	assert_int_equal(drv_modify(qp, RNIC_QPS_SQD, RNIC_QP_SET_STATE | RNIC_QP_NOTIFY_DRAINED),
			 RNIC_CMD_OK);
}

static void resume(struct drv_qp *qp)
{
	assert_int_equal(drv_modify(qp, RNIC_QPS_RTS, RNIC_QP_SET_STATE), RNIC_CMD_OK);
}

static void assert_draining(struct drv_qp *qp)
{
	assert_no_event(near->async_eq);
	assert_true(drv_query(qp).draining);
}

static void assert_drained(struct drv_qp *qp)
{
	assert_event(near->async_eq, RNIC_EVENT_QP_DRAINED, qp->qpn);
	assert_no_event(near->async_eq);
	assert_state(qp, RNIC_QPS_SQD);
	assert_false(drv_query(qp).draining);
}

static const struct type_row {
	const char *name;
	uint8_t type;
} type_rows[] = { { "RC", RNIC_QP_RC }, { "UC", RNIC_QP_UC }, { "UD", RNIC_QP_UD } };

TEST(an_idle_qp_drains_at_once_holds_sends_and_still_receives)
{
	const struct type_row *row = *state;
	struct pair pair = rig_pair(row->type);

	drain(pair.a);
	assert_drained(pair.a);
	drv_post_recv(pair.b, 0, 100);
	drv_post(pair.a, RNIC_WQE_SEND, 1000, 8);
	assert_silence(near);
	drv_post_recv(pair.a, 0, 100);
	drv_post(pair.b, RNIC_WQE_SEND, 1000, 8);
	assert_received(pair.a, 0, RNIC_WC_SUCCESS);
	assert_no_completion(pair.a);
	resume(pair.a);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_received(pair.b, 0, RNIC_WC_SUCCESS);

	drv_enter(pair.a, RNIC_QPS_SQD);
	assert_no_event(near->async_eq);
}

TEST(finishes_the_message_that_it_had_begun)
{
	static const uint8_t types[] = { RNIC_QP_RC, RNIC_QP_UC };

	for (size_t i = 0; i < COUNT_OF(types); i++) {
		struct pair pair = rig_pair(types[i]);

		near->host.out.capacity = 1;
		near->host.out.stalled = true;
		drv_post(pair.a, RNIC_WQE_WRITE, 0, 3 * PATH_MTU);
		drv_post(pair.a, RNIC_WQE_WRITE, 0x8000, 8);
		rig_settle();
		drain(pair.a);
		assert_draining(pair.a);
		near->host.out.stalled = false;
		assert_drained(pair.a);
		assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
		assert_no_completion(pair.a);
		assert_landed(pair.b->mr, 0, pair.a->mr->image, 3 * PATH_MTU);
	}
}

TEST(resends_what_had_started_and_nothing_more)
{
	struct drv_qp *qp = peer_qp();
	const uint32_t window = drv_create_key(near, RNIC_MR_WINDOW_1);
	struct send_entry bind = drv_bind(window, qp->mr, 0, 8);
	struct send_entry fenced = drv_request(qp, RNIC_WQE_WRITE, 0, 8);

	fenced.wqe.flags |= RNIC_WQE_FENCE;
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	drv_post(qp, RNIC_WQE_READ, 16, 8);
	drv_post_entry(qp, &bind);
	drv_post_entry(qp, &fenced);
	drv_post_entry(qp, &bind);
	rig_settle();
	drain(qp);
	link_clear_log(&near->host.out);

	for (int lap = 0; lap < 2; lap++) {
		peer_ack(qp, lap ? NAK_RNR | 1 : NAK_SEQUENCE, 0);
		rig_wait(ACK_TIMEOUT_NS / 2);
		assert_packet(qp, SEND_ONLY, 0);
		assert_read_request(qp, 1, 16, 8);
		assert_silence(near);
	}
	peer_ack(qp, ACK_PLAIN, 0);
	assert_draining(qp);
	peer_send(qp, READ_ONLY, 1, 0, 8);
	assert_drained(qp);
	for (uint32_t i = 0; i < 3; i++)
		assert_sent(qp, i, RNIC_WC_SUCCESS);
	rig_wait(LONG_WAIT_NS);
	assert_silence(near);
	assert_no_completion(qp);

	resume(qp);
	assert_packet(qp, WRITE_ONLY, 2);
	peer_ack(qp, ACK_PLAIN, 2);
	assert_sent(qp, 3, RNIC_WC_SUCCESS);
	assert_sent(qp, 4, RNIC_WC_SUCCESS);
}

/* A QP that drains one WRITE. */
static struct drv_qp *draining_qp(void)
{
	struct drv_qp *qp = peer_qp();

	drv_post(qp, RNIC_WQE_WRITE, 0, 8);
	assert_packet(qp, WRITE_ONLY, 0);
	drain(qp);
	drv_post(qp, RNIC_WQE_WRITE, 0, 8);
	return qp;
}

TEST(an_error_ends_the_drain_without_an_event)
{
	struct drv_qp *qp = draining_qp();

	peer_ack(qp, NAK_ACCESS, 0);
	assert_sent(qp, 0, RNIC_WC_REM_ACCESS_ERR);
	assert_sent(qp, 1, RNIC_WC_FLUSH_ERR);
	assert_state(qp, RNIC_QPS_ERR);
	assert_false(drv_query(qp).draining);
	assert_no_event(near->async_eq);
}

TEST(may_resume_before_it_has_drained)
{
	struct drv_qp *qp = draining_qp();

	resume(qp);
	assert_packet(qp, WRITE_ONLY, 1);
	drv_enter(qp, RNIC_QPS_SQD);
	peer_ack(qp, ACK_PLAIN, 1);
	assert_false(drv_query(qp).draining);
	assert_no_event(near->async_eq);
}

TEST(takes_a_new_address_only_once_drained)
{
	struct drv_qp *qp = draining_qp();

	qp->attr.av.sgid_index = GID_V1_VLAN;
	qp->attr.av.sl = 3;
	drv_aim(qp, far, PEER_QPN);
	assert_int_equal(drv_modify(qp, RNIC_QPS_SQD, RNIC_QP_SET_AV), RNIC_CMD_BAD_STATE);
	qp->attr.av.sgid_index = GID_IPV4;
	drv_aim(qp, far, PEER_QPN);
	peer_ack(qp, ACK_PLAIN, 0);
	assert_drained(qp);

	qp->attr.av.sgid_index = GID_V1_VLAN;
	drv_aim(qp, far, PEER_QPN);
	assert_int_equal(drv_modify(qp, RNIC_QPS_RTS, RNIC_QP_SET_STATE | RNIC_QP_SET_AV),
			 RNIC_CMD_BAD_PARAM);
	assert_int_equal(drv_modify(qp, RNIC_QPS_SQD, RNIC_QP_NOTIFY_DRAINED), RNIC_CMD_BAD_PARAM);
	assert_int_equal(drv_modify(qp, RNIC_QPS_SQD, RNIC_QP_SET_AV), RNIC_CMD_OK);
	resume(qp);
	assert_int_equal(assert_packet(qp, WRITE_ONLY, 1)->tci, 3 << 13 | DRV_VLAN);
}

TEST(a_held_read_fails_if_its_depth_is_taken_away)
{
	struct drv_qp *qp;

	near->attr.max_rd_atomic = 1;
	qp = peer_qp();
	drv_post(qp, RNIC_WQE_READ, 0, 8);
	drv_post(qp, RNIC_WQE_READ, 0, 8);
	rig_settle();
	drain(qp);
	peer_send(qp, READ_ONLY, 0, 0, 8);
	qp->attr.max_rd_atomic = 0;
	assert_int_equal(drv_modify(qp, RNIC_QPS_SQD, RNIC_QP_SET_MAX_RD_ATOMIC), RNIC_CMD_OK);
	resume(qp);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_sent(qp, 1, RNIC_WC_LOC_QP_OP_ERR);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(an_idle_qp_drains_at_once_holds_sends_and_still_receives, type_rows),
		CASE(finishes_the_message_that_it_had_begun),
		CASE(resends_what_had_started_and_nothing_more),
		CASE(an_error_ends_the_drain_without_an_event),
		CASE(may_resume_before_it_has_drained),
		CASE(takes_a_new_address_only_once_drained),
		CASE(a_held_read_fails_if_its_depth_is_taken_away),
	};

	return cases_run("drain", cases, COUNT_OF(cases));
}
