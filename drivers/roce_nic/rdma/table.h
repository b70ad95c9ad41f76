/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_RDMA_TABLE_H
#define RNIC_RDMA_TABLE_H

#include <linux/completion.h>
#include <linux/refcount.h>
#include <linux/xarray.h>

/* The part of a queue or key that gives it a number, and lets events find it. */
struct rnic_object {
	refcount_t refs;
	struct completion unused;
	u32 id;
};

struct rnic_table {
	struct xarray objects;
	struct xa_limit ids;
	u32 next_id;
};

void rnic_table_init(struct rnic_table *table, u32 first_id, u32 end_id);
void rnic_table_cleanup(struct rnic_table *table);
int rnic_table_add(struct rnic_table *table, struct rnic_object *obj);
int rnic_table_add_at(struct rnic_table *table, struct rnic_object *obj, u32 id);
void rnic_table_remove(struct rnic_table *table, struct rnic_object *obj);
struct rnic_object *rnic_table_get(struct rnic_table *table, u32 id);
void rnic_object_put(struct rnic_object *obj);

#endif /* RNIC_RDMA_TABLE_H */
