// SPDX-License-Identifier: GPL-2.0-or-later
/* A host's memory, its page tables and the DMA that reaches it. */
#include "memory.h"

/* Above 32 bits, so that a truncated address strays. */
#define FIRST_BUS_ADDRESS	0x1200000000ULL

static void spans_add(struct spans *spans, struct span span)
{
	/* The array doubles whenever its count reaches a power of two. */
	if (!(spans->count & (spans->count - 1))) {
		struct span *grown = reallocarray(spans->at, 2 * spans->count + 1, sizeof(span));

		require(grown);
		spans->at = grown;
	}
	spans->at[spans->count++] = span;
}

static bool span_touches(const struct span *span, const void *data, size_t len)
{
	return (uintptr_t)data < (uintptr_t)span->data + span->len &&
	       (uintptr_t)span->data < (uintptr_t)data + len;
}

void *memory_alloc(struct memory *mem, size_t len)
{
	uint8_t *data = calloc(1, len);

	require(data);
	spans_add(&mem->owned, (struct span){ data, len, 0 });
	return data;
}

void memory_free(struct memory *mem)
{
	for (size_t i = 0; i < mem->owned.count; i++)
		free(mem->owned.at[i].data);
	free(mem->owned.at);
	free(mem->mapped.at);
	free(mem->written.at);
}

/* Maps @data at @offset from a new address, aligned to @align, and returns that address. */
static uint64_t map_at(struct memory *mem, void *data, size_t len, uint64_t offset, uint64_t align)
{
	uint64_t base = (FIRST_BUS_ADDRESS + mem->next_bus + align - 1) & ~(align - 1);

	mem->next_bus = base - FIRST_BUS_ADDRESS + offset + len + RNIC_PAGE_SIZE;
	spans_add(&mem->mapped, (struct span){ data, len, base + offset });
	return base;
}

uint64_t memory_map(struct memory *mem, void *data, size_t len)
{
	return map_at(mem, data, len, 0, RNIC_PAGE_SIZE);
}

uint8_t *memory_at(const struct memory *mem, uint64_t bus, size_t len)
{
	size_t low = 0, high = mem->mapped.count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct span *span = &mem->mapped.at[middle];

		if (bus < span->bus)
			high = middle;
		else if (bus - span->bus >= span->len)
			low = middle + 1;
		else if (len > span->len - (bus - span->bus))
			break;
		else
			return span->data + (bus - span->bus);
	}
	return NULL;
}

static void table_insert(struct memory *mem, struct rnic_page_list *list, uint64_t page,
			 uint64_t bus)
{
	__le64 *entry = &list->root;

	for (unsigned int level = list->levels; level--;) {
		__le64 *table;

		if (!*entry)
			*entry = memory_map(mem, memory_alloc(mem, RNIC_PAGE_SIZE), RNIC_PAGE_SIZE);
		table = (__le64 *)memory_at(mem, *entry, RNIC_PAGE_SIZE);
		require(table);
		entry = &table[(page >> (level * RNIC_TABLE_SHIFT)) % RNIC_TABLE_ENTRIES];
	}
	require(!*entry);
	*entry = bus;
}

struct buffer memory_buffer(struct memory *mem, size_t len, const struct layout *layout)
{
	uint64_t page_size = 1ULL << layout->page_shift;
	uint64_t start = layout->offset + layout->hole;
	struct buffer buffer = {
		.data = memory_alloc(mem, len),
		.pages.offset = layout->offset,
		.pages.page_shift = layout->page_shift,
		.pages.levels = layout->levels,
	};

	if (!layout->levels) {
		buffer.pages.root = map_at(mem, buffer.data, len, start, page_size);
		return buffer;
	}
	for (size_t done = 0, piece; done < len; done += piece) {
		uint64_t within = (start + done) % page_size;

		piece = len - done < page_size - within ? len - done : page_size - within;
		table_insert(mem, &buffer.pages, (start + done) / page_size,
			     map_at(mem, buffer.data + done, piece, within, page_size));
	}
	return buffer;
}

void memory_fault(struct memory *mem, void *data, size_t len, unsigned int faults)
{
	mem->faulty = (struct span){ data, len, 0 };
	mem->faults = faults;
}

size_t memory_write_rank(const struct memory *mem, const void *data, size_t len)
{
	size_t rank = mem->written.count;

	while (rank && !span_touches(&mem->written.at[rank - 1], data, len))
		rank--;
	return rank;
}

static uint8_t *dma_target(struct memory *mem, uint64_t bus, size_t len, unsigned int kind)
{
	uint8_t *data = memory_at(mem, bus, len);

	mem->accesses++;
	if (!data)
		mem->strays++;
	else if ((mem->faults & kind) && span_touches(&mem->faulty, data, len))
		return NULL;
	return data;
}

bool memory_read(struct memory *mem, uint64_t bus, void *buf, size_t len)
{
	const uint8_t *data;

	if (!len)
		return true;
	data = dma_target(mem, bus, len, FAULT_READ);
	if (data)
		memcpy(buf, data, len);
	return data;
}

bool memory_write(struct memory *mem, uint64_t bus, const void *buf, size_t len)
{
	uint8_t *data;

	if (!len)
		return true;
	data = dma_target(mem, bus, len, FAULT_WRITE);
	if (!data)
		return false;
	memcpy(data, buf, len);
	if (mem->recording)
		spans_add(&mem->written, (struct span){ data, len, bus });
	return true;
}
