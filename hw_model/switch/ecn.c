// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/ecn.h"
#include "util/random.h"

bool ecn_chooses(struct eth_switch *sw, const struct switch_port *port, const struct packet *packet,
		 uint64_t depth)
{
	const struct port_settings *settings = port->settings;
	uint64_t kmin = settings->ecn_kmin[packet->priority];
	uint64_t kmax = settings->ecn_kmax[packet->priority];

	if (!packet->ecn_capable || !(settings->ecn & BIT(packet->priority)) || depth <= kmin)
		return false;
	return depth > kmax || random_next(&sw->random) % ((kmax - kmin) * SETTING_ONE) <
			       (depth - kmin) * settings->ecn_pmax[packet->priority];
}
