/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Objects by number. Memory grows with the highest number used. */
#ifndef HW_MODEL_TABLE_H
#define HW_MODEL_TABLE_H

#include "util/base.h"

struct table {
	void **slots;
	uint32_t size;
};

static inline void *rnic_table_get(const struct table *table, uint32_t id)
{
	return id < table->size ? table->slots[id] : NULL;
}

/* Makes slots[@id] exist. The caller bounds @id. False without memory. */
bool rnic_table_reserve(struct table *table, uint32_t id);
/* Passes each object to @release, and leaves the table empty. */
void rnic_table_clear(struct table *table, void (*release)(void *object));

#endif /* HW_MODEL_TABLE_H */
