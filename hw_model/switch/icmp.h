/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A router's ICMP messages. Each function builds one as datagram_build_icmp() does, or returns 0. */
#ifndef HW_MODEL_SWITCH_ICMP_H
#define HW_MODEL_SWITCH_ICMP_H

#include "switch/datagram.h"

/* No error's frame is longer. */
#define ICMP_MAX_ERROR	(ETHER_HEADER_SIZE + 1280)

enum icmp_error { ICMP_NO_ROUTE, ICMP_NO_NEIGHBOUR, ICMP_NO_PORT, ICMP_TOO_BIG, ICMP_HOP_LIMIT };

/* There is none about an error, a later fragment or a packet for a group. */
size_t icmp_build_error(uint8_t *frame, const struct datagram *packet, enum icmp_error error,
			uint32_t mtu, const struct ip_address *source);
/* If @packet is an echo request. The reply is no longer than that. */
size_t icmp_build_echo_reply(uint8_t *frame, const struct datagram *packet);

#endif /* HW_MODEL_SWITCH_ICMP_H */
