// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Allocates the rings that the kernel pins for the device. */
#include <stdlib.h>
#include <sys/mman.h>

#include <util/util.h>

#include "roce_nic.h"

/* A mapping of its own, so that keeping it from a child takes nothing else away. */
static void *map_memory(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	if (ibv_dontfork_range(memory, bytes)) {
		munmap(memory, bytes);
		return NULL;
	}
	return memory;
}

static void *get_memory(struct rnic_queue *queue)
{
	struct rnic_pd *pd = queue->pd;
	void *memory;

	if (!pd || !pd->parent.alloc)
		return map_memory(queue->bytes);

	memory = pd->parent.alloc(&pd->ibpd, pd->parent.pd_context, queue->bytes, RNIC_PAGE_SIZE,
				  queue->kind);
	if (memory == IBV_ALLOCATOR_USE_DEFAULT)
		return map_memory(queue->bytes);
	/* An allocator ought to zero it, but many are a bare posix_memalign(). */
	if (memory)
		memset(memory, 0, queue->bytes);
	queue->custom = true;
	return memory;
}

/* Makes a zeroed ring of at least @depth entries, from the allocator of @pd if it has one. */
int rnic_queue_alloc(struct rnic_queue *queue, struct rnic_pd *pd, enum rnic_queue_kind kind,
		     uint32_t depth, uint32_t log_stride)
{
	uint32_t entries = roundup_pow_of_two(depth ? depth : 1);
	size_t used = kind == RNIC_QUEUE_CQ ? rnic_cq_bytes(entries) :
					      (size_t)entries << log_stride;
	size_t count = DIV_ROUND_UP(used, RNIC_PAGE_SIZE);
	void **pages = calloc(count, sizeof(*pages));
	char *memory;

	if (!pages)
		return ENOMEM;

	*queue = (struct rnic_queue){ .bytes = count * RNIC_PAGE_SIZE, .pd = pd, .kind = kind };
	memory = get_memory(queue);
	if (!memory) {
		free(pages);
		return ENOMEM;
	}

	for (size_t i = 0; i < count; i++)
		pages[i] = memory + i * RNIC_PAGE_SIZE;
	queue->ring = (struct rnic_ring){
		.pages = pages, .entries = entries, .log_stride = log_stride
	};
	if (pd)
		atomic_fetch_add(&pd->users, 1);
	return 0;
}

void rnic_queue_free(struct rnic_queue *queue)
{
	struct rnic_pd *pd = queue->pd;
	void *memory;

	if (!queue->ring.pages)
		return;

	memory = queue->ring.pages[0];
	if (queue->custom) {
		pd->parent.free(&pd->ibpd, pd->parent.pd_context, memory, queue->kind);
	} else {
		ibv_dofork_range(memory, queue->bytes);
		munmap(memory, queue->bytes);
	}
	free(queue->ring.pages);
	if (pd)
		atomic_fetch_sub(&pd->users, 1);
}

/* Gives back the memory of a ring that is out of use, but leaves its addresses readable. */
void rnic_queue_drop_pages(const struct rnic_queue *queue)
{
	if (!queue->custom)
		madvise(queue->ring.pages[0], queue->bytes, MADV_DONTNEED);
}

struct rnic_uverbs_ring rnic_queue_describe(const struct rnic_queue *queue)
{
	if (!queue->ring.pages)
		return (struct rnic_uverbs_ring){};
	return (struct rnic_uverbs_ring){
		.addr = (uintptr_t)queue->ring.pages[0],
		.log_entries = __builtin_ctz(queue->ring.entries),
		.log_stride = queue->ring.log_stride,
	};
}
