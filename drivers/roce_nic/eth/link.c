// SPDX-License-Identifier: GPL-2.0-only
/* The port's control register, and the carrier that follows from it and from the link. */

#include <linux/bitfield.h>

#include "eth.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

void rnic_link_init(struct rnic_eth *eth)
{
	spin_lock_init(&eth->port_lock);
	eth->link.autoneg = true;
	eth->link.fec = ETHTOOL_FEC_AUTO;
	netif_carrier_off(eth->netdev);
}

static const char *rnic_link_down_reason(struct rnic_eth *eth, enum rnic_link_fault fault)
{
	if (!rnic_eth_usable(eth))
		return "the device has stopped";
	if (!(eth->port_control & RNIC_PORT_ENABLE))
		return "the port was disabled";

	switch (fault) {
	case RNIC_LINK_NO_MODULE:
		return "there is no module";
	case RNIC_LINK_NO_SIGNAL:
		return "no light comes from the other end";
	case RNIC_LINK_WEAK_SIGNAL:
		return "a lane receives too little light";
	case RNIC_LINK_WRONG_SPEED:
		return "the other end cannot run at the forced speed";
	case RNIC_LINK_PF_DOWN:
		return "the PF's interface is down";
	case RNIC_LINK_FORCED_DOWN:
		return "the PF has disabled it";
	default:
		return "the device gives no known reason";
	}
}

static void __rnic_link_update(struct rnic_eth *eth)
{
	enum rnic_link_fault fault = RNIC_LINK_OK;
	struct net_device *netdev = eth->netdev;
	const char *reason = "";
	u32 speed = 0;

	lockdep_assert_held(&eth->port_lock);

	if (eth->port_control & RNIC_PORT_ENABLE && rnic_eth_usable(eth)) {
		u32 status = rnic_read(eth->dev, RNIC_REG_PORT_STATUS);

		if (status & RNIC_PORT_LINK_UP)
			speed = rnic_read(eth->dev, RNIC_REG_PORT_SPEED);
		else
			fault = FIELD_GET(RNIC_PORT_FAULT_MASK, status);
		if (PCI_POSSIBLE_ERROR(speed))
			speed = 0;
	}
	if (speed == eth->link.speed && fault == eth->link.fault)
		return;

	WRITE_ONCE(eth->link.speed, speed);
	WRITE_ONCE(eth->link.fault, fault);
	if (speed) {
		netif_carrier_on(netdev);
		netdev_info(netdev, "link up at %u Mb/s\n", speed);
	} else {
		reason = rnic_link_down_reason(eth, fault);
		netif_carrier_off(netdev);
		netdev_info(netdev, "link down: %s\n", reason);
	}
	trace_rnic_link(eth->dev, speed, reason);
}

/* Brings the carrier in line with the device, and logs a change. Any context. */
void rnic_link_update(struct rnic_eth *eth)
{
	unsigned long flags;

	spin_lock_irqsave(&eth->port_lock, flags);
	__rnic_link_update(eth);
	spin_unlock_irqrestore(&eth->port_lock, flags);
}

/* Sets the bits of RNIC_REG_PORT_CONTROL in @mask to @bits. */
void rnic_port_control(struct rnic_eth *eth, u32 mask, u32 bits)
{
	unsigned long flags;

	spin_lock_irqsave(&eth->port_lock, flags);
	eth->port_control = (eth->port_control & ~mask) | bits;
	if (netif_device_present(eth->netdev))
		rnic_write(eth->dev, RNIC_REG_PORT_CONTROL, eth->port_control);
	if (mask & RNIC_PORT_ENABLE)
		__rnic_link_update(eth);
	spin_unlock_irqrestore(&eth->port_lock, flags);
}
