// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the ib_device's objects through a reset. The ib_device stays registered,
 * as the core keeps much for it that no driver can set again, such as rdma_cm's
 * default ToS.
 *
 * Connections end, and so do a process's queues, whose indexes the driver does not
 * own. What consumers keep from one connection to the next is made again.
 */

#include "qp.h"

static int rnic_for_each(struct rnic_rdma *rdma, struct rnic_table *table,
			 int (*visit)(struct rnic_rdma *rdma, struct rnic_object *obj))
{
	struct rnic_object *obj;
	unsigned long id;
	int err = 0;

	lockdep_assert_held(&rdma->cmd_lock);

	xa_for_each(&table->objects, id, obj) {
		/* It may be on its way out; only a lookup by number holds it. */
		obj = rnic_table_get(table, id);
		if (!obj)
			continue;

		err = visit(rdma, obj);
		rnic_object_put(obj);
		if (err)
			break;
		cond_resched();
	}
	return err;
}

static int rnic_lose(struct rnic_rdma *rdma, struct rnic_object *obj)
{
	if (obj->state == RNIC_OBJECT_LIVE)
		WRITE_ONCE(obj->state, RNIC_OBJECT_LOST);
	return 0;
}

static int rnic_lose_qp(struct rnic_rdma *rdma, struct rnic_object *obj)
{
	struct rnic_qp *qp = container_of(obj, struct rnic_qp, obj);

	if (obj->state == RNIC_OBJECT_LIVE && !qp->is_user && !obj->restore) {
		rnic_wq_lose(&qp->sq);
		rnic_wq_lose(&qp->rq);
	}
	return rnic_lose(rdma, obj);
}

/* Halts the device. Until rnic_objects_restore(), no verb gives it a command. */
void rnic_objects_lose(struct rnic_rdma *rdma)
{
	rnic_counter_sets_read(rdma);
	rnic_health_stop(rdma->dev);
	/* A restart that failed may have cancelled this after the halt. */
	rnic_gsi_hold(rdma);

	guard(mutex)(&rdma->cmd_lock);

	WRITE_ONCE(rdma->detached, true);
	WRITE_ONCE(rdma->resets, rdma->resets + 1);
	rnic_for_each(rdma, &rdma->qps, rnic_lose_qp);
	rnic_for_each(rdma, &rdma->srqs, rnic_lose);
	rnic_for_each(rdma, &rdma->cqs, rnic_lose);
	rnic_for_each(rdma, &rdma->mrs, rnic_lose);
}

static int rnic_restore(struct rnic_rdma *rdma, struct rnic_object *obj)
{
	return obj->state == RNIC_OBJECT_LOST && obj->restore ? obj->restore(rdma, obj) : 0;
}

/* The device has been restarted. After an error, rnic_objects_lose() must follow. */
int rnic_objects_restore(struct rnic_rdma *rdma)
{
	/* Each may name those before it. */
	struct rnic_table *tables[] = { &rdma->mrs, &rdma->cqs, &rdma->srqs, &rdma->qps };
	int err;

	cancel_delayed_work_sync(&rdma->gsi_flush_work);
	WRITE_ONCE(rdma->gsi_flushes, false);

	guard(mutex)(&rdma->cmd_lock);

	err = rnic_gids_restore(rdma);
	if (!err)
		err = rnic_counter_sets_restore(rdma);
	for (size_t i = 0; !err && i < ARRAY_SIZE(tables); i++)
		err = rnic_for_each(rdma, tables[i], rnic_restore);
	if (!err)
		WRITE_ONCE(rdma->detached, false);
	return err;
}
