// SPDX-License-Identifier: GPL-2.0-only
/* Memory windows. A process binds them through its own send queues. */

#include "mr.h"

static struct rnic_mw *to_rnic_mw(struct ib_mw *ibmw)
{
	return container_of(ibmw, struct rnic_mw, ibmw);
}

int rnic_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct rnic_cmd_create_mr cmd = {
		.type = ibmw->type == IB_MW_TYPE_1 ? RNIC_MR_WINDOW_1 : RNIC_MR_WINDOW_2,
	};
	int err;

	err = rnic_udata_empty(udata);
	if (err)
		return err;

	err = rnic_key_create(ibmw->pd, &to_rnic_mw(ibmw)->obj, &cmd);
	if (err)
		return err;

	ibmw->rkey = le32_to_cpu(cmd.key);
	return 0;
}

int rnic_dealloc_mw(struct ib_mw *ibmw)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibmw->device);
	struct rnic_mw *mw = to_rnic_mw(ibmw);

	rnic_object_destroy(rdma, &mw->obj, RNIC_CMD_DESTROY_MR);
	rnic_table_remove(&rdma->mrs, &mw->obj);
	return 0;
}
