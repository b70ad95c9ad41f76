// SPDX-License-Identifier: GPL-2.0-only
/* The driver's own part of a command from user space, and of its answer. */

#include "rdma.h"

/* Longer input is a newer provider's, and is taken if it asks for nothing new. */
int rnic_udata_read(struct ib_udata *udata, void *in, size_t size)
{
	if (udata->inlen < size)
		return -EINVAL;
	if (udata->inlen > size && !ib_is_udata_cleared(udata, size, udata->inlen - size))
		return -EOPNOTSUPP;
	return size ? ib_copy_from_udata(in, udata, size) : 0;
}

int rnic_udata_write(struct ib_udata *udata, void *out, size_t size)
{
	if (udata->outlen < size)
		return -EINVAL;
	return ib_copy_to_udata(udata, out, size);
}
