// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"
#include "nic/dma.h"

#define NO_PIECE	UINT32_MAX

bool dma_read(struct nic *nic, uint64_t addr, void *buf, size_t len)
{
	return !len || (!nic->fatal_reason && nic->ops->dma_read(nic->host, addr, buf, len));
}

bool dma_write(struct nic *nic, uint64_t addr, const void *buf, size_t len)
{
	return !len || (!nic->fatal_reason && nic->ops->dma_write(nic->host, addr, buf, len));
}

bool dma_publish(struct nic *nic, uint64_t addr, const void *buf, size_t len)
{
	size_t last = len - 1;

	return dma_write(nic, addr, buf, last) &&
	       dma_write(nic, addr + last, (const uint8_t *)buf + last, 1);
}

bool pages_init(struct nic_pages *pages, const struct rnic_page_list *list, uint64_t length)
{
	*pages = (struct nic_pages){
		.root = le64toh(list->root),
		.offset = le32toh(list->offset),
		.page_shift = list->page_shift,
		.levels = list->levels,
	};
	if (!IS_ZERO(list->reserved) || pages->levels > RNIC_MAX_TABLE_LEVELS ||
	    pages->page_shift >= 64 || !(NIC_PAGE_SIZES >> pages->page_shift & 1) ||
	    pages->offset >> pages->page_shift || length > NIC_MAX_MR_SIZE)
		return false;
	return !pages->levels ||
	       pages->offset + length <= 1ULL << (pages->page_shift +
						  pages->levels * RNIC_TABLE_SHIFT);
}

/* The bus address of byte @at. Cuts @len to what is contiguous from there. */
static bool translate(struct nic *nic, const struct nic_pages *pages, uint64_t at,
		      uint64_t *addr, uint32_t *len)
{
	uint32_t in_page = BIT(pages->page_shift) - 1;
	uint64_t next = pages->root;

	at += pages->offset;
	if (!pages->levels) {
		*addr = next + at;
		return true;
	}

	for (unsigned int level = pages->levels; level--;) {
		uint64_t table = next & ~(uint64_t)(RNIC_PAGE_SIZE - 1);
		uint64_t index = at >> (pages->page_shift + level * RNIC_TABLE_SHIFT);

		if (!dma_read(nic, table + index % RNIC_TABLE_ENTRIES * sizeof(next), &next,
			      sizeof(next)))
			return false;
		next = le64toh(next);
	}
	*addr = (next & ~(uint64_t)in_page) | (at & in_page);
	*len = min_u32(*len, in_page - (at & in_page) + 1);
	return true;
}

bool pages_read(struct nic *nic, const struct nic_pages *pages, uint64_t at, uint8_t *buf,
		uint32_t len)
{
	for (uint32_t done = 0, piece; done < len; done += piece) {
		uint64_t addr;

		piece = len - done;
		if (!translate(nic, pages, at + done, &addr, &piece) ||
		    !dma_read(nic, addr, buf + done, piece))
			return false;
	}
	return true;
}

bool pages_write(struct nic *nic, const struct nic_pages *pages, uint64_t at, const uint8_t *buf,
		 uint32_t len, bool publish)
{
	for (uint32_t done = 0, piece; done < len; done += piece) {
		uint64_t addr;

		piece = len - done;
		if (!translate(nic, pages, at + done, &addr, &piece))
			return false;
		if (publish && done + piece == len)
			return dma_publish(nic, addr, buf + done, piece);
		if (!dma_write(nic, addr, buf + done, piece))
			return false;
	}
	return true;
}

static uint32_t ring_bytes(const struct nic_ring *ring)
{
	return ring->entries << ring->log_stride;
}

bool ring_init(struct nic_ring *ring, const struct rnic_ring_desc *desc,
	       const struct nic_ring_rules *rules)
{
	if (!IS_ZERO(desc->reserved) || desc->log_entries > rules->max_log_entries ||
	    desc->log_stride < rules->min_log_stride || desc->log_stride > rules->max_log_stride)
		return false;

	*ring = (struct nic_ring){
		.entries = BIT(desc->log_entries),
		.log_stride = desc->log_stride,
		.cached_piece = NO_PIECE,
	};
	if (!pages_init(&ring->pages, &desc->pages, ring_bytes(ring) + rules->trailer))
		return false;
	/* So that no entry crosses a page. */
	return !((ring->pages.offset + (ring->pages.levels ? 0 : ring->pages.root)) %
		 RNIC_PAGE_SIZE);
}

static bool ring_address(struct nic *nic, struct nic_ring *ring, uint32_t at, uint64_t *addr)
{
	uint32_t piece = at >> RNIC_PAGE_SHIFT;

	if (piece != ring->cached_piece) {
		uint32_t len = RNIC_PAGE_SIZE;

		if (!translate(nic, &ring->pages, (uint64_t)piece << RNIC_PAGE_SHIFT,
			       &ring->cached_addr, &len))
			return false;
		ring->cached_piece = piece;
	}
	*addr = ring->cached_addr + at % RNIC_PAGE_SIZE;
	return true;
}

static uint32_t entry_offset(const struct nic_ring *ring, uint32_t index)
{
	return (index & (ring->entries - 1)) << ring->log_stride;
}

bool ring_read(struct nic *nic, struct nic_ring *ring, uint32_t index, size_t offset, void *buf,
	       size_t len)
{
	uint64_t addr;

	return ring_address(nic, ring, entry_offset(ring, index), &addr) &&
	       dma_read(nic, addr + offset, buf, len);
}

bool ring_publish(struct nic *nic, struct nic_ring *ring, uint32_t index, size_t offset,
		  const void *buf, size_t len)
{
	uint64_t addr;

	return ring_address(nic, ring, entry_offset(ring, index), &addr) &&
	       dma_publish(nic, addr + offset, buf, len);
}

bool ring_read_trailer(struct nic *nic, struct nic_ring *ring, void *buf, size_t len)
{
	return pages_read(nic, &ring->pages, ring_bytes(ring), buf, len);
}

bool ring_set_producer(struct nic_ring *ring, uint32_t producer)
{
	if (producer - ring->producer > ring->entries - ring_used(ring))
		return false;
	ring->producer = producer;
	return true;
}

bool ring_set_consumer(struct nic_ring *ring, uint32_t consumer)
{
	if (consumer - ring->consumer > ring_used(ring))
		return false;
	ring->consumer = consumer;
	return true;
}
