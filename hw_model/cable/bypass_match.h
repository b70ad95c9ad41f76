/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All of a frame that a bridge looks at, apart from its length. */
#ifndef HW_MODEL_CABLE_BYPASS_MATCH_H
#define HW_MODEL_CABLE_BYPASS_MATCH_H

#include <string.h>

#include "wire/layout.h"
#include "wire/marks.h"
#include "wire/pause.h"
#include "wire/trim.h"

struct bypass_match {
	uint8_t addresses[ETHER_TYPE_AT];
	uint16_t vlan_tci;
	uint8_t traffic_class;	/* without ECN */
	uint8_t kind;
};

/* Returns false for a frame that is never only passed on. */
static inline bool bypass_match_of(struct bypass_match *match, const uint8_t *frame, size_t len)
{
	struct frame_marks marks;
	const uint8_t *bth;

	if (len < ETHER_HEADER_SIZE || ether_is_control(frame, len))
		return false;
	marks = rnic_marks_of_frame(frame, len);
	memcpy(match->addresses, frame, sizeof(match->addresses));
	match->vlan_tci = marks.vlan_tci;
	match->traffic_class = marks.traffic_class & ~ECN_MASK;
	match->kind = marks.tagged | marks.ip << 1 | marks.roce_v1 << 2 | marks.roce_v2 << 3;
	bth = extended_bth(frame, len, &marks);
	return !bth || !asks_for_telemetry(bth, frame + len);
}

static inline bool bypass_matches(const struct bypass_match *match, const uint8_t *frame, size_t len)
{
	struct bypass_match found;

	return bypass_match_of(&found, frame, len) && found.vlan_tci == match->vlan_tci &&
	       found.traffic_class == match->traffic_class && found.kind == match->kind &&
	       !memcmp(frame, match->addresses, sizeof(match->addresses));
}

#endif /* HW_MODEL_CABLE_BYPASS_MATCH_H */
