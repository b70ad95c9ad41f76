// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creates, changes and destroys queue pairs. */
#include <stdlib.h>

#include "roce_nic.h"

RNIC_DECLARE_MESSAGE(rnic_create_qp_cmd, ibv_create_qp, rnic_uverbs_create_qp);

static int wq_init(struct rnic_wq *wq, uint32_t depth, uint32_t log_stride, void *doorbell)
{
	int err = rnic_queue_alloc(&wq->queue, depth, log_stride, 0);

	if (err)
		return err;

	wq->wr_ids = calloc(wq->queue.ring.entries, sizeof(*wq->wr_ids));
	if (!wq->wr_ids) {
		rnic_queue_free(&wq->queue);
		return ENOMEM;
	}
	wq->doorbell = doorbell;
	rnic_lock_init(&wq->lock);
	return 0;
}

static void wq_free(struct rnic_wq *wq)
{
	rnic_lock_destroy(&wq->lock);
	free(wq->wr_ids);
	rnic_queue_free(&wq->queue);
}

/* The caller has purged the CQ, so no poller can move the consumer index. */
static void wq_reset(struct rnic_wq *wq)
{
	rnic_lock(&wq->lock);
	wq->queue.ring.producer = 0;
	wq->queue.ring.consumer = 0;
	rnic_unlock(&wq->lock);
}

static void purge_completions(const struct ibv_qp *ibqp)
{
	rnic_cq_forget_qp(ibqp->send_cq, ibqp->qp_num);
	if (ibqp->recv_cq != ibqp->send_cq)
		rnic_cq_forget_qp(ibqp->recv_cq, ibqp->qp_num);
}

/*
 * The kernel may hand out a number again before the thread that destroyed its
 * last owner reaches remove_from_table(). Whichever of the two comes first purges
 * the old completions, so that none is taken for the new QP's, or the reverse.
 */
static void add_to_table(struct rnic_context *ctx, struct rnic_qp *qp)
{
	struct rnic_qp **slot = &ctx->qps[qp->vqp.qp.qp_num];

	pthread_mutex_lock(&ctx->qps_mutex);
	if (*slot)
		purge_completions(&(*slot)->vqp.qp);
	*slot = qp;
	pthread_mutex_unlock(&ctx->qps_mutex);
}

static void remove_from_table(struct rnic_context *ctx, struct rnic_qp *qp)
{
	struct rnic_qp **slot = &ctx->qps[qp->vqp.qp.qp_num];

	pthread_mutex_lock(&ctx->qps_mutex);
	if (*slot == qp) {
		purge_completions(&qp->vqp.qp);
		*slot = NULL;
	}
	pthread_mutex_unlock(&ctx->qps_mutex);
}

/* Checks what sizes the rings. The kernel checks the rest. */
static int check_init_attr(const struct rnic_context *ctx, const struct ibv_qp_init_attr *attr)
{
	const struct rnic_uverbs_context_resp *limits = &ctx->limits;
	const struct ibv_qp_cap *cap = &attr->cap;

	if (attr->qp_type != IBV_QPT_RC && attr->qp_type != IBV_QPT_UD)
		return EOPNOTSUPP;
	if (!attr->send_cq || !attr->recv_cq ||
	    attr->send_cq->context != &ctx->vctx.context ||
	    attr->recv_cq->context != &ctx->vctx.context)
		return EINVAL;
	if (cap->max_send_wr > limits->max_qp_wr || cap->max_recv_wr > limits->max_qp_wr ||
	    cap->max_send_sge > limits->max_sge || cap->max_recv_sge > limits->max_sge ||
	    cap->max_inline_data > limits->max_inline)
		return EINVAL;
	return 0;
}

struct ibv_qp *rnic_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct rnic_context *ctx = to_rnic_context(pd->context);
	struct ib_uverbs_create_qp_resp resp = {};
	const struct ibv_qp_cap *cap = &attr->cap;
	struct rnic_create_qp_cmd cmd = {};
	struct rnic_qp *qp;
	int err;

	err = check_init_attr(ctx, attr);
	if (err)
		return rnic_fail(err);

	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;

	err = wq_init(&qp->sq, cap->max_send_wr,
		      rnic_send_log_stride(cap->max_send_sge, cap->max_inline_data),
		      ctx->doorbells + RNIC_DB_SEND);
	if (err)
		goto err_free_qp;
	err = wq_init(&qp->rq, cap->max_recv_wr, rnic_recv_log_stride(cap->max_recv_sge),
		      ctx->doorbells + RNIC_DB_RECV);
	if (err)
		goto err_free_sq;

	cmd.drv.sq = rnic_queue_describe(&qp->sq.queue);
	cmd.drv.rq = rnic_queue_describe(&qp->rq.queue);
	err = ibv_cmd_create_qp(pd, &qp->vqp.qp, attr, &cmd.core, sizeof(cmd), &resp, sizeof(resp));
	if (err)
		goto err_free_rq;

	/* The kernel has raised the capacities to what the rings hold. */
	qp->sq.max_sge = cap->max_send_sge;
	qp->rq.max_sge = cap->max_recv_sge;
	qp->max_inline = cap->max_inline_data;
	qp->forced_flags = attr->sq_sig_all ? RNIC_WQE_SIGNALED : 0;
	add_to_table(ctx, qp);
	return &qp->vqp.qp;

err_free_rq:
	wq_free(&qp->rq);
err_free_sq:
	wq_free(&qp->sq);
err_free_qp:
	free(qp);
	return rnic_fail(err);
}

int rnic_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		  struct ibv_qp_init_attr *init_attr)
{
	struct ibv_query_qp cmd = {};

	return ibv_cmd_query_qp(ibqp, attr, mask, init_attr, &cmd, sizeof(cmd));
}

int rnic_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	struct rnic_qp *qp = to_rnic_qp(ibqp);
	struct ibv_modify_qp cmd = {};
	int err;

	err = ibv_cmd_modify_qp(ibqp, attr, mask, &cmd, sizeof(cmd));
	if (err)
		return err;

	if ((mask & IBV_QP_STATE) && attr->qp_state == IBV_QPS_RESET) {
		purge_completions(ibqp);
		wq_reset(&qp->sq);
		wq_reset(&qp->rq);
	}
	return 0;
}

int rnic_destroy_qp(struct ibv_qp *ibqp)
{
	struct rnic_qp *qp = to_rnic_qp(ibqp);
	int err = ibv_cmd_destroy_qp(ibqp);

	if (err)
		return err;

	remove_from_table(to_rnic_context(ibqp->context), qp);
	wq_free(&qp->rq);
	wq_free(&qp->sq);
	free(qp);
	return 0;
}
