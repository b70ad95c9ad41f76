// SPDX-License-Identifier: GPL-2.0-only
/* ethtool's view of the link: its modes, why it is down, and its FEC. */

#include <linux/linkmode.h>

#include "eth.h"

static const struct rnic_link_mode {
	u32 speed;
	u32 lanes;
	enum ethtool_link_mode_bit_indices bit;
} rnic_link_modes[] = {
	{ SPEED_10000,	1, ETHTOOL_LINK_MODE_10000baseSR_Full_BIT },
	{ SPEED_25000,	1, ETHTOOL_LINK_MODE_25000baseSR_Full_BIT },
	{ SPEED_40000,	4, ETHTOOL_LINK_MODE_40000baseSR4_Full_BIT },
	{ SPEED_50000,	1, ETHTOOL_LINK_MODE_50000baseSR_Full_BIT },
	{ SPEED_100000,	1, ETHTOOL_LINK_MODE_100000baseSR_Full_BIT },
	{ SPEED_200000,	2, ETHTOOL_LINK_MODE_200000baseSR2_Full_BIT },
	{ SPEED_400000,	4, ETHTOOL_LINK_MODE_400000baseSR4_Full_BIT },
#ifndef COMPAT_NO_800G_MODES
	{ SPEED_800000,	8, ETHTOOL_LINK_MODE_800000baseSR8_Full_BIT },
#endif
};

#define RNIC_LINK_MODES_END	(rnic_link_modes + ARRAY_SIZE(rnic_link_modes))

int rnic_get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *settings)
{
	struct rnic_eth *eth = netdev_priv(netdev);
	u32 speed = READ_ONCE(eth->link.speed);
	const struct rnic_link_mode *mode;

	settings->base.port = PORT_FIBRE;
	settings->base.autoneg = eth->link.autoneg ? AUTONEG_ENABLE : AUTONEG_DISABLE;
	settings->base.speed = speed ?: SPEED_UNKNOWN;
	settings->base.duplex = speed ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	settings->lanes = speed ? rnic_read(eth->dev, RNIC_REG_PORT_LANES) : 0;

	/* The modes are the PF's to choose. */
	if (eth->dev->is_vf)
		return 0;

	for (mode = rnic_link_modes; mode < RNIC_LINK_MODES_END; mode++) {
		linkmode_set_bit(mode->bit, settings->link_modes.supported);
		if (!eth->link.forced_speed || eth->link.forced_speed == mode->speed)
			linkmode_set_bit(mode->bit, settings->link_modes.advertising);
	}
	linkmode_set_bit(ETHTOOL_LINK_MODE_FIBRE_BIT, settings->link_modes.supported);
	linkmode_set_bit(ETHTOOL_LINK_MODE_Autoneg_BIT, settings->link_modes.supported);
	linkmode_set_bit(ETHTOOL_LINK_MODE_Pause_BIT, settings->link_modes.supported);
	linkmode_set_bit(ETHTOOL_LINK_MODE_Asym_Pause_BIT, settings->link_modes.supported);
	linkmode_set_bit(ETHTOOL_LINK_MODE_FEC_NONE_BIT, settings->link_modes.supported);
	linkmode_set_bit(ETHTOOL_LINK_MODE_FEC_RS_BIT, settings->link_modes.supported);
	if (eth->link.autoneg)
		linkmode_set_bit(ETHTOOL_LINK_MODE_Autoneg_BIT, settings->link_modes.advertising);
	return 0;
}

/* This and the next return the speed to force, 0 for none, or an error. */
static int rnic_advertised_speed(struct net_device *netdev, const unsigned long *advertising)
{
	const struct rnic_link_mode *mode;
	u32 count = 0, speed = 0;

	for (mode = rnic_link_modes; mode < RNIC_LINK_MODES_END; mode++) {
		if (linkmode_test_bit(mode->bit, advertising)) {
			speed = mode->speed;
			count++;
		}
	}
	if (count == ARRAY_SIZE(rnic_link_modes))
		return 0;
	if (count == 1)
		return speed;

	netdev_err(netdev, "setting refused: advertise one of the link modes, or all\n");
	return -EINVAL;
}

static int rnic_fixed_speed(struct net_device *netdev, u32 speed, u32 lanes)
{
	const struct rnic_link_mode *mode;

	for (mode = rnic_link_modes; mode < RNIC_LINK_MODES_END; mode++)
		if (mode->speed == speed && (!lanes || mode->lanes == lanes))
			return speed;

	netdev_err(netdev, "setting refused: no link mode has that speed and those lanes\n");
	return -EINVAL;
}

int rnic_set_link_ksettings(struct net_device *netdev,
			    const struct ethtool_link_ksettings *settings)
{
	bool autoneg = settings->base.autoneg == AUTONEG_ENABLE;
	struct rnic_eth *eth = netdev_priv(netdev);
	int speed;

	if (settings->base.duplex == DUPLEX_HALF || settings->base.port != PORT_FIBRE) {
		netdev_err(netdev, "setting refused: the link is full duplex, over fibre\n");
		return -EINVAL;
	}

	if (autoneg)
		speed = rnic_advertised_speed(netdev, settings->link_modes.advertising);
	else
		speed = rnic_fixed_speed(netdev, settings->base.speed, settings->lanes);
	if (speed < 0)
		return speed;

	eth->link.autoneg = autoneg;
	eth->link.forced_speed = speed;
	rnic_write(eth->dev, RNIC_REG_PORT_FORCED_SPEED, speed);
	rnic_link_update(eth);
	return 0;
}

int rnic_get_link_ext_state(struct net_device *netdev, struct ethtool_link_ext_state_info *info)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	switch (READ_ONCE(eth->link.fault)) {
	case RNIC_LINK_NO_MODULE:
		info->link_ext_state = ETHTOOL_LINK_EXT_STATE_NO_CABLE;
		return 0;
	case RNIC_LINK_NO_SIGNAL:
		info->link_ext_state = ETHTOOL_LINK_EXT_STATE_AUTONEG;
		info->autoneg = eth->link.autoneg ?
				ETHTOOL_LINK_EXT_SUBSTATE_AN_NO_PARTNER_DETECTED :
				ETHTOOL_LINK_EXT_SUBSTATE_AN_NO_PARTNER_DETECTED_FORCE_MODE;
		return 0;
	case RNIC_LINK_WEAK_SIGNAL:
		info->link_ext_state = ETHTOOL_LINK_EXT_STATE_BAD_SIGNAL_INTEGRITY;
		info->bad_signal_integrity =
			ETHTOOL_LINK_EXT_SUBSTATE_BSI_LARGE_NUMBER_OF_PHYSICAL_ERRORS;
		return 0;
	case RNIC_LINK_WRONG_SPEED:
		info->link_ext_state = ETHTOOL_LINK_EXT_STATE_AUTONEG;
		info->autoneg = ETHTOOL_LINK_EXT_SUBSTATE_AN_NO_HCD;
		return 0;
	default:
		return -ENODATA;
	}
}

int rnic_get_fecparam(struct net_device *netdev, struct ethtool_fecparam *param)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	param->fec = eth->link.fec;
	if (!netif_carrier_ok(netdev))
		param->active_fec = ETHTOOL_FEC_NONE;
	else if (eth->link.fec == ETHTOOL_FEC_OFF)
		param->active_fec = ETHTOOL_FEC_OFF;
	else
		param->active_fec = ETHTOOL_FEC_RS;
	return 0;
}

int rnic_set_fecparam(struct net_device *netdev, struct ethtool_fecparam *param)
{
	struct rnic_eth *eth = netdev_priv(netdev);

	if (param->fec != ETHTOOL_FEC_AUTO && param->fec != ETHTOOL_FEC_RS &&
	    param->fec != ETHTOOL_FEC_OFF) {
		netdev_err(netdev, "setting refused: FEC must be one of auto, rs and off\n");
		return -EINVAL;
	}

	eth->link.fec = param->fec;
	rnic_port_control(eth, RNIC_PORT_NO_FEC,
			  param->fec == ETHTOOL_FEC_OFF ? RNIC_PORT_NO_FEC : 0);
	return 0;
}
