/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A host's bus addresses. Rings lie in real pages. Messages lie in buffers that
 * take no memory: a read gives a pattern, and a write is checked against it.
 */
#ifndef HW_MODEL_SIM_MEMORY_H
#define HW_MODEL_SIM_MEMORY_H

#include "util/base.h"

struct buffer {
	uint64_t written;	/* bytes, ever */
	bool corrupted;		/* one of them was not the pattern's */
};

/* Starts zeroed. */
struct memory {
	struct area *areas;
	uint32_t count;
	uint32_t room;
};

/* Returns @size zeroed bytes, and their bus address in @bus. */
void *memory_allocate(struct memory *memory, size_t size, uint64_t *bus);
/* Returns the bus address of @buffer, which has room for any message. */
uint64_t memory_add_buffer(struct memory *memory, struct buffer *buffer);
void memory_release(struct memory *memory);

bool memory_dma_read(const struct memory *memory, uint64_t bus, void *into, size_t len);
bool memory_dma_write(const struct memory *memory, uint64_t bus, const void *from, size_t len);

#endif /* HW_MODEL_SIM_MEMORY_H */
