/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A bypass takes an unpaced switch out of the way of two NICs that talk only to each other. Each
 * then reads the other's frames from the other's cable, in the switch's place, for as long as they
 * match what the switch has allowed. Frames thus stay in one ring and in order, whoever reads them.
 *
 * This is the NIC's part, which the cable's other calls use by themselves. For the switch's, see
 * cable/bypass_grant.h.
 */
#ifndef HW_MODEL_CABLE_BYPASS_H
#define HW_MODEL_CABLE_BYPASS_H

#include "cable/private.h"

/* The other NIC's cable while the bypass is open, or else NULL. */
static inline struct cable_file *bypass_partner(const struct cable *cable)
{
	uint32_t accepted = atomic_load(&cable->bypass.accepted);

	return accepted && atomic_load(&cable_grant(cable)->open) == accepted ?
	       atomic_load(&cable->bypass.partner) : NULL;
}

/* The end that receives this one's frames, as far as waiting and CPUs go. */
static inline struct cable_end *bypass_far_end(const struct cable *cable)
{
	struct cable_file *partner = bypass_partner(cable);

	return partner ? &partner->end[CABLE_NIC_END] : cable->far;
}

/* What the NIC of this cable has sent and the other has yet to take. */
static inline uint32_t bypass_backlog(const struct cable_file *file)
{
	uint32_t received = atomic_load(&file->end[CABLE_SWITCH_END].received);

	return received & CABLE_BYPASSED ?
	       cable_index(atomic_load(&file->end[CABLE_NIC_END].sent)) - cable_index(received) : 0;
}

/* For an empty cable: takes the next frame of the bypass, and returns a copy of it or NULL. */
const uint8_t *rnic_bypass_take(struct cable *cable, size_t *len);
/* Unmaps the partners' cables. */
void rnic_bypass_free(struct cable *cable);

#endif /* HW_MODEL_CABLE_BYPASS_H */
