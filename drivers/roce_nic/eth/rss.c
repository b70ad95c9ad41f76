// SPDX-License-Identifier: GPL-2.0-only
/* Receive-side scaling, which shares the flows out among the channels. */

#include "eth.h"
#include "../compat/compat.h"

void rnic_rss_init(struct rnic_eth *eth)
{
	netdev_rss_key_fill(eth->rss.key, sizeof(eth->rss.key));
	eth->port_control |= RNIC_PORT_RSS;
}

/* Gives each channel an equal part of the table. */
void rnic_rss_spread(struct rnic_eth *eth)
{
	for (u32 i = 0; i < RNIC_RSS_ENTRIES; i++)
		eth->rss.channels[i] = ethtool_rxfh_indir_default(i, eth->layout.channels);
}

/* The device's table names rings, so it is written only while there are some. */
void rnic_rss_write(struct rnic_eth *eth)
{
	ASSERT_RTNL();

	if (!eth->channels)
		return;

	for (u32 word = 0; word < RNIC_RSS_KEY_WORDS; word++)
		rnic_write(eth->dev, RNIC_REG_RSS_KEY(word),
			   get_unaligned_le32(&eth->rss.key[word * sizeof(u32)]));
	for (u32 i = 0; i < RNIC_RSS_ENTRIES; i++)
		rnic_write(eth->dev, RNIC_REG_RSS_RING(i),
			   eth->channels->channel[eth->rss.channels[i]].rx.hw.id);
}

/* The device has no choice of these. */
u32 rnic_hash_fields(u32 flow_type)
{
	switch (flow_type) {
	case TCP_V4_FLOW:
	case TCP_V6_FLOW:
	case UDP_V4_FLOW:
	case UDP_V6_FLOW:
		return RXH_IP_SRC | RXH_IP_DST | RXH_L4_B_0_1 | RXH_L4_B_2_3;
	case SCTP_V4_FLOW:
	case SCTP_V6_FLOW:
	case AH_ESP_V4_FLOW:
	case AH_ESP_V6_FLOW:
	case AH_V4_FLOW:
	case AH_V6_FLOW:
	case ESP_V4_FLOW:
	case ESP_V6_FLOW:
	case IPV4_FLOW:
	case IPV6_FLOW:
		return RXH_IP_SRC | RXH_IP_DST;
	default:
		return 0;
	}
}

u32 rnic_get_rx_ring_count(struct net_device *netdev)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	return eth->layout.channels;
}

u32 rnic_get_rxfh_key_size(struct net_device *netdev)
{
	return RNIC_RSS_KEY_SIZE;
}

u32 rnic_get_rxfh_indir_size(struct net_device *netdev)
{
	return RNIC_RSS_ENTRIES;
}

int rnic_get_rxfh(struct net_device *netdev, u32 *indir, u8 *key, u8 *hfunc)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	if (hfunc)
		*hfunc = ETH_RSS_HASH_TOP;
	if (key)
		memcpy(key, eth->rss.key, sizeof(eth->rss.key));
	for (u32 i = 0; indir && i < RNIC_RSS_ENTRIES; i++)
		indir[i] = eth->rss.channels[i];
	return 0;
}

/* The core has checked that each entry is a channel. */
int rnic_set_rxfh(struct net_device *netdev, const u32 *indir, const u8 *key, u8 hfunc,
		  struct netlink_ext_ack *extack)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	if (hfunc != ETH_RSS_HASH_NO_CHANGE && hfunc != ETH_RSS_HASH_TOP) {
		NL_SET_ERR_MSG_MOD(extack, "the only hash function is Toeplitz");
		return -EOPNOTSUPP;
	}

	if (key)
		memcpy(eth->rss.key, key, sizeof(eth->rss.key));
	for (u32 i = 0; indir && i < RNIC_RSS_ENTRIES; i++)
		eth->rss.channels[i] = indir[i];
	rnic_rss_write(eth);
	return 0;
}
