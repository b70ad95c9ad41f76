/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The software side of a ring, shared by the driver and the provider. Callers
 * bring their own locks, and the barrier before a doorbell.
 */
#ifndef ROCE_NIC_RING_H
#define ROCE_NIC_RING_H

#ifdef __KERNEL__
#include <linux/stddef.h>
#include <linux/string.h>
#include <asm/barrier.h>

#define rnic_read_once(p)	READ_ONCE(*(p))
#define rnic_write_once(p, v)	WRITE_ONCE(*(p), v)
#define rnic_acquire()		dma_rmb()
#define rnic_release()		dma_mb()
#else
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define rnic_read_once(p)	__atomic_load_n(p, __ATOMIC_RELAXED)
#define rnic_write_once(p, v)	__atomic_store_n(p, v, __ATOMIC_RELAXED)
#define rnic_acquire()		__atomic_thread_fence(__ATOMIC_ACQUIRE)
#define rnic_release()		__atomic_thread_fence(__ATOMIC_RELEASE)
#endif
#include <asm/byteorder.h>
#include <rdma/roce_nic-queue.h>

/* Indexes run freely through 32 bits; their low bits select the entry. */
struct rnic_ring {
	void **pages;		/* each RNIC_PAGE_SIZE piece of the buffer */
	__u32 entries;		/* a power of two */
	__u32 log_stride;
	__u32 producer;
	__u32 consumer;
};

static inline void *rnic_ring_at(const struct rnic_ring *ring, size_t offset)
{
	return (char *)ring->pages[offset >> RNIC_PAGE_SHIFT] +
	       (offset & (RNIC_PAGE_SIZE - 1));
}

static inline __u32 rnic_ring_slot(const struct rnic_ring *ring, __u32 index)
{
	return index & (ring->entries - 1);
}

static inline void *rnic_ring_entry(const struct rnic_ring *ring, __u32 index)
{
	return rnic_ring_at(ring, (size_t)rnic_ring_slot(ring, index) << ring->log_stride);
}

static inline __u32 rnic_ring_used(const struct rnic_ring *ring)
{
	return ring->producer - ring->consumer;
}

static inline bool rnic_ring_full(const struct rnic_ring *ring)
{
	return rnic_ring_used(ring) >= ring->entries;
}

/* Whether @index, which the device gave, names an entry that is still posted. */
static inline bool rnic_ring_outstanding(const struct rnic_ring *ring, __u32 index)
{
	return index - ring->consumer < rnic_ring_used(ring);
}

/* The owner byte that the device writes at @index of a ring of @entries. */
static inline __u8 rnic_phase(__u32 index, __u32 entries)
{
	return index & entries ? 0 : RNIC_OWNER_PHASE;
}

static inline __u32 rnic_log_stride(size_t bytes, __u32 min_log)
{
	while (((size_t)1 << min_log) < bytes)
		min_log++;
	return min_log;
}

/* Both take counts that were already checked against the device's limits. */
static inline __u32 rnic_send_log_stride(__u32 sges, __u32 inline_bytes)
{
	size_t data = sges * sizeof(struct rnic_sge);

	if (data < inline_bytes)
		data = inline_bytes;
	return rnic_log_stride(sizeof(struct rnic_send_wqe) + data, RNIC_SEND_MIN_LOG_STRIDE);
}

static inline __u32 rnic_recv_log_stride(__u32 sges)
{
	return rnic_log_stride(sizeof(struct rnic_recv_wqe) + sges * sizeof(struct rnic_sge),
			       RNIC_RECV_MIN_LOG_STRIDE);
}

/* Bytes for SGEs or inline data in an entry. */
static inline __u32 rnic_send_room(__u32 log_stride)
{
	return (1U << log_stride) - (__u32)sizeof(struct rnic_send_wqe);
}

static inline __u32 rnic_recv_room(__u32 log_stride)
{
	return (1U << log_stride) - (__u32)sizeof(struct rnic_recv_wqe);
}

static inline __u64 rnic_doorbell(__u32 queue, __u32 index)
{
	return (__u64)index << RNIC_DB_INDEX_SHIFT | queue;
}

static inline size_t rnic_cq_bytes(__u32 entries)
{
	return ((size_t)entries << RNIC_CQE_LOG_STRIDE) + sizeof(struct rnic_cq_record);
}

static inline struct rnic_cq_record *rnic_cq_record(const struct rnic_ring *cq)
{
	return rnic_ring_at(cq, (size_t)cq->entries << RNIC_CQE_LOG_STRIDE);
}

/* The completion at @index once the device has written it, safe to read; or NULL. */
static inline struct rnic_cqe *rnic_cq_peek(const struct rnic_ring *cq, __u32 index)
{
	struct rnic_cqe *cqe = rnic_ring_entry(cq, index);

	if ((rnic_read_once(&cqe->owner) & RNIC_OWNER_PHASE) != rnic_phase(index, cq->entries))
		return NULL;
	rnic_acquire();
	return cqe;
}

/* The bytes that a request must cover to complete well with @length; no request has ~0. */
static inline __u64 rnic_bytes_claimed(__u8 opcode, __u8 flags, __u32 length)
{
	if (length > RNIC_MAX_MESSAGE || (flags & RNIC_CQE_WITH_GRH && length < RNIC_GRH_SIZE))
		return ~0ULL;
	/* A WRITE puts nothing in the receive that it uses up. */
	return opcode == RNIC_CQE_RECV_WRITE ? 0 : length;
}

/* Hands the entries before cq->consumer back to the device. */
static inline void rnic_cq_release(const struct rnic_ring *cq)
{
	rnic_release();
	rnic_write_once(&rnic_cq_record(cq)->consumer, __cpu_to_le32(cq->consumer));
}

/*
 * Shows @discard each unpolled completion once, newest first, and removes those
 * for which it returns true. The others move up, in order, to close the gaps.
 */
static inline void rnic_cq_purge(struct rnic_ring *cq,
				 bool (*discard)(const struct rnic_cqe *cqe, void *arg), void *arg)
{
	__u32 index = cq->consumer;
	__u32 removed = 0;

	while (index - cq->consumer < cq->entries && rnic_cq_peek(cq, index))
		index++;

	while (index-- != cq->consumer) {
		struct rnic_cqe *cqe = rnic_ring_entry(cq, index);

		if (discard(cqe, arg))
			removed++;
		else if (removed)
			memcpy(rnic_ring_entry(cq, index + removed), cqe,
			       offsetof(struct rnic_cqe, owner));
	}
	cq->consumer += removed;
	rnic_cq_release(cq);
}

#define RNIC_TAG_NONE	0xffffffffU
#define RNIC_TAG_TAKEN	0xfffffffeU

/*
 * The tags of an SRQ, one for each entry of its ring. Receives complete in any
 * order, so it is a free tag that says there is room, not a consumer index.
 */
struct rnic_tags {
	__u32 *links;		/* by tag: the next free one, or RNIC_TAG_TAKEN */
	__u32 count;
	__u32 taken;
	__u32 first_free;
};

/* Moves to @links, which holds @count, no fewer than before. The caller frees the old array. */
static inline void rnic_tags_grow(struct rnic_tags *tags, __u32 *links, __u32 count)
{
	if (tags->count)
		memcpy(links, tags->links, tags->count * sizeof(*links));
	for (__u32 tag = count; tag-- > tags->count;) {
		links[tag] = tags->first_free;
		tags->first_free = tag;
	}
	tags->links = links;
	tags->count = count;
}

static inline void rnic_tags_init(struct rnic_tags *tags, __u32 *links, __u32 count)
{
	*tags = (struct rnic_tags){ .first_free = RNIC_TAG_NONE };
	rnic_tags_grow(tags, links, count);
}

/* Returns RNIC_TAG_NONE if the SRQ is full. */
static inline __u32 rnic_tag_take(struct rnic_tags *tags)
{
	__u32 tag = tags->first_free;

	if (tag != RNIC_TAG_NONE) {
		tags->first_free = tags->links[tag];
		tags->links[tag] = RNIC_TAG_TAKEN;
		tags->taken++;
	}
	return tag;
}

/* Fails if @tag, which the device gave, is not one that was taken. */
static inline bool rnic_tag_return(struct rnic_tags *tags, __u32 tag)
{
	if (tag >= tags->count || tags->links[tag] != RNIC_TAG_TAKEN)
		return false;
	tags->links[tag] = tags->first_free;
	tags->first_free = tag;
	tags->taken--;
	return true;
}

/*
 * Readies @to, of the same stride, to replace an SRQ's ring. Whatever the device
 * has yet to read is among the last entries posted, one for each taken tag.
 */
static inline void rnic_srq_copy(struct rnic_ring *to, const struct rnic_ring *from,
				 const struct rnic_tags *tags)
{
	to->producer = from->producer;
	for (__u32 index = from->producer - tags->taken; index != from->producer; index++)
		memcpy(rnic_ring_entry(to, index), rnic_ring_entry(from, index),
		       (size_t)1 << from->log_stride);
}

#endif /* ROCE_NIC_RING_H */
