// SPDX-License-Identifier: GPL-2.0-only
/* ethtool operations. */

#include <linux/ethtool.h>

#include "eth.h"

/* These see every frame at the port, RoCE included. */
static const struct {
	const char *name;
	enum rnic_counter counter;
} rnic_port_counters[] = {
	{ "rx_frames",		RNIC_CNT_RX_FRAMES },
	{ "rx_bytes",		RNIC_CNT_RX_BYTES },
	{ "tx_frames",		RNIC_CNT_TX_FRAMES },
	{ "tx_bytes",		RNIC_CNT_TX_BYTES },
	{ "rx_bad_length",	RNIC_CNT_RX_BAD_LENGTH },
	{ "rx_port_down",	RNIC_CNT_RX_PORT_DOWN },
	{ "tx_port_down",	RNIC_CNT_TX_PORT_DOWN },
	{ "rx_filtered",	RNIC_CNT_RX_FILTERED },
	{ "eth_rx_no_buffer",	RNIC_CNT_ETH_RX_NO_BUFFER },
	{ "eth_bad_descriptor",	RNIC_CNT_ETH_BAD_DESCRIPTOR },
};

static int rnic_get_sset_count(struct net_device *netdev, int set)
{
	return set == ETH_SS_STATS ? ARRAY_SIZE(rnic_port_counters) : -EOPNOTSUPP;
}

static void rnic_get_strings(struct net_device *netdev, u32 set, u8 *data)
{
	if (set != ETH_SS_STATS)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(rnic_port_counters); i++)
		ethtool_puts(&data, rnic_port_counters[i].name);
}

static void rnic_get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats,
				   u64 *data)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	for (size_t i = 0; i < ARRAY_SIZE(rnic_port_counters); i++)
		data[i] = rnic_read_counter(eth->dev, rnic_port_counters[i].counter);
}

static void rnic_get_ringparam(struct net_device *netdev, struct ethtool_ringparam *ring,
			       struct kernel_ethtool_ringparam *kernel_ring,
			       struct netlink_ext_ack *extack)
{
	struct rnic_eth *eth = netdev_priv(netdev);
	u32 entries = rnic_eth_ring_entries(eth->dev);

	ring->rx_max_pending = entries;
	ring->tx_max_pending = entries;
	ring->rx_pending = entries;
	ring->tx_pending = entries;
}

static int rnic_get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *link)
{
	struct rnic_eth *eth = netdev_priv(netdev);
	bool up = netif_carrier_ok(netdev);

	link->base.speed = up ? rnic_read(eth->dev, RNIC_REG_PORT_SPEED) : SPEED_UNKNOWN;
	link->base.duplex = up ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	link->base.port = PORT_OTHER;
	link->base.autoneg = AUTONEG_DISABLE;
	return 0;
}

const struct ethtool_ops rnic_ethtool_ops = {
	.get_link		= ethtool_op_get_link,
	.get_ringparam		= rnic_get_ringparam,
	.get_strings		= rnic_get_strings,
	.get_ethtool_stats	= rnic_get_ethtool_stats,
	.get_sset_count		= rnic_get_sset_count,
	.get_ts_info		= ethtool_op_get_ts_info,
	.get_link_ksettings	= rnic_get_link_ksettings,
};
