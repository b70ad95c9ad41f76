// SPDX-License-Identifier: GPL-2.0-or-later
#include "dcb/pause.h"

/* So early that a host which is late by most of a pause still keeps its peer stopped. */
#define REFRESH_QUANTA	(PAUSE_MAX_QUANTA / 4)

static uint64_t quanta_ns(const struct line *line, uint16_t quanta)
{
	return (uint64_t)quanta * PAUSE_QUANTUM_BITS * 1000 * line->time_scale / line->speed_mbps;
}

bool pause_clock_set(struct pause_clock *clock, const struct line *line, uint64_t now,
		     uint16_t quanta)
{
	bool running = pause_clock_running(clock, now);

	if (!running) {
		clock->earlier_ns += clock->until_ns - clock->since_ns;
		clock->since_ns = now;
	}
	clock->until_ns = now + quanta_ns(line, quanta);
	return !running && quanta;
}

uint64_t pause_clock_total_ns(const struct pause_clock *clock, const struct line *line,
			      uint64_t now)
{
	return (clock->earlier_ns + min_u64(clock->until_ns, now) - clock->since_ns) /
	       line->time_scale;
}

struct pause_frame pause_sender_take(struct pause_sender *sender, const struct line *line,
				     uint64_t now)
{
	struct pause_frame pause = { .priorities = sender->wanted | sender->told };

	for (unsigned int i = 0; i < PAUSE_PRIORITIES; i++)
		pause.quanta[i] = sender->wanted & BIT(i) ? PAUSE_MAX_QUANTA : 0;
	sender->told = sender->wanted;
	sender->refresh_ns = now + quanta_ns(line, REFRESH_QUANTA);
	return pause;
}
