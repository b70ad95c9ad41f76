// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory regions. */
#include <stdlib.h>

#include "roce_nic.h"

/* Ends a verb that makes a region, whose command gave @err. */
static struct ibv_mr *keep_or_free(struct verbs_mr *vmr, int err)
{
	if (!err)
		return &vmr->ibv_mr;
	free(vmr);
	return rnic_fail(err);
}

struct ibv_mr *rnic_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			   int access)
{
	struct verbs_mr *vmr = calloc(1, sizeof(*vmr));
	struct ib_uverbs_reg_mr_resp resp = {};
	struct ibv_reg_mr cmd = {};

	if (!vmr)
		return NULL;
	return keep_or_free(vmr, ibv_cmd_reg_mr(pd, addr, length, iova, access, vmr,
						&cmd, sizeof(cmd), &resp, sizeof(resp)));
}

struct ibv_mr *rnic_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
				  uint64_t iova, int fd, int access)
{
	struct verbs_mr *vmr = calloc(1, sizeof(*vmr));

	if (!vmr)
		return NULL;
	return keep_or_free(vmr, ibv_cmd_reg_dmabuf_mr(pd, offset, length, iova, fd, access, vmr,
						       NULL));
}

struct ibv_mr *rnic_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *ibdm, uint64_t offset,
			      size_t length, unsigned int access)
{
	struct verbs_mr *vmr = calloc(1, sizeof(*vmr));

	if (!vmr)
		return NULL;
	return keep_or_free(vmr, ibv_cmd_reg_dm_mr(pd, &to_rnic_dm(ibdm)->vdm, offset, length,
						   access, vmr, NULL));
}

int rnic_rereg_mr(struct verbs_mr *vmr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		  int access)
{
	struct ib_uverbs_rereg_mr_resp resp = {};
	struct ibv_rereg_mr cmd = {};

	return ibv_cmd_rereg_mr(vmr, flags, addr, length, (uintptr_t)addr, access, pd,
				&cmd, sizeof(cmd), &resp, sizeof(resp));
}

int rnic_dereg_mr(struct verbs_mr *vmr)
{
	int err = ibv_cmd_dereg_mr(vmr);

	if (!err)
		free(vmr);
	return err;
}

struct ibv_mr *rnic_import_mr(struct ibv_pd *pd, uint32_t handle)
{
	struct verbs_mr *vmr = calloc(1, sizeof(*vmr));

	if (!vmr)
		return NULL;
	return keep_or_free(vmr, ibv_cmd_query_mr(pd, vmr, handle));
}

void rnic_unimport_mr(struct ibv_mr *mr)
{
	free(verbs_get_mr(mr));
}
