// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/port/link.h"
#include "nic/port/phy.h"
#include "nic/port/port.h"

void rnic_port_set_line(struct rnic_port *port, const struct line *line)
{
	port->phy.given = *line;
	rnic_phy_update(port);
}

void rnic_port_set_link(struct rnic_port *port, bool up)
{
	if (port->phy.signal == up)
		return;
	port->phy.signal = up;
	rnic_phy_update(port);
}
