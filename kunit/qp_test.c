// SPDX-License-Identifier: GPL-2.0-only
/* Creating queue pairs, and changing their state. */

#include "fake.h"

#define RNIC_RTR_MASK	(IB_QP_STATE | IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |	\
			 IB_QP_RQ_PSN | IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER)

static const struct ib_gid_attr source_gid = { .index = 5 };

static const struct ib_qp_attr rtr_attr = {
	.qp_state = IB_QPS_RTR,
	.path_mtu = IB_MTU_1024,
	.dest_qp_num = 0x123456,
	.rq_psn = 0xffabcdef,
	.max_dest_rd_atomic = 16,
	.min_rnr_timer = 12,
	.ah_attr = {
		.grh = {
			.sgid_attr = &source_gid,
			.dgid.raw = { 0xfe, 0x80, [15] = 1 },
			.flow_label = 0x54321,
			.hop_limit = 64,
			.traffic_class = 104,
		},
		.sl = 3,
		.roce.dmac = { 2, 0, 0, 0, 0, 9 },
	},
};

static void capacities_are_rounded_up(struct kunit *test)
{
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, IB_QPT_RC);

	init.cap = (struct ib_qp_cap) { .max_send_wr = 129, .max_send_sge = 5, .max_recv_sge = 2 };
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, rnic_fake_create_qp(test, &init));

	KUNIT_EXPECT_EQ(test, init.cap.max_send_wr, 256);
	KUNIT_EXPECT_EQ(test, init.cap.max_recv_wr, 1);
	KUNIT_EXPECT_EQ(test, init.cap.max_inline_data, 192);
	KUNIT_EXPECT_EQ(test, init.cap.max_recv_sge, 3);
	/* The entry has room for 12. */
	KUNIT_EXPECT_EQ(test, init.cap.max_send_sge, rnic_fake_info.max_sge);
}

static void requests_past_the_limits_are_refused(struct kunit *test)
{
	static const struct ib_qp_cap caps[] = {
		{ .max_send_wr = 1025 }, { .max_recv_wr = U32_MAX }, { .max_send_sge = 9 },
		{ .max_recv_sge = 9 }, { .max_inline_data = 257 },
	};
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, IB_QPT_RAW_PACKET);

	KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_fake_create_qp(test, &init)), -EOPNOTSUPP);

	init.qp_type = IB_QPT_RC;
	for (size_t i = 0; i < ARRAY_SIZE(caps); i++) {
		init.cap = caps[i];
		KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_fake_create_qp(test, &init)), -EINVAL);
	}
}

static void only_the_gsi_qp_is_number_one(struct kunit *test)
{
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, IB_QPT_UD);
	struct ib_qp *qp;

	for (u32 qpn = RNIC_GSI_QPN + 1; qpn < RNIC_FAKE_QPS; qpn++) {
		qp = rnic_fake_create_qp(test, &init);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
		KUNIT_EXPECT_EQ(test, qp->qp_num, qpn);
	}
	KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_fake_create_qp(test, &init)), -ENOMEM);

	init.qp_type = IB_QPT_GSI;
	qp = rnic_fake_create_qp(test, &init);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_EXPECT_EQ(test, qp->qp_num, RNIC_GSI_QPN);
	KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_fake_create_qp(test, &init)), -EBUSY);
}

static void refused_create_leaves_nothing(struct kunit *test)
{
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;

	verbs->fake->status = RNIC_CMD_NO_MEMORY;
	KUNIT_EXPECT_EQ(test, PTR_ERR(rnic_fake_create_qp(test, &init)), -ENOMEM);
	verbs->fake->status = RNIC_CMD_OK;

	KUNIT_EXPECT_TRUE(test, xa_empty(&to_rnic_rdma(verbs->ibdev)->qps.objects));
	KUNIT_EXPECT_TRUE(test, xa_empty(&to_rnic_cq(verbs->cq)->wqs));
}

static void attributes_reach_the_device_and_return(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;
	const struct rnic_cmd_modify_qp want = {
		.qpn = cpu_to_le32(qp->qp_num),
		.mask = cpu_to_le32(RNIC_QP_SET_STATE | RNIC_QP_SET_AV | RNIC_QP_SET_MTU |
				    RNIC_QP_SET_DEST_QPN | RNIC_QP_SET_RQ_PSN |
				    RNIC_QP_SET_MAX_DEST_RD_ATOMIC | RNIC_QP_SET_MIN_RNR_TIMER),
		.attr = {
			.state = RNIC_QPS_RTR,
			.log_mtu = 10,
			.min_rnr_timer = 12,
			.max_dest_rd_atomic = 16,
			.dest_qpn = cpu_to_le32(0x123456),
			.rq_psn = cpu_to_le32(0xabcdef),
			.av = {
				.dgid = { 0xfe, 0x80, [15] = 1 },
				.dmac = { 2, 0, 0, 0, 0, 9 },
				.sgid_index = cpu_to_le16(5),
				.flow_label = cpu_to_le32(0x54321),
				.traffic_class = 104,
				.hop_limit = 64,
				.sl = 3,
			},
		},
	};
	struct ib_qp_attr attr = rtr_attr;
	struct ib_qp_init_attr init;

	KUNIT_ASSERT_EQ(test, rnic_modify_qp(qp, &attr, RNIC_RTR_MASK, NULL), 0);
	KUNIT_EXPECT_MEMEQ(test, verbs->fake->last.data, &want, sizeof(want));

	KUNIT_ASSERT_EQ(test, ib_query_qp(qp, &attr, 0, &init), 0);
	KUNIT_EXPECT_EQ(test, attr.qp_state, IB_QPS_RTR);
	KUNIT_EXPECT_EQ(test, attr.path_mtu, IB_MTU_1024);
	KUNIT_EXPECT_EQ(test, attr.rq_psn, 0xabcdef);
	KUNIT_EXPECT_EQ(test, attr.ah_attr.grh.sgid_index, 5);
	KUNIT_EXPECT_MEMEQ(test, attr.ah_attr.grh.dgid.raw, want.attr.av.dgid, 16);
}

static void bad_attributes_change_nothing(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_qp_attr *attrs;
	size_t count = 0;

	attrs = kunit_kcalloc(test, 6, sizeof(*attrs), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, attrs);
	for (size_t i = 0; i < 6; i++)
		attrs[i] = rtr_attr;
	attrs[count++].path_mtu = IB_MTU_4096 + 1;
	attrs[count++].dest_qp_num = RNIC_QPN_MASK + 1;
	attrs[count++].max_dest_rd_atomic = rnic_fake_info.max_rd_atomic + 1;
	attrs[count++].min_rnr_timer = 32;
	attrs[count++].pkey_index = 1;
	attrs[count++].ah_attr.sl = 16;

	for (size_t i = 0; i < count; i++) {
		int err = rnic_modify_qp(qp, &attrs[i], RNIC_RTR_MASK | IB_QP_PKEY_INDEX, NULL);

		KUNIT_EXPECT_EQ_MSG(test, err, -EINVAL, "case %zu", i);
	}
	KUNIT_EXPECT_EQ(test, verbs->fake->qps[qp->qp_num].state, RNIC_QPS_INIT);
}

static void transitions_start_from_the_devices_state(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_UD);
	struct rnic_fake_verbs *verbs = test->priv;
	u8 *state = &verbs->fake->qps[qp->qp_num].state;

	KUNIT_EXPECT_EQ(test, rnic_fake_move(qp, IB_QPS_RTS), -EINVAL);

	*state = RNIC_QPS_SQE;
	KUNIT_EXPECT_EQ(test, rnic_fake_move(qp, IB_QPS_RTS), 0);
	KUNIT_EXPECT_EQ(test, *state, RNIC_QPS_RTS);

	*state = RNIC_QPS_ERR;
	KUNIT_EXPECT_EQ(test, rnic_fake_move(qp, IB_QPS_RTS), -EINVAL);

	*state = 200;
	KUNIT_EXPECT_EQ(test, rnic_fake_move(qp, IB_QPS_RTS), -EIO);
	KUNIT_EXPECT_TRUE(test, rnic_halted(&verbs->fake->dev));
}

static void reset_forgets_requests_and_completions(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);

	KUNIT_ASSERT_EQ(test, rnic_fake_send(qp, 1), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 2, 0), 0);
	rnic_fake_complete(test, qp, RNIC_WQE_WRITE, 0);

	KUNIT_ASSERT_EQ(test, rnic_fake_move(qp, IB_QPS_RESET), 0);
	rnic_expect_no_wc(test);
	KUNIT_EXPECT_EQ(test, rnic_fake_send(qp, 3), -EINVAL);
	KUNIT_EXPECT_EQ(test, rnic_fake_recv(qp, 3, 0), -EINVAL);

	KUNIT_ASSERT_EQ(test, rnic_fake_move(qp, IB_QPS_INIT), 0);
	KUNIT_ASSERT_EQ(test, rnic_fake_recv(qp, 4, 0), 0);
	rnic_fake_complete(test, qp, RNIC_CQE_RECV, 0);
	rnic_expect_wc(test, 4, IB_WC_SUCCESS);
}

static void events_reach_only_living_qps(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;
	u32 qpn = qp->qp_num;

	rnic_fake_event(verbs->fake, RNIC_EVENT_QP_ACCESS_ERROR, qpn);
	KUNIT_EXPECT_EQ(test, verbs->last_event, IB_EVENT_QP_ACCESS_ERR);

	rnic_fake_destroy_qp(test, qp);
	rnic_fake_qp(test, IB_QPT_RC);
	rnic_fake_event(verbs->fake, RNIC_EVENT_QP_FATAL, qpn);
	rnic_fake_event(verbs->fake, RNIC_EVENT_QP_FATAL, U32_MAX);
	KUNIT_EXPECT_EQ(test, verbs->events, 1);
}

static void draining_is_asked_for_and_reported(struct kunit *test)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_SQD, .en_sqd_async_notify = 1 };
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct rnic_fake_verbs *verbs = test->priv;
	const struct rnic_cmd_modify_qp *cmd = (void *)verbs->fake->last.data;
	struct ib_qp_init_attr init;

	verbs->fake->qps[qp->qp_num].state = RNIC_QPS_RTS;
	KUNIT_ASSERT_EQ(test, ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_EN_SQD_ASYNC_NOTIFY), 0);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(cmd->mask), RNIC_QP_SET_STATE | RNIC_QP_NOTIFY_DRAINED);

	verbs->fake->qps[qp->qp_num].draining = 1;
	KUNIT_ASSERT_EQ(test, ib_query_qp(qp, &attr, 0, &init), 0);
	KUNIT_EXPECT_EQ(test, attr.qp_state, IB_QPS_SQD);
	KUNIT_EXPECT_EQ(test, attr.sq_draining, 1);

	rnic_fake_event(verbs->fake, RNIC_EVENT_QP_DRAINED, qp->qp_num);
	KUNIT_EXPECT_EQ(test, verbs->last_event, IB_EVENT_SQ_DRAINED);
}

static void xrc_target_has_only_its_domain(struct kunit *test)
{
	struct ib_qp_init_attr init = { .qp_type = IB_QPT_XRC_TGT, .cap.max_send_wr = 1 };
	struct rnic_cmd_create_qp want = { .type = RNIC_QP_XRC_TARGET, .xrcd = cpu_to_le32(1) };
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_xrcd *first;
	struct ib_qp *qp;

	first = ib_alloc_xrcd_user(verbs->ibdev, NULL, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, first);
	init.xrcd = ib_alloc_xrcd_user(verbs->ibdev, NULL, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, init.xrcd);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_xrcd_user(verbs->ibdev, NULL, NULL)), -ENOMEM);

	/* Only uverbs can have the core make one. */
	qp = kunit_kzalloc(test, sizeof(struct rnic_qp), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, qp);
	qp->device = verbs->ibdev;
	qp->qp_type = init.qp_type;
	KUNIT_ASSERT_EQ(test, rnic_create_qp(qp, &init, NULL), 0);
	want.qpn = cpu_to_le32(qp->qp_num);
	KUNIT_EXPECT_MEMEQ(test, verbs->fake->last.data, &want, sizeof(want));
	KUNIT_EXPECT_EQ(test, init.cap.max_send_wr, 0);
	KUNIT_EXPECT_EQ(test, rnic_fake_move(qp, IB_QPS_RESET), 0);

	KUNIT_EXPECT_EQ(test, rnic_destroy_qp(qp, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_dealloc_xrcd_user(init.xrcd, NULL), 0);
	KUNIT_EXPECT_EQ(test, ib_dealloc_xrcd_user(first, NULL), 0);
}

static void group_is_left_at_the_last_detach(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_UD);
	union ib_gid gid = { .raw = { 0xff, 0x0e, [15] = 1 } };
	struct rnic_fake_verbs *verbs = test->priv;
	const struct rnic_cmd_slot *last = &verbs->fake->last;

	KUNIT_ASSERT_EQ(test, ib_attach_mcast(qp, &gid, 1), 0);
	KUNIT_EXPECT_EQ(test, le16_to_cpu(last->opcode), RNIC_CMD_ATTACH_GROUP);
	KUNIT_ASSERT_EQ(test, ib_attach_mcast(qp, &gid, 2), 0);

	KUNIT_EXPECT_EQ(test, ib_detach_mcast(qp, &gid, 1), 0);
	KUNIT_EXPECT_NE(test, le16_to_cpu(last->opcode), RNIC_CMD_DETACH_GROUP);
	KUNIT_EXPECT_EQ(test, ib_detach_mcast(qp, &gid, 2), 0);
	KUNIT_EXPECT_EQ(test, le16_to_cpu(last->opcode), RNIC_CMD_DETACH_GROUP);
	KUNIT_EXPECT_EQ(test, ib_detach_mcast(qp, &gid, 2), -EINVAL);

	KUNIT_ASSERT_EQ(test, ib_attach_mcast(qp, &gid, 1), 0);
	rnic_halt(&verbs->fake->dev);
	KUNIT_EXPECT_EQ(test, ib_detach_mcast(qp, &gid, 1), 0);
	rnic_fake_destroy_qp(test, qp);
}

static struct kunit_case rnic_qp_cases[] = {
	KUNIT_CASE(capacities_are_rounded_up),
	KUNIT_CASE(requests_past_the_limits_are_refused),
	KUNIT_CASE(only_the_gsi_qp_is_number_one),
	KUNIT_CASE(refused_create_leaves_nothing),
	KUNIT_CASE(attributes_reach_the_device_and_return),
	KUNIT_CASE(bad_attributes_change_nothing),
	KUNIT_CASE(transitions_start_from_the_devices_state),
	KUNIT_CASE(reset_forgets_requests_and_completions),
	KUNIT_CASE(events_reach_only_living_qps),
	KUNIT_CASE(draining_is_asked_for_and_reported),
	KUNIT_CASE(xrc_target_has_only_its_domain),
	KUNIT_CASE(group_is_left_at_the_last_detach),
	{}
};

static struct kunit_suite rnic_qp_suite = {
	.name = "roce_nic_qp",
	.init = rnic_fake_verbs_init,
	.test_cases = rnic_qp_cases,
};

kunit_test_suite(rnic_qp_suite);
