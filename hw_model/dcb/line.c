// SPDX-License-Identifier: GPL-2.0-or-later
#include "dcb/line.h"

#define JUMBO_FRAME	9216

static void advance(struct pacer *pacer, uint64_t now, uint64_t slack_ns, uint64_t ps)
{
	if (pacer->ready_ns + slack_ns < now)
		*pacer = (struct pacer){ .ready_ns = now - slack_ns };
	ps += pacer->carry_ps;
	pacer->ready_ns += ps / PS_PER_NS;
	pacer->carry_ps = ps % PS_PER_NS;
}

void pacer_charge_line(struct pacer *pacer, const struct line *line, uint64_t now, size_t len)
{
	advance(pacer, now, line->slack_ns, line_frame_ps(line, len, line_kbps(line)));
}

void pacer_charge(struct pacer *pacer, const struct line *line, uint64_t now, size_t len,
		  uint32_t kbps)
{
	uint64_t wait_ns = line_frame_ns(line, JUMBO_FRAME);

	advance(pacer, now, line->slack_ns + wait_ns, line_frame_ps(line, len, kbps));
}
