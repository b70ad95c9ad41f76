/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_RDMA_QUEUE_H
#define RNIC_RDMA_QUEUE_H

#include "rdma.h"

/* The least that a consumer asked of a ring, and the most that the device allows. */
struct rnic_queue_needs {
	u32 entries;
	u32 max_entries;
	u32 log_stride;
	u32 max_log_stride;
	u32 extra_bytes;	/* behind the last entry */
};

/* The ring of a CQ or work queue, in kernel memory or in a process's. */
struct rnic_queue {
	struct rnic_ring_desc desc;
	bool is_user;
	union {
		struct rnic_kernel_ring kernel;
		struct rnic_user_buf user;
	};
};

/* What a posted request's completion needs, kept where the device cannot change it. */
struct rnic_request {
	u64 wr_id;
	u32 length;
	enum ib_wc_opcode opcode;
};

static inline u32 rnic_queue_entries(const struct rnic_queue *queue)
{
	return 1U << queue->desc.log_entries;
}

static inline u32 rnic_queue_recv_sges(const struct rnic_rdma *rdma, const struct rnic_queue *queue)
{
	return min_t(u32, rnic_recv_room(queue->desc.log_stride) / sizeof(struct rnic_sge),
		     rdma->dev->limits.max_sge);
}

static inline struct rnic_queue_needs rnic_work_queue_needs(const struct rnic_rdma *rdma,
							    u32 entries, u32 log_stride)
{
	return (struct rnic_queue_needs) {
		.entries = entries,
		.max_entries = rdma->dev->limits.max_wqe,
		.log_stride = log_stride,
		.max_log_stride = RNIC_MAX_LOG_STRIDE,
	};
}

int rnic_check_user_ring(const struct rnic_uverbs_ring *ring, const struct rnic_queue_needs *needs);
int rnic_queue_create(struct rnic_rdma *rdma, struct rnic_queue *queue,
		      const struct rnic_queue_needs *needs, const struct rnic_uverbs_ring *user);
int rnic_queue_resize(struct rnic_rdma *rdma, struct rnic_queue *queue,
		      const struct rnic_queue_needs *needs, const struct rnic_uverbs_ring *user,
		      enum rnic_cmd_opcode opcode, struct rnic_object *obj);
void rnic_queue_destroy(struct rnic_rdma *rdma, struct rnic_queue *queue);

#endif /* RNIC_RDMA_QUEUE_H */
