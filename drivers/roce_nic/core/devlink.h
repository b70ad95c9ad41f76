/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_CORE_DEVLINK_H
#define RNIC_CORE_DEVLINK_H

#include <net/devlink.h>

struct rnic_dev;

int rnic_info_get(struct devlink *devlink, struct devlink_info_req *req,
		  struct netlink_ext_ack *extack);
int rnic_enable_rdma_get(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx);
int rnic_enable_rdma_set(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx,
			 struct netlink_ext_ack *extack);
struct rnic_dev *rnic_devlink_alloc(struct device *parent);
int rnic_devlink_register(struct rnic_dev *dev);
void rnic_devlink_unregister(struct rnic_dev *dev);

#endif /* RNIC_CORE_DEVLINK_H */
