// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/ecn.h"
#include "util/random.h"
#include "wire/layout.h"

bool ecn_chooses(struct eth_switch *sw, const struct switch_port *port, const struct packet *packet,
		 uint64_t depth)
{
	const struct port_settings *settings = &port->settings;
	uint64_t kmin = settings->ecn_kmin[packet->priority];
	uint64_t kmax = settings->ecn_kmax[packet->priority];

	if (!packet->ecn_capable || !(settings->ecn & BIT(packet->priority)) || depth <= kmin)
		return false;
	return depth > kmax || random_next(&sw->random) % ((kmax - kmin) * SETTING_ONE) <
			       (depth - kmin) * settings->ecn_pmax[packet->priority];
}

/* The ICRC covers neither the ECN bits nor the IPv4 checksum. */
void ecn_mark(uint8_t *frame, size_t len)
{
	uint8_t *ip = frame + ether_header_size(ether_has_vlan(frame, len));
	uint32_t sum;

	if (get_be16(ip - sizeof(uint16_t)) == ETHER_TYPE_IPV6) {
		put_be32(ip, get_be32(ip) | ECN_CONGESTED << GRH_CLASS_SHIFT);
		return;
	}
	/* By the difference, so that a checksum that was wrong stays wrong. */
	sum = (uint16_t)~get_be16(ip + IPV4_CHECKSUM_AT) + (~ip[IPV4_TOS_AT] & ECN_MASK);
	put_be16(ip + IPV4_CHECKSUM_AT, ~(sum + (sum >> 16)));
	ip[IPV4_TOS_AT] |= ECN_CONGESTED;
}
