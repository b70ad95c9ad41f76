// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory windows. */
#include <stdlib.h>

#include "wqe.h"

struct ibv_mw *rnic_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ib_uverbs_alloc_mw_resp resp = {};
	struct ibv_alloc_mw cmd = {};
	struct ibv_mw *mw;
	int err;

	/* The command has only a byte for it. */
	if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2)
		return rnic_fail(EINVAL);

	mw = calloc(1, sizeof(*mw));
	if (!mw)
		return NULL;

	err = ibv_cmd_alloc_mw(pd, type, mw, &cmd, sizeof(cmd), &resp, sizeof(resp));
	if (err) {
		free(mw);
		return rnic_fail(err);
	}
	return mw;
}

int rnic_dealloc_mw(struct ibv_mw *mw)
{
	int err = ibv_cmd_dealloc_mw(mw);

	if (!err)
		free(mw);
	return err;
}

/* For type 1, whose new key is the provider's to choose. */
int rnic_bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct rnic_qp *qp = to_rnic_qp(ibqp);
	uint32_t rkey = ibv_inc_rkey(mw->rkey);
	struct rnic_send_wqe *wqe;
	int err;

	rnic_lock(&qp->sq.lock);
	err = rnic_open_send(qp, &rnic_operations[IBV_WR_BIND_MW], bind->send_flags, &wqe);
	if (!err)
		err = rnic_put_bind(wqe, mw, rkey, &bind->bind_info);
	if (!err) {
		uint32_t first = qp->sq.queue.ring.producer;

		rnic_put_no_data(wqe);
		rnic_wq_push(&qp->sq, bind->wr_id);
		rnic_wq_ring_db(&qp->sq, ibqp->qp_num, first);
		mw->rkey = rkey;
	}
	rnic_unlock(&qp->sq.lock);
	return err;
}
