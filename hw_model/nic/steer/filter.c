// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/steer/filter.h"
#include "wire/ether.h"

void rnic_filters_update(struct nic_filters *filters)
{
	uint32_t end = NIC_MAC_FILTERS;

	while (end && !(filters->macs[end - 1].hi & RNIC_MAC_FILTER_VALID))
		end--;
	filters->macs_end = end;
}

bool rnic_filters_have_mac(const struct nic_filters *filters, const uint8_t *mac)
{
	uint32_t lo = mac[0] | mac[1] << 8 | mac[2] << 16 | (uint32_t)mac[3] << 24;
	uint32_t hi = mac[4] | mac[5] << 8 | RNIC_MAC_FILTER_VALID;

	for (size_t i = 0; i < filters->macs_end; i++)
		if (filters->macs[i].hi == hi && filters->macs[i].lo == lo)
			return true;
	return false;
}

static bool passes_mac_filter(const struct nic_filters *filters, const uint8_t *mac)
{
	return mac_is_broadcast(mac) ||
	       (mac_is_multicast(mac) && filters->control & RNIC_PORT_ALLMULTI) ||
	       rnic_filters_have_mac(filters, mac);
}

static bool passes_vlan_filter(const struct nic_filters *filters, uint16_t id)
{
	return !(filters->control & RNIC_PORT_VLAN_FILTER) || !id ||
	       filters->vlans[id / 32] & BIT(id % 32);
}

bool rnic_filters_pass(const struct nic_filters *filters, const uint8_t *dmac, uint16_t vlan_id)
{
	return filters->control & RNIC_PORT_PROMISC ||
	       (passes_mac_filter(filters, dmac) && passes_vlan_filter(filters, vlan_id));
}
