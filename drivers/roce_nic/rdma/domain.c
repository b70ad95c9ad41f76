// SPDX-License-Identifier: GPL-2.0-only
/* Protection and XRC domains, which to the device are only numbers. */

#include "rdma.h"

static int rnic_domain_alloc(struct ida *numbers, u32 count, struct ib_udata *udata, u32 *number)
{
	int ret;

	ret = rnic_udata_empty(udata);
	if (ret)
		return ret;

	ret = ida_alloc_max(numbers, count - 1, GFP_KERNEL);
	if (ret < 0)
		return -ENOMEM;

	*number = ret;
	return 0;
}

int rnic_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibpd->device);

	return rnic_domain_alloc(&rdma->pds, rdma->dev->limits.max_pd, udata,
				 &to_rnic_pd(ibpd)->pdn);
}

int rnic_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	ida_free(&to_rnic_rdma(ibpd->device)->pds, to_rnic_pd(ibpd)->pdn);
	return 0;
}

/* The core shares an XRC domain out among the processes that open it. */
int rnic_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibxrcd->device);

	return rnic_domain_alloc(&rdma->xrcds, rdma->dev->limits.max_xrcd, udata,
				 &to_rnic_xrcd(ibxrcd)->xrcdn);
}

int rnic_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	ida_free(&to_rnic_rdma(ibxrcd->device)->xrcds, to_rnic_xrcd(ibxrcd)->xrcdn);
	return 0;
}
