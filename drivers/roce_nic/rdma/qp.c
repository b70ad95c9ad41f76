// SPDX-License-Identifier: GPL-2.0-only
/* Queue pairs: their lifetime and events. */

#include "qp.h"

void rnic_qp_event(struct rnic_qp *qp, enum ib_event_type type)
{
	struct ib_event event = {
		.device = qp->ibqp.device,
		.element.qp = &qp->ibqp,
		.event = type,
	};

	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
}

static int rnic_check_qp_init(const struct rnic_limits *limits, const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (init->qp_type != IB_QPT_RC && init->qp_type != IB_QPT_UD && init->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;
	if (init->create_flags || init->srq || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq)
		return -EINVAL;
	if (cap->max_send_sge > limits->max_sge || cap->max_recv_sge > limits->max_sge ||
	    cap->max_inline_data > limits->max_inline)
		return -EINVAL;
	return 0;
}

static int rnic_wq_create(struct rnic_rdma *rdma, struct rnic_wq *wq, u32 entries, u32 log_stride,
			  const struct rnic_uverbs_ring *user)
{
	const struct rnic_queue_needs needs = {
		.entries = entries,
		.max_entries = rdma->dev->limits.max_wqe,
		.log_stride = log_stride,
		.max_log_stride = RNIC_MAX_LOG_STRIDE,
	};
	int err;

	spin_lock_init(&wq->lock);

	err = rnic_queue_create(rdma, &wq->queue, &needs, user);
	if (err || user)
		return err;

	wq->requests = kvcalloc(rnic_queue_entries(&wq->queue), sizeof(*wq->requests), GFP_KERNEL);
	if (!wq->requests) {
		err = -ENOMEM;
		goto err_destroy_queue;
	}

	err = rnic_wq_attach(wq);
	if (err)
		goto err_free_requests;
	return 0;

err_free_requests:
	kvfree(wq->requests);
err_destroy_queue:
	rnic_queue_destroy(rdma, &wq->queue);
	return err;
}

static void rnic_wq_destroy(struct rnic_rdma *rdma, struct rnic_wq *wq)
{
	if (!wq->queue.is_user) {
		rnic_wq_detach(wq);
		kvfree(wq->requests);
	}
	rnic_queue_destroy(rdma, &wq->queue);
}

/* All that the rings have room for, as far as the device allows. */
static struct ib_qp_cap rnic_qp_capacity(const struct rnic_limits *limits, const struct rnic_qp *qp)
{
	u32 send_room = rnic_send_room(qp->sq.queue.desc.log_stride);
	u32 recv_room = rnic_recv_room(qp->rq.queue.desc.log_stride);

	return (struct ib_qp_cap) {
		.max_send_wr = rnic_queue_entries(&qp->sq.queue),
		.max_recv_wr = rnic_queue_entries(&qp->rq.queue),
		.max_send_sge = min_t(u32, send_room / sizeof(struct rnic_sge), limits->max_sge),
		.max_recv_sge = min_t(u32, recv_room / sizeof(struct rnic_sge), limits->max_sge),
		.max_inline_data = min(send_room, limits->max_inline),
	};
}

static int rnic_qp_create_hw(struct rnic_dev *dev, struct rnic_qp *qp, struct ib_udata *udata)
{
	struct rnic_cmd_create_qp cmd = {
		.qpn = cpu_to_le32(qp->obj.id),
		.pd = cpu_to_le32(to_rnic_pd(qp->ibqp.pd)->pdn),
		.doorbell_page = cpu_to_le32(rnic_doorbell_page(udata)),
		.send_cqn = cpu_to_le32(qp->sq.cq->obj.id),
		.recv_cqn = cpu_to_le32(qp->rq.cq->obj.id),
		.type = qp->ibqp.qp_type == IB_QPT_RC ? RNIC_QP_RC : RNIC_QP_UD,
		.flags = udata ? 0 : RNIC_QP_PRIVILEGED,
		.sq = qp->sq.queue.desc,
		.rq = qp->rq.queue.desc,
	};

	return rnic_cmd_write(dev, RNIC_CMD_CREATE_QP, &cmd, sizeof(cmd));
}

static void rnic_qp_init(struct rnic_qp *qp, const struct ib_qp_init_attr *init)
{
	qp->sq.qp = qp;
	qp->sq.cq = to_rnic_cq(init->send_cq);
	qp->rq.qp = qp;
	qp->rq.cq = to_rnic_cq(init->recv_cq);
	qp->rq.is_recv = true;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->state = IB_QPS_RESET;
	mutex_init(&qp->modify_lock);
}

int rnic_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibqp->device);
	struct rnic_qp *qp = to_rnic_qp(ibqp);
	struct ib_qp_cap *cap = &init->cap;
	struct rnic_uverbs_create_qp req;
	int err;

	err = rnic_check_qp_init(&rdma->dev->limits, init);
	if (!err && udata)
		err = rnic_udata_read(udata, &req, sizeof(req));
	if (err)
		return err;

	rnic_qp_init(qp, init);
	if (init->qp_type == IB_QPT_GSI)
		err = rnic_table_add_at(&rdma->qps, &qp->obj, RNIC_GSI_QPN);
	else
		err = rnic_table_add(&rdma->qps, &qp->obj);
	if (err)
		return err;
	ibqp->qp_num = qp->obj.id;

	err = rnic_wq_create(rdma, &qp->sq, cap->max_send_wr,
			     rnic_send_log_stride(cap->max_send_sge, cap->max_inline_data),
			     udata ? &req.sq : NULL);
	if (err)
		goto err_remove_qp;

	err = rnic_wq_create(rdma, &qp->rq, cap->max_recv_wr,
			     rnic_recv_log_stride(cap->max_recv_sge), udata ? &req.rq : NULL);
	if (err)
		goto err_destroy_sq;

	err = rnic_qp_create_hw(rdma->dev, qp, udata);
	if (err)
		goto err_destroy_rq;

	qp->cap = rnic_qp_capacity(&rdma->dev->limits, qp);
	qp->cap.max_rdma_ctxs = cap->max_rdma_ctxs;
	*cap = qp->cap;
	return 0;

err_destroy_rq:
	rnic_wq_destroy(rdma, &qp->rq);
err_destroy_sq:
	rnic_wq_destroy(rdma, &qp->sq);
err_remove_qp:
	rnic_table_remove(&rdma->qps, &qp->obj);
	return err;
}

int rnic_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibqp->device);
	struct rnic_qp *qp = to_rnic_qp(ibqp);

	rnic_cmd_destroy(rdma->dev, RNIC_CMD_DESTROY_QP, qp->obj.id);
	rnic_wq_destroy(rdma, &qp->rq);
	rnic_wq_destroy(rdma, &qp->sq);
	/* Last, as the CQs know the QP by its number. */
	rnic_table_remove(&rdma->qps, &qp->obj);
	mutex_destroy(&qp->modify_lock);
	return 0;
}
