/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The MAC and VLAN filters in front of the Ethernet rings. */
#ifndef HW_MODEL_NIC_STEER_FILTER_H
#define HW_MODEL_NIC_STEER_FILTER_H

#include <roce_nic/regs.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nic/base/limits.h"

#define FILTER_CONTROL_BITS	(RNIC_PORT_PROMISC | RNIC_PORT_ALLMULTI | RNIC_PORT_VLAN_FILTER)

struct nic_mac_filter {
	uint32_t lo;
	uint32_t hi;
	uint32_t written_lo;	/* takes effect with the next write of @hi */
};

struct nic_filters {
	uint32_t control;	/* FILTER_CONTROL_BITS */
	struct nic_mac_filter macs[NIC_MAC_FILTERS];
	uint32_t macs_end;	/* no filter from here on is valid */
	uint32_t vlans[RNIC_VLAN_FILTER_WORDS];
};

/* Follows a change in @filters->macs. */
void rnic_filters_update(struct nic_filters *filters);
bool rnic_filters_have_mac(const struct nic_filters *filters, const uint8_t *mac);
bool rnic_filters_pass(const struct nic_filters *filters, const uint8_t *dmac, uint16_t vlan_id);

#endif /* HW_MODEL_NIC_STEER_FILTER_H */
