// SPDX-License-Identifier: GPL-2.0-or-later
#include "dcb/line.h"
#include "wire/pause.h"

#define JUMBO_FRAME	9216

uint32_t rnic_line_reaction_bound_ns(uint32_t speed_mbps)
{
	/* IEEE 802.3, 31B.3.7. Above its 400 Gb/s, the time stays the same. */
	static const struct {
		uint32_t mbps;
		uint16_t quanta;
	} bounds[] = {
		{ 100, 1 }, { 1000, 2 }, { 10000, 67 }, { 25000, 80 }, { 40000, 118 },
		{ 50000, 147 }, { 100000, 394 }, { 200000, 453 }, { 400000, 905 },
	};
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(bounds) && bounds[i].mbps < speed_mbps)
		i++;
	return bounds[i].quanta * PAUSE_QUANTUM_BITS * NS_PER_US /
	       min_u32(speed_mbps, bounds[i].mbps);
}

static void advance(struct pacer *pacer, uint64_t now, uint64_t slack_ns, uint64_t ps)
{
	if (pacer->ready_ns + slack_ns < now)
		*pacer = (struct pacer){ .ready_ns = now - slack_ns };
	ps += pacer->carry_ps;
	pacer->ready_ns += ps / PS_PER_NS;
	pacer->carry_ps = ps % PS_PER_NS;
}

void rnic_pacer_charge_line(struct pacer *pacer, const struct line *line, uint64_t now, size_t len)
{
	advance(pacer, now, line->slack_ns, rnic_line_frame_ps(line, len, rnic_line_kbps(line)));
}

void rnic_pacer_charge(struct pacer *pacer, const struct line *line, uint64_t now, size_t len,
		       uint32_t kbps)
{
	uint64_t wait_ns = rnic_line_frame_ns(line, JUMBO_FRAME);

	advance(pacer, now, line->slack_ns + wait_ns, rnic_line_frame_ps(line, len, kbps));
}
