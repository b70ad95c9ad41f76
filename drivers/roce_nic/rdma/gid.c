// SPDX-License-Identifier: GPL-2.0-only
/* The device's copy of the GID table, whose indexes the core chooses. */

#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include "rdma.h"

int rnic_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct rnic_cmd_set_gid cmd = {
		.index = cpu_to_le32(attr->index),
		.entry.type = attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP ? RNIC_GID_ROCE_V2 :
									     RNIC_GID_ROCE_V1,
	};
	u16 vlan;
	int err;

	err = rdma_read_gid_l2_fields(attr, &vlan, cmd.entry.mac);
	if (err)
		return err;

	memcpy(cmd.entry.gid, attr->gid.raw, sizeof(cmd.entry.gid));
	cmd.entry.vlan = cpu_to_le16(vlan < VLAN_N_VID ? vlan : RNIC_NO_VLAN);
	return rnic_cmd_write(to_rnic_dev(attr->device), RNIC_CMD_SET_GID, &cmd, sizeof(cmd));
}

int rnic_del_gid(const struct ib_gid_attr *attr, void **context)
{
	struct rnic_dev *dev = to_rnic_dev(attr->device);
	struct rnic_cmd_set_gid cmd = {
		.index = cpu_to_le32(attr->index),
		.entry.type = RNIC_GID_NONE,
	};
	int err = rnic_cmd_write(dev, RNIC_CMD_SET_GID, &cmd, sizeof(cmd));

	return rnic_halted(dev) ? 0 : err;
}
