// SPDX-License-Identifier: GPL-2.0-only
/* The self-test of ethtool. */

#include <linux/etherdevice.h>
#include <linux/iopoll.h>
#include <linux/random.h>

#include "eth.h"

#define RNIC_TEST_POLL_US	1000
/* Well above the longest time for which an interrupt can be held back. */
#define RNIC_TEST_TIMEOUT_MS	2000

struct rnic_loopback {
	struct packet_type tap;
	struct completion returned;
	u8 payload[ETH_ZLEN - ETH_HLEN];
};

static int rnic_test_link(struct rnic_eth *eth)
{
	return netif_carrier_ok(eth->netdev) ? 0 : -ENOLINK;
}

static int rnic_test_registers(struct rnic_eth *eth)
{
	for (u32 bit = 0; bit < BITS_PER_TYPE(u32); bit++) {
		rnic_write(eth->dev, RNIC_REG_SCRATCH, BIT(bit));
		if (rnic_read(eth->dev, RNIC_REG_SCRATCH) != BIT(bit))
			return -EIO;
	}
	return 0;
}

static int rnic_test_interrupts(struct rnic_eth *eth)
{
	if (!eth->channels)
		return -ENETDOWN;

	for (u32 i = 0; i < eth->channels->count; i++) {
		struct rnic_channel *ch = &eth->channels->channel[i];
		unsigned int before = READ_ONCE(ch->interrupts), now;
		int err;

		/* The device is past this index, so the interrupt is due. NAPI arms again. */
		rnic_eth_ring_arm(&ch->rx.hw, READ_ONCE(ch->rx.hw.mem.ring.consumer) - 1);
		err = read_poll_timeout(READ_ONCE, now, now != before, RNIC_TEST_POLL_US,
					RNIC_TEST_TIMEOUT_MS * USEC_PER_MSEC, false,
					ch->interrupts);
		if (err)
			return err;
	}
	return 0;
}

static int rnic_loopback_receive(struct sk_buff *skb, struct net_device *netdev,
				 struct packet_type *tap, struct net_device *origin)
{
	struct rnic_loopback *test = container_of(tap, struct rnic_loopback, tap);
	u8 payload[sizeof(test->payload)];

	if (skb->pkt_type == PACKET_HOST && !skb_copy_bits(skb, 0, payload, sizeof(payload)) &&
	    !memcmp(payload, test->payload, sizeof(payload)))
		complete(&test->returned);
	consume_skb(skb);
	return NET_RX_SUCCESS;
}

/* dev_direct_xmit() wants a carrier, and the test is of most use without one. */
static int rnic_loopback_send(struct net_device *netdev, const struct rnic_loopback *test)
{
	struct netdev_queue *queue = netdev_get_tx_queue(netdev, 0);
	struct sk_buff *skb;
	bool sent;

	skb = alloc_skb(ETH_ZLEN, GFP_KERNEL);
	if (!skb)
		return -ENOMEM;

	skb->dev = netdev;
	skb_reserve(skb, ETH_HLEN);
	skb_put_data(skb, test->payload, sizeof(test->payload));
	eth_header(skb, netdev, ETH_P_802_EX1, netdev->dev_addr, NULL, skb->len);

	__netif_tx_lock_bh(queue);
	sent = netdev_start_xmit(skb, netdev, queue, false) == NETDEV_TX_OK;
	__netif_tx_unlock_bh(queue);
	if (sent)
		return 0;

	kfree_skb(skb);
	return -EBUSY;
}

static int rnic_test_loopback(struct rnic_eth *eth)
{
	/* A tap sees the frame even if a bridge or a bond takes it. */
	struct rnic_loopback test = {
		.tap.type = htons(ETH_P_ALL),
		.tap.dev = eth->netdev,
		.tap.func = rnic_loopback_receive,
		.returned = COMPLETION_INITIALIZER_ONSTACK(test.returned),
	};
	int err;

	if (!eth->channels)
		return -ENETDOWN;

	get_random_bytes(test.payload, sizeof(test.payload));
	dev_add_pack(&test.tap);
	rnic_port_control(eth, RNIC_PORT_LOOPBACK, RNIC_PORT_LOOPBACK);

	err = rnic_loopback_send(eth->netdev, &test);
	if (!err && !wait_for_completion_timeout(&test.returned,
						 msecs_to_jiffies(RNIC_TEST_TIMEOUT_MS)))
		err = -ETIMEDOUT;

	rnic_port_control(eth, RNIC_PORT_LOOPBACK, 0);
	dev_remove_pack(&test.tap);
	return err;
}

static const struct {
	const char *name;
	int (*run)(struct rnic_eth *eth);
	bool offline;
} rnic_tests[] = {
	{ "Link test",			rnic_test_link },
	{ "Register test",		rnic_test_registers },
	{ "Interrupt test",		rnic_test_interrupts },
	{ "Loopback test (offline)",	rnic_test_loopback, true },
};

int rnic_selftest_count(void)
{
	return ARRAY_SIZE(rnic_tests);
}

void rnic_selftest_strings(u8 *data)
{
	for (size_t i = 0; i < ARRAY_SIZE(rnic_tests); i++)
		ethtool_puts(&data, rnic_tests[i].name);
}

/* The result of a test that fails is an errno. */
void rnic_selftest(struct net_device *netdev, struct ethtool_test *test, u64 *results)
{
	for (size_t i = 0; i < ARRAY_SIZE(rnic_tests); i++) {
		bool wanted = !rnic_tests[i].offline || test->flags & ETH_TEST_FL_OFFLINE;

		results[i] = wanted ? -rnic_tests[i].run(netdev_priv(netdev)) : 0;
		if (results[i])
			test->flags |= ETH_TEST_FL_FAILED;
	}
}
