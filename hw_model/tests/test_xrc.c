// SPDX-License-Identifier: GPL-2.0-or-later
/* XRC: initiators, targets, and the SRQs that requests name. */
#include "harness/peer.h"

static struct drv_qp *target(void)
{
	return peer_qp_in(RNIC_QP_XRC_TARGET, RNIC_QPS_RTS);
}

/* The same target, seen through a new SRQ with a CQ and a region of its own. */
static struct drv_qp through_new_srq(const struct drv_qp *qp, uint32_t pd, uint32_t xrcd)
{
	struct drv_qp view = *qp;

	view.recv_cq = drv_create_cq(near, near->completion_eq->id, 2);
	view.rq = drv_create_srq(near, pd, view.recv_cq, xrcd);
	view.mr = drv_create_mr(near, 4 * PATH_MTU, pd, DRV_ALL_ACCESS);
	return view;
}

TEST(names_the_srq_in_every_request)
{
	static const uint8_t opcodes[] = {
		WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST_IMM, READ_REQUEST, FETCH_ADD,
	};
	struct drv_qp *qp = peer_qp_in(RNIC_QP_XRC_INITIATOR, RNIC_QPS_RTS);

	drv_post(qp, RNIC_WQE_WRITE_IMM, 0, 3 * PATH_MTU);
	drv_post(qp, RNIC_WQE_READ, 0, 8);
	drv_post(qp, RNIC_WQE_FETCH_ADD, 8, 8);
	for (int psn = 0; psn < (int)COUNT_OF(opcodes); psn++)
		assert_int_equal(assert_packet(qp, opcodes[psn], psn)->srqn, PEER_SRQN);
	peer_ack(qp, ACK_PLAIN, 2);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	peer_send(qp, READ_ONLY, 3, 0, 8);
	assert_sent(qp, 1, RNIC_WC_SUCCESS);
	assert_landed(qp->mr, 0, peer_data(0), 8);
	peer_send(qp, ATOMIC_ACKNOWLEDGE, 4, 0, 0);
	assert_sent(qp, 2, RNIC_WC_SUCCESS);
}

TEST(each_end_takes_only_its_own_half)
{
	struct drv_qp *initiator = peer_qp_in(RNIC_QP_XRC_INITIATOR, RNIC_QPS_RTS), *qp = target();
	struct roce plain = peer_packet(qp, WRITE_ONLY, 0, 0, 8);

	plain.opcode = WRITE_ONLY;
	peer_send_packet(&plain);
	peer_ack(qp, ACK_PLAIN, 0);
	peer_send(initiator, WRITE_ONLY, 0, 0, 8);
	assert_counter(near, RX_BAD_QP, 3);

	drv_post_recv(initiator, 0, 8);
	host_doorbell(&near->host, 0, RNIC_DB_SEND, rnic_doorbell(qp->qpn, 0));
	assert_counter(near, BAD_DOORBELL, 2);
	assert_silence(near);
}

TEST(works_with_a_target_that_stays_in_rtr)
{
	struct pair pair = rig_pair(RNIC_QP_XRC_INITIATOR);

	drv_enter(pair.b, RNIC_QPS_RESET);
	drv_raise(pair.b, RNIC_QPS_RTR);
	assert_pair_works(pair);
	assert_event(far->async_eq, RNIC_EVENT_QP_ESTABLISHED, pair.b->qpn);
}

TEST(completes_on_the_named_srqs_cq_and_works_in_its_pd)
{
	struct drv_qp *qp = target();
	struct drv_qp other = through_new_srq(qp, DRV_PD + 1, DRV_XRCD);
	struct rnic_cqe cqe;

	drv_post_recv(qp, 0, 8);
	drv_post_recv(&other, 0, 8);
	peer_send(&other, SEND_ONLY, 0, 0, 8);
	assert_answer(qp, ACK_PLAIN, 0);
	cqe = assert_received(&other, 0, RNIC_WC_SUCCESS);
	assert_int_equal(cqe.flags, RNIC_CQE_WITH_SRQ);
	assert_int_equal(cqe.srqn, other.rq->id);
	assert_landed(other.mr, 0, peer_data(0), 8);
	assert_no_completion(qp);
	peer_send(&other, SEND_ONLY, 1, 0, 8);
	assert_answer(qp, NAK_RNR | qp->attr.min_rnr_timer, 1);

	peer_send(&other, READ_REQUEST, 1, 0, 8);
	assert_data(&other, READ_ONLY, 1, 0, 8);
	peer_send(qp, READ_REQUEST, 2, 0, 8);
	assert_data(qp, READ_ONLY, 2, 0, 8);
	peer_send(&other, READ_REQUEST, 1, 0, 8);
	assert_data(&other, READ_ONLY, 1, 0, 8);

	peer_write(qp, 3, other.mr->key, other.mr->addr + 8, 8);
	assert_access_nak(qp, 3);
	assert_image(other.mr);
}

TEST(refuses_an_srq_that_is_not_of_its_domain)
{
	const uint32_t srqns[] = {
		through_new_srq(target(), DRV_PD, DRV_XRCD + 1).rq->id,
		drv_create_srq(near, DRV_PD, NULL, 0)->id,
		0xffffff,
	};

	for (size_t i = 0; i < COUNT_OF(srqns); i++) {
		struct drv_qp *qp = target();
		struct roce packet = peer_packet(qp, WRITE_ONLY, 0, 0, 8);

		packet.srqn = srqns[i];
		peer_send_packet(&packet);
		assert_nak_and_event(qp, NAK_INVALID, 0, RNIC_EVENT_QP_REQUEST_ERROR);
		assert_event(near->async_eq, RNIC_EVENT_QP_LAST_WQE, qp->qpn);
		assert_image(qp->mr);
	}
}

TEST(a_plain_srq_is_not_in_domain_0)
{
	struct drv_qp *qp = target();
	const struct rnic_cmd_create_qp in = { .qpn = qp->qpn, .type = RNIC_QP_XRC_TARGET };

	drv_destroy(near, RNIC_CMD_DESTROY_QP, qp->qpn);
	drv_must(near, RNIC_CMD_CREATE_QP, &in, sizeof(in));
	drv_raise(qp, RNIC_QPS_RTS);
	qp->rq = drv_create_srq(near, DRV_PD, NULL, 0);
	drv_post_recv(qp, 0, 8);
	peer_send(qp, SEND_ONLY, 0, 0, 8);
	assert_nak_and_event(qp, NAK_INVALID, 0, RNIC_EVENT_QP_REQUEST_ERROR);
}

TEST(refuses_a_change_of_srq_in_mid_message)
{
	struct drv_qp *qp = target();
	struct drv_qp other = through_new_srq(qp, DRV_PD, DRV_XRCD);

	drv_post_recv(qp, 0, 2 * PATH_MTU);
	drv_post_recv(&other, 0, 2 * PATH_MTU);
	peer_send(qp, SEND_FIRST, 0, 0, PATH_MTU);
	peer_send(&other, SEND_LAST, 1, 0, 8);
	assert_answer(qp, NAK_INVALID, 1);
	assert_received(qp, 0, RNIC_WC_REM_INV_REQ_ERR);
	assert_no_completion(&other);
	assert_image(other.mr);
}

TEST(destroying_an_srq_fails_only_the_targets_in_mid_message)
{
	struct drv_qp *qps[] = { target(), target(), target() };
	struct drv_qp *idle = qps[2];
	struct drv_qp view = through_new_srq(idle, DRV_PD, DRV_XRCD);

	for (int i = 0; i < 2; i++) {
		view.qpn = qps[i]->qpn;
		drv_post_recv(&view, 0, 2 * PATH_MTU);
		peer_send(&view, SEND_FIRST, 0, 0, PATH_MTU);
	}
	assert_int_equal(drv_object_status(near, RNIC_CMD_DESTROY_CQ, view.recv_cq->id),
			 RNIC_CMD_IN_USE);
	drv_destroy(near, RNIC_CMD_DESTROY_SRQ, view.rq->id);
	drv_destroy(near, RNIC_CMD_DESTROY_CQ, view.recv_cq->id);
	for (int i = 0; i < 2; i++)
		assert_event(near->async_eq, RNIC_EVENT_QP_FATAL, qps[i]->qpn);
	peer_send(&view, SEND_LAST, 1, PATH_MTU, 8);
	for (int i = 0; i < 2; i++) {
		assert_state(qps[i], RNIC_QPS_ERR);
		drv_destroy(near, RNIC_CMD_DESTROY_QP, qps[i]->qpn);
	}
	assert_landed(view.mr, 0, peer_data(0), PATH_MTU);
	assert_no_completion(&view);
	assert_state(idle, RNIC_QPS_RTS);
}

TEST(a_read_is_not_repeated_once_its_srq_is_gone)
{
	struct drv_qp view = through_new_srq(target(), DRV_PD, DRV_XRCD);

	for (int lap = 0; lap < 2; lap++) {
		peer_send(&view, READ_REQUEST, 0, 0, 8);
		assert_data(&view, READ_ONLY, 0, 0, 8);
	}
	drv_destroy(near, RNIC_CMD_DESTROY_SRQ, view.rq->id);
	peer_send(&view, READ_REQUEST, 0, 0, 8);
	assert_silence(near);
}

TEST(a_destroyed_target_gives_its_entry_back)
{
	struct drv_qp *qp = target();

	drv_post_recv(qp, 0, 2 * PATH_MTU);
	peer_send(qp, SEND_FIRST, 0, 0, PATH_MTU);
	drv_destroy(near, RNIC_CMD_DESTROY_QP, qp->qpn);
	assert_int_equal(assert_received(qp, 0, RNIC_WC_FLUSH_ERR).srqn, qp->rq->id);
	drv_destroy(near, RNIC_CMD_DESTROY_SRQ, qp->rq->id);
	assert_no_event(near->async_eq);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(names_the_srq_in_every_request),
		CASE(each_end_takes_only_its_own_half),
		CASE(works_with_a_target_that_stays_in_rtr),
		CASE(completes_on_the_named_srqs_cq_and_works_in_its_pd),
		CASE(refuses_an_srq_that_is_not_of_its_domain),
		CASE(a_plain_srq_is_not_in_domain_0),
		CASE(refuses_a_change_of_srq_in_mid_message),
		CASE(destroying_an_srq_fails_only_the_targets_in_mid_message),
		CASE(a_read_is_not_repeated_once_its_srq_is_gone),
		CASE(a_destroyed_target_gives_its_entry_back),
	};

	return cases_run("xrc", cases, COUNT_OF(cases));
}
