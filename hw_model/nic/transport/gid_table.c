// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/transport/gid_table.h"
#include "nic/transport/priority.h"

enum rnic_cmd_status rnic_gid_set(struct nic_transport *transport, struct nic_command *cmd)
{
	const struct rnic_gid_entry *in = &cmd->in.set_gid.entry;
	struct nic_gid_table *table = &transport->gids;
	struct nic_gid entry = {};

	if (cmd->id >= NIC_MAX_GID || cmd->in.set_gid.reserved || !IS_ZERO(in->reserved))
		return RNIC_CMD_BAD_PARAM;

	if (in->type != RNIC_GID_NONE) {
		entry.valid = true;
		entry.vlan = le16toh(in->vlan);
		entry.format = in->type == RNIC_GID_ROCE_V1 ? ROCE_V1 : gid_v2_format(in->gid);
		memcpy(entry.gid, in->gid, ROCE_GID_SIZE);
		memcpy(entry.mac, in->mac, MAC_SIZE);
		if (in->type > RNIC_GID_ROCE_V2 || gid_vlan_id(entry.vlan) > VLAN_ID_MASK)
			return RNIC_CMD_BAD_PARAM;
	}

	table->entries[cmd->id] = entry;
	table->end = NIC_MAX_GID;
	while (table->end && !table->entries[table->end - 1].valid)
		table->end--;
	rnic_classify_all(transport);
	return RNIC_CMD_OK;
}

enum rnic_cmd_status rnic_gid_query(struct nic_transport *transport, struct nic_command *cmd)
{
	struct rnic_gid_entry *out = &cmd->out.gid;
	const struct nic_gid *entry;

	if (cmd->id >= NIC_MAX_GID)
		return RNIC_CMD_BAD_PARAM;
	entry = &transport->gids.entries[cmd->id];
	memcpy(out->gid, entry->gid, ROCE_GID_SIZE);
	memcpy(out->mac, entry->mac, MAC_SIZE);
	out->vlan = htole16(entry->vlan);
	if (entry->valid)
		out->type = entry->format == ROCE_V1 ? RNIC_GID_ROCE_V1 : RNIC_GID_ROCE_V2;
	return RNIC_CMD_OK;
}
