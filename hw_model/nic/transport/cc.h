/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A congestion control algorithm, as the sender runs it. It sees only its own @state, which starts
 * zeroed, the parameters in @cc by enum rnic_cc_parameter, and the line.
 */
#ifndef HW_MODEL_NIC_TRANSPORT_CC_H
#define HW_MODEL_NIC_TRANSPORT_CC_H

#include "dcb/line.h"
#include "nic/base/snapshot.h"
#include "util/base.h"

struct nic_cc_ops {
	size_t state_size;
	void (*cnp)(void *state, const uint32_t *cc, const struct line *line, uint64_t now);
	/* Both run while the rate is below the line's. The first returns when it is next due. */
	uint64_t (*tick)(void *state, const uint32_t *cc, const struct line *line, uint64_t now);
	void (*sent)(void *state, const uint32_t *cc, const struct line *line, size_t bytes);
	/* At most the line's rate. */
	uint32_t (*rate_kbps)(const void *state, const struct line *line);
	/* Fills in all but the current rate. @state is NULL for a QP that has met no congestion. */
	void (*query)(const void *state, const uint32_t *cc, const struct line *line, uint64_t now,
		      struct nic_rate *rate);
	void (*snapshot)(void *state, struct nic_snapshot *s);
};

#endif /* HW_MODEL_NIC_TRANSPORT_CC_H */
