// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* XRC domains. */
#include <stdlib.h>

#include "roce_nic.h"

struct ibv_xrcd *rnic_open_xrcd(struct ibv_context *ibctx, struct ibv_xrcd_init_attr *attr)
{
	struct verbs_xrcd *vxrcd = calloc(1, sizeof(*vxrcd));
	struct ib_uverbs_open_xrcd_resp resp = {};
	struct ibv_open_xrcd cmd = {};
	int err;

	if (!vxrcd)
		return NULL;

	err = ibv_cmd_open_xrcd(ibctx, vxrcd, sizeof(*vxrcd), attr, &cmd, sizeof(cmd),
				&resp, sizeof(resp));
	if (err) {
		free(vxrcd);
		return rnic_fail(err);
	}
	return &vxrcd->xrcd;
}

int rnic_close_xrcd(struct ibv_xrcd *xrcd)
{
	struct verbs_xrcd *vxrcd = container_of(xrcd, struct verbs_xrcd, xrcd);
	int err = ibv_cmd_close_xrcd(vxrcd);

	if (!err)
		free(vxrcd);
	return err;
}
