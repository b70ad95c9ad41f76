// SPDX-License-Identifier: GPL-2.0-only
/* XRC domains, which to the device are only numbers. The core shares them out. */

#include "rdma.h"

int rnic_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibxrcd->device);
	int ret;

	ret = rnic_udata_empty(udata);
	if (ret)
		return ret;

	ret = ida_alloc_max(&rdma->xrcds, rdma->dev->limits.max_xrcd - 1, GFP_KERNEL);
	if (ret < 0)
		return -ENOMEM;

	to_rnic_xrcd(ibxrcd)->xrcdn = ret;
	return 0;
}

int rnic_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	ida_free(&to_rnic_rdma(ibxrcd->device)->xrcds, to_rnic_xrcd(ibxrcd)->xrcdn);
	return 0;
}
