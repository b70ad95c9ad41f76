// SPDX-License-Identifier: GPL-2.0-only
/* Frames from the stack that no ring can take. */

#include <kunit/test.h>
#include <linux/etherdevice.h>

#include "../drivers/roce_nic/eth/eth.h"

KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_netdev, free_netdev, struct net_device *);

static void frame_for_a_removed_channel_is_dropped(struct kunit *test)
{
	static const struct net_device_ops no_ops;
	struct rtnl_link_stats64 stats;
	struct net_device *netdev;
	struct rnic_eth *eth;
	struct sk_buff *skb;

	netdev = alloc_etherdev_mq(sizeof(*eth), 2 * RNIC_CLASSES);
	KUNIT_ASSERT_NOT_NULL(test, netdev);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_netdev, netdev), 0);
	netdev->netdev_ops = &no_ops;

	eth = netdev_priv(netdev);
	eth->netdev = netdev;
	eth->channels = kunit_kzalloc(test, struct_size(eth->channels, channel, 1), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, eth->channels);
	eth->channels->count = 1;

	skb = alloc_skb(ETH_ZLEN, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, skb);
	skb_set_queue_mapping(skb, RNIC_CLASSES);
	KUNIT_EXPECT_EQ(test, rnic_start_xmit(skb_get(skb), netdev), NETDEV_TX_OK);

	KUNIT_EXPECT_FALSE(test, skb_shared(skb));
	KUNIT_EXPECT_EQ(test, dev_get_stats(netdev, &stats)->tx_dropped, 1);
	consume_skb(skb);
}

static struct kunit_case rnic_tx_cases[] = {
	KUNIT_CASE(frame_for_a_removed_channel_is_dropped),
	{}
};

static struct kunit_suite rnic_tx_suite = {
	.name = "roce_nic_tx",
	.test_cases = rnic_tx_cases,
};

kunit_test_suite(rnic_tx_suite);
