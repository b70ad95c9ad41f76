/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The switch's part in a bypass, which cable/bypass.h describes. It offers one to both NICs, and
 * opens it once they have accepted and it holds no frame of either for the other. These calls are
 * serialised with all that send or receive.
 */
#ifndef HW_MODEL_CABLE_BYPASS_GRANT_H
#define HW_MODEL_CABLE_BYPASS_GRANT_H

#include "cable/bypass_match.h"
#include "cable/cable.h"

struct bypass_counts {
	uint64_t frames, bytes;
};

/* Offers the NIC of @cable the frames from the NIC of @from that @match, up to @longest bytes. */
void rnic_bypass_offer(struct cable *cable, const struct cable *from,
		       const struct bypass_match *match, uint32_t longest);
bool rnic_bypass_accepted(const struct cable *cable);
/* Until the close, the switch must not receive from either, nor ask for frames. */
void rnic_bypass_open(struct cable *a, struct cable *b);
/* Whether the other NIC has found a frame in this cable that it may not take. */
bool rnic_bypass_given_back(const struct cable *cable);
/* Also withdraws an offer. */
void rnic_bypass_close(struct cable *cable);
/* What its NIC has ever taken. It may count one frame after a close, but not after it accepts. */
struct bypass_counts rnic_bypass_taken(const struct cable *cable);

#endif /* HW_MODEL_CABLE_BYPASS_GRANT_H */
