// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Address handles: the kernel resolves an address vector, and each UD entry carries a copy. */
#include <stdlib.h>

#include "roce_nic.h"

RNIC_DECLARE_MESSAGE(rnic_create_ah_resp, ib_uverbs_create_ah_resp, rnic_uverbs_create_ah_resp);

struct ibv_ah *rnic_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct rnic_create_ah_resp resp = {};
	struct rnic_ah *ah;
	int err;

	ah = calloc(1, sizeof(*ah));
	if (!ah)
		return NULL;

	err = ibv_cmd_create_ah(pd, &ah->ibah, attr, &resp.core, sizeof(resp));
	if (err) {
		free(ah);
		return rnic_fail(err);
	}
	ah->av = resp.drv.av;
	return &ah->ibah;
}

int rnic_destroy_ah(struct ibv_ah *ibah)
{
	int err = ibv_cmd_destroy_ah(ibah);

	if (!err)
		free(to_rnic_ah(ibah));
	return err;
}
