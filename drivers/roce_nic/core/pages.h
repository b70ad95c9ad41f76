/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_CORE_PAGES_H
#define RNIC_CORE_PAGES_H

#include <linux/bits.h>
#include <linux/types.h>
#include <roce_nic/cmd.h>
#include <roce_nic/ring.h>

#define RNIC_MAX_PAGES	BIT_ULL(RNIC_TABLE_SHIFT * RNIC_MAX_TABLE_LEVELS)

struct device;

/* Zeroed coherent memory, in separate pieces of RNIC_PAGE_SIZE. */
struct rnic_dma_pages {
	void **cpu;
	dma_addr_t *dma;
	size_t count;
};

/* The tree of tables through which the device finds the pages of a buffer. */
struct rnic_page_table {
	struct rnic_dma_pages tables;	/* level by level: the leaves first, the root last */
	struct rnic_page_list list;	/* for the command that hands it over */
};

/* A ring in kernel memory. */
struct rnic_kernel_ring {
	struct rnic_ring ring;
	struct rnic_dma_pages pages;
	struct rnic_page_table table;
};

int rnic_page_table_alloc(struct device *dev, struct rnic_page_table *table, size_t pages,
			  unsigned int page_shift, u32 offset);
void rnic_page_table_set(struct rnic_page_table *table, size_t index, dma_addr_t page);
void rnic_page_table_free(struct device *dev, struct rnic_page_table *table);

int rnic_kernel_ring_alloc(struct device *dev, struct rnic_kernel_ring *kring, u32 entries,
			   u32 log_stride, size_t extra_bytes);
void rnic_kernel_ring_clear(struct rnic_kernel_ring *kring);
void rnic_kernel_ring_free(struct device *dev, struct rnic_kernel_ring *kring);
struct rnic_ring_desc rnic_kernel_ring_desc(const struct rnic_kernel_ring *kring);

#endif /* RNIC_CORE_PAGES_H */
