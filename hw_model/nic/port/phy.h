/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The physical layer: whether there is a link, at what speed, and its bit errors. */
#ifndef HW_MODEL_NIC_PORT_PHY_H
#define HW_MODEL_NIC_PORT_PHY_H

#include "dcb/line.h"
#include "nic/port/module.h"

struct rnic_port;

/* A reset keeps all of this. */
struct nic_phy {
	struct line given;	/* by the host */
	bool signal;		/* the other end sends light */
	bool cut;		/* by a fault */
	bool dark;		/* as the host was last told */
	struct nic_module module;
	uint32_t status;	/* RNIC_REG_PORT_STATUS */
	bool dim;		/* a lane in use has errors */
};

void rnic_phy_init(struct nic_phy *phy);
/* Follows a change in any of the above, or in the speed asked for. */
void rnic_phy_update(struct rnic_port *port);
/* False for a speed that the port does not have. */
bool rnic_phy_force_speed(struct rnic_port *port, uint32_t mbps);
unsigned int rnic_phy_lanes(const struct rnic_port *port);
/* For a @dim port. Counts the errors in a frame, and returns whether it survives them. */
bool rnic_phy_receive(struct rnic_port *port, size_t len);

#endif /* HW_MODEL_NIC_PORT_PHY_H */
