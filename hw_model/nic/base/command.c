// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "nic/base/command.h"
#include "util/table.h"

enum rnic_cmd_status rnic_object_add(struct table *table, uint32_t id, uint32_t limit,
				     const void *object, size_t size)
{
	if (id >= limit)
		return RNIC_CMD_BAD_PARAM;
	if (rnic_table_get(table, id))
		return RNIC_CMD_EXISTS;
	if (!rnic_table_reserve(table, id))
		return RNIC_CMD_NO_MEMORY;
	table->slots[id] = malloc(size);
	if (!table->slots[id])
		return RNIC_CMD_NO_MEMORY;
	memcpy(table->slots[id], object, size);
	return RNIC_CMD_OK;
}

void rnic_object_remove(struct table *table, uint32_t id)
{
	free(table->slots[id]);
	table->slots[id] = NULL;
}
