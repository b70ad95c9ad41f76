// SPDX-License-Identifier: GPL-2.0-only
/* Shared receive queues of kernel consumers. */

#include "fake.h"

KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_srq, ib_destroy_srq, struct ib_srq *);

static struct ib_srq *rnic_try_srq(struct kunit *test, struct ib_srq_attr *attr)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_srq_init_attr init = {
		.event_handler = rnic_fake_on_event,
		.srq_context = verbs,
		.attr = *attr,
	};
	struct ib_srq *srq = ib_create_srq(verbs->pd, &init);

	if (!IS_ERR(srq))
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_srq, srq), 0);
	*attr = init.attr;
	return srq;
}

static int rnic_srq_recv(struct ib_srq *srq, u64 wr_id)
{
	struct ib_sge sge = { .length = 64 };
	const struct ib_recv_wr wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 };

	return ib_post_srq_recv(srq, &wr, NULL);
}

/* Each receive's wr_id is its index in the ring. */
static struct ib_srq *rnic_full_srq(struct kunit *test)
{
	struct ib_srq_attr attr = { .max_wr = RNIC_FAKE_WQ_ENTRIES, .max_sge = 1 };
	struct ib_srq *srq = rnic_try_srq(test, &attr);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, srq);
	for (int i = 0; i < RNIC_FAKE_WQ_ENTRIES; i++)
		KUNIT_ASSERT_EQ(test, rnic_srq_recv(srq, i), 0);
	KUNIT_ASSERT_EQ(test, rnic_srq_recv(srq, 0), -ENOMEM);
	return srq;
}

/* Returns a QP in INIT. */
static struct ib_qp *rnic_qp_on(struct kunit *test, struct ib_srq *srq, struct ib_cq *cq)
{
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, IB_QPT_RC);
	struct ib_qp *qp;

	init.srq = srq;
	init.send_cq = cq;
	init.recv_cq = cq;
	qp = rnic_fake_create_qp(test, &init);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_EXPECT_EQ(test, init.cap.max_recv_wr, 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_move(qp, IB_QPS_INIT), 0);
	return qp;
}

/* The completion that the device writes once @qp has filled the entry at @index. */
static struct rnic_cqe rnic_srq_cqe(struct ib_qp *qp, u32 index)
{
	struct rnic_srq *srq = to_rnic_srq(qp->srq);
	const struct rnic_recv_wqe *wqe = rnic_ring_entry(&srq->queue.kernel.ring, index);

	return (struct rnic_cqe) {
		.qpn = cpu_to_le32(qp->qp_num),
		.wqe = wqe->tag,
		.byte_len = cpu_to_le32(64),
		.opcode = RNIC_CQE_RECV,
		.flags = RNIC_CQE_WITH_SRQ,
		.srqn = cpu_to_le32(srq->obj.id),
	};
}

static void rnic_srq_complete(struct kunit *test, struct ib_qp *qp, u32 index)
{
	const struct rnic_cqe cqe = rnic_srq_cqe(qp, index);

	rnic_fake_write_cqe(test, &cqe);
}

static void srq_is_sized_within_the_limits(struct kunit *test)
{
	struct ib_srq_attr bad[] = { { 0, 1 }, { 1025, 1 }, { 1, 9 }, { 1, U32_MAX } };
	struct ib_srq_attr attr = { .max_wr = 5, .max_sge = 2 };
	struct rnic_fake_verbs *verbs = test->priv;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_try_srq(test, &bad[i])), -EINVAL);

	for (u32 i = 0; i < verbs->fake->dev.limits.max_srq; i++)
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, rnic_try_srq(test, &attr));
	KUNIT_EXPECT_EQ(test, attr.max_wr, 8);
	KUNIT_EXPECT_EQ(test, attr.max_sge, 3);
	KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_try_srq(test, &attr)), -ENOMEM);
}

static void shared_receives_complete_in_any_order(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_srq *srq = rnic_full_srq(test);
	struct ib_qp *slow = rnic_qp_on(test, srq, verbs->cq);
	struct ib_qp *fast = rnic_qp_on(test, srq, verbs->cq);
	const struct rnic_cqe first = rnic_srq_cqe(slow, 0);

	KUNIT_EXPECT_EQ(test, rnic_fake_recv(slow, 0, 0), -EINVAL);

	/* One QP holds the first entry while the other goes round the ring. */
	for (u32 i = 1; i < 3 * RNIC_FAKE_WQ_ENTRIES; i++) {
		u32 next = i - 1 + RNIC_FAKE_WQ_ENTRIES;

		rnic_srq_complete(test, fast, i);
		KUNIT_EXPECT_PTR_EQ(test, rnic_expect_wc(test, i, IB_WC_SUCCESS).qp, fast);
		KUNIT_ASSERT_EQ(test, rnic_srq_recv(srq, next), 0);
		KUNIT_EXPECT_EQ(test, rnic_fake_doorbell(verbs->fake, RNIC_DB_SRQ),
				rnic_doorbell(to_rnic_srq(srq)->obj.id, next + 1));
		KUNIT_EXPECT_EQ(test, rnic_srq_recv(srq, 0), -ENOMEM);
	}

	rnic_fake_write_cqe(test, &first);
	KUNIT_EXPECT_PTR_EQ(test, rnic_expect_wc(test, 0, IB_WC_SUCCESS).qp, slow);
}

static void purged_completions_return_their_tags(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_srq *srq = rnic_full_srq(test);
	struct ib_qp *destroyed = rnic_qp_on(test, srq, verbs->cq);
	struct ib_qp *reset = rnic_qp_on(test, srq, verbs->cq);

	rnic_srq_complete(test, destroyed, 0);
	rnic_srq_complete(test, reset, 1);
	rnic_srq_complete(test, rnic_qp_on(test, srq, verbs->cq), 2);
	rnic_fake_destroy_qp(test, destroyed);
	KUNIT_ASSERT_EQ(test, rnic_fake_move(reset, IB_QPS_RESET), 0);

	KUNIT_EXPECT_EQ(test, rnic_srq_recv(srq, 4), 0);
	KUNIT_EXPECT_EQ(test, rnic_srq_recv(srq, 5), 0);
	KUNIT_EXPECT_EQ(test, rnic_srq_recv(srq, 6), -ENOMEM);
	rnic_expect_wc(test, 2, IB_WC_SUCCESS);
	rnic_expect_no_wc(test);
}

static void bad_shared_completions_are_not_delivered(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_qp *qp = rnic_qp_on(test, rnic_full_srq(test), verbs->cq);
	struct rnic_cqe cqe;

	rnic_srq_complete(test, qp, 0);
	rnic_expect_wc(test, 0, IB_WC_SUCCESS);

	rnic_srq_complete(test, qp, 0);
	cqe = rnic_srq_cqe(qp, 1);
	cqe.byte_len = cpu_to_le32(65);
	rnic_fake_write_cqe(test, &cqe);
	cqe = rnic_srq_cqe(qp, 1);
	cqe.wqe = cpu_to_le32(RNIC_FAKE_WQ_ENTRIES);
	rnic_fake_write_cqe(test, &cqe);

	rnic_expect_no_wc(test);
	KUNIT_EXPECT_TRUE(test, rnic_fake_halted(verbs->fake));
}

static void limit_is_armed_and_announced(struct kunit *test)
{
	struct ib_srq_attr attr = { .srq_limit = RNIC_FAKE_WQ_ENTRIES + 1 };
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_srq *srq = rnic_full_srq(test);
	u32 srqn = to_rnic_srq(srq)->obj.id;
	const struct rnic_srq_limit want = { cpu_to_le32(srqn), cpu_to_le32(2) };

	KUNIT_EXPECT_EQ(test, ib_modify_srq(srq, &attr, IB_SRQ_LIMIT), -EINVAL);
	KUNIT_EXPECT_EQ(test, ib_modify_srq(srq, &attr, IB_SRQ_MAX_WR), -EOPNOTSUPP);

	attr.srq_limit = 2;
	KUNIT_ASSERT_EQ(test, ib_modify_srq(srq, &attr, IB_SRQ_LIMIT), 0);
	KUNIT_EXPECT_EQ(test, le16_to_cpu(verbs->fake->last.opcode), RNIC_CMD_ARM_SRQ);
	KUNIT_EXPECT_MEMEQ(test, verbs->fake->last.data, &want, sizeof(want));

	rnic_fake_event(verbs->fake, RNIC_EVENT_SRQ_LIMIT, srqn + 1);
	rnic_fake_event(verbs->fake, RNIC_EVENT_SRQ_LIMIT, srqn);
	KUNIT_EXPECT_EQ(test, verbs->events, 1);
	KUNIT_EXPECT_EQ(test, verbs->last_event, IB_EVENT_SRQ_LIMIT_REACHED);
}

static void dead_device_drains_a_qp_on_an_srq(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_cq *cq;
	struct ib_qp *qp;

	cq = rnic_fake_polled_cq(test, IB_POLL_WORKQUEUE);
	qp = rnic_qp_on(test, rnic_full_srq(test), cq);

	rnic_fake_hang(verbs->fake);
	ib_drain_qp(qp);
	flush_workqueue(verbs->fake->dev.wq);
	KUNIT_EXPECT_EQ(test, verbs->events, 1);
	KUNIT_EXPECT_EQ(test, verbs->last_event, IB_EVENT_QP_LAST_WQE_REACHED);
}

static void halt_gives_the_last_wqe_events_still_owed(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_srq *srq = rnic_full_srq(test);
	struct ib_qp *reported = rnic_qp_on(test, srq, verbs->cq);
	struct ib_qp *unreported = rnic_qp_on(test, srq, verbs->cq);
	struct ib_qp *plain = rnic_fake_qp(test, IB_QPT_RC);

	KUNIT_ASSERT_EQ(test, rnic_fake_move(reported, IB_QPS_ERR), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_move(unreported, IB_QPS_ERR), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_move(plain, IB_QPS_ERR), 0);
	rnic_fake_event(verbs->fake, RNIC_EVENT_QP_LAST_WQE, reported->qp_num);
	flush_workqueue(verbs->fake->dev.wq);
	KUNIT_EXPECT_FALSE(test, completion_done(&unreported->srq_completion));

	rnic_halt(&verbs->fake->dev);
	flush_work(&verbs->fake->dev.health.halt_work);
	flush_workqueue(verbs->fake->dev.wq);
	KUNIT_EXPECT_TRUE(test, completion_done(&unreported->srq_completion));
	KUNIT_EXPECT_EQ(test, verbs->events, 2);
}

static struct kunit_case rnic_srq_cases[] = {
	KUNIT_CASE(srq_is_sized_within_the_limits),
	KUNIT_CASE(shared_receives_complete_in_any_order),
	KUNIT_CASE(purged_completions_return_their_tags),
	KUNIT_CASE(bad_shared_completions_are_not_delivered),
	KUNIT_CASE(limit_is_armed_and_announced),
	KUNIT_CASE(dead_device_drains_a_qp_on_an_srq),
	KUNIT_CASE(halt_gives_the_last_wqe_events_still_owed),
	{}
};

static struct kunit_suite rnic_srq_suite = {
	.name = "roce_nic_srq",
	.init = rnic_fake_verbs_init,
	.test_cases = rnic_srq_cases,
};

kunit_test_suite(rnic_srq_suite);
