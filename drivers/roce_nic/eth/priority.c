// SPDX-License-Identifier: GPL-2.0-only
/* Gives a frame from the stack the priority that a port with the same rules gives it on arrival. */

#include <linux/if_vlan.h>
#include <linux/udp.h>
#include <net/dsfield.h>
#include <net/ip.h>
#include <net/route.h>
#include <rdma/ib_verbs.h>

#include "eth.h"

#define RNIC_DSCP_SHIFT	2

/* What the rules look at. */
struct rnic_qos_fields {
	__be16 protocol;	/* behind the tag */
	u16 tci;
	u8 dsfield;
	bool tagged;
	bool ip;
	bool roce_v2;
};

static bool rnic_is_roce_port(const struct sk_buff *skb, int offset)
{
	const struct udphdr *udp;
	struct udphdr copy;

	udp = skb_header_pointer(skb, offset, sizeof(copy), &copy);
	return udp && udp->dest == htons(ROCE_V2_UDP_DPORT);
}

static void rnic_read_ipv4(const struct sk_buff *skb, int offset, struct rnic_qos_fields *qos)
{
	const struct iphdr *ip;
	struct iphdr copy;

	ip = skb_header_pointer(skb, offset, sizeof(copy), &copy);
	if (!ip)
		return;

	qos->ip = true;
	qos->dsfield = ipv4_get_dsfield(ip);
	qos->roce_v2 = ip->ihl * 4 == sizeof(*ip) && ip->protocol == IPPROTO_UDP &&
			 !ip_is_fragment(ip) && rnic_is_roce_port(skb, offset + sizeof(*ip));
}

static void rnic_read_ipv6(const struct sk_buff *skb, int offset, struct rnic_qos_fields *qos)
{
	const struct ipv6hdr *ip;
	struct ipv6hdr copy;

	ip = skb_header_pointer(skb, offset, sizeof(copy), &copy);
	if (!ip)
		return;

	qos->ip = true;
	qos->dsfield = ipv6_get_dsfield(ip);
	qos->roce_v2 = ip->nexthdr == IPPROTO_UDP && rnic_is_roce_port(skb, offset + sizeof(*ip));
}

/*
 * This goes by the frame, as the device does: a packet socket's skb->protocol
 * and header offsets need not describe it. The device knows of one 802.1Q tag.
 */
static void rnic_read_qos_fields(const struct sk_buff *skb, struct rnic_qos_fields *qos)
{
	const struct vlan_ethhdr *header;
	struct vlan_ethhdr copy;
	int offset = ETH_HLEN;

	header = skb_header_pointer(skb, 0, sizeof(copy), &copy);
	if (!header)
		return;

	qos->protocol = header->h_vlan_proto;
	if (skb_vlan_tag_present(skb)) {
		qos->tagged = skb->vlan_proto == htons(ETH_P_8021Q);
		qos->tci = skb_vlan_tag_get(skb);
		if (!qos->tagged)
			qos->protocol = skb->vlan_proto;
	} else if (qos->protocol == htons(ETH_P_8021Q)) {
		qos->tagged = true;
		qos->tci = ntohs(header->h_vlan_TCI);
		qos->protocol = header->h_vlan_encapsulated_proto;
		offset = VLAN_ETH_HLEN;
	}

	if (qos->protocol == htons(ETH_P_IP))
		rnic_read_ipv4(skb, offset, qos);
	else if (qos->protocol == htons(ETH_P_IPV6))
		rnic_read_ipv6(skb, offset, qos);
}

static u8 rnic_classify(const struct rnic_classifier *rules, const struct rnic_qos_fields *qos)
{
	u8 prio = RNIC_NO_PRIORITY;

	if (rules->trust & RNIC_TRUST_DSCP && qos->ip)
		prio = rules->by_dscp[qos->dsfield >> RNIC_DSCP_SHIFT];

	if (rules->trust & RNIC_TRUST_PCP && qos->tagged &&
	    (rules->trust & RNIC_TRUST_PCP_FIRST || prio == RNIC_NO_PRIORITY))
		return rules->by_pcp[(qos->tci >> VLAN_PRIO_SHIFT) +
				     (qos->tci & VLAN_CFI_MASK ? RNIC_PRIORITIES : 0)];

	if (prio != RNIC_NO_PRIORITY)
		return prio;
	if (qos->protocol == htons(ETH_P_IBOE))
		return rules->roce_v1;
	return qos->roce_v2 ? rules->roce_v2 : RNIC_NO_PRIORITY;
}

/*
 * IPv4 sets skb->priority from the old ToS bits, which is nobody's wish: it
 * would put a DSCP that has no rule in a class that was meant for another.
 */
static bool rnic_priority_was_chosen(const struct sk_buff *skb, const struct rnic_qos_fields *qos)
{
	if (!skb->priority || skb->priority >= RNIC_PRIORITIES)
		return false;
	return qos->protocol != htons(ETH_P_IP) ||
	       skb->priority != rt_tos2priority(qos->dsfield);
}

/* Where no rule matches, skb->priority counts, as the SL does for RoCE. */
u8 rnic_skb_priority(const struct rnic_classifier *rules, const struct sk_buff *skb)
{
	struct rnic_qos_fields qos = {};
	u8 prio;

	rnic_read_qos_fields(skb, &qos);
	prio = rnic_classify(rules, &qos);
	if (prio != RNIC_NO_PRIORITY)
		return prio;
	return rnic_priority_was_chosen(skb, &qos) ? skb->priority : rules->fallback;
}

/*
 * The driver leaves netdev->num_tc at 0. Otherwise rdma_cm would make an SL of
 * the old ToS bits, and would ignore a VLAN's egress map.
 */
u16 rnic_select_queue(struct net_device *netdev, struct sk_buff *skb, struct net_device *sb_dev)
{
	u16 queue = netdev_pick_tx(netdev, skb, sb_dev);
	const struct rnic_dcb_config *config;
	u8 tc;

	/* The user has laid out the queues, with mqprio or taprio. */
	if (netdev_get_num_tc(netdev))
		return queue;

	/* A packet socket that bypasses the qdisc calls this outside any RCU section. */
	rcu_read_lock();
	config = rcu_dereference(rnic_netdev_dev(netdev)->dcb.config);
	tc = config->ets.prio_tc[rnic_skb_priority(&config->classifier, skb)];
	rcu_read_unlock();

	/*
	 * For a forwarded frame the stack picks the number of its receive queue, and
	 * the first eight of those would all be in one channel.
	 */
	if (skb_rx_queue_recorded(skb) &&
	    queue == skb_get_rx_queue(skb) % netdev->real_num_tx_queues)
		return queue % (netdev->real_num_tx_queues / RNIC_CLASSES) * RNIC_CLASSES + tc;

	/* The stack's choice, by flow or by XPS, gives the channel. */
	return round_down(queue, RNIC_CLASSES) + tc;
}
