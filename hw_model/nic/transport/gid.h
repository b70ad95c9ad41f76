/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GID table, which holds a function's RoCE addresses, and the address vectors that use it. */
#ifndef HW_MODEL_NIC_TRANSPORT_GID_H
#define HW_MODEL_NIC_TRANSPORT_GID_H

#include <roce_nic/cmd.h>

#include "nic/base/limits.h"
#include "wire/parse.h"

struct nic_gid {
	uint8_t gid[ROCE_GID_SIZE];
	uint8_t mac[MAC_SIZE];
	uint16_t vlan;
	enum roce_format format;
	bool valid;
};

struct nic_gid_table {
	struct nic_gid entries[NIC_MAX_GID];
	uint32_t end;		/* no entry from here on is valid */
};

/* VLAN 0 only carries a priority, and so is the same network as no tag. */
static inline uint16_t gid_vlan_id(uint16_t vlan)
{
	return vlan == RNIC_NO_VLAN ? 0 : vlan;
}

static inline enum roce_format gid_v2_format(const uint8_t *gid)
{
	return rnic_gid_is_ipv4(gid) ? ROCE_V2_IPV4 : ROCE_V2_IPV6;
}

/* Whether a packet on @route is addressed to @entry. */
bool rnic_gid_matches(const struct nic_gid *entry, const struct roce_route *route);
bool rnic_gid_is_local(const struct nic_gid_table *table, const struct roce_route *route);
/* Whether some entry has the format and VLAN of @route. */
bool rnic_gid_on_network(const struct nic_gid_table *table, const struct roce_route *route);

bool rnic_av_valid(const struct rnic_av *av);
/* 0 if @av has no static rate. */
uint32_t rnic_av_static_kbps(const struct rnic_av *av);
/* Fills all of @route but its UDP port. False if the source GID cannot reach the other. */
bool rnic_av_route(const struct nic_gid_table *table, const struct rnic_av *av,
		   struct roce_route *route);

#endif /* HW_MODEL_NIC_TRANSPORT_GID_H */
