/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_RDMA_QP_H
#define RNIC_RDMA_QP_H

#include "cq.h"

/* What a posted request's completion needs, kept where the device cannot change it. */
struct rnic_request {
	u64 wr_id;
	u32 length;
	enum ib_wc_opcode opcode;
};

/* A send or receive queue. Only a kernel QP's have @requests, or use @lock. */
struct rnic_wq {
	struct rnic_queue queue;
	struct rnic_qp *qp;
	struct rnic_cq *cq;
	bool is_recv;
	spinlock_t lock;	/* guards the ring, its indexes and @requests */
	struct rnic_request *requests;
};

/**
 * struct rnic_qp - a queue pair
 * @ibqp: the core's part
 * @obj: its number
 * @sq: the send queue
 * @rq: the receive queue
 * @cap: the real capacities
 * @signal_all: every send gives a completion
 * @modify_lock: makes one step of reading the state and changing it
 * @state: as last set; the device may since have left it for SQE or ERR
 */
struct rnic_qp {
	struct ib_qp ibqp;
	struct rnic_object obj;
	struct rnic_wq sq;
	struct rnic_wq rq;
	struct ib_qp_cap cap;
	bool signal_all;
	struct mutex modify_lock;	/* guards the QP's attributes in the device */
	enum ib_qp_state state;
};

static inline struct rnic_qp *to_rnic_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct rnic_qp, ibqp);
}

static inline bool rnic_qp_is_user(const struct rnic_qp *qp)
{
	return qp->sq.queue.is_user;
}

static inline struct rnic_ring *rnic_wq_ring(struct rnic_wq *wq)
{
	return &wq->queue.kernel.ring;
}

static inline struct rnic_request *rnic_wq_request(struct rnic_wq *wq, u32 index)
{
	return &wq->requests[rnic_ring_slot(rnic_wq_ring(wq), index)];
}

/* post.c */
int rnic_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		   const struct ib_send_wr **bad_wr);
int rnic_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		   const struct ib_recv_wr **bad_wr);

/* qp.c */
int rnic_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int rnic_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
void rnic_qp_event(struct rnic_qp *qp, enum ib_event_type type);

/* qp_attr.c */
int rnic_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int rnic_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_qp_init_attr *init);

#endif /* RNIC_RDMA_QP_H */
