/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One direction of a cable: it hands over each frame @delay_ns after its last bit has left. */
#ifndef HW_MODEL_SIM_LANE_H
#define HW_MODEL_SIM_LANE_H

#include "dcb/line.h"
#include "sim/agenda.h"

#define LANE_MAX_FRAME		9216
#define LANE_SIZE_STEP		128

/* What all lanes share. Frames are reused newest first, while they are still in the cache. */
struct medium {
	struct agenda agenda;
	struct lane_frame *spare[LANE_MAX_FRAME / LANE_SIZE_STEP + 1];
	uint8_t outgoing[LANE_MAX_FRAME];	/* where a NIC builds its frame */
};

/* A NIC or a switch. */
struct station {
	void (*receive)(struct station *station, uint32_t port, const uint8_t *frame, size_t len);
	void (*set_link)(struct station *station, uint32_t port, bool up);
};

struct lane {
	struct alarm arrival;
	struct medium *medium;
	struct lane_frame *first, *last;
	struct station *to;
	uint32_t to_port;
	uint64_t delay_ns;
	struct line line;
	bool up;
	bool pulled;		/* by an event; kept on the lanes that leave switches */
	uint64_t cut_frames;	/* that were on the cable when it went down */
};

void medium_init(struct medium *medium);
void medium_free(struct medium *medium);

void lane_init(struct lane *lane, struct medium *medium, struct line line, uint64_t delay_ns);
/* The first bit leaves now. */
void lane_send(struct lane *lane, const uint8_t *bytes, size_t len);
/* Loses what is on its way. */
void lane_cut(struct lane *lane);

#endif /* HW_MODEL_SIM_LANE_H */
