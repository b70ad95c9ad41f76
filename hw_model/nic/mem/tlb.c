// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/mem/tlb.h"

/* Keeps apart the first lines of regions that were registered one after another. */
#define SERIAL_STRIDE	11

APART static bool fill(struct tlb_line *line, struct nic_bus *bus, const struct nic_pages *pages,
		       uint64_t serial, uint64_t number)
{
	bool filled = rnic_pages_read_entries(bus, pages, number * TLB_LINE_PAGES, line->entries,
					      TLB_LINE_PAGES);

	line->serial = filled ? serial : 0;
	line->number = number;
	return filled;
}

bool rnic_tlb_translate(struct nic_tlb *tlb, struct nic_bus *bus, const struct nic_pages *pages,
			uint64_t serial, uint64_t at, uint64_t *addr, uint32_t *len)
{
	struct tlb_line *line;
	uint64_t page, number;

	at += pages->offset;
	if (!pages->levels) {
		*addr = pages->root + at;
		return true;
	}

	page = at >> pages->page_shift;
	number = page / TLB_LINE_PAGES;
	line = &tlb->lines[(serial * SERIAL_STRIDE + number) % TLB_LINES];
	if ((line->serial != serial || line->number != number) &&
	    !fill(line, bus, pages, serial, number))
		return false;
	*addr = pages_address(pages, line->entries[page % TLB_LINE_PAGES], at, len);
	return true;
}
