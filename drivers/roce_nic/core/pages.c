// SPDX-License-Identifier: GPL-2.0-only
/* Page tables and kernel rings, neither of which needs contiguous memory. */

#include <linux/dma-mapping.h>
#include <linux/log2.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "pages.h"

static void rnic_dma_pages_free(struct device *dev, struct rnic_dma_pages *pages)
{
	for (size_t i = 0; i < pages->count; i++)
		dma_free_coherent(dev, RNIC_PAGE_SIZE, pages->cpu[i], pages->dma[i]);
	kvfree(pages->dma);
	kvfree(pages->cpu);
}

static int rnic_dma_pages_alloc(struct device *dev, struct rnic_dma_pages *pages, size_t count)
{
	pages->count = 0;
	pages->cpu = kvcalloc(count, sizeof(*pages->cpu), GFP_KERNEL);
	pages->dma = kvcalloc(count, sizeof(*pages->dma), GFP_KERNEL);
	if (!pages->cpu || !pages->dma)
		goto err_free_pages;

	for (size_t i = 0; i < count; i++) {
		pages->cpu[i] = dma_alloc_coherent(dev, RNIC_PAGE_SIZE, &pages->dma[i], GFP_KERNEL);
		if (!pages->cpu[i])
			goto err_free_pages;
		pages->count++;
		cond_resched();
	}
	return 0;

err_free_pages:
	rnic_dma_pages_free(dev, pages);
	return -ENOMEM;
}

/* Sets entry @index of the level whose tables begin at table number @first. */
static void rnic_level_set(struct rnic_page_table *table, size_t first, size_t index,
			   dma_addr_t addr)
{
	__le64 *entries = table->tables.cpu[first + index / RNIC_TABLE_ENTRIES];

	entries[index % RNIC_TABLE_ENTRIES] = cpu_to_le64(addr);
}

static size_t rnic_tables_for(size_t entries)
{
	return DIV_ROUND_UP(entries, RNIC_TABLE_ENTRIES);
}

/**
 * rnic_page_table_alloc() - build the tree for a buffer, with empty leaves
 * @dev: the device that will walk it
 * @table: the tree
 * @pages: how many pages the buffer has; a single one needs no table
 * @page_shift: their size
 * @offset: of the buffer's first byte in its first page
 *
 * Return: 0 or a negative errno.
 */
int rnic_page_table_alloc(struct device *dev, struct rnic_page_table *table, size_t pages,
			  unsigned int page_shift, u32 offset)
{
	size_t total = 0, first = 0;
	int err;

	if (!pages || pages > RNIC_MAX_PAGES)
		return -EINVAL;

	*table = (struct rnic_page_table) {
		.list.offset = cpu_to_le32(offset),
		.list.page_shift = page_shift,
	};
	if (pages == 1)
		return 0;

	for (size_t n = pages; n > 1; n = rnic_tables_for(n)) {
		total += rnic_tables_for(n);
		table->list.levels++;
	}
	err = rnic_dma_pages_alloc(dev, &table->tables, total);
	if (err)
		return err;

	/* Enter the n tables of each level in the level above. */
	for (size_t n = rnic_tables_for(pages); n > 1; n = rnic_tables_for(n)) {
		for (size_t i = 0; i < n; i++)
			rnic_level_set(table, first + n, i, table->tables.dma[first + i]);
		first += n;
	}
	table->list.root = cpu_to_le64(table->tables.dma[first]);
	return 0;
}

void rnic_page_table_set(struct rnic_page_table *table, size_t index, dma_addr_t page)
{
	if (table->list.levels)
		rnic_level_set(table, 0, index, page);
	else
		table->list.root = cpu_to_le64(page);
}

void rnic_page_table_free(struct device *dev, struct rnic_page_table *table)
{
	rnic_dma_pages_free(dev, &table->tables);
}

/* @entries is a power of two, and @extra_bytes follow the last of them. */
int rnic_kernel_ring_alloc(struct device *dev, struct rnic_kernel_ring *kring, u32 entries,
			   u32 log_stride, size_t extra_bytes)
{
	size_t count = DIV_ROUND_UP(((size_t)entries << log_stride) + extra_bytes, RNIC_PAGE_SIZE);
	int err;

	err = rnic_dma_pages_alloc(dev, &kring->pages, count);
	if (err)
		return err;

	err = rnic_page_table_alloc(dev, &kring->table, count, RNIC_PAGE_SHIFT, 0);
	if (err) {
		rnic_dma_pages_free(dev, &kring->pages);
		return err;
	}
	for (size_t i = 0; i < count; i++)
		rnic_page_table_set(&kring->table, i, kring->pages.dma[i]);

	kring->ring = (struct rnic_ring) {
		.pages = kring->pages.cpu,
		.entries = entries,
		.log_stride = log_stride,
	};
	return 0;
}

/* Makes the ring as it was when it was allocated. */
void rnic_kernel_ring_clear(struct rnic_kernel_ring *kring)
{
	for (size_t i = 0; i < kring->pages.count; i++)
		memset(kring->pages.cpu[i], 0, RNIC_PAGE_SIZE);
	kring->ring.producer = 0;
	kring->ring.consumer = 0;
}

void rnic_kernel_ring_free(struct device *dev, struct rnic_kernel_ring *kring)
{
	rnic_page_table_free(dev, &kring->table);
	rnic_dma_pages_free(dev, &kring->pages);
}

struct rnic_ring_desc rnic_kernel_ring_desc(const struct rnic_kernel_ring *kring)
{
	return (struct rnic_ring_desc) {
		.pages = kring->table.list,
		.log_entries = ilog2(kring->ring.entries),
		.log_stride = kring->ring.log_stride,
	};
}
