// SPDX-License-Identifier: GPL-2.0-only
/* A receive ring and a transmit ring for each class, with their interrupt and NAPI context. */

#include <linux/interrupt.h>

#include "eth.h"

#define RNIC_TX_RING_ID(tc)	(tc)
#define RNIC_RX_RING_ID		RNIC_CLASSES

int rnic_eth_ring_create(struct rnic_eth_ring *hw, enum rnic_eth_direction direction, u16 vector)
{
	struct rnic_cmd_create_eth cmd = {
		.id = cpu_to_le32(hw->id),
		.vector = cpu_to_le16(vector),
		.direction = direction,
	};
	struct rnic_dev *dev = hw->dev;
	int err;

	err = rnic_kernel_ring_alloc(&dev->pdev->dev, &hw->mem, rnic_eth_ring_entries(dev),
				     RNIC_ETH_LOG_STRIDE, 0);
	if (err)
		return err;

	cmd.ring = rnic_kernel_ring_desc(&hw->mem);
	err = rnic_cmd_write(dev, RNIC_CMD_CREATE_ETH, &cmd, sizeof(cmd));
	if (err)
		rnic_kernel_ring_free(&dev->pdev->dev, &hw->mem);
	return err;
}

/* The indexes stay, so that the caller can release the buffers between them. */
void rnic_eth_ring_destroy(struct rnic_eth_ring *hw)
{
	rnic_cmd_destroy(hw->dev, RNIC_CMD_DESTROY_ETH, hw->id);
	rnic_kernel_ring_free(&hw->dev->pdev->dev, &hw->mem);
}

static void rnic_eth_ring_arm(struct rnic_eth_ring *hw, u32 consumer)
{
	rnic_write(hw->dev, RNIC_REG_ETH_ARM(hw->id), consumer);
}

static int rnic_channel_poll(struct napi_struct *napi, int budget)
{
	struct rnic_channel *ch = container_of(napi, struct rnic_channel, napi);
	u32 tx_consumers[RNIC_CLASSES], rx_consumer;
	unsigned long tx_used;
	unsigned int tc;
	int done;

	for (tc = 0; tc < RNIC_CLASSES; tc++) {
		if (rnic_txq_poll(&ch->tx[tc], budget))
			__set_bit(tc, &ch->tx_used);
		tx_consumers[tc] = ch->tx[tc].hw.mem.ring.consumer;
	}
	if (!budget)
		return 0;

	done = rnic_rxq_poll(&ch->rx, budget);

	/* Completing gives the channel up to the next poll. */
	tx_used = ch->tx_used;
	rx_consumer = ch->rx.hw.mem.ring.consumer;
	if (done < budget && napi_complete_done(napi, done)) {
		/* The other classes are still armed from when they were opened. */
		for_each_set_bit(tc, &tx_used, RNIC_CLASSES)
			rnic_eth_ring_arm(&ch->tx[tc].hw, tx_consumers[tc]);
		rnic_eth_ring_arm(&ch->rx.hw, rx_consumer);
	}
	return done;
}

static irqreturn_t rnic_channel_irq(int irq, void *data)
{
	struct rnic_channel *ch = data;

	napi_schedule_irqoff(&ch->napi);
	return IRQ_HANDLED;
}

static void rnic_channel_destroy_txqs(struct rnic_channel *ch, unsigned int count)
{
	while (count--)
		rnic_txq_destroy(&ch->tx[count]);
}

static int rnic_channel_create_txqs(struct rnic_eth *eth, struct rnic_channel *ch)
{
	for (unsigned int tc = 0; tc < RNIC_CLASSES; tc++) {
		struct rnic_txq *tx = &ch->tx[tc];
		int err;

		tx->hw.dev = eth->dev;
		tx->hw.id = RNIC_TX_RING_ID(tc);
		err = rnic_txq_create(tx, netdev_get_tx_queue(eth->netdev, tc), ch->vector);
		if (err) {
			rnic_channel_destroy_txqs(ch, tc);
			return err;
		}
	}
	return 0;
}

int rnic_channel_open(struct rnic_eth *eth, struct rnic_channel *ch, u16 vector)
{
	struct pci_dev *pdev = eth->dev->pdev;
	int err;

	memset(ch, 0, sizeof(*ch));
	ch->rx.hw.dev = eth->dev;
	ch->rx.hw.id = RNIC_RX_RING_ID;
	ch->vector = vector;
	netif_napi_add(eth->netdev, &ch->napi, rnic_channel_poll);
	netif_napi_set_irq(&ch->napi, pci_irq_vector(pdev, vector));

	err = rnic_channel_create_txqs(eth, ch);
	if (err)
		goto err_del_napi;

	err = rnic_rxq_create(&ch->rx, &ch->napi, vector);
	if (err)
		goto err_destroy_txqs;

	err = pci_request_irq(pdev, vector, rnic_channel_irq, NULL, ch, "%s", eth->netdev->name);
	if (err)
		goto err_destroy_rxq;

	napi_enable(&ch->napi);
	for (unsigned int tc = 0; tc < RNIC_CLASSES; tc++)
		rnic_eth_ring_arm(&ch->tx[tc].hw, 0);
	rnic_eth_ring_arm(&ch->rx.hw, 0);
	return 0;

err_destroy_rxq:
	rnic_rxq_destroy(&ch->rx);
err_destroy_txqs:
	rnic_channel_destroy_txqs(ch, RNIC_CLASSES);
err_del_napi:
	netif_napi_del(&ch->napi);
	return err;
}

void rnic_channel_close(struct rnic_eth *eth, struct rnic_channel *ch)
{
	/* NAPI goes first, or it could wake the queues again. */
	napi_disable(&ch->napi);
	netif_tx_disable(eth->netdev);
	pci_free_irq(eth->dev->pdev, ch->vector, ch);
	rnic_rxq_destroy(&ch->rx);
	rnic_channel_destroy_txqs(ch, RNIC_CLASSES);
	netif_napi_del(&ch->napi);
}
