// SPDX-License-Identifier: GPL-2.0-only
/* Posting for kernel consumers. */

#include "qp.h"

/* Returns the bytes that the SGEs cover, or U32_MAX if there are more. */
static u32 rnic_write_sges(struct rnic_sge *sges, const struct ib_sge *sg_list, u32 num_sge)
{
	u64 length = 0;

	for (u32 i = 0; i < num_sge; i++) {
		sges[i].addr = cpu_to_le64(sg_list[i].addr);
		sges[i].length = cpu_to_le32(sg_list[i].length);
		sges[i].lkey = cpu_to_le32(sg_list[i].lkey);
		length += sg_list[i].length;
	}
	return min_t(u64, length, U32_MAX);
}

/* Returns the bytes copied. For inline data, an SGE holds a kernel virtual address. */
static int rnic_write_inline(void *data, u32 room, const struct ib_send_wr *wr)
{
	u32 length = 0;

	for (int i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > room - length)
			return -EINVAL;
		memcpy(data + length, (void *)(uintptr_t)sge->addr, sge->length);
		length += sge->length;
	}
	return length;
}

static const struct rnic_send_op {
	u8 wqe_opcode;
	u8 wc_opcode;
	bool has_imm;
} rnic_send_ops[] = {
	[IB_WR_SEND]			= { RNIC_WQE_SEND, IB_WC_SEND },
	[IB_WR_SEND_WITH_IMM]		= { RNIC_WQE_SEND_IMM, IB_WC_SEND, true },
	[IB_WR_RDMA_WRITE]		= { RNIC_WQE_WRITE, IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_WRITE_WITH_IMM]	= { RNIC_WQE_WRITE_IMM, IB_WC_RDMA_WRITE, true },
	[IB_WR_RDMA_READ]		= { RNIC_WQE_READ, IB_WC_RDMA_READ },
};

static void rnic_write_header(const struct rnic_qp *qp, struct rnic_send_wqe *wqe,
			      const struct rnic_send_op *op, const struct ib_send_wr *wr)
{
	memset(wqe, 0, sizeof(*wqe));
	wqe->opcode = op->wqe_opcode;
	if (op->has_imm)
		wqe->imm = wr->ex.imm_data;

	if (wr->send_flags & IB_SEND_SIGNALED || qp->signal_all)
		wqe->flags |= RNIC_WQE_SIGNALED;
	if (wr->send_flags & IB_SEND_FENCE)
		wqe->flags |= RNIC_WQE_FENCE;
	if (wr->send_flags & IB_SEND_SOLICITED)
		wqe->flags |= RNIC_WQE_SOLICITED;

	/* The opcode decides, not the QP's type: ib_drain_sq() posts a WRITE to any QP. */
	if (op->wc_opcode != IB_WC_SEND) {
		wqe->rdma.addr = cpu_to_le64(rdma_wr(wr)->remote_addr);
		wqe->rdma.rkey = cpu_to_le32(rdma_wr(wr)->rkey);
	} else if (qp->ibqp.qp_type != IB_QPT_RC) {
		wqe->ud.dest_qpn = cpu_to_le32(ud_wr(wr)->remote_qpn);
		wqe->ud.qkey = cpu_to_le32(ud_wr(wr)->remote_qkey);
		wqe->ud.av = to_rnic_ah(ud_wr(wr)->ah)->av;
	}
}

static int rnic_wq_check(struct rnic_wq *wq, u32 num_sge, u32 max_sge)
{
	lockdep_assert_held(&wq->lock);

	if (READ_ONCE(wq->qp->state) == IB_QPS_RESET || num_sge > max_sge)
		return -EINVAL;
	return rnic_ring_full(rnic_wq_ring(wq)) ? -ENOMEM : 0;
}

static void rnic_wq_push(struct rnic_wq *wq, u64 wr_id, u32 length, enum ib_wc_opcode opcode)
{
	*rnic_wq_request(wq, rnic_wq_ring(wq)->producer++) = (struct rnic_request) {
		.wr_id = wr_id,
		.length = length,
		.opcode = opcode,
	};
}

/* Announces the requests from @start on, to the device or to whoever flushes them. */
static void rnic_wq_publish(struct rnic_wq *wq, u32 start)
{
	u32 producer = rnic_wq_ring(wq)->producer;

	lockdep_assert_held(&wq->lock);

	if (producer == start)
		return;

	if (unlikely(rnic_wq_abandoned(wq)))
		rnic_cq_kick(wq->cq);
	else
		rnic_ring_doorbell(to_rnic_dev(wq->qp->ibqp.device),
				   wq->is_recv ? RNIC_DB_RECV : RNIC_DB_SEND,
				   rnic_doorbell(wq->qp->obj.id, producer));
}

static int rnic_push_send(struct rnic_qp *qp, const struct ib_send_wr *wr)
{
	struct rnic_ring *ring = rnic_wq_ring(&qp->sq);
	const struct rnic_send_op *op;
	struct rnic_send_wqe *wqe;
	u32 length;
	int ret;

	if (wr->opcode >= ARRAY_SIZE(rnic_send_ops) || !rnic_send_ops[wr->opcode].wqe_opcode)
		return -EINVAL;
	op = &rnic_send_ops[wr->opcode];

	ret = rnic_wq_check(&qp->sq, wr->num_sge, qp->cap.max_send_sge);
	if (ret)
		return ret;

	wqe = rnic_ring_entry(ring, ring->producer);
	rnic_write_header(qp, wqe, op, wr);

	if (wr->send_flags & IB_SEND_INLINE) {
		if (wr->opcode == IB_WR_RDMA_READ)
			return -EINVAL;
		ret = rnic_write_inline(wqe + 1, qp->cap.max_inline_data, wr);
		if (ret < 0)
			return ret;
		length = ret;
		wqe->flags |= RNIC_WQE_INLINE;
		wqe->inline_length = cpu_to_le32(length);
	} else {
		wqe->num_sge = wr->num_sge;
		length = rnic_write_sges((void *)(wqe + 1), wr->sg_list, wr->num_sge);
	}

	rnic_wq_push(&qp->sq, wr->wr_id, length, op->wc_opcode);
	return 0;
}

static int rnic_push_recv(struct rnic_qp *qp, const struct ib_recv_wr *wr)
{
	struct rnic_ring *ring = rnic_wq_ring(&qp->rq);
	struct rnic_recv_wqe *wqe;
	u32 length;
	int err;

	err = rnic_wq_check(&qp->rq, wr->num_sge, qp->cap.max_recv_sge);
	if (err)
		return err;

	wqe = rnic_ring_entry(ring, ring->producer);
	*wqe = (struct rnic_recv_wqe) {
		.tag = cpu_to_le32(ring->producer),
		.num_sge = wr->num_sge,
	};
	length = rnic_write_sges((void *)(wqe + 1), wr->sg_list, wr->num_sge);

	rnic_wq_push(&qp->rq, wr->wr_id, length, IB_WC_RECV);
	return 0;
}

int rnic_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr)
{
	struct rnic_qp *qp = to_rnic_qp(ibqp);
	unsigned long flags;
	int err = 0;
	u32 start;

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (start = rnic_wq_ring(&qp->sq)->producer; wr; wr = wr->next) {
		err = rnic_push_send(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	rnic_wq_publish(&qp->sq, start);
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return err;
}

int rnic_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr)
{
	struct rnic_qp *qp = to_rnic_qp(ibqp);
	unsigned long flags;
	int err = 0;
	u32 start;

	spin_lock_irqsave(&qp->rq.lock, flags);
	for (start = rnic_wq_ring(&qp->rq)->producer; wr; wr = wr->next) {
		err = rnic_push_recv(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	rnic_wq_publish(&qp->rq, start);
	spin_unlock_irqrestore(&qp->rq.lock, flags);
	return err;
}
