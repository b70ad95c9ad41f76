// SPDX-License-Identifier: GPL-2.0-only
/* Polling for kernel consumers, and flushing when the device cannot. */

#include <linux/if_vlan.h>

#include "qp.h"
#include "trace.h"

#define RNIC_WQ_LOST	XA_MARK_0

static struct rnic_ring *rnic_cq_ring(struct rnic_cq *cq)
{
	return &cq->queue.kernel.ring;
}

static unsigned long rnic_wq_key(u32 qpn, bool is_recv)
{
	return (unsigned long)qpn << 1 | is_recv;
}

int rnic_wq_attach(struct rnic_wq *wq)
{
	return xa_insert_irq(&wq->cq->wqs, rnic_wq_key(wq->qp->obj.id, wq->is_recv), wq,
			     GFP_KERNEL);
}

/* Picks out a work queue's completions. An SRQ outlives it, and gets its tags back. */
static bool rnic_wq_discard(const struct rnic_cqe *cqe, void *arg)
{
	struct rnic_wq *wq = arg;

	lockdep_assert_held(&wq->cq->lock);

	if (le32_to_cpu(cqe->qpn) != wq->qp->obj.id ||
	    !!(cqe->opcode & RNIC_CQE_IS_RECV) != wq->is_recv)
		return false;

	if (wq->srq) {
		spin_lock(&wq->srq->lock);
		rnic_tag_return(&wq->srq->tags, le32_to_cpu(cqe->wqe));
		spin_unlock(&wq->srq->lock);
	}
	return true;
}

/* The device has destroyed the QP, whose completions nobody can take any more. */
void rnic_wq_detach(struct rnic_wq *wq)
{
	spin_lock_irq(&wq->cq->lock);
	rnic_cq_purge(rnic_cq_ring(wq->cq), rnic_wq_discard, wq);
	xa_erase(&wq->cq->wqs, rnic_wq_key(wq->qp->obj.id, wq->is_recv));
	spin_unlock_irq(&wq->cq->lock);
}

/* The CQ will work again after the reset, and must go on flushing this queue. */
void rnic_wq_lose(struct rnic_wq *wq)
{
	spin_lock_irq(&wq->cq->lock);
	xa_set_mark(&wq->cq->wqs, rnic_wq_key(wq->qp->obj.id, wq->is_recv), RNIC_WQ_LOST);
	spin_unlock_irq(&wq->cq->lock);
}

/* The device has put the QP in RESET. */
void rnic_wq_reset(struct rnic_wq *wq)
{
	spin_lock_irq(&wq->cq->lock);
	rnic_cq_purge(rnic_cq_ring(wq->cq), rnic_wq_discard, wq);
	spin_lock(&wq->lock);
	rnic_wq_ring(wq)->producer = 0;
	rnic_wq_ring(wq)->consumer = 0;
	spin_unlock(&wq->lock);
	spin_unlock_irq(&wq->cq->lock);
}

/* Whether the driver must flush: the device is done with the buffers, but writes no CQE. */
bool rnic_wq_sw_flush(const struct rnic_wq *wq)
{
	const struct rnic_qp *qp = wq->qp;
	bool in_error = READ_ONCE(qp->state) == IB_QPS_ERR;

	if (likely(!rnic_qp_lost(qp)))
		return READ_ONCE(wq->cq->broken) && in_error;
	if (!qp->obj.restore || in_error)
		return true;
	return !wq->is_recv && READ_ONCE(to_rnic_rdma(qp->ibqp.device)->gsi_flushes);
}

static bool rnic_cq_sw_flush(struct rnic_cq *cq)
{
	return rnic_object_lost(to_rnic_rdma(cq->ibcq.device), &cq->obj) || cq->broken ||
	       xa_marked(&cq->wqs, RNIC_WQ_LOST);
}

static void rnic_fill_wc(struct rnic_qp *qp, const struct rnic_request *request,
			 enum ib_wc_status status, struct ib_wc *wc)
{
	*wc = (struct ib_wc) {
		.wr_id = request->wr_id,
		.status = status,
		.opcode = request->opcode,
		.byte_len = status == IB_WC_SUCCESS ? request->length : 0,
		.qp = &qp->ibqp,
		.port_num = RNIC_PORT_NUM,
	};
}

/* Retires the request at @index, and the unsignalled ones before it. */
static void rnic_wq_complete(struct rnic_wq *wq, u32 index, enum ib_wc_status status,
			     struct ib_wc *wc)
{
	lockdep_assert_held(&wq->lock);

	rnic_fill_wc(wq->qp, rnic_wq_request(wq, index), status, wc);
	rnic_wq_ring(wq)->consumer = index + 1;
}

static enum rdma_network_type rnic_network_type(u8 network)
{
	switch (network) {
	case RNIC_NETWORK_IPV4:
		return RDMA_NETWORK_IPV4;
	case RNIC_NETWORK_ROCE_V1:
		return RDMA_NETWORK_ROCE_V1;
	default:
		return RDMA_NETWORK_IPV6;
	}
}

static void rnic_read_datagram(const struct rnic_cqe *cqe, struct ib_wc *wc)
{
	u16 tci = le16_to_cpu(cqe->vlan_tci);

	wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_SMAC | IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->src_qp = le32_to_cpu(cqe->src_qpn) & RNIC_QPN_MASK;
	wc->network_hdr_type = rnic_network_type(cqe->network);
	memcpy(wc->smac, cqe->smac, sizeof(wc->smac));

	if (!(cqe->flags & RNIC_CQE_WITH_VLAN))
		return;

	wc->sl = tci >> VLAN_PRIO_SHIFT;
	/* A tag that only carries a priority belongs to the untagged GIDs. */
	if (tci & VLAN_VID_MASK) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = tci & VLAN_VID_MASK;
	}
}

static void rnic_read_receive(const struct rnic_cqe *cqe, struct ib_wc *wc)
{
	wc->byte_len = le32_to_cpu(cqe->byte_len);
	if (cqe->opcode == RNIC_CQE_RECV_WRITE)
		wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;
	if (cqe->flags & RNIC_CQE_WITH_IMM) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = cqe->imm;
	} else if (cqe->flags & RNIC_CQE_WITH_INV) {
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = le32_to_cpu(cqe->invalidated_key);
	}
	if (cqe->flags & RNIC_CQE_WITH_GRH)
		rnic_read_datagram(cqe, wc);
}

/* Consumers take the length as a promise about their buffer. */
static bool rnic_receive_fits(const struct rnic_cqe *cqe, const struct rnic_request *request)
{
	return cqe->status != RNIC_WC_SUCCESS ||
	       rnic_bytes_claimed(cqe->opcode, cqe->flags, le32_to_cpu(cqe->byte_len)) <=
	       request->length;
}

/* Both return false, and retire nothing, for a completion that the device cannot owe. */
static bool rnic_wq_retire(struct rnic_wq *wq, const struct rnic_cqe *cqe, struct ib_wc *wc)
{
	u32 index = le32_to_cpu(cqe->wqe);

	lockdep_assert_held(&wq->lock);

	if (!rnic_ring_outstanding(rnic_wq_ring(wq), index))
		return false;
	if (wq->is_recv && (index != rnic_wq_ring(wq)->consumer ||
			    !rnic_receive_fits(cqe, rnic_wq_request(wq, index))))
		return false;

	rnic_wq_complete(wq, index, cqe->status, wc);
	return true;
}

static bool rnic_srq_retire(struct rnic_wq *wq, const struct rnic_cqe *cqe, struct ib_wc *wc)
{
	struct rnic_srq *srq = wq->srq;
	u32 tag = le32_to_cpu(cqe->wqe);

	lockdep_assert_held(&srq->lock);

	if (tag >= srq->tags.count || !rnic_receive_fits(cqe, &srq->requests[tag]) ||
	    !rnic_tag_return(&srq->tags, tag))
		return false;

	rnic_fill_wc(wq->qp, &srq->requests[tag], cqe->status, wc);
	return true;
}

static bool rnic_read_cqe(struct rnic_cq *cq, const struct rnic_cqe *cqe, struct ib_wc *wc)
{
	struct rnic_wq *wq;
	bool valid;

	lockdep_assert_held(&cq->lock);

	wq = xa_load(&cq->wqs, rnic_wq_key(le32_to_cpu(cqe->qpn), cqe->opcode & RNIC_CQE_IS_RECV));
	if (!wq || cqe->status > IB_WC_GENERAL_ERR ||
	    rnic_garbled(to_rnic_dev(cq->ibcq.device), cqe->reserved, sizeof(cqe->reserved)))
		return false;

	if (wq->srq) {
		spin_lock(&wq->srq->lock);
		valid = rnic_srq_retire(wq, cqe, wc);
		spin_unlock(&wq->srq->lock);
	} else {
		spin_lock(&wq->lock);
		valid = rnic_wq_retire(wq, cqe, wc);
		spin_unlock(&wq->lock);
	}

	if (valid && wq->is_recv && cqe->status == RNIC_WC_SUCCESS)
		rnic_read_receive(cqe, wc);
	return valid;
}

static int rnic_poll_device(struct rnic_cq *cq, int num_entries, struct ib_wc *wc)
{
	struct rnic_ring *ring = rnic_cq_ring(cq);
	u32 start = ring->consumer;
	int polled = 0;

	while (polled < num_entries) {
		const struct rnic_cqe *entry = rnic_cq_peek(ring, ring->consumer);
		struct rnic_cqe cqe;

		if (!entry)
			break;
		cqe = *entry;
		/* Check and use the copy, which the device cannot change. */
		barrier();
		ring->consumer++;

		if (rnic_read_cqe(cq, &cqe, &wc[polled]))
			polled++;
		else
			rnic_fail(to_rnic_dev(cq->ibcq.device),
				  "CQ %u has a bad completion for entry %u of QP %u", cq->obj.id,
				  le32_to_cpu(cqe.wqe), le32_to_cpu(cqe.qpn));
	}

	if (ring->consumer != start)
		rnic_cq_release(ring);
	return polled;
}

static int rnic_poll_sw_flush(struct rnic_cq *cq, int num_entries, struct ib_wc *wc)
{
	struct rnic_wq *wq;
	unsigned long key;
	int polled = 0;

	lockdep_assert_held(&cq->lock);

	xa_for_each(&cq->wqs, key, wq) {
		struct rnic_ring *ring = rnic_wq_ring(wq);

		if (polled == num_entries)
			break;
		if (!rnic_wq_sw_flush(wq))
			continue;

		spin_lock(&wq->lock);
		while (polled < num_entries && rnic_ring_used(ring))
			rnic_wq_complete(wq, ring->consumer, IB_WC_WR_FLUSH_ERR, &wc[polled++]);
		spin_unlock(&wq->lock);
	}
	return polled;
}

int rnic_poll_cq(struct ib_cq *ibcq, int num_entries, struct ib_wc *wc)
{
	struct rnic_cq *cq = to_rnic_cq(ibcq);
	unsigned long flags;
	bool sw_flush;
	int polled;

	spin_lock_irqsave(&cq->lock, flags);
	/* Read this first, so that no flush overtakes the device's last completions. */
	sw_flush = rnic_cq_sw_flush(cq);
	polled = rnic_poll_device(cq, num_entries, wc);
	if (unlikely(sw_flush))
		polled += rnic_poll_sw_flush(cq, num_entries - polled, wc + polled);
	for (int i = 0; trace_rnic_completion_enabled() && i < polled; i++)
		trace_rnic_completion(&wc[i]);
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

/* Whether a poll would return anything. */
static bool rnic_cq_pending(struct rnic_cq *cq)
{
	struct rnic_ring *ring = rnic_cq_ring(cq);
	struct rnic_wq *wq;
	unsigned long key;

	lockdep_assert_held(&cq->lock);

	if (rnic_cq_peek(ring, ring->consumer))
		return true;
	if (likely(!rnic_cq_sw_flush(cq)))
		return false;

	xa_for_each(&cq->wqs, key, wq) {
		u32 posted;

		spin_lock(&wq->lock);
		posted = rnic_ring_used(rnic_wq_ring(wq));
		spin_unlock(&wq->lock);
		if (posted && rnic_wq_sw_flush(wq))
			return true;
	}
	return false;
}

/* Whether a consumer waits for an event that the device will not raise. */
bool rnic_cq_needs_event(struct rnic_cq *cq)
{
	bool needed;

	spin_lock_irq(&cq->lock);
	needed = READ_ONCE(cq->armed) && rnic_cq_sw_flush(cq) && rnic_cq_pending(cq);
	spin_unlock_irq(&cq->lock);
	return needed;
}

int rnic_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct rnic_cq *cq = to_rnic_cq(ibcq);
	unsigned long irq_flags;
	u64 doorbell;
	bool missed;

	spin_lock_irqsave(&cq->lock, irq_flags);
	doorbell = rnic_doorbell(cq->obj.id, rnic_cq_ring(cq)->consumer);
	if ((flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED)
		doorbell |= RNIC_DB_SOLICITED;
	WRITE_ONCE(cq->armed, true);
	if (likely(!rnic_object_lost(to_rnic_rdma(ibcq->device), &cq->obj)))
		rnic_ring_doorbell(to_rnic_dev(ibcq->device), RNIC_DB_ARM_CQ, doorbell);
	missed = flags & IB_CQ_REPORT_MISSED_EVENTS && rnic_cq_pending(cq);
	spin_unlock_irqrestore(&cq->lock, irq_flags);
	return missed;
}
