/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A router towards the hosts of its own subnets: ARP, and IPv6's neighbour discovery. */
#ifndef HW_MODEL_SWITCH_GATEWAY_H
#define HW_MODEL_SWITCH_GATEWAY_H

#include "switch/state.h"

/* Learns from a host's frame of either protocol, and answers it. False for any other frame. */
bool gateway_listen(struct eth_switch *sw, const struct arrival *in);
/*
 * Gives the MAC address of a host of one of the switch's subnets, or NULL. Asks for one that is
 * unknown or old, at the expense of @cause's port.
 */
const uint8_t *gateway_resolve(struct eth_switch *sw, const struct arrival *cause,
			       const struct subnet *subnet, const struct ip_address *address);
/* Whether it has asked so often that nobody can have the address. */
bool gateway_has_given_up(const struct eth_switch *sw, const struct ip_address *address);

#endif /* HW_MODEL_SWITCH_GATEWAY_H */
