// SPDX-License-Identifier: GPL-2.0-only
/* Receive-side scaling, which shares the flows out among the channels. */

#include <linux/unaligned.h>

#include "eth.h"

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
static u32 rnic_hash_fields(u32 flow_type)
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

int rnic_get_rxfh_fields(struct net_device *netdev, struct ethtool_rxfh_fields *fields)
{
	fields->data = rnic_hash_fields(fields->flow_type);
	return 0;
}

int rnic_get_rxnfc(struct net_device *netdev, struct ethtool_rxnfc *request, u32 *rules)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	if (request->cmd != ETHTOOL_GRXRINGS)
		return -EOPNOTSUPP;

	request->data = eth->layout.channels;
	return 0;
}

u32 rnic_get_rxfh_key_size(struct net_device *netdev)
{
	return RNIC_RSS_KEY_SIZE;
}

u32 rnic_get_rxfh_indir_size(struct net_device *netdev)
{
	return RNIC_RSS_ENTRIES;
}

int rnic_get_rxfh(struct net_device *netdev, struct ethtool_rxfh_param *rxfh)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	rxfh->hfunc = ETH_RSS_HASH_TOP;
	if (rxfh->key)
		memcpy(rxfh->key, eth->rss.key, sizeof(eth->rss.key));
	for (u32 i = 0; rxfh->indir && i < RNIC_RSS_ENTRIES; i++)
		rxfh->indir[i] = eth->rss.channels[i];
	return 0;
}

/* The core has checked that each entry is a channel. */
int rnic_set_rxfh(struct net_device *netdev, struct ethtool_rxfh_param *rxfh,
		  struct netlink_ext_ack *extack)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	if (rxfh->hfunc != ETH_RSS_HASH_NO_CHANGE && rxfh->hfunc != ETH_RSS_HASH_TOP) {
		NL_SET_ERR_MSG_MOD(extack, "the only hash function is Toeplitz");
		return -EOPNOTSUPP;
	}

	if (rxfh->key)
		memcpy(eth->rss.key, rxfh->key, sizeof(eth->rss.key));
	for (u32 i = 0; rxfh->indir && i < RNIC_RSS_ENTRIES; i++)
		eth->rss.channels[i] = rxfh->indir[i];
	rnic_rss_write(eth);
	return 0;
}
