// SPDX-License-Identifier: GPL-2.0-only
/* Verbs objects on the fake device, made through the RDMA core as a consumer would. */

#include "fake.h"

KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_rdma, rnic_rdma_free, struct rnic_rdma *);
KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_pd, ib_dealloc_pd, struct ib_pd *);
KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_cq, ib_destroy_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_polled_cq, ib_free_cq, struct ib_cq *);
KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_qp, ib_destroy_qp, struct ib_qp *);

static void rnic_fake_on_completion(struct ib_cq *cq, void *context)
{
	struct rnic_fake_verbs *verbs = context;

	complete(&verbs->cq_event);
}

void rnic_fake_on_event(struct ib_event *event, void *context)
{
	struct rnic_fake_verbs *verbs = context;

	verbs->last_event = event->event;
	verbs->events++;
}

/* Leaves a struct rnic_fake_verbs in test->priv. */
int rnic_fake_verbs_init(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = kunit_kzalloc(test, sizeof(*verbs), GFP_KERNEL);
	const struct ib_cq_init_attr cq_attr = { .cqe = RNIC_FAKE_CQ_ENTRIES };
	struct rnic_rdma *rdma;

	KUNIT_ASSERT_NOT_NULL(test, verbs);
	init_completion(&verbs->cq_event);
	verbs->fake = rnic_fake_create(test);

	rdma = rnic_rdma_alloc(&verbs->fake->dev);
	KUNIT_ASSERT_NOT_NULL(test, rdma);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_rdma, rdma), 0);
	verbs->ibdev = &rdma->ibdev;
	/* This makes the core set up its data for the port. */
	KUNIT_ASSERT_EQ(test, ib_device_set_netdev(verbs->ibdev, NULL, RNIC_PORT_NUM), 0);

	verbs->pd = ib_alloc_pd(verbs->ibdev, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, verbs->pd);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_pd, verbs->pd), 0);

	verbs->cq = ib_create_cq(verbs->ibdev, rnic_fake_on_completion, rnic_fake_on_event, verbs,
				 &cq_attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, verbs->cq);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_cq, verbs->cq), 0);

	test->priv = verbs;
	return 0;
}

/* A CQ that the RDMA core polls. */
struct ib_cq *rnic_fake_polled_cq(struct kunit *test, enum ib_poll_context context)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_cq *cq = ib_alloc_cq(verbs->ibdev, NULL, RNIC_FAKE_CQ_ENTRIES, 0, context);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_polled_cq, cq), 0);
	return cq;
}

void rnic_fake_free_polled_cq(struct kunit *test, struct ib_cq *cq)
{
	kunit_release_action(test, rnic_undo_polled_cq, cq);
}

struct ib_qp_init_attr rnic_fake_qp_attr(struct kunit *test, enum ib_qp_type type)
{
	struct rnic_fake_verbs *verbs = test->priv;

	return (struct ib_qp_init_attr) {
		.event_handler = rnic_fake_on_event,
		.qp_context = verbs,
		.send_cq = verbs->cq,
		.recv_cq = verbs->cq,
		.cap = {
			.max_send_wr = RNIC_FAKE_WQ_ENTRIES,
			.max_recv_wr = RNIC_FAKE_WQ_ENTRIES,
			.max_send_sge = 2,
			.max_recv_sge = 2,
		},
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = type,
		.port_num = RNIC_PORT_NUM,
	};
}

/* Returns a QP in RESET, or an error. */
struct ib_qp *rnic_fake_create_qp(struct kunit *test, struct ib_qp_init_attr *init)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_qp *qp = ib_create_qp(verbs->pd, init);

	if (!IS_ERR(qp))
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_qp, qp), 0);
	return qp;
}

/* Returns a QP in INIT, the first state in which it takes requests. */
struct ib_qp *rnic_fake_qp(struct kunit *test, enum ib_qp_type type)
{
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, type);
	struct ib_qp *qp = rnic_fake_create_qp(test, &init);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);
	KUNIT_ASSERT_EQ(test, rnic_fake_move(qp, IB_QPS_INIT), 0);
	return qp;
}

void rnic_fake_destroy_qp(struct kunit *test, struct ib_qp *qp)
{
	kunit_remove_action(test, rnic_undo_qp, qp);
	KUNIT_ASSERT_EQ(test, ib_destroy_qp(qp), 0);
}

/* Gives no attributes but those that INIT needs. */
int rnic_fake_move(struct ib_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state, .port_num = RNIC_PORT_NUM };
	int mask = IB_QP_STATE;

	if (state == IB_QPS_INIT)
		mask |= IB_QP_PKEY_INDEX | IB_QP_PORT |
			(qp->qp_type == IB_QPT_UD ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS);
	return rnic_modify_qp(qp, &attr, mask, NULL);
}

/* Posts an empty, unsignalled WRITE. */
int rnic_fake_send(struct ib_qp *qp, u64 wr_id)
{
	struct ib_rdma_wr wr = { .wr = { .wr_id = wr_id, .opcode = IB_WR_RDMA_WRITE } };

	return ib_post_send(qp, &wr.wr, NULL);
}

int rnic_fake_recv(struct ib_qp *qp, u64 wr_id, u32 length)
{
	struct ib_sge sge = { .length = length };
	struct ib_recv_wr wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(qp, &wr, NULL);
}

void rnic_fake_write_cqe(struct kunit *test, const struct rnic_cqe *cqe)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct rnic_ring *ring = &to_rnic_cq(verbs->cq)->queue.kernel.ring;
	struct rnic_cqe *entry = rnic_ring_entry(ring, verbs->cqes);

	*entry = *cqe;
	entry->owner = verbs->cqes++ / RNIC_FAKE_CQ_ENTRIES % 2 ? 0 : RNIC_OWNER_PHASE;
}

void rnic_fake_complete(struct kunit *test, struct ib_qp *qp, u8 opcode, u32 index)
{
	const struct rnic_cqe cqe = {
		.qpn = cpu_to_le32(qp->qp_num),
		.wqe = cpu_to_le32(index),
		.opcode = opcode,
	};

	rnic_fake_write_cqe(test, &cqe);
}

struct ib_wc rnic_expect_wc(struct kunit *test, u64 wr_id, enum ib_wc_status status)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_wc wc;

	KUNIT_ASSERT_EQ_MSG(test, ib_poll_cq(verbs->cq, 1, &wc), 1, "request %llu", wr_id);
	KUNIT_EXPECT_EQ(test, wc.wr_id, wr_id);
	KUNIT_EXPECT_EQ_MSG(test, wc.status, status, "request %llu", wr_id);
	return wc;
}

void rnic_expect_no_wc(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_wc wc;

	KUNIT_EXPECT_EQ(test, ib_poll_cq(verbs->cq, 1, &wc), 0);
}
