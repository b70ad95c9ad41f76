// SPDX-License-Identifier: GPL-2.0-only
/* Protection domains, which to the device are only numbers. */

#include "rdma.h"

int rnic_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibpd->device);
	int ret;

	ret = rnic_udata_empty(udata);
	if (ret)
		return ret;

	ret = ida_alloc_max(&rdma->pds, rdma->dev->limits.max_pd - 1, GFP_KERNEL);
	if (ret < 0)
		return -ENOMEM;

	to_rnic_pd(ibpd)->pdn = ret;
	return 0;
}

int rnic_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	ida_free(&to_rnic_rdma(ibpd->device)->pds, to_rnic_pd(ibpd)->pdn);
	return 0;
}
