// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Posts work requests: entries go straight into the rings, and one doorbell
 * announces all that a call wrote. Rings start zeroed and a QP never changes its
 * type, so reserved fields stay zero without being cleared.
 */
#include <ccan/array_size.h>

#include "roce_nic.h"

#define SEND_FLAGS	(IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED | IBV_SEND_INLINE)

RNIC_SAME_VALUE(RNIC_WQE_FENCE, IBV_SEND_FENCE);
RNIC_SAME_VALUE(RNIC_WQE_SIGNALED, IBV_SEND_SIGNALED);
RNIC_SAME_VALUE(RNIC_WQE_SOLICITED, IBV_SEND_SOLICITED);
RNIC_SAME_VALUE(RNIC_WQE_INLINE, IBV_SEND_INLINE);

#define ON_RC	(1U << IBV_QPT_RC)
#define ON_UD	(1U << IBV_QPT_UD)

static const struct operation {
	uint8_t opcode;
	uint8_t flags;		/* those that it accepts */
	uint16_t qp_types;
} operations[] = {
	[IBV_WR_RDMA_WRITE]	     = { RNIC_WQE_WRITE, SEND_FLAGS, ON_RC },
	[IBV_WR_RDMA_WRITE_WITH_IMM] = { RNIC_WQE_WRITE_IMM, SEND_FLAGS, ON_RC },
	[IBV_WR_SEND]		     = { RNIC_WQE_SEND, SEND_FLAGS, ON_RC | ON_UD },
	[IBV_WR_SEND_WITH_IMM]	     = { RNIC_WQE_SEND_IMM, SEND_FLAGS, ON_RC | ON_UD },
	[IBV_WR_RDMA_READ]	     = { RNIC_WQE_READ, SEND_FLAGS & ~IBV_SEND_INLINE, ON_RC },
};

static inline void put_sges(struct rnic_sge *to, const struct ibv_sge *from, int count)
{
	for (int i = 0; i < count; i++) {
		to[i].addr = htole64(from[i].addr);
		to[i].length = htole32(from[i].length);
		to[i].lkey = htole32(from[i].lkey);
	}
}

static inline int put_inline(struct rnic_send_wqe *wqe, const struct ibv_send_wr *wr,
			     uint32_t room)
{
	char *data = (char *)(wqe + 1);
	uint32_t length = 0;

	for (int i = 0; i < wr->num_sge; i++) {
		const struct ibv_sge *sge = &wr->sg_list[i];

		if (sge->length > room - length)
			return EINVAL;
		if (sge->length)
			memcpy(data + length, (const void *)(uintptr_t)sge->addr, sge->length);
		length += sge->length;
	}
	wqe->num_sge = 0;
	wqe->inline_length = htole32(length);
	return 0;
}

static inline int put_destination(struct rnic_send_wqe *wqe, const struct ibv_qp *ibqp,
				  const struct ibv_send_wr *wr)
{
	if (ibqp->qp_type != IBV_QPT_UD) {
		wqe->rdma.addr = htole64(wr->wr.rdma.remote_addr);
		wqe->rdma.rkey = htole32(wr->wr.rdma.rkey);
		return 0;
	}

	if (!wr->wr.ud.ah || wr->wr.ud.remote_qpn > RNIC_QPN_MASK)
		return EINVAL;
	wqe->ud.dest_qpn = htole32(wr->wr.ud.remote_qpn);
	wqe->ud.qkey = htole32(wr->wr.ud.remote_qkey);
	wqe->ud.av = to_rnic_ah(wr->wr.ud.ah)->av;
	return 0;
}

static inline int check_room(const struct rnic_wq *wq, int num_sge)
{
	if ((uint32_t)num_sge > wq->max_sge)
		return EINVAL;
	return rnic_ring_full(&wq->queue.ring) ? ENOMEM : 0;
}

static inline void push(struct rnic_wq *wq, uint64_t wr_id)
{
	struct rnic_ring *ring = &wq->queue.ring;

	wq->wr_ids[rnic_ring_slot(ring, ring->producer)] = wr_id;
	rnic_write_once(&ring->producer, ring->producer + 1);
}

/* Tells the device of the entries from @first on, if there are any. */
static inline void announce(const struct rnic_wq *wq, uint32_t qpn, uint32_t first)
{
	uint32_t producer = wq->queue.ring.producer;

	if (producer == first)
		return;
	udma_to_device_barrier();
	mmio_write64(wq->doorbell, rnic_doorbell(qpn, producer));
}

static inline int put_send(struct rnic_qp *qp, const struct ibv_send_wr *wr)
{
	const struct rnic_ring *ring = &qp->sq.queue.ring;
	const struct ibv_qp *ibqp = &qp->vqp.qp;
	const struct operation *op;
	struct rnic_send_wqe *wqe;
	int err;

	if (ibqp->state < IBV_QPS_RTS || (unsigned int)wr->opcode >= ARRAY_SIZE(operations))
		return EINVAL;
	op = &operations[wr->opcode];
	if (!(op->qp_types & (1U << ibqp->qp_type)) || (wr->send_flags & ~op->flags))
		return EINVAL;
	err = check_room(&qp->sq, wr->num_sge);
	if (err)
		return err;

	wqe = rnic_ring_entry(ring, ring->producer);
	wqe->opcode = op->opcode;
	wqe->flags = wr->send_flags | qp->forced_flags;
	wqe->imm = wr->imm_data;
	err = put_destination(wqe, ibqp, wr);
	if (err)
		return err;

	if (wr->send_flags & IBV_SEND_INLINE)
		return put_inline(wqe, wr, qp->max_inline);
	wqe->num_sge = wr->num_sge;
	wqe->inline_length = 0;
	put_sges((struct rnic_sge *)(wqe + 1), wr->sg_list, wr->num_sge);
	return 0;
}

int rnic_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct rnic_qp *qp = to_rnic_qp(ibqp);
	uint32_t first;
	int err = 0;

	rnic_lock(&qp->sq.lock);
	first = qp->sq.queue.ring.producer;
	for (; wr; wr = wr->next) {
		err = put_send(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
		push(&qp->sq, wr->wr_id);
	}
	announce(&qp->sq, ibqp->qp_num, first);
	rnic_unlock(&qp->sq.lock);
	return err;
}

static inline int put_recv(struct rnic_wq *rq, const struct ibv_recv_wr *wr)
{
	const struct rnic_ring *ring = &rq->queue.ring;
	int err = check_room(rq, wr->num_sge);
	struct rnic_recv_wqe *wqe;

	if (err)
		return err;

	wqe = rnic_ring_entry(ring, ring->producer);
	/* With its index for a tag, a receive completes just as a send does. */
	wqe->tag = htole32(ring->producer);
	wqe->num_sge = wr->num_sge;
	put_sges((struct rnic_sge *)(wqe + 1), wr->sg_list, wr->num_sge);
	return 0;
}

int rnic_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct rnic_wq *rq = &to_rnic_qp(ibqp)->rq;
	uint32_t first;
	int err = 0;

	if (ibqp->state == IBV_QPS_RESET) {
		*bad_wr = wr;
		return EINVAL;
	}

	rnic_lock(&rq->lock);
	first = rq->queue.ring.producer;
	while (wr && !(err = put_recv(rq, wr))) {
		push(rq, wr->wr_id);
		wr = wr->next;
	}
	announce(rq, ibqp->qp_num, first);
	rnic_unlock(&rq->lock);

	if (err)
		*bad_wr = wr;
	return err;
}
