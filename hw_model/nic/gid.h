/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GID table: the port's RoCE addresses. */
#ifndef HW_MODEL_GID_H
#define HW_MODEL_GID_H

#include <roce_nic/cmd.h>

#include "nic/limits.h"
#include "wire/packet.h"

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

/* Whether a packet on @route is addressed to @entry. */
bool gid_matches(const struct nic_gid *entry, const struct roce_route *route);
bool gid_is_local(const struct nic_gid_table *table, const struct roce_route *route);
/* Whether some entry has the format and VLAN of @route. */
bool gid_on_network(const struct nic_gid_table *table, const struct roce_route *route);

bool av_valid(const struct rnic_av *av);
/* 0 if @av has no static rate. */
uint32_t av_static_kbps(const struct rnic_av *av);
/* Fills all of @route but its UDP port. False if the source GID cannot reach the other. */
bool av_route(const struct nic_gid_table *table, const struct rnic_av *av,
	      struct roce_route *route);

#endif /* HW_MODEL_GID_H */
