// SPDX-License-Identifier: GPL-2.0-only
/* What polling makes of the device's completions, good and bad. */

#include "fake.h"

static void completion_retires_unsignalled_sends(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct rnic_ring *ring = &to_rnic_cq(verbs->cq)->queue.kernel.ring;
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	u32 sent = 0;

	/* Fills the send queue each time, and takes the CQ through both phases. */
	for (u32 polled = 1; polled <= 2 * RNIC_FAKE_CQ_ENTRIES + 1; polled++) {
		struct ib_wc wc;

		for (int i = 0; i < RNIC_FAKE_WQ_ENTRIES; i++)
			KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, 1000 + sent++), 0);
		rnic_fake_complete(test, qp, RNIC_WQE_WRITE, sent - 1);

		wc = rnic_expect_wc(test, 1000 + sent - 1, IB_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RDMA_WRITE);
		KUNIT_EXPECT_PTR_EQ(test, wc.qp, qp);
		KUNIT_EXPECT_EQ(test, le32_to_cpu(rnic_cq_record(ring)->consumer), polled);
		rnic_expect_no_wc(test);
	}
}

static void datagram_completion_serves_the_cm(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_UD);
	struct rnic_cqe cqe = {
		.qpn = cpu_to_le32(qp->qp_num),
		.byte_len = cpu_to_le32(296),
		.opcode = RNIC_CQE_RECV,
		.flags = RNIC_CQE_WITH_GRH | RNIC_CQE_WITH_VLAN,
		.network = RNIC_NETWORK_IPV4,
		.src_qpn = cpu_to_le32(1),
		.vlan_tci = cpu_to_le16(0x6064),
		.smac = { 2, 0, 0, 0, 0, 9 },
	};
	struct ib_wc wc;

	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 7, 296), 0);
	rnic_fake_write_cqe(test, &cqe);
	wc = rnic_expect_wc(test, 7, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV);
	KUNIT_EXPECT_EQ(test, wc.byte_len, 296);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_GRH | IB_WC_WITH_SMAC | IB_WC_WITH_VLAN |
					   IB_WC_WITH_NETWORK_HDR_TYPE);
	KUNIT_EXPECT_EQ(test, wc.network_hdr_type, RDMA_NETWORK_IPV4);
	KUNIT_EXPECT_EQ(test, wc.src_qp, 1);
	KUNIT_EXPECT_EQ(test, wc.vlan_id, 100);
	KUNIT_EXPECT_EQ(test, wc.sl, 3);
	KUNIT_EXPECT_MEMEQ(test, wc.smac, cqe.smac, ETH_ALEN);

	/* VLAN 0 gives a priority, but counts as untagged. */
	cqe.wqe = cpu_to_le32(1);
	cqe.vlan_tci = cpu_to_le16(0x6000);
	cqe.network = RNIC_NETWORK_IPV6;
	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 8, 296), 0);
	rnic_fake_write_cqe(test, &cqe);
	wc = rnic_expect_wc(test, 8, IB_WC_SUCCESS);
	KUNIT_EXPECT_FALSE(test, wc.wc_flags & IB_WC_WITH_VLAN);
	KUNIT_EXPECT_EQ(test, wc.network_hdr_type, RDMA_NETWORK_IPV6);
	KUNIT_EXPECT_EQ(test, wc.sl, 3);

	cqe.wqe = cpu_to_le32(2);
	cqe.network = RNIC_NETWORK_ROCE_V1;
	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 9, 296), 0);
	rnic_fake_write_cqe(test, &cqe);
	wc = rnic_expect_wc(test, 9, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.network_hdr_type, RDMA_NETWORK_ROCE_V1);
}

static void receive_names_the_key_it_invalidated(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	const struct rnic_cqe cqe = {
		.qpn = cpu_to_le32(qp->qp_num),
		.invalidated_key = cpu_to_le32(0xbeef),
		.opcode = RNIC_CQE_RECV,
		.flags = RNIC_CQE_WITH_INV,
	};
	struct ib_wc wc;

	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 7, 0), 0);
	rnic_fake_write_cqe(test, &cqe);
	wc = rnic_expect_wc(test, 7, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_INVALIDATE);
	KUNIT_EXPECT_EQ(test, wc.ex.invalidate_rkey, 0xbeef);
}

static void write_with_immediate_needs_no_buffer(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	const struct rnic_cqe cqe = {
		.qpn = cpu_to_le32(qp->qp_num),
		.byte_len = cpu_to_le32(4096),
		.imm = cpu_to_be32(42),
		.opcode = RNIC_CQE_RECV_WRITE,
		.flags = RNIC_CQE_WITH_IMM,
	};
	struct ib_wc wc;

	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 7, 0), 0);
	rnic_fake_write_cqe(test, &cqe);
	wc = rnic_expect_wc(test, 7, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV_RDMA_WITH_IMM);
	KUNIT_EXPECT_EQ(test, wc.wc_flags, IB_WC_WITH_IMM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(wc.ex.imm_data), 42);
	KUNIT_EXPECT_EQ(test, wc.byte_len, 4096);
}

static void arming_reports_missed_completions(struct kunit *test)
{
	const int report = IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS;
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;

	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(verbs->cq, report), 0);

	KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, 1), 0);
	rnic_fake_complete(test, qp, RNIC_WQE_WRITE, 0);
	KUNIT_EXPECT_GT(test, ib_req_notify_cq(verbs->cq, report), 0);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(verbs->cq, IB_CQ_NEXT_COMP), 0);

	rnic_expect_wc(test, 1, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, ib_req_notify_cq(verbs->cq, IB_CQ_SOLICITED), 0);
	KUNIT_EXPECT_EQ(test, rnic_fake_doorbell(verbs->fake, RNIC_DB_ARM_CQ),
			BIT_ULL(32) | RNIC_DB_SOLICITED | to_rnic_cq(verbs->cq)->obj.id);
}

static void destroyed_qp_leaves_a_shared_cq(struct kunit *test)
{
	struct ib_qp *doomed = rnic_fake_qp(test, IB_QPT_RC);
	struct ib_qp *other = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;

	for (u32 i = 0; i < RNIC_FAKE_WQ_ENTRIES; i++) {
		KUNIT_ASSERT_EQ(test, rnic_fake_recv(other, i, 0), 0);
		KUNIT_ASSERT_EQ(test, rnic_fake_send(doomed, 100 + i), 0);
		rnic_fake_complete(test, other, RNIC_CQE_RECV, i);
		rnic_fake_complete(test, doomed, RNIC_WQE_WRITE, i);
	}
	rnic_fake_destroy_qp(test, doomed);

	for (u32 i = 0; i < RNIC_FAKE_WQ_ENTRIES; i++)
		rnic_expect_wc(test, i, IB_WC_SUCCESS);
	rnic_expect_no_wc(test);
	KUNIT_EXPECT_FALSE(test, rnic_fake_halted(verbs->fake));
}

/* Each is for a QP that has two receives of 64 bytes posted, and no send. */
static const struct rnic_bad_cqe {
	const char *name;
	u32 qpn_offset;
	struct rnic_cqe cqe;
} bad_cqes[] = {
	{ "unknown QP", 1, { .opcode = RNIC_CQE_RECV } },
	{ "send not posted", 0, { .opcode = RNIC_WQE_SEND } },
	{ "receive not posted", 0, { .opcode = RNIC_CQE_RECV, .wqe = cpu_to_le32(2) } },
	{ "receive out of order", 0, { .opcode = RNIC_CQE_RECV, .wqe = cpu_to_le32(1) } },
	{ "past the buffer", 0, { .opcode = RNIC_CQE_RECV, .byte_len = cpu_to_le32(65) } },
	{ "unknown status", 0, { .opcode = RNIC_CQE_RECV, .status = 0xff } },
};

KUNIT_ARRAY_PARAM_DESC(bad_cqes, bad_cqes, name);

static void bad_completion_halts_and_flushes(struct kunit *test)
{
	const struct rnic_bad_cqe *bad = test->param_value;
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;
	struct rnic_cqe cqe = bad->cqe;

	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 1, 64), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 2, 64), 0);
	cqe.qpn = cpu_to_le32(qp->qp_num + bad->qpn_offset);
	rnic_fake_write_cqe(test, &cqe);

	rnic_expect_no_wc(test);
	KUNIT_EXPECT_TRUE(test, rnic_fake_halted(verbs->fake));
	rnic_expect_wc(test, 1, IB_WC_WR_FLUSH_ERR);
	rnic_expect_wc(test, 2, IB_WC_WR_FLUSH_ERR);
}

static void completion_event_takes_no_device_wide_lock(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct rnic_rdma *rdma = to_rnic_rdma(verbs->ibdev);
	u32 cqn = to_rnic_cq(verbs->cq)->obj.id;
	struct rnic_eq *eq = &rdma->comp_eqs[0].eq;

	rnic_comp_event(eq, RNIC_EVENT_COMPLETION, cqn + 1);
	KUNIT_EXPECT_FALSE(test, completion_done(&verbs->cq_event));

	/* If the event took the lock of the table of all CQs, lockdep would report a recursion. */
	xa_lock_irq(&rdma->cqs.objects);
	rnic_comp_event(eq, RNIC_EVENT_COMPLETION, cqn);
	xa_unlock_irq(&rdma->cqs.objects);
	KUNIT_EXPECT_TRUE(test, completion_done(&verbs->cq_event));
}

static struct kunit_case rnic_poll_cases[] = {
	KUNIT_CASE(completion_event_takes_no_device_wide_lock),
	KUNIT_CASE(completion_retires_unsignalled_sends),
	KUNIT_CASE(datagram_completion_serves_the_cm),
	KUNIT_CASE(receive_names_the_key_it_invalidated),
	KUNIT_CASE(write_with_immediate_needs_no_buffer),
	KUNIT_CASE(arming_reports_missed_completions),
	KUNIT_CASE(destroyed_qp_leaves_a_shared_cq),
	KUNIT_CASE_PARAM(bad_completion_halts_and_flushes, bad_cqes_gen_params),
	{}
};

static struct kunit_suite rnic_poll_suite = {
	.name = "roce_nic_poll",
	.init = rnic_fake_verbs_init,
	.test_cases = rnic_poll_cases,
};

kunit_test_suite(rnic_poll_suite);
