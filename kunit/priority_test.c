// SPDX-License-Identifier: GPL-2.0-only
/* The priority of frames from the stack. */

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/ip.h>
#include <linux/pkt_sched.h>
#include <linux/udp.h>

#include "../drivers/roce_nic/eth/eth.h"
#include "fake.h"

#define RNIC_TEST_DSCP		26
#define RNIC_TEST_PCP		4

/* Each rule gives a priority of its own. */
enum { BY_DEFAULT = 1, BY_DSCP = 3, BY_PCP = RNIC_TEST_PCP, BY_PORT = 5, BY_SOCKET = 7 };

struct rnic_test_frame {
	struct ethhdr eth;
	struct iphdr ip;
	struct udphdr udp;
} __packed;

static int rnic_priority_test_init(struct kunit *test)
{
	struct rnic_dcb_config *config = kunit_kzalloc(test, sizeof(*config), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, config);
	rnic_dcb_defaults(&rnic_fake_create(test)->dev, config);
	config->classifier.by_dscp[RNIC_TEST_DSCP] = BY_DSCP;
	config->classifier.roce_v2 = BY_PORT;
	config->classifier.fallback = BY_DEFAULT;
	test->priv = &config->classifier;
	return 0;
}

KUNIT_DEFINE_ACTION_WRAPPER(rnic_free_skb, consume_skb, struct sk_buff *);

static struct sk_buff *rnic_udp_skb(struct kunit *test, u8 dscp, u16 port)
{
	const struct rnic_test_frame frame = {
		.eth.h_proto = htons(ETH_P_IP),
		.ip = { .version = 4, .ihl = 5, .tos = dscp << 2, .protocol = IPPROTO_UDP },
		.udp.dest = htons(port),
	};
	struct sk_buff *skb = alloc_skb(VLAN_HLEN + sizeof(frame), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, skb);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_free_skb, skb), 0);
	skb_reserve(skb, VLAN_HLEN);
	skb_put_data(skb, &frame, sizeof(frame));
	return skb;
}

static void the_rules_apply_in_order(struct kunit *test)
{
	struct sk_buff *skb = rnic_udp_skb(test, RNIC_TEST_DSCP, ROCE_V2_UDP_DPORT);
	struct rnic_classifier *rules = test->priv;

	skb->priority = BY_SOCKET;
	__vlan_hwaccel_put_tag(skb, htons(ETH_P_8021Q), RNIC_TEST_PCP << VLAN_PRIO_SHIFT);
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(rules, skb), BY_DSCP);
	rules->trust |= RNIC_TRUST_PCP_FIRST;
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(rules, skb), BY_PCP);
	rules->trust = RNIC_TRUST_PCP;
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(rules, skb), BY_PCP);
	rules->trust = 0;
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(rules, skb), BY_PORT);
	rules->roce_v2 = RNIC_NO_PRIORITY;
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(rules, skb), BY_SOCKET);
	skb->priority = 0;
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(rules, skb), BY_DEFAULT);
}

static void a_tag_in_the_frame_counts_too(struct kunit *test)
{
	u16 tci = RNIC_TEST_PCP << VLAN_PRIO_SHIFT | VLAN_CFI_MASK;
	struct sk_buff *skb = rnic_udp_skb(test, RNIC_TEST_DSCP, 0);
	struct rnic_classifier *rules = test->priv;

	KUNIT_ASSERT_EQ(test, __vlan_insert_tag(skb, htons(ETH_P_8021Q), tci), 0);
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(rules, skb), BY_DSCP);

	rules->trust = RNIC_TRUST_PCP;
	rules->by_pcp[RNIC_TEST_PCP + RNIC_PRIORITIES] = 6;
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(rules, skb), 6);
}

static void an_802_1ad_tag_hides_the_frame(struct kunit *test)
{
	struct sk_buff *skb = rnic_udp_skb(test, RNIC_TEST_DSCP, 0);

	__vlan_hwaccel_put_tag(skb, htons(ETH_P_8021AD), RNIC_TEST_PCP << VLAN_PRIO_SHIFT);
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(test->priv, skb), BY_DEFAULT);
}

static void only_a_chosen_skb_priority_counts(struct kunit *test)
{
	struct sk_buff *skb = rnic_udp_skb(test, IPTOS_LOWDELAY >> 2, 0);

	/* What IP_TOS leaves, and then a class id of tc. */
	skb->priority = TC_PRIO_INTERACTIVE;
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(test->priv, skb), BY_DEFAULT);
	skb->priority = TC_H_MAKE(1 << 16, 3);
	KUNIT_EXPECT_EQ(test, rnic_skb_priority(test->priv, skb), BY_DEFAULT);
}

static void a_header_that_is_cut_short_is_not_read(struct kunit *test)
{
	struct sk_buff *skb = rnic_udp_skb(test, 0, ROCE_V2_UDP_DPORT);

	KUNIT_EXPECT_EQ(test, rnic_skb_priority(test->priv, skb), BY_PORT);
	while (skb->len) {
		skb_trim(skb, skb->len - 1);
		KUNIT_EXPECT_EQ(test, rnic_skb_priority(test->priv, skb), BY_DEFAULT);
	}
}

KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_netdev, free_netdev, struct net_device *);

static void forwarded_frames_use_every_channel(struct kunit *test)
{
	struct rnic_dcb_config *config = kunit_kzalloc(test, sizeof(*config), GFP_KERNEL);
	struct rnic_dev *dev = kunit_kzalloc(test, sizeof(*dev), GFP_KERNEL);
	struct sk_buff *skb = rnic_udp_skb(test, RNIC_TEST_DSCP, 0);
	const u32 channels = 3, tc = 5;
	struct net_device *netdev;

	KUNIT_ASSERT_TRUE(test, config && dev);
	config->classifier = *(struct rnic_classifier *)test->priv;
	config->ets.prio_tc[BY_DSCP] = tc;
	RCU_INIT_POINTER(dev->dcb.config, config);

	netdev = alloc_etherdev_mq(sizeof(struct rnic_eth), channels * RNIC_CLASSES);
	KUNIT_ASSERT_NOT_NULL(test, netdev);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_netdev, netdev), 0);
	((struct rnic_eth *)netdev_priv(netdev))->dev = dev;

	for (u16 came_by = 0; came_by < 32; came_by++) {
		skb_record_rx_queue(skb, came_by);
		KUNIT_EXPECT_EQ(test, rnic_select_queue(netdev, skb, NULL),
				came_by % channels * RNIC_CLASSES + tc);
	}
}

static struct kunit_case rnic_priority_cases[] = {
	KUNIT_CASE(the_rules_apply_in_order),
	KUNIT_CASE(a_tag_in_the_frame_counts_too),
	KUNIT_CASE(an_802_1ad_tag_hides_the_frame),
	KUNIT_CASE(only_a_chosen_skb_priority_counts),
	KUNIT_CASE(forwarded_frames_use_every_channel),
	KUNIT_CASE(a_header_that_is_cut_short_is_not_read),
	{}
};

static struct kunit_suite rnic_priority_suite = {
	.name = "roce_nic_priority",
	.init = rnic_priority_test_init,
	.test_cases = rnic_priority_cases,
};

kunit_test_suite(rnic_priority_suite);
