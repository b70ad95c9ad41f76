/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Multicast groups. */
#ifndef HW_MODEL_GROUP_H
#define HW_MODEL_GROUP_H

#include "nic/limits.h"
#include "nic/nic.h"
#include "wire/packet.h"

struct nic_group {
	uint8_t gid[ROCE_GID_SIZE];
	uint32_t count;		/* never 0: an empty group is removed */
	uint32_t qpns[NIC_MAX_GROUP_QPS];
};

/* The group that a packet on @route is for, if it has members here. */
const struct nic_group *group_for_route(struct nic *nic, const struct roce_route *route);
void group_detach_all(struct nic *nic, uint32_t qpn);

#endif /* HW_MODEL_GROUP_H */
