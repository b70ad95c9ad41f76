// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions. */

#include <linux/random.h>

#include "rdma.h"

/*
 * Applications ask for the atomic and bind rights as a matter of course. They
 * grant nothing on a device that has no such operations.
 */
#define RNIC_MR_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE |	\
			 IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC |	\
			 IB_ACCESS_MW_BIND | IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

struct rnic_mr {
	struct ib_mr ibmr;
	struct rnic_object obj;
	struct rnic_user_buf buf;	/* empty in a physical region */
};

u32 rnic_access(int ib_access)
{
	return (ib_access & IB_ACCESS_LOCAL_WRITE ? RNIC_ACCESS_LOCAL_WRITE : 0) |
	       (ib_access & IB_ACCESS_REMOTE_WRITE ? RNIC_ACCESS_REMOTE_WRITE : 0) |
	       (ib_access & IB_ACCESS_REMOTE_READ ? RNIC_ACCESS_REMOTE_READ : 0);
}

/* Gives the region a key, fills in the rest of @cmd, and runs it. */
static int rnic_mr_create(struct ib_pd *ibpd, struct rnic_mr *mr, int access,
			  struct rnic_cmd_create_mr *cmd)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibpd->device);
	int err;

	err = rnic_table_add(&rdma->mrs, &mr->obj);
	if (err)
		return err;

	mr->ibmr.lkey = mr->obj.id << RNIC_KEY_INDEX_SHIFT | get_random_u8();
	mr->ibmr.rkey = mr->ibmr.lkey;

	cmd->key = cpu_to_le32(mr->ibmr.lkey);
	cmd->pd = cpu_to_le32(to_rnic_pd(ibpd)->pdn);
	cmd->access = cpu_to_le32(rnic_access(access));
	err = rnic_cmd_write(rdma->dev, RNIC_CMD_CREATE_MR, cmd, sizeof(*cmd));
	if (err)
		rnic_table_remove(&rdma->mrs, &mr->obj);
	return err;
}

struct ib_mr *rnic_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct rnic_cmd_create_mr cmd = { .type = RNIC_MR_PHYSICAL };
	struct rnic_mr *mr;
	int err;

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = rnic_mr_create(ibpd, mr, access, &cmd);
	if (err) {
		kfree(mr);
		return ERR_PTR(err);
	}
	return &mr->ibmr;
}

struct ib_mr *rnic_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
			       struct ib_udata *udata)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibpd->device);
	struct rnic_cmd_create_mr cmd = {
		.type = RNIC_MR_PAGED,
		.iova = cpu_to_le64(iova),
		.length = cpu_to_le64(length),
	};
	struct rnic_mr *mr;
	int err;

	err = rnic_udata_empty(udata);
	if (err)
		return ERR_PTR(err);
	if (access & ~RNIC_MR_ACCESS)
		return ERR_PTR(-EOPNOTSUPP);
	if (!length || length > rdma->dev->limits.max_mr_size || length > U64_MAX - iova)
		return ERR_PTR(-EINVAL);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	err = rnic_user_buf_pin(rdma, &mr->buf, start, length, access);
	if (err)
		goto err_free_mr;

	cmd.pages = mr->buf.table.list;
	err = rnic_mr_create(ibpd, mr, access, &cmd);
	if (err)
		goto err_unpin;
	return &mr->ibmr;

err_unpin:
	rnic_user_buf_unpin(rdma, &mr->buf);
err_free_mr:
	kfree(mr);
	return ERR_PTR(err);
}

int rnic_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct rnic_mr *mr = container_of(ibmr, struct rnic_mr, ibmr);
	struct rnic_rdma *rdma = to_rnic_rdma(ibmr->device);

	rnic_cmd_destroy(rdma->dev, RNIC_CMD_DESTROY_MR, mr->obj.id);
	rnic_table_remove(&rdma->mrs, &mr->obj);
	if (mr->buf.umem)
		rnic_user_buf_unpin(rdma, &mr->buf);
	kfree(mr);
	return 0;
}
