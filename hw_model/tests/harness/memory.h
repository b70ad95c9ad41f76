/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A host's memory. Tests see each buffer as contiguous, while the NIC sees its
 * pages scattered, with nothing mapped between them.
 */
#ifndef HARNESS_MEMORY_H
#define HARNESS_MEMORY_H

#include <roce_nic/cmd.h>

#include "cases.h"

#define FAULT_READ	0x1
#define FAULT_WRITE	0x2

struct span {
	uint8_t *data;
	size_t len;
	uint64_t bus;
};

struct spans {
	struct span *at;
	size_t count;
};

struct memory {
	struct spans owned;
	struct spans mapped;	/* by rising bus address */
	struct spans written;	/* in order, while @recording */
	bool recording;
	uint64_t next_bus;
	struct span faulty;
	unsigned int faults;
	unsigned long accesses;
	unsigned long strays;	/* accesses to what is not mapped */
};

struct layout {
	uint8_t page_shift;
	uint8_t levels;
	uint32_t offset;
	uint64_t hole;		/* bytes without memory before the data, to reach far entries */
};

struct buffer {
	uint8_t *data;
	struct rnic_page_list pages;
};

/* Zeroed, and freed with the memory. */
void *memory_alloc(struct memory *mem, size_t len);
void memory_free(struct memory *mem);
/* Returns the bus address of @data, which starts a page. */
uint64_t memory_map(struct memory *mem, void *data, size_t len);
struct buffer memory_buffer(struct memory *mem, size_t len, const struct layout *layout);
/* What lies at @bus, or NULL. */
uint8_t *memory_at(const struct memory *mem, uint64_t bus, size_t len);

/* Makes DMA of the given kinds fail in one range, in place of any earlier one. */
void memory_fault(struct memory *mem, void *data, size_t len, unsigned int faults);
/* The rank, from 1, of the last recorded write to touch the range; or 0. */
size_t memory_write_rank(const struct memory *mem, const void *data, size_t len);

bool memory_read(struct memory *mem, uint64_t bus, void *buf, size_t len);
bool memory_write(struct memory *mem, uint64_t bus, const void *buf, size_t len);

#endif /* HARNESS_MEMORY_H */
