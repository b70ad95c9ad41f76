// SPDX-License-Identifier: GPL-2.0-only
/* The operations of "ip link set ... vf", on the PF's netdev. All run under RTNL. */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "eth.h"

static_assert(RNIC_VF_LINK_AUTO == (int)IFLA_VF_LINK_STATE_AUTO);
static_assert(RNIC_VF_LINK_UP == (int)IFLA_VF_LINK_STATE_ENABLE);
static_assert(RNIC_VF_LINK_DOWN == (int)IFLA_VF_LINK_STATE_DISABLE);

/* Copies the settings in force, for the caller to change. */
static int rnic_vf_draft(struct net_device *netdev, int vf, struct rnic_vf_settings *draft)
{
	const struct rnic_sriov *sriov = &rnic_netdev_dev(netdev)->sriov;

	if (vf < 0 || vf >= sriov->count)
		return -EINVAL;

	*draft = sriov->vfs[vf];
	return 0;
}

static int rnic_vf_apply(struct net_device *netdev, int vf, const struct rnic_vf_settings *draft)
{
	if (!netif_device_present(netdev))
		return -ENODEV;

	return rnic_sriov_set(rnic_netdev_dev(netdev), vf, draft);
}

/* Zero gives the VF the card's own choice again. */
int rnic_set_vf_mac(struct net_device *netdev, int vf, u8 *mac)
{
	struct rnic_vf_settings draft;

	if (rnic_vf_draft(netdev, vf, &draft) || is_multicast_ether_addr(mac))
		return -EINVAL;

	memcpy(draft.mac, mac, ETH_ALEN);
	return rnic_vf_apply(netdev, vf, &draft);
}

int rnic_set_vf_vlan(struct net_device *netdev, int vf, u16 vlan, u8 qos, __be16 proto)
{
	struct rnic_vf_settings draft;

	if (rnic_vf_draft(netdev, vf, &draft) || vlan > RNIC_VF_MAX_VLAN || qos >= RNIC_PRIORITIES)
		return -EINVAL;
	if (proto != htons(ETH_P_8021Q))
		return -EPROTONOSUPPORT;

	draft.vlan = cpu_to_le16(vlan);
	draft.qos = qos;
	return rnic_vf_apply(netdev, vf, &draft);
}

int rnic_set_vf_rate(struct net_device *netdev, int vf, int min_rate, int max_rate)
{
	struct rnic_vf_settings draft;

	if (rnic_vf_draft(netdev, vf, &draft) || max_rate < 0 || max_rate > RNIC_VF_MAX_RATE)
		return -EINVAL;
	if (min_rate) {
		netdev_err(netdev, "setting refused: a VF cannot be promised a minimum rate\n");
		return -EOPNOTSUPP;
	}

	draft.max_rate = cpu_to_le32(max_rate);
	return rnic_vf_apply(netdev, vf, &draft);
}

static int rnic_set_vf_flag(struct net_device *netdev, int vf, u8 flag, bool on)
{
	struct rnic_vf_settings draft;

	if (rnic_vf_draft(netdev, vf, &draft))
		return -EINVAL;

	draft.flags = on ? draft.flags | flag : draft.flags & ~flag;
	return rnic_vf_apply(netdev, vf, &draft);
}

int rnic_set_vf_spoofchk(struct net_device *netdev, int vf, bool on)
{
	return rnic_set_vf_flag(netdev, vf, RNIC_VF_SPOOF_CHECK, on);
}

int rnic_set_vf_trust(struct net_device *netdev, int vf, bool on)
{
	return rnic_set_vf_flag(netdev, vf, RNIC_VF_TRUSTED, on);
}

int rnic_set_vf_link_state(struct net_device *netdev, int vf, int state)
{
	struct rnic_vf_settings draft;

	if (rnic_vf_draft(netdev, vf, &draft) || state < 0 || state > RNIC_VF_LINK_DOWN)
		return -EINVAL;

	draft.link = state;
	return rnic_vf_apply(netdev, vf, &draft);
}

int rnic_get_vf_config(struct net_device *netdev, int vf, struct ifla_vf_info *info)
{
	struct rnic_vf_settings settings;

	if (rnic_vf_draft(netdev, vf, &settings))
		return -EINVAL;

	info->vf = vf;
	memcpy(info->mac, settings.mac, ETH_ALEN);
	info->vlan = le16_to_cpu(settings.vlan);
	info->qos = settings.qos;
	info->vlan_proto = htons(ETH_P_8021Q);
	info->max_tx_rate = le32_to_cpu(settings.max_rate);
	info->spoofchk = !!(settings.flags & RNIC_VF_SPOOF_CHECK);
	info->trusted = !!(settings.flags & RNIC_VF_TRUSTED);
	info->linkstate = settings.link;
	return 0;
}

int rnic_get_vf_stats(struct net_device *netdev, int vf, struct ifla_vf_stats *stats)
{
	struct rnic_dev *dev = rnic_netdev_dev(netdev);
	struct rnic_vf_stats counts;
	int err;

	if (vf < 0 || vf >= dev->sriov.count)
		return -EINVAL;
	if (!netif_device_present(netdev))
		return -ENODEV;

	err = rnic_sriov_query(dev, vf, &counts);
	if (err)
		return err;

	stats->rx_packets = le64_to_cpu(counts.values[RNIC_VF_RX_FRAMES]);
	stats->rx_bytes = le64_to_cpu(counts.values[RNIC_VF_RX_BYTES]);
	stats->tx_packets = le64_to_cpu(counts.values[RNIC_VF_TX_FRAMES]);
	stats->tx_bytes = le64_to_cpu(counts.values[RNIC_VF_TX_BYTES]);
	stats->broadcast = le64_to_cpu(counts.values[RNIC_VF_RX_BROADCAST]);
	stats->multicast = le64_to_cpu(counts.values[RNIC_VF_RX_MULTICAST]);
	stats->rx_dropped = le64_to_cpu(counts.values[RNIC_VF_RX_DROPPED]);
	stats->tx_dropped = le64_to_cpu(counts.values[RNIC_VF_TX_DROPPED]);
	return 0;
}
