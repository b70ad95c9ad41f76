// SPDX-License-Identifier: GPL-2.0-or-later
/* Shared receive queues. */
#include "harness/peer.h"

/* The QPs made on near from now on use it. */
static struct bm_ring *share(uint32_t pd)
{
	near->shape.srq = drv_create_srq(near, pd, NULL, 0);
	return near->shape.srq;
}

static void assert_taken(struct drv_qp *qp, uint32_t index, uint8_t status)
{
	struct rnic_cqe cqe = assert_received(qp, index, status);

	assert_true(cqe.flags & RNIC_CQE_WITH_SRQ);
	assert_int_equal(cqe.srqn, qp->rq->id);
}

static uint8_t arm(const struct bm_ring *srq, uint32_t limit)
{
	const struct rnic_srq_limit in = { srq->id, limit };

	return drv_status(near, RNIC_CMD_ARM_SRQ, &in, sizeof(in));
}

static void assert_limit(const struct bm_ring *srq, uint32_t limit)
{
	const struct rnic_cmd_slot *slot = drv_object_command(near, RNIC_CMD_QUERY_SRQ, srq->id);
	const struct rnic_srq_limit expected = { srq->id, limit };

	assert_int_equal(slot->out_length, sizeof(expected));
	assert_memory_equal(slot->data, &expected, sizeof(expected));
}

TEST(serves_every_type_of_qp)
{
	static const uint8_t types[] = { RNIC_QP_RC, RNIC_QP_UC, RNIC_QP_UD };

	share(DRV_PD);
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		struct pair pair = rig_pair(types[i]);

		assert_pair_works((struct pair){ pair.b, pair.a });
	}
}

TEST(hands_out_in_order_and_completes_in_any)
{
	struct drv_qp *slow, *quick;

	share(DRV_PD);
	slow = peer_qp();
	quick = peer_qp();
	drv_post_recv(slow, 0, 2 * PATH_MTU);
	drv_post_recv(quick, 0, 8);
	peer_send(slow, SEND_FIRST, 0, 0, PATH_MTU);
	peer_send(quick, SEND_ONLY, 0, 0, 8);
	assert_answer(quick, ACK_PLAIN, 0);
	assert_taken(quick, 1, RNIC_WC_SUCCESS);
	peer_send(quick, SEND_ONLY, 1, 0, 8);
	assert_answer(quick, NAK_RNR | quick->attr.min_rnr_timer, 1);
	peer_send(slow, SEND_LAST, 1, PATH_MTU, 8);
	assert_taken(slow, 0, RNIC_WC_SUCCESS);
	assert_landed(slow->mr, 0, peer_data(0), PATH_MTU + 8);
	assert_landed(quick->mr, 0, peer_data(0), 8);
}

TEST(receives_in_its_own_pd_and_leaves_remote_keys_in_the_qps)
{
	struct drv_mr *own, *shared = drv_create_mr(near, 64, DRV_PD + 1, DRV_ALL_ACCESS);
	struct drv_qp *qp;

	share(DRV_PD + 1);
	qp = peer_qp();
	own = qp->mr;
	qp->mr = shared;
	drv_post_recv(qp, 0, 8);
	qp->mr = own;
	drv_post_recv(qp, 0, 8);

	peer_send(qp, SEND_ONLY, 0, 0, 8);
	assert_taken(qp, 0, RNIC_WC_SUCCESS);
	assert_landed(shared, 0, peer_data(0), 8);
	peer_send(qp, WRITE_ONLY, 1, 16, 8);
	peer_send(qp, SEND_ONLY, 2, 0, 8);
	assert_taken(qp, 1, RNIC_WC_LOC_PROT_ERR);
	assert_landed(own, 16, peer_data(16), 8);
}

TEST(raises_its_limit_once)
{
	struct bm_ring *srq = share(DRV_PD);
	struct drv_qp *qp = peer_qp();

	for (int i = 0; i < 4; i++)
		drv_post_recv(qp, 0, 8);
	assert_int_equal(arm(srq, srq->entries), RNIC_CMD_OK);
	assert_int_equal(arm(srq, 3), RNIC_CMD_OK);
	assert_int_equal(arm(srq, srq->entries + 1), RNIC_CMD_BAD_PARAM);
	for (int psn = 0; psn < 4; psn++) {
		assert_limit(srq, psn < 2 ? 3 : 0);
		peer_send(qp, SEND_ONLY, psn, 0, 8);
		if (psn == 1)
			assert_event(near->async_eq, RNIC_EVENT_SRQ_LIMIT, srq->id);
		assert_no_event(near->async_eq);
	}
}

/* Moves @srq to a new ring, with its entries from @first on. */
static uint8_t resize(struct bm_ring *srq, uint8_t log_entries, uint32_t first)
{
	struct bm_ring *ring = drv_ring_alloc(near, srq->id, log_entries, srq->desc.log_stride, 0);
	const struct rnic_cmd_resize in = { .id = srq->id, .ring = ring->desc };
	uint8_t status;

	for (ring->producer = first; ring->producer != srq->producer; ring->producer++)
		memcpy(bm_ring_entry(ring, ring->producer), bm_ring_entry(srq, ring->producer),
		       (size_t)1 << srq->desc.log_stride);
	status = drv_status(near, RNIC_CMD_RESIZE_SRQ, &in, sizeof(in));
	if (status == RNIC_CMD_OK) {
		memset(srq->data, 0xff, (size_t)srq->entries << srq->desc.log_stride);
		*srq = *ring;
	}
	return status;
}

TEST(grows_and_shrinks_around_its_entries)
{
	struct bm_ring *srq;
	struct drv_qp *qp;
	uint32_t done = 0;

	near->shape.log_wqes = 2;
	srq = share(DRV_PD);
	qp = peer_qp();
	for (int log = 3; log >= 1; log--) {
		while (srq->producer - done < srq->entries)
			drv_post_recv(qp, srq->producer, 1);
		assert_int_equal(resize(srq, 0, done), RNIC_CMD_BAD_PARAM);
		for (; srq->producer - done > 2; done++) {
			peer_send(qp, SEND_ONLY, (int)done, done, 1);
			assert_taken(qp, done, RNIC_WC_SUCCESS);
		}
		assert_int_equal(resize(srq, log, done), RNIC_CMD_OK);
	}
	assert_int_equal(done, 10);
	assert_landed(qp->mr, 0, peer_data(0), done);
	assert_counter(near, BAD_DOORBELL, 0);
	drv_post_recv(qp, 0, 1);
	assert_counter(near, BAD_DOORBELL, 1);
}

#define DESTROYED	0xff

static const struct end_row {
	const char *name;
	uint8_t type, opcode, state;
} end_rows[] = {
	{ "RC in ERR", RNIC_QP_RC, SEND_FIRST, RNIC_QPS_ERR },
	{ "RC in RESET", RNIC_QP_RC, SEND_FIRST, RNIC_QPS_RESET },
	{ "RC destroyed", RNIC_QP_RC, SEND_FIRST, DESTROYED },
	{ "UC in RESET", RNIC_QP_UC, SEND_FIRST, RNIC_QPS_RESET },
	{ "UD in ERR, after too long a datagram", RNIC_QP_UD, DATAGRAM, RNIC_QPS_ERR },
};

TEST(gets_back_only_the_entry_taken_by)
{
	const struct end_row *row = *state;
	struct drv_qp *qp, *other;

	share(DRV_PD);
	qp = peer_qp_in(row->type, RNIC_QPS_RTS);
	other = peer_qp();
	drv_post_recv(qp, 0, PATH_MTU + 1);
	drv_post_recv(other, 0, 8);
	peer_send(qp, row->opcode, 0, 0, PATH_MTU);
	assert_no_completion(qp);

	near->host.memory.recording = true;
	if (row->state == DESTROYED)
		drv_destroy(near, RNIC_CMD_DESTROY_QP, qp->qpn);
	else
		drv_enter(qp, row->state);
	assert_taken(qp, 0, RNIC_WC_FLUSH_ERR);
	assert_no_completion(qp);
	if (row->state == RNIC_QPS_ERR) {
		assert_event(near->async_eq, RNIC_EVENT_QP_LAST_WQE, qp->qpn);
		assert_true(memory_write_rank(&near->host.memory, near->async_eq->data, 1) >
			    memory_write_rank(&near->host.memory, qp->recv_cq->data, 1));
	}
	assert_no_event(near->async_eq);
	peer_send(other, SEND_ONLY, 0, 0, 8);
	assert_taken(other, 1, RNIC_WC_SUCCESS);
}

TEST(the_last_wqe_comes_once_for_each_failure)
{
	struct drv_qp *qp;

	share(DRV_PD);
	qp = peer_qp();
	for (int lap = 0; lap < 2; lap++) {
		drv_enter(qp, RNIC_QPS_ERR);
		assert_event(near->async_eq, RNIC_EVENT_QP_LAST_WQE, qp->qpn);
		drv_enter(qp, RNIC_QPS_ERR);
		drv_post(qp, RNIC_WQE_SEND, 0, 8);
		assert_sent(qp, 0, RNIC_WC_FLUSH_ERR);
		assert_no_event(near->async_eq);
		drv_enter(qp, RNIC_QPS_RESET);
	}
}

TEST(takes_only_its_own_doorbell)
{
	struct bm_ring *srq = share(DRV_PD);
	struct drv_qp *qp = peer_qp();
	struct host *host = &near->host;

	host_doorbell(host, DRV_DOORBELL_PAGE + 1, RNIC_DB_SRQ, rnic_doorbell(srq->id, 1));
	host_doorbell(host, DRV_DOORBELL_PAGE, RNIC_DB_SRQ, rnic_doorbell(srq->id + 1, 1));
	host_doorbell(host, DRV_DOORBELL_PAGE, RNIC_DB_RECV, rnic_doorbell(qp->qpn, 1));
	assert_counter(near, BAD_DOORBELL, 3);
	peer_send(qp, SEND_ONLY, 0, 0, 8);
	assert_counter(near, OUT_OF_BUFFER, 1);
}

TEST(outlives_its_qps)
{
	struct bm_ring *srq = share(DRV_PD);
	struct drv_qp *qp = peer_qp();

	assert_int_equal(drv_object_status(near, RNIC_CMD_DESTROY_SRQ, srq->id), RNIC_CMD_IN_USE);
	drv_destroy(near, RNIC_CMD_DESTROY_QP, qp->qpn);
	drv_destroy(near, RNIC_CMD_DESTROY_SRQ, srq->id);
	assert_int_equal(arm(srq, 1), RNIC_CMD_NO_OBJECT);
	assert_int_equal(resize(srq, 1, 0), RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_object_status(near, RNIC_CMD_QUERY_SRQ, srq->id), RNIC_CMD_NO_OBJECT);
}

TEST(keeps_an_entry_whose_completion_is_lost_for_the_next_qp)
{
	const uint8_t log_cqes = near->shape.log_cqes;
	struct drv_qp *good, *cramped[2];

	share(DRV_PD);
	good = peer_qp();
	near->shape.log_cqes = 0;
	for (size_t i = 0; i < COUNT_OF(cramped); i++) {
		cramped[i] = peer_qp();
		drv_post_recv(good, 0, 8);
		peer_send(cramped[i], SEND_ONLY, 0, 0, 0);
	}
	near->shape.log_cqes = log_cqes;
	drv_post_recv(good, 0, 2 * PATH_MTU);
	drv_post_recv(good, 0x4000, 8);
	peer_send(cramped[0], SEND_FIRST, 1, 0, PATH_MTU);
	peer_send(cramped[1], SEND_ONLY, 1, 0, 0);
	drv_enter(cramped[0], RNIC_QPS_RESET);
	assert_counter(near, CQ_OVERFLOW, 2);

	peer_send(good, SEND_ONLY, 0, 16, 8);
	assert_taken(good, 3, RNIC_WC_SUCCESS);
	assert_memory_equal(good->mr->data + 0x4000, peer_data(16), 8);
	peer_send(good, SEND_ONLY, 1, 0, 8);
	assert_taken(good, 2, RNIC_WC_SUCCESS);
	peer_send(good, SEND_ONLY, 2, 0, 8);
	assert_counter(near, OUT_OF_BUFFER, 1);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(serves_every_type_of_qp),
		CASE(hands_out_in_order_and_completes_in_any),
		CASE(receives_in_its_own_pd_and_leaves_remote_keys_in_the_qps),
		CASE(raises_its_limit_once),
		CASE(grows_and_shrinks_around_its_entries),
		TABLE(gets_back_only_the_entry_taken_by, end_rows),
		CASE(the_last_wqe_comes_once_for_each_failure),
		CASE(takes_only_its_own_doorbell),
		CASE(outlives_its_qps),
		CASE(keeps_an_entry_whose_completion_is_lost_for_the_next_qp),
	};

	return cases_run("srq", cases, COUNT_OF(cases));
}
