// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Allocates the rings that the kernel pins for the device. */
#include <stdlib.h>
#include <sys/mman.h>

#include <util/util.h>

#include "roce_nic.h"

/* Makes a zeroed ring of at least @depth entries, with @trailer bytes behind it. */
int rnic_queue_alloc(struct rnic_queue *queue, uint32_t depth, uint32_t log_stride,
		     size_t trailer)
{
	uint32_t entries = roundup_pow_of_two(depth ? depth : 1);
	size_t count = DIV_ROUND_UP(((size_t)entries << log_stride) + trailer, RNIC_PAGE_SIZE);
	size_t bytes = count * RNIC_PAGE_SIZE;
	void **pages;
	char *memory;

	pages = calloc(count, sizeof(*pages));
	if (!pages)
		return ENOMEM;

	/* A mapping of its own, so that keeping it from a child takes nothing else away. */
	memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		goto err_free_pages;
	if (ibv_dontfork_range(memory, bytes))
		goto err_unmap;

	for (size_t i = 0; i < count; i++)
		pages[i] = memory + i * RNIC_PAGE_SIZE;
	*queue = (struct rnic_queue){
		.ring = { .pages = pages, .entries = entries, .log_stride = log_stride },
		.bytes = bytes,
	};
	return 0;

err_unmap:
	munmap(memory, bytes);
err_free_pages:
	free(pages);
	return ENOMEM;
}

void rnic_queue_free(struct rnic_queue *queue)
{
	ibv_dofork_range(queue->ring.pages[0], queue->bytes);
	munmap(queue->ring.pages[0], queue->bytes);
	free(queue->ring.pages);
}

struct rnic_uverbs_ring rnic_queue_describe(const struct rnic_queue *queue)
{
	return (struct rnic_uverbs_ring){
		.addr = (uintptr_t)queue->ring.pages[0],
		.log_entries = __builtin_ctz(queue->ring.entries),
		.log_stride = queue->ring.log_stride,
	};
}
