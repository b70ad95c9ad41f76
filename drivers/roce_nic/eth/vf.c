// SPDX-License-Identifier: GPL-2.0-only
/*
 * A VF's netdev, within what the PF allows. The device enforces that; these
 * checks only turn frames that it would drop into an error for the user.
 */

#include <linux/etherdevice.h>
#include <linux/unaligned.h>

#include "eth.h"

/* Returns RNIC_REG_VF_MODE, and fills in the address that the PF has set. */
static int rnic_vf_read(struct rnic_eth *eth, u8 *mac)
{
	struct rnic_dev *dev = eth->dev;
	u32 mode;

	if (!rnic_eth_usable(eth))
		return -ENODEV;

	put_unaligned_le32(rnic_read(dev, RNIC_REG_VF_MAC_LO), mac);
	put_unaligned_le16(rnic_read(dev, RNIC_REG_VF_MAC_HI), mac + 4);
	mode = rnic_read(dev, RNIC_REG_VF_MODE);

	/* The netdev may keep this address, so the device's health must bear it out. */
	rnic_check_health(dev);
	if (rnic_halting(dev) || !is_valid_ether_addr(mac))
		return -ENODEV;
	return mode & (RNIC_VF_MODE_TRUSTED | RNIC_VF_MODE_TAGGED);
}

int rnic_vf_check_mac(struct rnic_eth *eth, const u8 *wanted)
{
	u8 given[ETH_ALEN] __aligned(2);
	int mode = rnic_vf_read(eth, given);

	if (mode < 0)
		return mode;
	if (mode & RNIC_VF_MODE_TRUSTED || ether_addr_equal(wanted, given)) {
		/* The work may have yet to see this one, and must not undo the user's choice. */
		ether_addr_copy(eth->vf.given_mac, given);
		return 0;
	}

	netdev_err(eth->netdev, "setting refused: only a trusted VF chooses its address\n");
	return -EPERM;
}

int rnic_vf_check_vlan(struct rnic_eth *eth, u16 vid)
{
	u8 given[ETH_ALEN] __aligned(2);
	int mode = rnic_vf_read(eth, given);

	if (!vid || mode < 0 || !(mode & RNIC_VF_MODE_TAGGED))
		return 0;

	netdev_err(eth->netdev, "setting refused: the PF has set this VF's VLAN\n");
	return -EPERM;
}

int rnic_vf_check_mtu(struct rnic_eth *eth, u32 mtu)
{
	u32 most = rnic_read(eth->dev, RNIC_REG_VF_PORT_MTU);

	if (mtu <= most || !rnic_eth_usable(eth))
		return 0;

	netdev_err(eth->netdev, "setting refused: the MTU of the PF is only %u\n", most);
	return -ERANGE;
}

/* Takes a new address from the PF, or goes back to the PF's when trust has ended. */
static void rnic_vf_follow_mac(struct rnic_eth *eth)
{
	struct net_device *netdev = eth->netdev;
	u8 given[ETH_ALEN] __aligned(2);
	int mode;

	if (netdev->reg_state != NETREG_REGISTERED)
		return;

	mode = rnic_vf_read(eth, given);
	if (mode < 0 || (mode & RNIC_VF_MODE_TRUSTED && ether_addr_equal(given, eth->vf.given_mac)))
		return;

	ether_addr_copy(eth->vf.given_mac, given);
	if (ether_addr_equal(given, netdev->dev_addr))
		return;

	eth_hw_addr_set(netdev, given);
	rnic_set_own_mac(eth);
	call_netdevice_notifiers(NETDEV_CHANGEADDR, netdev);
}

static void rnic_vf_work(struct work_struct *work)
{
	rtnl_lock();
	rnic_vf_follow_mac(container_of(work, struct rnic_eth, vf.work));
	rtnl_unlock();
}

void rnic_vf_init(struct rnic_eth *eth)
{
	INIT_WORK(&eth->vf.work, rnic_vf_work);
	ether_addr_copy(eth->vf.given_mac, eth->netdev->dev_addr);
}

/* No more events come. */
void rnic_vf_cleanup(struct rnic_eth *eth)
{
	cancel_work_sync(&eth->vf.work);
}

/* Any context. */
void rnic_vf_check(struct rnic_eth *eth)
{
	schedule_work(&eth->vf.work);
}
