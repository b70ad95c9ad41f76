/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Receive-side scaling: the Toeplitz hash of a frame's addresses and ports. */
#ifndef HW_MODEL_NIC_ETH_RSS_H
#define HW_MODEL_NIC_ETH_RSS_H

#include <roce_nic/regs.h>

#include "util/base.h"

struct nic_rss {
	uint32_t key[RNIC_RSS_KEY_WORDS];
	uint32_t rings[RNIC_RSS_ENTRIES];
};

/* Returns RNIC_RX_HASH_L3 or RNIC_RX_HASH_L4, or 0 with no hash for a frame that is not IP. */
uint16_t rnic_rss_hash(const struct nic_rss *rss, const uint8_t *frame, size_t len, uint32_t *hash);

#endif /* HW_MODEL_NIC_ETH_RSS_H */
