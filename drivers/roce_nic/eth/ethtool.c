// SPDX-License-Identifier: GPL-2.0-only
/* ethtool operations. */

#include <linux/ethtool.h>

#include "eth.h"

#define RNIC_AUTO_STORM_TIMEOUT	100	/* ms */

/* These see every frame at the port, RoCE included. Those of DCB bear mlx5's names. */
static const struct {
	const char *name;
	enum rnic_counter counter;
} rnic_port_counters[] = {
	{ "rx_frames",				RNIC_CNT_RX_FRAMES },
	{ "rx_bytes",				RNIC_CNT_RX_BYTES },
	{ "tx_frames",				RNIC_CNT_TX_FRAMES },
	{ "tx_bytes",				RNIC_CNT_TX_BYTES },
	{ "rx_bad_length",			RNIC_CNT_RX_BAD_LENGTH },
	{ "rx_port_down",			RNIC_CNT_RX_PORT_DOWN },
	{ "tx_port_down",			RNIC_CNT_TX_PORT_DOWN },
	{ "rx_filtered",			RNIC_CNT_RX_FILTERED },
	{ "eth_rx_no_buffer",			RNIC_CNT_ETH_RX_NO_BUFFER },
	{ "eth_bad_descriptor",			RNIC_CNT_ETH_BAD_DESCRIPTOR },
	{ "rx_pause_ctrl_phy",			RNIC_CNT_RX_PAUSE_FRAMES },
	{ "tx_pause_ctrl_phy",			RNIC_CNT_TX_PAUSE_FRAMES },
	{ "rx_unsupported_op_phy",		RNIC_CNT_RX_BAD_CONTROL },
	{ "rx_global_pause",			RNIC_CNT_RX_LINK_PAUSE },
	{ "rx_global_pause_duration",		RNIC_CNT_RX_LINK_PAUSE_US },
	{ "tx_global_pause",			RNIC_CNT_TX_LINK_PAUSE },
	{ "tx_global_pause_duration",		RNIC_CNT_TX_LINK_PAUSE_US },
	{ "tx_pause_storm_error_events",	RNIC_CNT_PAUSE_STORMS },
};

static const struct {
	const char *direction;
	const char *name;
	enum rnic_priority_counter counter;
} rnic_priority_counters[] = {
	{ "rx", "bytes",			RNIC_PRIO_RX_BYTES },
	{ "rx", "packets",			RNIC_PRIO_RX_FRAMES },
	{ "rx", "discards",			RNIC_PRIO_RX_BUFFER_FULL },
	{ "rx", "buf_discard",			RNIC_PRIO_RX_BUFFER_FULL },
	{ "rx", "pause",			RNIC_PRIO_RX_PAUSE },
	{ "rx", "pause_duration",		RNIC_PRIO_RX_PAUSE_US },
	{ "rx", "pause_transition",		RNIC_PRIO_RX_PAUSE_TRANSITIONS },
	{ "tx", "bytes",			RNIC_PRIO_TX_BYTES },
	{ "tx", "packets",			RNIC_PRIO_TX_FRAMES },
	{ "tx", "pause",			RNIC_PRIO_TX_PAUSE },
	{ "tx", "pause_duration",		RNIC_PRIO_TX_PAUSE_US },
};

/* The port's counters, each priority's, and the sum of their discards. */
#define RNIC_STATS \
	(ARRAY_SIZE(rnic_port_counters) + RNIC_PRIORITIES * ARRAY_SIZE(rnic_priority_counters) + 1)

static int rnic_get_sset_count(struct net_device *netdev, int set)
{
	return set == ETH_SS_STATS ? RNIC_STATS : -EOPNOTSUPP;
}

static void rnic_get_strings(struct net_device *netdev, u32 set, u8 *data)
{
	if (set != ETH_SS_STATS)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(rnic_port_counters); i++)
		ethtool_puts(&data, rnic_port_counters[i].name);

	for (u32 prio = 0; prio < RNIC_PRIORITIES; prio++)
		for (size_t i = 0; i < ARRAY_SIZE(rnic_priority_counters); i++)
			ethtool_sprintf(&data, "%s_prio%u_%s", rnic_priority_counters[i].direction,
					prio, rnic_priority_counters[i].name);
	ethtool_puts(&data, "rx_discards_phy");
}

static void rnic_get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats,
				   u64 *data)
{
	struct rnic_dev *dev = rnic_netdev_dev(netdev);
	u64 discards = 0;

	for (size_t i = 0; i < ARRAY_SIZE(rnic_port_counters); i++)
		*data++ = rnic_read_counter(dev, rnic_port_counters[i].counter);

	for (u32 prio = 0; prio < RNIC_PRIORITIES; prio++) {
		for (size_t i = 0; i < ARRAY_SIZE(rnic_priority_counters); i++)
			*data++ = rnic_read_priority_counter(dev, prio,
							     rnic_priority_counters[i].counter);
		discards += rnic_read_priority_counter(dev, prio, RNIC_PRIO_RX_BUFFER_FULL);
	}
	*data = discards;
}

static void rnic_get_pause_stats(struct net_device *netdev, struct ethtool_pause_stats *stats)
{
	struct rnic_dev *dev = rnic_netdev_dev(netdev);

	stats->tx_pause_frames = rnic_read_counter(dev, RNIC_CNT_TX_LINK_PAUSE);
	stats->rx_pause_frames = rnic_read_counter(dev, RNIC_CNT_RX_LINK_PAUSE);
}

static void rnic_get_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	const struct rnic_dcb_config *config = rnic_netdev_dcb(netdev);

	pause->rx_pause = config->obey_pause;
	pause->tx_pause = config->send_pause;
}

static int rnic_set_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	struct rnic_dcb_config draft = *rnic_netdev_dcb(netdev);

	if (pause->autoneg)
		return -EOPNOTSUPP;

	draft.obey_pause = pause->rx_pause;
	draft.send_pause = pause->tx_pause;
	return rnic_eth_apply(netdev, &draft);
}

static int rnic_get_tunable(struct net_device *netdev, const struct ethtool_tunable *tunable,
			    void *data)
{
	u16 *timeout = data;

	if (tunable->id != ETHTOOL_PFC_PREVENTION_TOUT)
		return -EOPNOTSUPP;

	*timeout = rnic_netdev_dcb(netdev)->storm_timeout;
	return 0;
}

static int rnic_set_tunable(struct net_device *netdev, const struct ethtool_tunable *tunable,
			    const void *data)
{
	struct rnic_dcb_config draft = *rnic_netdev_dcb(netdev);
	const u16 *timeout = data;

	if (tunable->id != ETHTOOL_PFC_PREVENTION_TOUT)
		return -EOPNOTSUPP;

	draft.storm_timeout = *timeout == PFC_STORM_PREVENTION_AUTO ? RNIC_AUTO_STORM_TIMEOUT :
								      *timeout;
	return rnic_eth_apply(netdev, &draft);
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
	__set_bit(ETHTOOL_LINK_MODE_Pause_BIT, link->link_modes.supported);
	__set_bit(ETHTOOL_LINK_MODE_Asym_Pause_BIT, link->link_modes.supported);
	return 0;
}

const struct ethtool_ops rnic_ethtool_ops = {
	.get_link		= ethtool_op_get_link,
	.get_ringparam		= rnic_get_ringparam,
	.get_pause_stats	= rnic_get_pause_stats,
	.get_pauseparam		= rnic_get_pauseparam,
	.set_pauseparam		= rnic_set_pauseparam,
	.get_strings		= rnic_get_strings,
	.get_ethtool_stats	= rnic_get_ethtool_stats,
	.get_sset_count		= rnic_get_sset_count,
	.get_ts_info		= ethtool_op_get_ts_info,
	.get_tunable		= rnic_get_tunable,
	.set_tunable		= rnic_set_tunable,
	.get_link_ksettings	= rnic_get_link_ksettings,
};
