// SPDX-License-Identifier: GPL-2.0-only
/* What a reset ends, and what it makes again. */

#include <rdma/ib_mad.h>

#include "../drivers/roce_nic/rdma/mr.h"
#include "fake.h"

static struct rnic_rdma *rnic_test_rdma(struct kunit *test)
{
	return to_rnic_rdma(((struct rnic_fake_verbs *)test->priv)->ibdev);
}

static void rnic_take_down(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;

	rnic_objects_lose(rnic_test_rdma(test));
	verbs->cqes = 0;
	memset(verbs->fake->doorbells, 0, RNIC_PAGE_SIZE);
}

/* The fake's command ring goes on from where it was. */
static int rnic_bring_up(struct kunit *test)
{
	struct rnic_rdma *rdma = rnic_test_rdma(test);

	rnic_counters_start(rdma->dev);
	rnic_health_start(rdma->dev);
	return rnic_objects_restore(rdma);
}

static void rnic_reset(struct kunit *test)
{
	rnic_take_down(test);
	KUNIT_ASSERT_EQ(test, rnic_bring_up(test), 0);
}

static void a_cq_flushes_old_qps_and_serves_new_ones(struct kunit *test)
{
	struct ib_qp *old = rnic_fake_qp(test, IB_QPT_RC), *new;
	struct rnic_fake_verbs *verbs = test->priv;
	u32 commands;

	KUNIT_ASSERT_EQ(test, rnic_fake_send(old, 1), 0);
	rnic_fake_complete(test, old, RNIC_WQE_WRITE, 0);
	rnic_expect_wc(test, 1, IB_WC_SUCCESS);
	KUNIT_ASSERT_EQ(test, rnic_fake_send(old, 2), 0);
	rnic_reset(test);

	new = rnic_fake_qp(test, IB_QPT_RC);
	KUNIT_ASSERT_EQ(test, rnic_fake_send(new, 3), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_send(old, 4), 0);
	KUNIT_EXPECT_EQ(test, rnic_fake_doorbell(verbs->fake, RNIC_DB_SEND),
			rnic_doorbell(new->qp_num, 1));
	rnic_expect_wc(test, 2, IB_WC_WR_FLUSH_ERR);
	rnic_expect_wc(test, 4, IB_WC_WR_FLUSH_ERR);
	rnic_expect_no_wc(test);
	rnic_fake_complete(test, new, RNIC_WQE_WRITE, 0);
	rnic_expect_wc(test, 3, IB_WC_SUCCESS);

	commands = verbs->fake->commands;
	KUNIT_EXPECT_EQ(test, rnic_fake_move(old, IB_QPS_RESET), 0);
	KUNIT_EXPECT_EQ(test, rnic_fake_move(old, IB_QPS_INIT), -EIO);
	rnic_fake_destroy_qp(test, old);
	KUNIT_EXPECT_EQ(test, verbs->fake->commands, commands);
}

static struct ib_qp *rnic_ready_gsi(struct kunit *test)
{
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, IB_QPT_GSI);
	struct ib_qp *qp = rnic_fake_create_qp(test, &init);
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT };

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_ASSERT_EQ(test, rnic_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_QKEY,
					     NULL), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_move(qp, IB_QPS_RTR), 0);
	attr.qp_state = IB_QPS_RTS;
	KUNIT_ASSERT_EQ(test, rnic_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN, NULL), 0);
	return qp;
}

static void qp1_keeps_its_requests_wherever_its_ring_stood(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_qp *qp = rnic_ready_gsi(test);
	struct rnic_ring *ring = rnic_wq_ring(&to_rnic_qp(qp)->rq);
	u32 posted = 0, done = 0;

	for (u32 turn = 1; turn <= RNIC_FAKE_WQ_ENTRIES; turn++) {
		/* Each receive is as long as its wr_id. */
		for (; posted - done < RNIC_FAKE_WQ_ENTRIES; posted++)
			KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, posted, posted), 0);

		rnic_take_down(test);
		KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, 100), 0);
		rnic_expect_no_wc(test);
		KUNIT_ASSERT_EQ(test, rnic_bring_up(test), 0);

		KUNIT_EXPECT_EQ(test, verbs->fake->qps[RNIC_GSI_QPN].state, RNIC_QPS_RTS);
		KUNIT_EXPECT_EQ(test, le32_to_cpu(verbs->fake->qps[RNIC_GSI_QPN].qkey),
				IB_QP1_QKEY);
		KUNIT_EXPECT_EQ(test, rnic_fake_doorbell(verbs->fake, RNIC_DB_RECV),
				rnic_doorbell(RNIC_GSI_QPN, RNIC_FAKE_WQ_ENTRIES));
		KUNIT_EXPECT_EQ(test, rnic_fake_doorbell(verbs->fake, RNIC_DB_SEND),
				rnic_doorbell(RNIC_GSI_QPN, 1));
		rnic_fake_complete(test, qp, RNIC_WQE_WRITE, 0);
		rnic_expect_wc(test, 100, IB_WC_SUCCESS);

		for (u32 index = 0; index < turn; index++, done++) {
			const struct rnic_recv_wqe *wqe = rnic_ring_entry(ring, index);
			const struct rnic_sge *sge = (const void *)(wqe + 1);

			KUNIT_EXPECT_EQ(test, le32_to_cpu(wqe->tag), index);
			KUNIT_EXPECT_EQ(test, le32_to_cpu(sge->length), done);
			rnic_fake_complete(test, qp, RNIC_CQE_RECV, index);
			rnic_expect_wc(test, done, IB_WC_SUCCESS);
		}
	}
}

static void qp1s_sends_do_not_wait_for_ever(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_qp *qp = rnic_ready_gsi(test);

	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 1, 0), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, 2), 0);
	ib_req_notify_cq(verbs->cq, IB_CQ_NEXT_COMP);
	rnic_take_down(test);

	flush_delayed_work(&rnic_test_rdma(test)->gsi_flush_work);
	KUNIT_EXPECT_GT(test, wait_for_completion_timeout(&verbs->cq_event, RNIC_FAKE_TIMEOUT), 0);
	rnic_expect_wc(test, 2, IB_WC_WR_FLUSH_ERR);
	rnic_expect_no_wc(test);
}

static void qp1s_sends_do_not_wait_for_ever_after_a_failed_restart(struct kunit *test)
{
	struct rnic_rdma *rdma = rnic_test_rdma(test);
	struct ib_qp *qp = rnic_ready_gsi(test);

	rnic_take_down(test);
	KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, 1), 0);
	rnic_health_start(rdma->dev);
	rnic_health_stop(rdma->dev);
	KUNIT_ASSERT_EQ(test, rnic_objects_restore(rdma), -EIO);
	rnic_take_down(test);

	flush_delayed_work(&rdma->gsi_flush_work);
	rnic_expect_wc(test, 1, IB_WC_WR_FLUSH_ERR);
}

static void no_device_memory_is_given_out_during_a_restart(struct kunit *test)
{
	struct rnic_rdma *rdma = rnic_test_rdma(test);
	struct ib_dm_alloc_attr attr = {};

	rnic_take_down(test);
	rnic_health_start(rdma->dev);
	KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_alloc_dm(&rdma->ibdev, NULL, &attr, NULL)), -EIO);
}

static void a_restart_that_is_refused_can_be_tried_again(struct kunit *test)
{
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_qp *qp = rnic_ready_gsi(test);
	unsigned int nth;

	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 1, 0), 0);
	for (nth = 1;; nth++) {
		rnic_take_down(test);
		verbs->fake->refuse_nth = nth;
		if (!rnic_bring_up(test))
			break;
		KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_fake_create_qp(test, &init)), -EIO);
	}
	verbs->fake->refuse_nth = 0;

	/* The PD's region, the CQ, and QP1 with its three states. */
	KUNIT_EXPECT_EQ(test, nth - 1, 6);
	rnic_fake_complete(test, qp, RNIC_CQE_RECV, 0);
	rnic_expect_wc(test, 1, IB_WC_SUCCESS);
}

static void a_counter_carries_on_and_takes_no_garbage(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	__le32 *reg = rnic_fake_reg(verbs->fake, RNIC_REG_COUNTER(RNIC_CNT_RX_BYTES));
	__le32 *version = rnic_fake_reg(verbs->fake, RNIC_REG_VERSION);
	struct rnic_dev *dev = &verbs->fake->dev;

	*reg = cpu_to_le32(100);
	KUNIT_EXPECT_EQ(test, rnic_read_counter(dev, RNIC_CNT_RX_BYTES), 100);
	*reg = cpu_to_le32(50);
	KUNIT_EXPECT_EQ(test, rnic_read_counter(dev, RNIC_CNT_RX_BYTES), 100);

	*version ^= cpu_to_le32(0xbad);
	*reg = cpu_to_le32(0xbad);
	KUNIT_EXPECT_EQ(test, rnic_read_counter(dev, RNIC_CNT_RX_BYTES), 100);
	KUNIT_EXPECT_TRUE(test, rnic_fake_halted(verbs->fake));

	*reg = cpu_to_le32(7);
	*version ^= cpu_to_le32(0xbad);
	rnic_reset(test);
	KUNIT_EXPECT_EQ(test, rnic_read_counter(dev, RNIC_CNT_RX_BYTES), 107);
}

static void a_failure_keeps_counts_that_nobody_had_read(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct rnic_dev *dev = &verbs->fake->dev;

	*rnic_fake_reg(verbs->fake, RNIC_REG_COUNTER(RNIC_CNT_TX_FRAMES)) = cpu_to_le32(5);
	mod_delayed_work(dev->wq, &dev->health.poll_work, 0);
	flush_delayed_work(&dev->health.poll_work);
	rnic_fail(dev, "a test");
	KUNIT_EXPECT_EQ(test, rnic_read_counter(dev, RNIC_CNT_TX_FRAMES), 5);
}

/* No reset follows when RDMA is unbound, so the next binding would find its number taken. */
static void a_counter_set_does_not_outlast_the_ib_device(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rdma_counter counter = { .device = qp->device };
	struct rnic_fake_verbs *verbs = test->priv;
	struct rnic_fake *fake = verbs->fake;

	fake->dev.limits.max_counter_sets = 1;
	KUNIT_ASSERT_EQ(test, rnic_counter_bind_qp(&counter, qp), 0);
	KUNIT_ASSERT_EQ(test, rnic_counter_unbind_qp(qp), 0);
	WRITE_ONCE(fake->refuse_nth, 1);
	KUNIT_ASSERT_EQ(test, rnic_counter_dealloc(&counter), -ENOMEM);
	rnic_fake_destroy_qp(test, qp);

	rnic_counter_sets_cleanup(rnic_test_rdma(test));
	KUNIT_EXPECT_EQ(test, le16_to_cpu(fake->last.opcode), RNIC_CMD_DESTROY_COUNTERS);
	KUNIT_EXPECT_FALSE(test, rnic_halting(&fake->dev));
}

static struct kunit_case rnic_reset_cases[] = {
	KUNIT_CASE(a_cq_flushes_old_qps_and_serves_new_ones),
	KUNIT_CASE(qp1_keeps_its_requests_wherever_its_ring_stood),
	KUNIT_CASE(qp1s_sends_do_not_wait_for_ever),
	KUNIT_CASE(qp1s_sends_do_not_wait_for_ever_after_a_failed_restart),
	KUNIT_CASE(no_device_memory_is_given_out_during_a_restart),
	KUNIT_CASE(a_restart_that_is_refused_can_be_tried_again),
	KUNIT_CASE(a_counter_carries_on_and_takes_no_garbage),
	KUNIT_CASE(a_failure_keeps_counts_that_nobody_had_read),
	KUNIT_CASE(a_counter_set_does_not_outlast_the_ib_device),
	{}
};

static struct kunit_suite rnic_reset_suite = {
	.name = "roce_nic_reset",
	.init = rnic_fake_verbs_init,
	.test_cases = rnic_reset_cases,
};

kunit_test_suite(rnic_reset_suite);
