// SPDX-License-Identifier: GPL-2.0-only
/*
 * QP1, which the MAD layer makes only once. A reset does not show to it: its
 * receives stay posted, and its sends, which tell peers that their connections
 * have ended, wait for the device.
 */

#include <rdma/ib_mad.h>

#include "qp.h"

/* Whoever destroys a connection's ID waits for its sends, so they are flushed after this. */
#define RNIC_GSI_HOLD_TIME	(5 * HZ)

/* From now on, sends do not wait for a halted device. */
void rnic_gsi_flush(struct rnic_rdma *rdma)
{
	WRITE_ONCE(rdma->gsi_flushes, true);
	rnic_kick_cqs(rdma);
}

void rnic_gsi_flush_work(struct work_struct *work)
{
	rnic_gsi_flush(container_of(work, struct rnic_rdma, gsi_flush_work.work));
}

/* The device has been halted. */
void rnic_gsi_hold(struct rnic_rdma *rdma)
{
	queue_delayed_work(rdma->dev->wq, &rdma->gsi_flush_work, RNIC_GSI_HOLD_TIME);
}

static void rnic_wq_reverse(struct rnic_wq *wq, u32 first, u32 end)
{
	struct rnic_ring *ring = rnic_wq_ring(wq);

	for (; first + 1 < end; first++, end--) {
		u64 *a = rnic_ring_entry(ring, first), *b = rnic_ring_entry(ring, end - 1);

		for (size_t i = 0; i < BIT(ring->log_stride) / sizeof(*a); i++)
			swap(a[i], b[i]);
		swap(wq->requests[first], wq->requests[end - 1]);
	}
}

/* Turns the ring so that its outstanding requests start at index 0, as a new QP's do. */
static void rnic_wq_rewind(struct rnic_wq *wq)
{
	struct rnic_ring *ring = rnic_wq_ring(wq);
	u32 oldest;

	spin_lock_irq(&wq->cq->lock);
	spin_lock(&wq->lock);
	oldest = rnic_ring_slot(ring, ring->consumer);
	rnic_wq_reverse(wq, 0, oldest);
	rnic_wq_reverse(wq, oldest, ring->entries);
	rnic_wq_reverse(wq, 0, ring->entries);
	ring->producer = rnic_ring_used(ring);
	ring->consumer = 0;

	for (u32 index = 0; wq->is_recv && index < ring->producer; index++)
		((struct rnic_recv_wqe *)rnic_ring_entry(ring, index))->tag = cpu_to_le32(index);
	spin_unlock(&wq->lock);
	spin_unlock_irq(&wq->cq->lock);
}

static void rnic_wq_ring_db(struct rnic_dev *dev, struct rnic_wq *wq)
{
	spin_lock_irq(&wq->lock);
	if (rnic_wq_ring(wq)->producer)
		rnic_ring_doorbell(dev, wq->is_recv ? RNIC_DB_RECV : RNIC_DB_SEND,
				   rnic_doorbell(RNIC_GSI_QPN, rnic_wq_ring(wq)->producer));
	spin_unlock_irq(&wq->lock);
}

int rnic_gsi_restore(struct rnic_rdma *rdma, struct rnic_object *obj)
{
	struct rnic_qp *qp = container_of(obj, struct rnic_qp, obj);
	const struct rnic_cmd_create_qp create = rnic_qp_describe(qp, NULL, NULL);
	struct rnic_cmd_modify_qp modify = {
		.qpn = cpu_to_le32(RNIC_GSI_QPN),
		.mask = cpu_to_le32(RNIC_QP_SET_STATE | RNIC_QP_SET_QKEY),
		.attr.qkey = cpu_to_le32(IB_QP1_QKEY),
	};
	const struct rnic_cmd_bind_counters bind = {
		.qpn = cpu_to_le32(RNIC_GSI_QPN),
		.set = cpu_to_le32(qp->counter_set),
	};
	int err;

	/* The MAD layer was setting it up or taking it down, and will destroy it. */
	if (READ_ONCE(qp->state) != IB_QPS_RTS)
		return 0;

	rnic_wq_rewind(&qp->sq);
	rnic_wq_rewind(&qp->rq);

	/* It stays lost, and so rings no doorbell, until it is ready to send. */
	err = rnic_cmd_write(rdma->dev, RNIC_CMD_CREATE_QP, &create, sizeof(create));
	for (u8 state = RNIC_QPS_INIT; !err && state <= RNIC_QPS_RTS; state++) {
		modify.attr.state = state;
		err = rnic_cmd_write(rdma->dev, RNIC_CMD_MODIFY_QP, &modify, sizeof(modify));
	}
	if (!err && qp->counter_set != RNIC_NO_COUNTER_SET)
		err = rnic_cmd_write(rdma->dev, RNIC_CMD_BIND_COUNTERS, &bind, sizeof(bind));
	if (err) {
		/* The device may hold rings that a lost QP's owner is free to give back. */
		rnic_halt(rdma->dev);
		return err;
	}

	WRITE_ONCE(obj->state, RNIC_OBJECT_LIVE);
	rnic_wq_ring_db(rdma->dev, &qp->rq);
	rnic_wq_ring_db(rdma->dev, &qp->sq);
	return 0;
}
