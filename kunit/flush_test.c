// SPDX-License-Identifier: GPL-2.0-only
/* Flushing and teardown when the device will not do its part. */

#include "fake.h"

static const struct rnic_failure_mode {
	const char *name;
	u32 status;
} failure_modes[] = {
	{ "command time-out", RNIC_STATUS_READY },
	{ "fatal error", RNIC_STATUS_FATAL },
	{ "all ones", U32_MAX },
};

KUNIT_ARRAY_PARAM_DESC(failure_modes, failure_modes, name);

/* A time-out is left for the next command to find. */
static void rnic_inject_failure(struct kunit *test, struct rnic_fake *fake)
{
	const struct rnic_failure_mode *mode = test->param_value;

	rnic_fake_hang(fake);
	*rnic_fake_reg(fake, RNIC_REG_STATUS) = cpu_to_le32(mode->status);
	rnic_check_health(&fake->dev);
	KUNIT_EXPECT_EQ(test, rnic_fake_halted(fake), mode->status != RNIC_STATUS_READY);
}

static void rnic_expect_cq_event(struct kunit *test, struct rnic_fake_verbs *verbs)
{
	KUNIT_EXPECT_GT(test, wait_for_completion_timeout(&verbs->cq_event, RNIC_FAKE_TIMEOUT), 0);
}

static void dead_device_flushes_each_request_once(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;

	for (int i = 0; i < RNIC_FAKE_WQ_ENTRIES; i++) {
		KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, i), 0);
		KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 100 + i, 0), 0);
	}
	rnic_fake_complete(test, qp, RNIC_WQE_WRITE, 0);
	ib_req_notify_cq(verbs->cq, IB_CQ_NEXT_COMP);

	rnic_inject_failure(test, verbs->fake);
	KUNIT_ASSERT_EQ(test, rnic_fake_move(qp, IB_QPS_ERR), 0);
	rnic_expect_cq_event(test, verbs);

	/* What the device did finish keeps its result. */
	rnic_expect_wc(test, 0, IB_WC_SUCCESS);
	for (int i = 1; i < RNIC_FAKE_WQ_ENTRIES; i++)
		KUNIT_EXPECT_PTR_EQ(test, rnic_expect_wc(test, i, IB_WC_WR_FLUSH_ERR).qp, qp);
	for (int i = 0; i < RNIC_FAKE_WQ_ENTRIES; i++)
		rnic_expect_wc(test, 100 + i, IB_WC_WR_FLUSH_ERR);
	rnic_expect_no_wc(test);

	ib_req_notify_cq(verbs->cq, IB_CQ_NEXT_COMP);
	KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, 200), 0);
	rnic_expect_cq_event(test, verbs);
	rnic_expect_wc(test, 200, IB_WC_WR_FLUSH_ERR);
}

/* ib_drain_qp() returns only once its two requests have been flushed and announced. */
static void dead_device_drains_and_destroys(struct kunit *test)
{
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, IB_QPT_UD);
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_qp_attr attr;
	struct ib_cq *cq;
	struct ib_qp *qp;
	struct ib_pd *pd;

	cq = rnic_fake_polled_cq(test, IB_POLL_SOFTIRQ);
	init.send_cq = cq;
	init.recv_cq = cq;
	qp = rnic_fake_create_qp(test, &init);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_ASSERT_EQ(test, rnic_fake_move(qp, IB_QPS_INIT), 0);
	pd = ib_alloc_pd(verbs->ibdev, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pd);

	rnic_inject_failure(test, verbs->fake);
	ib_drain_qp(qp);
	KUNIT_EXPECT_EQ(test, rnic_wq_ring(&to_rnic_qp(qp)->sq)->consumer, 1);
	KUNIT_EXPECT_EQ(test, rnic_wq_ring(&to_rnic_qp(qp)->rq)->consumer, 1);

	KUNIT_EXPECT_EQ(test, ib_query_qp(qp, &attr, 0, &init), 0);
	KUNIT_EXPECT_EQ(test, attr.qp_state, IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, rnic_fake_move(qp, IB_QPS_RESET), 0);
	KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_fake_create_qp(test, &init)), -EIO);

	rnic_fake_destroy_qp(test, qp);
	rnic_fake_free_polled_cq(test, cq);
	KUNIT_EXPECT_EQ(test, ib_dealloc_pd_user(pd, NULL), 0);
	KUNIT_EXPECT_TRUE(test, xa_empty(&to_rnic_rdma(verbs->ibdev)->qps.objects));
}

static void live_device_is_left_to_flush(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;

	KUNIT_ASSERT_EQ(test, rnic_fake_move(qp, IB_QPS_ERR), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, 1), 0);
	KUNIT_EXPECT_EQ(test, rnic_fake_doorbell(verbs->fake, RNIC_DB_SEND),
			rnic_doorbell(qp->qp_num, 1));
	rnic_expect_no_wc(test);
}

static void broken_cq_flushes_only_stopped_qps(struct kunit *test)
{
	struct ib_qp *running = rnic_fake_qp(test, IB_QPT_RC);
	struct ib_qp *stopped = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;

	KUNIT_ASSERT_EQ(test, rnic_fake_recv(running, 1, 0), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_recv(stopped, 2, 0), 0);
	ib_req_notify_cq(verbs->cq, IB_CQ_NEXT_COMP);

	rnic_fake_event(verbs->fake, RNIC_EVENT_CQ_ERROR, to_rnic_cq(verbs->cq)->obj.id);
	KUNIT_EXPECT_EQ(test, verbs->events, 1);
	KUNIT_EXPECT_EQ(test, verbs->last_event, IB_EVENT_CQ_ERR);
	rnic_expect_no_wc(test);

	KUNIT_ASSERT_EQ(test, rnic_fake_move(stopped, IB_QPS_ERR), 0);
	rnic_expect_cq_event(test, verbs);
	rnic_expect_wc(test, 2, IB_WC_WR_FLUSH_ERR);
	rnic_expect_no_wc(test);
}

static void unarmed_cq_gets_no_event(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;

	rnic_halt(&verbs->fake->dev);
	flush_work(&verbs->fake->dev.health.halt_work);
	KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, 1), 0);
	flush_work(&to_rnic_cq(verbs->cq)->flush_work);

	KUNIT_EXPECT_FALSE(test, completion_done(&verbs->cq_event));
	KUNIT_EXPECT_GT(test, ib_req_notify_cq(verbs->cq,
					       IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS), 0);
}

static struct kunit_case rnic_flush_cases[] = {
	KUNIT_CASE_PARAM(dead_device_flushes_each_request_once, failure_modes_gen_params),
	KUNIT_CASE_PARAM(dead_device_drains_and_destroys, failure_modes_gen_params),
	KUNIT_CASE(live_device_is_left_to_flush),
	KUNIT_CASE(broken_cq_flushes_only_stopped_qps),
	KUNIT_CASE(unarmed_cq_gets_no_event),
	{}
};

static struct kunit_suite rnic_flush_suite = {
	.name = "roce_nic_flush",
	.init = rnic_fake_verbs_init,
	.test_cases = rnic_flush_cases,
};

kunit_test_suite(rnic_flush_suite);
