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

static inline u32 rnic_queue_entries(const struct rnic_queue *queue)
{
	return 1U << queue->desc.log_entries;
}

int rnic_check_user_ring(const struct rnic_uverbs_ring *ring, const struct rnic_queue_needs *needs);
int rnic_queue_create(struct rnic_rdma *rdma, struct rnic_queue *queue,
		      const struct rnic_queue_needs *needs, const struct rnic_uverbs_ring *user);
void rnic_queue_destroy(struct rnic_rdma *rdma, struct rnic_queue *queue);

#endif /* RNIC_RDMA_QUEUE_H */
