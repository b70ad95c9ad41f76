/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pause frames: 802.1Qbb's for priorities, and 802.3x's for a whole link. */
#ifndef HW_MODEL_WIRE_PAUSE_H
#define HW_MODEL_WIRE_PAUSE_H

#include "wire/ether.h"

#define PAUSE_PRIORITIES	8
#define PAUSE_QUANTUM_BITS	512
#define PAUSE_MAX_QUANTA	0xffff

/* A link-wide pause names every priority, each with the same time. */
struct pause_frame {
	bool link_wide;
	uint8_t priorities;
	uint16_t quanta[PAUSE_PRIORITIES];
};

/* A MAC control frame ends at the port that receives it, whatever it says. */
static inline bool ether_is_control(const uint8_t *frame, size_t len)
{
	return len >= ETHER_HEADER_SIZE && get_be16(frame + ETHER_TYPE_AT) == ETHER_TYPE_CONTROL;
}

/* False for a control frame that is no pause. */
bool rnic_pause_parse(struct pause_frame *pause, const uint8_t *frame, size_t len);
/* Writes ETHER_MIN_FRAME bytes. */
void rnic_pause_build(uint8_t *frame, const uint8_t smac[MAC_SIZE],
		      const struct pause_frame *pause);

#endif /* HW_MODEL_WIRE_PAUSE_H */
