/* SPDX-License-Identifier: GPL-2.0-only */
/* The Ethernet half of the driver. */
#ifndef RNIC_ETH_H
#define RNIC_ETH_H

#include <linux/netdevice.h>
#include <roce_nic/eth.h>

#include "../core/device.h"

#define RNIC_ETH_RING_ENTRIES	512U

/* What the transmit and receive rings have in common. */
struct rnic_eth_ring {
	struct rnic_dev *dev;
	struct rnic_kernel_ring mem;
	u32 id;
};

/* What a transmit descriptor has mapped. */
struct rnic_tx_buf {
	struct sk_buff *skb;	/* in a frame's first descriptor, which maps its head */
	dma_addr_t dma;
	u16 length;
	u16 descs;		/* in the frame; kept beside @skb */
};

/* The transmit lock guards the producer, and NAPI owns the consumer. */
struct rnic_txq {
	struct rnic_eth_ring hw;
	struct rnic_tx_buf *bufs;
	struct netdev_queue *queue;
};

/* Owned by NAPI. */
struct rnic_rxq {
	struct rnic_eth_ring hw;
	struct page **pages;
	struct page_pool *pool;
	struct napi_struct *napi;
	struct sk_buff *skb;	/* a frame whose end has yet to come */
	bool discard;		/* drop buffers up to the end of this frame */
};

/* Rings that share an interrupt. It exists while the netdev is up. */
struct rnic_channel {
	struct napi_struct napi;
	struct rnic_txq tx[RNIC_CLASSES];
	struct rnic_rxq rx;
	unsigned long tx_used;	/* the classes that have ever sent; owned by NAPI */
	u16 vector;
};

struct rnic_eth {
	struct rnic_dev *dev;
	struct net_device *netdev;
	struct rnic_channel channel;
	struct notifier_block events;
	struct notifier_block netdev_events;
	struct netdev_net_notifier netdev_events_net;
	spinlock_t port_lock;	/* guards @port_control and the carrier */
	u32 port_control;
	u32 vlans[RNIC_VLAN_FILTER_WORDS];	/* under RTNL */
	u8 macs[][ETH_ALEN];	/* each filter's address or zero; under the address lock */
};

static inline struct rnic_dev *rnic_netdev_dev(const struct net_device *netdev)
{
	const struct rnic_eth *eth = netdev_priv(netdev);

	return eth->dev;
}

/* The caller holds RTNL. */
static inline const struct rnic_dcb_config *rnic_netdev_dcb(const struct net_device *netdev)
{
	return rnic_dcb_config(rnic_netdev_dev(netdev));
}

static inline u32 rnic_eth_ring_entries(const struct rnic_dev *dev)
{
	return min(RNIC_ETH_RING_ENTRIES, dev->limits.max_eth_desc);
}

static inline void rnic_eth_ring_publish(struct rnic_eth_ring *hw)
{
	rnic_write(hw->dev, RNIC_REG_ETH_PRODUCER(hw->id), hw->mem.ring.producer);
}

/* channel.c */
int rnic_eth_ring_create(struct rnic_eth_ring *hw, enum rnic_eth_direction direction, u16 vector);
void rnic_eth_ring_destroy(struct rnic_eth_ring *hw);
int rnic_channel_open(struct rnic_eth *eth, struct rnic_channel *ch, u16 vector);
void rnic_channel_close(struct rnic_eth *eth, struct rnic_channel *ch);

/* dcbnl.c */
#ifdef CONFIG_DCB
void rnic_dcbnl_setup(struct net_device *netdev);
int rnic_dcbnl_start(struct rnic_eth *eth);
void rnic_dcbnl_stop(struct rnic_eth *eth);
#else
static inline void rnic_dcbnl_setup(struct net_device *netdev) {}
static inline int rnic_dcbnl_start(struct rnic_eth *eth) { return 0; }
static inline void rnic_dcbnl_stop(struct rnic_eth *eth) {}
#endif

/* ethtool.c */
extern const struct ethtool_ops rnic_ethtool_ops;

/* filter.c */
void rnic_filters_restore(struct rnic_eth *eth);
void rnic_set_own_mac(struct rnic_eth *eth);
void rnic_set_rx_mode(struct net_device *netdev);
int rnic_vlan_add(struct net_device *netdev, __be16 proto, u16 vid);
int rnic_vlan_kill(struct net_device *netdev, __be16 proto, u16 vid);

/* netdev.c */
void rnic_port_control(struct rnic_eth *eth, u32 mask, u32 bits);
int rnic_eth_apply(struct net_device *netdev, const struct rnic_dcb_config *draft);
void rnic_eth_detach(struct rnic_dev *dev);
int rnic_eth_attach(struct rnic_dev *dev);
int rnic_eth_add(struct rnic_dev *dev);
void rnic_eth_remove(struct rnic_dev *dev);

/* priority.c */
u8 rnic_skb_priority(const struct rnic_classifier *rules, const struct sk_buff *skb);
u16 rnic_select_queue(struct net_device *netdev, struct sk_buff *skb, struct net_device *sb_dev);

/* rx.c */
int rnic_rxq_create(struct rnic_rxq *rx, struct napi_struct *napi, u16 vector);
void rnic_rxq_destroy(struct rnic_rxq *rx);
int rnic_rxq_poll(struct rnic_rxq *rx, int budget);

/* tx.c */
int rnic_txq_create(struct rnic_txq *tx, struct netdev_queue *queue, u16 vector);
void rnic_txq_destroy(struct rnic_txq *tx);
bool rnic_txq_poll(struct rnic_txq *tx, int budget);
netdev_tx_t rnic_start_xmit(struct sk_buff *skb, struct net_device *netdev);

#endif /* RNIC_ETH_H */
