// SPDX-License-Identifier: GPL-2.0-only
/* Spreads a message over an arena, and checks it there. */
#include <string.h>

#include "check.h"
#include "pattern.h"
#include "traffic.h"

/* Cuts @length bytes into at most @count pieces, none empty, from @cursor on. */
void layout_make(struct layout *layout, size_t length, size_t count, size_t *cursor,
		 uint64_t *random)
{
	for (layout->count = 0; length; count--) {
		size_t take = count == 1 ? length : 1 + random_below(random, 2 * length / count + 1);

		if (take > length)
			take = length;
		layout->pieces[layout->count++] = (struct piece){ *cursor, take };
		*cursor += take + GAP_BYTES;
		length -= take;
	}
}

void layout_fill(const struct layout *layout, uint8_t *arena, const uint8_t *data)
{
	for (size_t i = 0; i < layout->count; i++) {
		memcpy(arena + layout->pieces[i].offset, data, layout->pieces[i].length);
		data += layout->pieces[i].length;
	}
}

void layout_erase(const struct layout *layout, uint8_t *arena)
{
	for (size_t i = 0; i < layout->count; i++)
		memset(arena + layout->pieces[i].offset, GUARD, layout->pieces[i].length);
}

/* Unless the message must be @complete, any of its bytes may still be untouched. */
void layout_check(const struct layout *layout, const uint8_t *arena, const uint8_t *data,
		  bool complete)
{
	for (size_t i = 0; i < layout->count; i++) {
		const uint8_t *found = arena + layout->pieces[i].offset;
		size_t length = layout->pieces[i].length;
		bool same = !memcmp(found, data, length);

		for (size_t at = 0; !same && at < length; at++)
			if (found[at] != data[at] && (complete || found[at] != GUARD))
				FAIL("byte %zu of %zu in piece %zu is %#x, not %#x",
				     at, length, i, found[at], data[at]);
		if (!is_guard(found + length, GAP_BYTES))
			FAIL("the bytes after piece %zu were written", i);
		data += length;
	}
}

int layout_to_sges(const struct layout *layout, const struct ibv_mr *arena, struct ibv_sge *sges)
{
	for (size_t i = 0; i < layout->count; i++)
		sges[i] = (struct ibv_sge){
			.addr = (uintptr_t)arena->addr + layout->pieces[i].offset,
			.length = layout->pieces[i].length,
			.lkey = arena->lkey,
		};
	return (int)layout->count;
}
