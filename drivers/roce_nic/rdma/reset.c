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

static void rnic_wqs_lose(struct rnic_qp *qp)
{
	if (qp->obj.state == RNIC_OBJECT_LIVE && !qp->is_user && !qp->obj.restore) {
		rnic_wq_lose(&qp->sq);
		rnic_wq_lose(&qp->rq);
	}
}

static void rnic_table_lose(struct rnic_rdma *rdma, struct rnic_table *table)
{
	struct rnic_object *obj = NULL;

	while ((obj = rnic_table_next(table, obj))) {
		if (table == &rdma->qps)
			rnic_wqs_lose(container_of(obj, struct rnic_qp, obj));
		if (obj->state == RNIC_OBJECT_LIVE)
			WRITE_ONCE(obj->state, RNIC_OBJECT_LOST);
		cond_resched();
	}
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
	rnic_table_lose(rdma, &rdma->qps);
	rnic_table_lose(rdma, &rdma->srqs);
	rnic_table_lose(rdma, &rdma->cqs);
	rnic_table_lose(rdma, &rdma->mrs);
}

static int rnic_table_restore(struct rnic_rdma *rdma, struct rnic_table *table)
{
	struct rnic_object *obj = NULL;
	int err = 0;

	while ((obj = rnic_table_next(table, obj))) {
		if (!err && obj->state == RNIC_OBJECT_LOST && obj->restore)
			err = obj->restore(rdma, obj);
		cond_resched();
	}
	return err;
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
		err = rnic_table_restore(rdma, tables[i]);
	if (!err)
		WRITE_ONCE(rdma->detached, false);
	return err;
}
