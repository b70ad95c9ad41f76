// SPDX-License-Identifier: GPL-2.0-only
/* Numbers objects, and keeps them alive while an event is delivered. */

#include "table.h"

void rnic_table_init(struct rnic_table *table, u32 first_id, u32 end_id)
{
	xa_init_flags(&table->objects, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_IRQ);
	table->ids = XA_LIMIT(first_id, end_id - 1);
	table->next_id = first_id;
}

void rnic_table_cleanup(struct rnic_table *table)
{
	WARN_ON(!xa_empty(&table->objects));
	xa_destroy(&table->objects);
}

static void rnic_object_init(struct rnic_object *obj)
{
	refcount_set(&obj->refs, 1);
	init_completion(&obj->unused);
}

/*
 * Numbers go round, so that an event, packet or key that outlived its object
 * is unlikely to meet a new one.
 */
int rnic_table_add(struct rnic_table *table, struct rnic_object *obj)
{
	int ret;

	rnic_object_init(obj);
	ret = xa_alloc_cyclic_irq(&table->objects, &obj->id, obj, table->ids, &table->next_id,
				  GFP_KERNEL);
	return ret < 0 ? -ENOMEM : 0;
}

/* For a well-known number, outside the range that rnic_table_add() uses. */
int rnic_table_add_at(struct rnic_table *table, struct rnic_object *obj, u32 id)
{
	rnic_object_init(obj);
	obj->id = id;
	return xa_insert_irq(&table->objects, id, obj, GFP_KERNEL);
}

/* Waits for all who got the object to put it. */
void rnic_table_remove(struct rnic_table *table, struct rnic_object *obj)
{
	xa_erase_irq(&table->objects, obj->id);
	if (!refcount_dec_and_test(&obj->refs))
		wait_for_completion(&obj->unused);
}

struct rnic_object *rnic_table_get(struct rnic_table *table, u32 id)
{
	struct rnic_object *obj;
	unsigned long flags;

	xa_lock_irqsave(&table->objects, flags);
	obj = xa_load(&table->objects, id);
	if (obj)
		refcount_inc(&obj->refs);
	xa_unlock_irqrestore(&table->objects, flags);
	return obj;
}

void rnic_object_put(struct rnic_object *obj)
{
	if (refcount_dec_and_test(&obj->refs))
		complete(&obj->unused);
}

/* Walks a table: puts @previous and gets the next object. It starts from NULL and ends with it. */
struct rnic_object *rnic_table_next(struct rnic_table *table, struct rnic_object *previous)
{
	unsigned long id = previous ? previous->id + 1 : 0;
	struct rnic_object *obj;
	unsigned long flags;

	if (previous)
		rnic_object_put(previous);

	xa_lock_irqsave(&table->objects, flags);
	obj = xa_find(&table->objects, &id, ULONG_MAX, XA_PRESENT);
	if (obj)
		refcount_inc(&obj->refs);
	xa_unlock_irqrestore(&table->objects, flags);
	return obj;
}
