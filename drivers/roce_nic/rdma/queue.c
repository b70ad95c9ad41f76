// SPDX-License-Identifier: GPL-2.0-only
/* The memory of CQs and work queues. */

#include "queue.h"

int rnic_check_user_ring(const struct rnic_uverbs_ring *ring, const struct rnic_queue_needs *needs)
{
	if (memchr_inv(ring->reserved, 0, sizeof(ring->reserved)))
		return -EOPNOTSUPP;
	if (!IS_ALIGNED(ring->addr, RNIC_PAGE_SIZE))
		return -EINVAL;
	if (ring->log_entries > ilog2(needs->max_entries) ||
	    BIT(ring->log_entries) < needs->entries)
		return -EINVAL;
	if (ring->log_stride > needs->max_log_stride || ring->log_stride < needs->log_stride)
		return -EINVAL;
	return 0;
}

static int rnic_queue_pin(struct rnic_rdma *rdma, struct rnic_queue *queue,
			  const struct rnic_queue_needs *needs, const struct rnic_uverbs_ring *ring)
{
	int err;

	err = rnic_check_user_ring(ring, needs);
	if (err)
		return err;

	/* Writable even if the device only reads, or the process's writes could go to a copy. */
	err = rnic_user_buf_pin(rdma, &queue->user, ring->addr,
				BIT_ULL(ring->log_entries + ring->log_stride) + needs->extra_bytes,
				IB_ACCESS_LOCAL_WRITE);
	if (err)
		return err;

	queue->desc = (struct rnic_ring_desc) {
		.pages = queue->user.table.list,
		.log_entries = ring->log_entries,
		.log_stride = ring->log_stride,
	};
	return 0;
}

/* Pins the ring that @user describes or, if that is NULL, allocates one. */
int rnic_queue_create(struct rnic_rdma *rdma, struct rnic_queue *queue,
		      const struct rnic_queue_needs *needs, const struct rnic_uverbs_ring *user)
{
	int err;

	if (needs->entries > needs->max_entries)
		return -EINVAL;

	queue->is_user = user;
	if (user)
		return rnic_queue_pin(rdma, queue, needs, user);

	err = rnic_kernel_ring_alloc(&rdma->dev->pdev->dev, &queue->kernel,
				     roundup_pow_of_two(max(needs->entries, 1U)),
				     needs->log_stride, needs->extra_bytes);
	if (err)
		return err;

	queue->desc = rnic_kernel_ring_desc(&queue->kernel);
	return 0;
}

/* Moves @obj to the ring that @user describes. After an error it keeps the old one. */
int rnic_queue_resize(struct rnic_rdma *rdma, struct rnic_queue *queue,
		      const struct rnic_queue_needs *needs, const struct rnic_uverbs_ring *user,
		      enum rnic_cmd_opcode opcode, struct rnic_object *obj)
{
	struct rnic_cmd_resize cmd = { .id = cpu_to_le32(obj->id) };
	struct rnic_queue other;
	int err;

	err = rnic_queue_create(rdma, &other, needs, user);
	if (err)
		return err;

	cmd.ring = other.desc;
	err = rnic_object_cmd(rdma, obj, opcode, &cmd, sizeof(cmd), NULL, 0);
	if (!err) {
		queue->desc = other.desc;
		swap(queue->user, other.user);
	}
	rnic_queue_destroy(rdma, &other);
	return err;
}

void rnic_queue_destroy(struct rnic_rdma *rdma, struct rnic_queue *queue)
{
	if (queue->is_user)
		rnic_user_buf_unpin(rdma, &queue->user);
	else
		rnic_kernel_ring_free(&rdma->dev->pdev->dev, &queue->kernel);
}
