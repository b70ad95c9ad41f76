// SPDX-License-Identifier: GPL-2.0-only
/* The port's MAC and VLAN filters. */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <linux/unaligned.h>

#include "eth.h"

/* The filters after this one hold the netdev's address lists. */
#define RNIC_OWN_MAC_FILTER	0

static const u8 rnic_no_mac[ETH_ALEN] __aligned(2);

static void rnic_mac_filter_write(struct rnic_eth *eth, u32 filter, const u8 *addr)
{
	u32 valid = is_zero_ether_addr(addr) ? 0 : RNIC_MAC_FILTER_VALID;

	lockdep_assert_held(&eth->netdev->addr_list_lock);

	ether_addr_copy(eth->macs[filter], addr);
	rnic_write(eth->dev, RNIC_REG_MAC_FILTER_LO(filter), get_unaligned_le32(addr));
	rnic_write(eth->dev, RNIC_REG_MAC_FILTER_HI(filter), get_unaligned_le16(addr + 4) | valid);
}

static int rnic_mac_filter_replace(struct rnic_eth *eth, const u8 *old, const u8 *new)
{
	for (u32 i = RNIC_OWN_MAC_FILTER + 1; i < eth->dev->limits.mac_filters; i++) {
		if (ether_addr_equal(eth->macs[i], old)) {
			rnic_mac_filter_write(eth, i, new);
			return 0;
		}
	}
	return -ENOSPC;
}

static int rnic_mac_sync(struct net_device *netdev, const u8 *addr)
{
	return rnic_mac_filter_replace(netdev_priv(netdev), rnic_no_mac, addr);
}

static int rnic_mac_unsync(struct net_device *netdev, const u8 *addr)
{
	rnic_mac_filter_replace(netdev_priv(netdev), addr, rnic_no_mac);
	return 0;
}

void rnic_set_own_mac(struct rnic_eth *eth)
{
	netif_addr_lock_bh(eth->netdev);
	rnic_mac_filter_write(eth, RNIC_OWN_MAC_FILTER, eth->netdev->dev_addr);
	netif_addr_unlock_bh(eth->netdev);
}

void rnic_set_rx_mode(struct net_device *netdev)
{
	u32 mode = 0;

	/* An address that finds no free filter is let in by a wider mode. */
	if (__dev_uc_sync(netdev, rnic_mac_sync, rnic_mac_unsync) || netdev->flags & IFF_PROMISC)
		mode |= RNIC_PORT_PROMISC;
	if (__dev_mc_sync(netdev, rnic_mac_sync, rnic_mac_unsync) || netdev->flags & IFF_ALLMULTI)
		mode |= RNIC_PORT_ALLMULTI;

	rnic_port_control(netdev_priv(netdev), RNIC_PORT_PROMISC | RNIC_PORT_ALLMULTI, mode);
}

static void rnic_vlan_filter_set(struct rnic_eth *eth, u16 vid, bool pass)
{
	u32 word = vid / 32, bit = BIT(vid % 32);

	ASSERT_RTNL();

	eth->vlans[word] = pass ? eth->vlans[word] | bit : eth->vlans[word] & ~bit;
	rnic_write(eth->dev, RNIC_REG_VLAN_FILTER(word), eth->vlans[word]);
}

int rnic_vlan_add(struct net_device *netdev, __be16 proto, u16 vid)
{
	struct rnic_eth *eth = netdev_priv(netdev);
	int err = eth->dev->is_vf ? rnic_vf_check_vlan(eth, vid) : 0;

	if (!err)
		rnic_vlan_filter_set(eth, vid, true);
	return err;
}

int rnic_vlan_kill(struct net_device *netdev, __be16 proto, u16 vid)
{
	rnic_vlan_filter_set(netdev_priv(netdev), vid, false);
	return 0;
}

static int rnic_vlan_note(struct net_device *vlan, int vid, void *vlans)
{
	((u32 *)vlans)[vid / 32] |= BIT(vid % 32);
	return 0;
}

/* Writes every filter. The address lists may have changed while the device was being reset. */
void rnic_filters_restore(struct rnic_eth *eth)
{
	ASSERT_RTNL();

	/* The core does not tell a detached device of a VLAN that goes. */
	memset(eth->vlans, 0, sizeof(eth->vlans));
	vlan_for_each(eth->netdev, rnic_vlan_note, eth->vlans);
	for (u32 word = 0; word < RNIC_VLAN_FILTER_WORDS; word++)
		rnic_write(eth->dev, RNIC_REG_VLAN_FILTER(word), eth->vlans[word]);

	netif_addr_lock_bh(eth->netdev);
	for (u32 i = 0; i < eth->dev->limits.mac_filters; i++)
		rnic_mac_filter_write(eth, i, eth->macs[i]);
	rnic_set_rx_mode(eth->netdev);
	netif_addr_unlock_bh(eth->netdev);
}
