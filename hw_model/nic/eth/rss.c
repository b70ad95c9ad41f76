// SPDX-License-Identifier: GPL-2.0-or-later
#include <roce_nic/eth.h>

#include "nic/eth/rss.h"
#include "wire/ip.h"

#define PORTS_SIZE	4

static uint8_t key_byte(const struct nic_rss *rss, size_t n)
{
	return (uint8_t)(rss->key[n / 4] >> 8 * (n % 4));
}

/* What @len bytes add to the hash, standing at byte @at of its input. */
static uint32_t toeplitz(const struct nic_rss *rss, size_t at, const uint8_t *input, size_t len)
{
	uint64_t window = 0;
	uint32_t hash = 0;

	for (size_t i = 0; i < sizeof(hash); i++)
		window = window << 8 | key_byte(rss, at + i);
	for (size_t i = 0; i < len; i++) {
		window = window << 8 | key_byte(rss, at + i + sizeof(hash));
		for (unsigned int bit = 0; bit < 8; bit++)
			if (input[i] & 0x80 >> bit)
				hash ^= (uint32_t)(window >> (8 - bit));
	}
	return hash;
}

uint16_t rnic_rss_hash(const struct nic_rss *rss, const uint8_t *frame, size_t len, uint32_t *hash)
{
	struct ip_layout ip;

	if (!rnic_ip_locate(&ip, frame, len))
		return 0;
	*hash = toeplitz(rss, 0, frame + ip.addresses_at, ip.addresses_size);
	if ((ip.protocol != PROTOCOL_TCP && ip.protocol != PROTOCOL_UDP) || ip.fragment ||
	    len < ip.payload_at + PORTS_SIZE)
		return RNIC_RX_HASH_L3;
	*hash ^= toeplitz(rss, ip.addresses_size, frame + ip.payload_at, PORTS_SIZE);
	return RNIC_RX_HASH_L4;
}
