/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A link's timing, and the pacing of frames to a rate. NICs and switches share all of dcb/. */
#ifndef HW_MODEL_LINE_H
#define HW_MODEL_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What the wire adds to a frame: the FCS, the preamble and the gap. */
#define LINE_FRAME_OVERHEAD	24
#define LINE_MAX_TIME_SCALE	10000
/* For an unpaced line between processes, which cannot renew a pause within microseconds. */
#define LINE_HOST_HOLD_NS	250000000
/* In place of a reaction time: the longest that the speed allows. */
#define LINE_REACTION_AUTO	0xffffffffU
/* At each of IEEE 802.3's speeds, that time is within one of these two. */
#define LINE_REACTION_BYTES	8192
#define LINE_REACTION_NS	2100
#define KBPS_PER_MBPS		1000
#define PS_PER_NS		1000

struct line {
	uint32_t speed_mbps;
	/* Divides rates, and stretches pauses and DCQCN's periods. At least 1. */
	uint32_t time_scale;
	/* Whether frames are held to the speed. Lower rates apply either way. */
	bool paced;
	/* How late the host may be with a timer, and still have the time made up. */
	uint64_t slack_ns;
	/* How long a pause that has arrived takes to act, without the time scale. */
	uint32_t reaction_ns;
	/* Unless @paced, the longest pause lasts at least this, if no frame ends it. */
	uint32_t pause_hold_ns;
	/* What can arrive after a pause has left, for the cable and the peer's reaction. */
	uint32_t delay_bytes;
};

/* When the next frame may start. Zeroed, it lets one start at once. */
struct pacer {
	uint64_t ready_ns;
	uint32_t carry_ps;
};

static inline uint32_t rnic_line_kbps(const struct line *line)
{
	return line->speed_mbps * KBPS_PER_MBPS;
}

static inline uint64_t rnic_line_scaled_ns(const struct line *line, uint32_t us)
{
	return us * 1000ULL * line->time_scale;
}

/* How long a frame of @len bytes takes at @kbps, which is not 0. */
static inline uint64_t rnic_line_frame_ps(const struct line *line, size_t len, uint32_t kbps)
{
	return (len + LINE_FRAME_OVERHEAD) * 8 * 1000000000ULL * line->time_scale / kbps;
}

/* The same at the line's speed, rounded down. */
static inline uint64_t rnic_line_frame_ns(const struct line *line, size_t len)
{
	return rnic_line_frame_ps(line, len, rnic_line_kbps(line)) / PS_PER_NS;
}

/* The longest that a port of this speed may take to react to a pause. */
uint32_t rnic_line_reaction_bound_ns(uint32_t speed_mbps);

static inline bool rnic_pacer_ready(const struct pacer *pacer, uint64_t now)
{
	return pacer->ready_ns <= now;
}

/* Accounts for a frame that starts at @now, at the line's speed. */
void rnic_pacer_charge_line(struct pacer *pacer, const struct line *line, uint64_t now, size_t len);
/* The same for a lower rate, whose frames may have had to wait for the line. */
void rnic_pacer_charge(struct pacer *pacer, const struct line *line, uint64_t now, size_t len,
		       uint32_t kbps);

#endif /* HW_MODEL_LINE_H */
