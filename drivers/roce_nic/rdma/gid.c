// SPDX-License-Identifier: GPL-2.0-only
/* The device's copy of the GID table, whose indexes the core chooses. */

#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include "rdma.h"

static int rnic_write_gid(struct rnic_rdma *rdma, u32 index, const struct rnic_gid_entry *entry)
{
	const struct rnic_cmd_set_gid cmd = { .index = cpu_to_le32(index), .entry = *entry };

	return rnic_cmd_write(rdma->dev, RNIC_CMD_SET_GID, &cmd, sizeof(cmd));
}

/* The core would not try again, so a device that is down gets the entry at its restart. */
static int rnic_set_gid(const struct ib_gid_attr *attr, const struct rnic_gid_entry *entry)
{
	struct rnic_rdma *rdma = to_rnic_rdma(attr->device);
	int err;

	guard(mutex)(&rdma->cmd_lock);

	err = rdma->detached ? 0 : rnic_write_gid(rdma, attr->index, entry);
	if (err && !rnic_halted(rdma->dev))
		return err;

	rdma->gids[attr->index] = *entry;
	return 0;
}

int rnic_add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct rnic_gid_entry entry = {
		.type = attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP ? RNIC_GID_ROCE_V2 :
								       RNIC_GID_ROCE_V1,
	};
	u16 vlan;
	int err;

	err = rdma_read_gid_l2_fields(attr, &vlan, entry.mac);
	if (err)
		return err;

	memcpy(entry.gid, attr->gid.raw, sizeof(entry.gid));
	entry.vlan = cpu_to_le16(vlan < VLAN_N_VID ? vlan : RNIC_NO_VLAN);
	return rnic_set_gid(attr, &entry);
}

int rnic_del_gid(const struct ib_gid_attr *attr, void **context)
{
	const struct rnic_gid_entry entry = { .type = RNIC_GID_NONE };

	return rnic_set_gid(attr, &entry);
}

int rnic_gids_restore(struct rnic_rdma *rdma)
{
	int err = 0;

	lockdep_assert_held(&rdma->cmd_lock);

	for (u32 index = 0; !err && index < rdma->dev->limits.max_gid; index++) {
		if (rdma->gids[index].type != RNIC_GID_NONE)
			err = rnic_write_gid(rdma, index, &rdma->gids[index]);
	}
	return err;
}
