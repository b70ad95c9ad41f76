// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Completion queues. Polling and arming do not enter the kernel. */
#include <stdlib.h>

#include "roce_nic.h"

#define VLAN_PRIORITY_SHIFT	13

RNIC_DECLARE_MESSAGE(rnic_create_cq_cmd, ibv_create_cq, rnic_uverbs_create_cq);
RNIC_DECLARE_MESSAGE(rnic_create_cq_resp, ib_uverbs_create_cq_resp, rnic_uverbs_create_cq_resp);

RNIC_SAME_VALUE(RNIC_WC_SUCCESS, IBV_WC_SUCCESS);
RNIC_SAME_VALUE(RNIC_WC_LOC_LEN_ERR, IBV_WC_LOC_LEN_ERR);
RNIC_SAME_VALUE(RNIC_WC_LOC_QP_OP_ERR, IBV_WC_LOC_QP_OP_ERR);
RNIC_SAME_VALUE(RNIC_WC_LOC_PROT_ERR, IBV_WC_LOC_PROT_ERR);
RNIC_SAME_VALUE(RNIC_WC_FLUSH_ERR, IBV_WC_WR_FLUSH_ERR);
RNIC_SAME_VALUE(RNIC_WC_BAD_RESP_ERR, IBV_WC_BAD_RESP_ERR);
RNIC_SAME_VALUE(RNIC_WC_LOC_ACCESS_ERR, IBV_WC_LOC_ACCESS_ERR);
RNIC_SAME_VALUE(RNIC_WC_REM_INV_REQ_ERR, IBV_WC_REM_INV_REQ_ERR);
RNIC_SAME_VALUE(RNIC_WC_REM_ACCESS_ERR, IBV_WC_REM_ACCESS_ERR);
RNIC_SAME_VALUE(RNIC_WC_REM_OP_ERR, IBV_WC_REM_OP_ERR);
RNIC_SAME_VALUE(RNIC_WC_RETRY_EXC_ERR, IBV_WC_RETRY_EXC_ERR);
RNIC_SAME_VALUE(RNIC_WC_RNR_RETRY_EXC_ERR, IBV_WC_RNR_RETRY_EXC_ERR);
RNIC_SAME_VALUE(RNIC_WC_GENERAL_ERR, IBV_WC_GENERAL_ERR);

struct ibv_cq *rnic_create_cq(struct ibv_context *ibctx, int cqe,
			      struct ibv_comp_channel *channel, int comp_vector)
{
	struct rnic_create_cq_resp resp = {};
	struct rnic_create_cq_cmd cmd = {};
	struct rnic_cq *cq;
	int err;

	if (cqe < 1 || (uint32_t)cqe > to_rnic_context(ibctx)->limits.max_cqe)
		return rnic_fail(EINVAL);

	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	err = rnic_queue_alloc(&cq->queue, cqe, RNIC_CQE_LOG_STRIDE, sizeof(struct rnic_cq_record));
	if (err)
		goto err_free_cq;

	cmd.drv.ring = rnic_queue_describe(&cq->queue);
	err = ibv_cmd_create_cq(ibctx, cqe, channel, comp_vector, &cq->vcq.cq,
				&cmd.core, sizeof(cmd), &resp.core, sizeof(resp));
	if (err)
		goto err_free_queue;

	cq->cqn = resp.drv.cqn;
	rnic_lock_init(&cq->lock);
	return &cq->vcq.cq;

err_free_queue:
	rnic_queue_free(&cq->queue);
err_free_cq:
	free(cq);
	return rnic_fail(err);
}

int rnic_destroy_cq(struct ibv_cq *ibcq)
{
	struct rnic_cq *cq = to_rnic_cq(ibcq);
	int err = ibv_cmd_destroy_cq(ibcq);

	if (err)
		return err;

	rnic_lock_destroy(&cq->lock);
	rnic_queue_free(&cq->queue);
	free(cq);
	return 0;
}

static bool is_of_qp(const struct rnic_cqe *cqe, void *qpn)
{
	return le32toh(cqe->qpn) == *(uint32_t *)qpn;
}

/* Drops the unpolled completions of a QP that the device has reset or destroyed. */
void rnic_cq_forget_qp(struct ibv_cq *ibcq, uint32_t qpn)
{
	struct rnic_cq *cq = to_rnic_cq(ibcq);

	rnic_lock(&cq->lock);
	rnic_cq_purge(&cq->queue.ring, is_of_qp, &qpn);
	rnic_unlock(&cq->lock);
}

static void describe_send(const struct rnic_cqe *cqe, struct ibv_wc *wc)
{
	switch (cqe->opcode) {
	case RNIC_WQE_WRITE:
	case RNIC_WQE_WRITE_IMM:
		wc->opcode = IBV_WC_RDMA_WRITE;
		break;
	case RNIC_WQE_READ:
		wc->opcode = IBV_WC_RDMA_READ;
		break;
	default:
		wc->opcode = IBV_WC_SEND;
		break;
	}
}

static void describe_receive(const struct rnic_cqe *cqe, struct ibv_wc *wc)
{
	wc->opcode = cqe->opcode == RNIC_CQE_RECV_WRITE ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
	wc->imm_data = cqe->imm;
	wc->src_qp = le32toh(cqe->src_qpn);
	wc->pkey_index = 0;
	wc->slid = 0;
	wc->sl = 0;
	wc->dlid_path_bits = 0;

	if (cqe->flags & RNIC_CQE_WITH_IMM)
		wc->wc_flags |= IBV_WC_WITH_IMM;
	if (cqe->flags & RNIC_CQE_WITH_GRH)
		wc->wc_flags |= IBV_WC_GRH;
	if (cqe->flags & RNIC_CQE_WITH_VLAN)
		wc->sl = le16toh(cqe->vlan_tci) >> VLAN_PRIORITY_SHIFT;
}

/* Fills @wc and frees the requests that @cqe covers. Fails if it names no posted request. */
static bool complete(const struct rnic_context *ctx, const struct rnic_cqe *cqe,
		     struct ibv_wc *wc)
{
	bool receive = cqe->opcode & RNIC_CQE_IS_RECV;
	uint32_t index = le32toh(cqe->wqe);
	uint32_t qpn = le32toh(cqe->qpn);
	struct rnic_qp *qp;
	struct rnic_wq *wq;

	qp = qpn < ctx->limits.max_qp ? ctx->qps[qpn] : NULL;
	if (!qp)
		return false;
	wq = receive ? &qp->rq : &qp->sq;
	if (!rnic_ring_outstanding(&wq->queue.ring, index))
		return false;

	wc->wr_id = wq->wr_ids[rnic_ring_slot(&wq->queue.ring, index)];
	/* From here on another thread may post into the slot. */
	__atomic_store_n(&wq->queue.ring.consumer, index + 1, __ATOMIC_RELEASE);

	wc->status = cqe->status;
	wc->vendor_err = 0;
	wc->byte_len = le32toh(cqe->byte_len);
	wc->qp_num = qpn;
	wc->wc_flags = 0;
	if (receive)
		describe_receive(cqe, wc);
	else
		describe_send(cqe, wc);
	return true;
}

/* Not inlined, so that an empty poll saves no registers. */
static __attribute__((noinline)) int poll_locked(struct rnic_cq *cq, int count, struct ibv_wc *wc)
{
	const struct rnic_context *ctx = to_rnic_context(cq->vcq.cq.context);
	struct rnic_ring *ring = &cq->queue.ring;
	const struct rnic_cqe *cqe;
	uint32_t index;
	int polled = 0;

	rnic_lock(&cq->lock);
	index = ring->consumer;
	while (polled < count && (cqe = rnic_cq_peek(ring, index))) {
		if (!complete(ctx, cqe, &wc[polled])) {
			/* Good completions go out first; the next call meets this one again. */
			if (!polled) {
				index++;
				polled = -EIO;
			}
			break;
		}
		index++;
		polled++;
	}
	rnic_write_once(&ring->consumer, index);
	rnic_cq_release(ring);
	rnic_unlock(&cq->lock);
	return polled;
}

int rnic_poll_cq(struct ibv_cq *ibcq, int count, struct ibv_wc *wc)
{
	struct rnic_cq *cq = to_rnic_cq(ibcq);
	struct rnic_ring *ring = &cq->queue.ring;
	uint32_t index = __atomic_load_n(&ring->consumer, __ATOMIC_ACQUIRE);

	if (!rnic_cq_peek(ring, index)) {
		/* The entry proves the ring empty only if no other thread has moved past it. */
		rnic_acquire();
		if (rnic_read_once(&ring->consumer) == index)
			return 0;
	}
	return poll_locked(cq, count, wc);
}

int rnic_req_notify_cq(struct ibv_cq *ibcq, int solicited_only)
{
	struct rnic_cq *cq = to_rnic_cq(ibcq);
	uint64_t doorbell = rnic_doorbell(cq->cqn, rnic_read_once(&cq->queue.ring.consumer));

	if (solicited_only)
		doorbell |= RNIC_DB_SOLICITED;
	mmio_write64(to_rnic_context(ibcq->context)->doorbells + RNIC_DB_ARM_CQ, doorbell);
	return 0;
}
