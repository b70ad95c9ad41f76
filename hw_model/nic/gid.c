// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/commands.h"
#include "nic/qp.h"
#include "wire/parse.h"

/* VLAN 0 only carries a priority, and so is the same network as no tag. */
static uint16_t vlan_id(uint16_t vlan)
{
	return vlan == RNIC_NO_VLAN ? 0 : vlan;
}

static bool same_network(const struct nic_gid *entry, const struct roce_route *route)
{
	return entry->valid && entry->format == route->format &&
	       vlan_id(entry->vlan) == (route->vlan_tci & VLAN_ID_MASK);
}

bool gid_matches(const struct nic_gid *entry, const struct roce_route *route)
{
	return same_network(entry, route) && !memcmp(entry->gid, route->dgid, ROCE_GID_SIZE) &&
	       !memcmp(entry->mac, route->dmac, MAC_SIZE);
}

bool gid_on_network(const struct nic_gid_table *table, const struct roce_route *route)
{
	for (uint32_t i = 0; i < table->end; i++)
		if (same_network(&table->entries[i], route))
			return true;
	return false;
}

bool gid_is_local(const struct nic_gid_table *table, const struct roce_route *route)
{
	for (uint32_t i = 0; i < table->end; i++)
		if (gid_matches(&table->entries[i], route))
			return true;
	return false;
}

static enum roce_format v2_format(const uint8_t *gid)
{
	return rnic_gid_is_ipv4(gid) ? ROCE_V2_IPV4 : ROCE_V2_IPV6;
}

uint32_t av_static_kbps(const struct rnic_av *av)
{
	static const uint32_t mbps[RNIC_MAX_STATIC_RATE + 1] = {
		[RNIC_MIN_STATIC_RATE] = 2500, 10000, 30000, 5000, 20000, 40000, 60000, 80000,
		120000, 14000, 56000, 112000, 168000, 25000, 100000, 200000, 300000, 28000, 50000,
		400000, 600000, 800000, 1200000,
	};

	return av->static_rate < ARRAY_SIZE(mbps) ? mbps[av->static_rate] * KBPS_PER_MBPS : 0;
}

bool av_valid(const struct rnic_av *av)
{
	return le16toh(av->sgid_index) < NIC_MAX_GID && av->sl < 16 &&
	       (!av->static_rate || av_static_kbps(av)) &&
	       !(le32toh(av->flow_label) & ~RNIC_FLOW_LABEL_MASK);
}

bool av_route(const struct nic_gid_table *table, const struct rnic_av *av,
	      struct roce_route *route)
{
	const struct nic_gid *source = &table->entries[le16toh(av->sgid_index)];

	*route = (struct roce_route){
		.format = source->format,
		.flow_label = le32toh(av->flow_label),
		.tagged = source->vlan != RNIC_NO_VLAN,
		.traffic_class = av->traffic_class,
		.hop_limit = av->hop_limit,
	};
	if (route->tagged)
		route->vlan_tci = source->vlan | av->sl % DCB_PRIORITIES << VLAN_PRIORITY_SHIFT;
	memcpy(route->sgid, source->gid, ROCE_GID_SIZE);
	memcpy(route->dgid, av->dgid, ROCE_GID_SIZE);
	memcpy(route->smac, source->mac, MAC_SIZE);
	memcpy(route->dmac, av->dmac, MAC_SIZE);

	return source->valid &&
	       (source->format == ROCE_V1 || source->format == v2_format(av->dgid));
}

enum rnic_cmd_status cmd_set_gid(struct nic *nic, struct nic_command *cmd)
{
	const struct rnic_gid_entry *in = &cmd->in.set_gid.entry;
	struct nic_gid_table *table = &nic->gids;
	struct nic_gid entry = {};

	if (cmd->id >= NIC_MAX_GID || cmd->in.set_gid.reserved || !IS_ZERO(in->reserved))
		return RNIC_CMD_BAD_PARAM;

	if (in->type != RNIC_GID_NONE) {
		entry.valid = true;
		entry.vlan = le16toh(in->vlan);
		entry.format = in->type == RNIC_GID_ROCE_V1 ? ROCE_V1 : v2_format(in->gid);
		memcpy(entry.gid, in->gid, ROCE_GID_SIZE);
		memcpy(entry.mac, in->mac, MAC_SIZE);
		if (in->type > RNIC_GID_ROCE_V2 || vlan_id(entry.vlan) > VLAN_ID_MASK)
			return RNIC_CMD_BAD_PARAM;
	}

	table->entries[cmd->id] = entry;
	table->end = NIC_MAX_GID;
	while (table->end && !table->entries[table->end - 1].valid)
		table->end--;
	qp_choose_priorities(nic);
	return RNIC_CMD_OK;
}

enum rnic_cmd_status cmd_query_gid(struct nic *nic, struct nic_command *cmd)
{
	struct rnic_gid_entry *out = &cmd->out.gid;
	const struct nic_gid *entry;

	if (cmd->id >= NIC_MAX_GID)
		return RNIC_CMD_BAD_PARAM;
	entry = &nic->gids.entries[cmd->id];
	memcpy(out->gid, entry->gid, ROCE_GID_SIZE);
	memcpy(out->mac, entry->mac, MAC_SIZE);
	out->vlan = htole16(entry->vlan);
	if (entry->valid)
		out->type = entry->format == ROCE_V1 ? RNIC_GID_ROCE_V1 : RNIC_GID_ROCE_V2;
	return RNIC_CMD_OK;
}
