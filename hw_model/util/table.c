// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "util/table.h"

#define FIRST_SIZE	16

bool rnic_table_reserve(struct table *table, uint32_t id)
{
	uint32_t size = table->size ? table->size : FIRST_SIZE;
	void **slots;

	if (id < table->size)
		return true;
	while (size <= id)
		size *= 2;

	slots = (void **)realloc((void *)table->slots, size * sizeof(*slots));
	if (!slots)
		return false;
	for (uint32_t i = table->size; i < size; i++)
		slots[i] = NULL;
	table->slots = slots;
	table->size = size;
	return true;
}

void rnic_table_clear(struct table *table, void (*release)(void *object))
{
	for (uint32_t id = 0; id < table->size; id++)
		if (table->slots[id])
			release(table->slots[id]);
	free((void *)table->slots);
	*table = (struct table){};
}
