// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory regions. */
#include <stdlib.h>

#include "roce_nic.h"

struct ibv_mr *rnic_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			   int access)
{
	struct ib_uverbs_reg_mr_resp resp = {};
	struct ibv_reg_mr cmd = {};
	struct verbs_mr *vmr;
	int err;

	vmr = calloc(1, sizeof(*vmr));
	if (!vmr)
		return NULL;

	err = ibv_cmd_reg_mr(pd, addr, length, iova, access, vmr, &cmd, sizeof(cmd),
			     &resp, sizeof(resp));
	if (err) {
		free(vmr);
		return rnic_fail(err);
	}
	return &vmr->ibv_mr;
}

int rnic_dereg_mr(struct verbs_mr *vmr)
{
	int err = ibv_cmd_dereg_mr(vmr);

	if (!err)
		free(vmr);
	return err;
}
