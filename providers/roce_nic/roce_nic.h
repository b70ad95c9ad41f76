/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The objects of the libibverbs provider. */
#ifndef ROCE_NIC_PROVIDER_H
#define ROCE_NIC_PROVIDER_H

#include <infiniband/driver.h>
#include <util/mmio.h>
#include <util/udma_barrier.h>

#include <rdma/roce_nic-abi.h>
#include <roce_nic/ring.h>

#include "lock.h"

/* uverbs takes the driver's data straight after the core's. */
#define RNIC_DECLARE_MESSAGE(name, core_type, driver_type)			\
	struct name {								\
		struct core_type core;						\
		struct driver_type drv;						\
	};									\
	static_assert(offsetof(struct name, drv) == sizeof(struct core_type),	\
		      "padding in " #name)

#define RNIC_SAME_VALUE(hardware, verbs) \
	static_assert((int)(hardware) == (int)(verbs), #hardware " differs from " #verbs)

struct rnic_context {
	struct verbs_context vctx;
	struct rnic_uverbs_context_resp limits;
	char *doorbells;

	/*
	 * Guards changes to @qps, and is taken before a CQ's lock. Polling does
	 * without it: a slot keeps its QP while any CQ holds a completion of it.
	 */
	pthread_mutex_t qps_mutex;
	struct rnic_qp **qps;		/* by QP number */
};

/* A ring, and the memory under it. */
struct rnic_queue {
	struct rnic_ring ring;
	size_t bytes;
};

struct rnic_cq {
	struct verbs_cq vcq;
	struct rnic_queue queue;
	struct rnic_lock lock;		/* guards the consumer index and unpolled entries */
	uint32_t cqn;
};

/* A send or receive queue. The lock of its CQ guards the consumer index. */
struct rnic_wq {
	struct rnic_queue queue;
	struct rnic_lock lock;		/* guards the producer index, free entries and doorbell */
	uint32_t max_sge;
	uint64_t *wr_ids;		/* by slot */
	void *doorbell;
};

struct rnic_qp {
	struct verbs_qp vqp;
	struct rnic_wq sq;
	struct rnic_wq rq;
	uint32_t max_inline;
	uint8_t forced_flags;		/* set in every send entry */
};

struct rnic_ah {
	struct ibv_ah ibah;
	struct rnic_av av;
};

static inline struct rnic_context *to_rnic_context(struct ibv_context *ibctx)
{
	return container_of(ibctx, struct rnic_context, vctx.context);
}

static inline struct rnic_cq *to_rnic_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct rnic_cq, vcq.cq);
}

static inline struct rnic_qp *to_rnic_qp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct rnic_qp, vqp.qp);
}

static inline struct rnic_ah *to_rnic_ah(struct ibv_ah *ibah)
{
	return container_of(ibah, struct rnic_ah, ibah);
}

/* How a verb that returns an object reports an error. */
static inline void *rnic_fail(int err)
{
	errno = err;
	return NULL;
}

/* queue.c */
int rnic_queue_alloc(struct rnic_queue *queue, uint32_t depth, uint32_t log_stride,
		     size_t trailer);
void rnic_queue_free(struct rnic_queue *queue);
struct rnic_uverbs_ring rnic_queue_describe(const struct rnic_queue *queue);

/* pd.c */
struct ibv_pd *rnic_alloc_pd(struct ibv_context *ibctx);
int rnic_dealloc_pd(struct ibv_pd *pd);

/* mr.c */
struct ibv_mr *rnic_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			   int access);
int rnic_dereg_mr(struct verbs_mr *vmr);

/* ah.c */
struct ibv_ah *rnic_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr);
int rnic_destroy_ah(struct ibv_ah *ibah);

/* cq.c */
struct ibv_cq *rnic_create_cq(struct ibv_context *ibctx, int cqe,
			      struct ibv_comp_channel *channel, int comp_vector);
int rnic_destroy_cq(struct ibv_cq *ibcq);
int rnic_poll_cq(struct ibv_cq *ibcq, int count, struct ibv_wc *wc);
int rnic_req_notify_cq(struct ibv_cq *ibcq, int solicited_only);
void rnic_cq_forget_qp(struct ibv_cq *ibcq, uint32_t qpn);

/* qp.c */
struct ibv_qp *rnic_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
int rnic_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		  struct ibv_qp_init_attr *init_attr);
int rnic_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask);
int rnic_destroy_qp(struct ibv_qp *ibqp);

/* post.c */
int rnic_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int rnic_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

#endif /* ROCE_NIC_PROVIDER_H */
