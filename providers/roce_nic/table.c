// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* QPs and SRQs by number. */
#include <stdlib.h>

#include "roce_nic.h"

int rnic_table_init(struct rnic_table *table, uint32_t size, void (*purge)(void *object))
{
	table->slots = calloc(size, sizeof(*table->slots));
	if (!table->slots)
		return ENOMEM;
	table->size = size;
	table->purge = purge;
	pthread_mutex_init(&table->mutex, NULL);
	return 0;
}

void rnic_table_free(struct rnic_table *table)
{
	pthread_mutex_destroy(&table->mutex);
	free(table->slots);
}

/*
 * The kernel may hand out a number again before the thread that destroyed its
 * last owner reaches rnic_table_remove(). Whichever of the two comes first purges
 * the old completions, so that none is taken for the new object's, or the reverse.
 */
void rnic_table_add(struct rnic_table *table, uint32_t number, void *object)
{
	pthread_mutex_lock(&table->mutex);
	if (table->slots[number])
		table->purge(table->slots[number]);
	table->slots[number] = object;
	pthread_mutex_unlock(&table->mutex);
}

void rnic_table_remove(struct rnic_table *table, uint32_t number, void *object)
{
	pthread_mutex_lock(&table->mutex);
	if (table->slots[number] == object) {
		table->purge(object);
		table->slots[number] = NULL;
	}
	pthread_mutex_unlock(&table->mutex);
}
