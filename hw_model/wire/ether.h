/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ethernet framing and the Internet checksum. */
#ifndef HW_MODEL_ETHER_H
#define HW_MODEL_ETHER_H

#include "wire/bytes.h"

#define MAC_SIZE		6
#define ETHER_TYPE_AT		12
#define ETHER_HEADER_SIZE	14
#define ETHER_MIN_FRAME		60

#define ETHER_TYPE_IPV4		0x0800
#define ETHER_TYPE_ARP		0x0806
#define ETHER_TYPE_VLAN		0x8100
#define ETHER_TYPE_IPV6		0x86dd
#define ETHER_TYPE_CONTROL	0x8808
#define ETHER_TYPE_SLOW		0x8809
#define ETHER_TYPE_QINQ		0x88a8
#define ETHER_TYPE_LLDP		0x88cc
#define ETHER_TYPE_ROCE		0x8915

#define VLAN_TAG_SIZE		4
#define VLAN_ID_MASK		0x0fff
#define VLAN_DROP_ELIGIBLE	0x1000
#define VLAN_PRIORITY_SHIFT	13

static inline bool mac_is_multicast(const uint8_t *mac)
{
	return mac[0] & 1;
}

static inline bool mac_is_broadcast(const uint8_t *mac)
{
	return !memcmp(mac, "\xff\xff\xff\xff\xff\xff", MAC_SIZE);
}

static inline size_t ether_header_size(bool tagged)
{
	return ETHER_HEADER_SIZE + (tagged ? VLAN_TAG_SIZE : 0);
}

static inline bool ether_has_vlan(const uint8_t *frame, size_t len)
{
	return len >= ETHER_HEADER_SIZE + VLAN_TAG_SIZE &&
	       get_be16(frame + ETHER_TYPE_AT) == ETHER_TYPE_VLAN;
}

static inline uint16_t ether_vlan_tci(const uint8_t *frame)
{
	return get_be16(frame + ETHER_HEADER_SIZE);
}

static inline void ether_put_vlan(uint8_t *frame, uint16_t tci)
{
	put_be16(frame + ETHER_TYPE_AT, ETHER_TYPE_VLAN);
	put_be16(frame + ETHER_HEADER_SIZE, tci);
}

/* What counts against an MTU: all past the MAC header and up to two tags. */
size_t rnic_ether_payload_size(const uint8_t *frame, size_t len);

/* The ones' complement sum of big-endian words, not inverted. */
uint16_t rnic_inet_sum(const uint8_t *data, size_t len);

#endif /* HW_MODEL_ETHER_H */
