// SPDX-License-Identifier: GPL-2.0-or-later
#include "dcb/pause.h"

/* So early that a host which is late by most of a pause still keeps its peer stopped. */
#define REFRESH_QUANTA		(PAUSE_MAX_QUANTA / 4)
#define REFRESHES_PER_HOLD	16

static uint64_t quanta_ns(const struct line *line, uint16_t quanta)
{
	return (uint64_t)quanta * PAUSE_QUANTUM_BITS * 1000 * line->time_scale / line->speed_mbps;
}

static uint64_t hold_ns(const struct line *line)
{
	return line->paced ? 0 : line->pause_hold_ns;
}

uint64_t rnic_pause_longest_ns(const struct line *line)
{
	return max_u64(quanta_ns(line, PAUSE_MAX_QUANTA), hold_ns(line));
}

static bool set_from(struct pause_clock *clock, const struct line *line, uint64_t now,
		     uint64_t from, uint16_t quanta)
{
	bool starts = quanta && rnic_pause_clock_over(clock, now);
	uint64_t length = quanta == PAUSE_MAX_QUANTA ? rnic_pause_longest_ns(line) :
						       quanta_ns(line, quanta);

	if (starts) {
		clock->earlier_ns += clock->until_ns - clock->since_ns;
		clock->since_ns = from;
	}
	clock->until_ns = quanta ? from + length : min_u64(clock->until_ns, from);
	clock->since_ns = min_u64(clock->since_ns, clock->until_ns);
	return starts;
}

bool rnic_pause_clock_set(struct pause_clock *clock, const struct line *line, uint64_t now,
			  uint16_t quanta)
{
	return set_from(clock, line, now, now, quanta);
}

bool rnic_pause_clock_obey(struct pause_clock *clock, const struct line *line, uint64_t now,
			   uint16_t quanta)
{
	return set_from(clock, line, now, now + (uint64_t)line->reaction_ns * line->time_scale,
			quanta);
}

uint64_t rnic_pause_clock_total_ns(const struct pause_clock *clock, const struct line *line,
				   uint64_t now)
{
	uint64_t end = max_u64(min_u64(clock->until_ns, now), clock->since_ns);

	return (clock->earlier_ns + end - clock->since_ns) / line->time_scale;
}

struct pause_frame rnic_pause_sender_take(struct pause_sender *sender, const struct line *line,
					  uint64_t now)
{
	struct pause_frame pause = { .priorities = sender->wanted | sender->told };

	for (unsigned int i = 0; i < PAUSE_PRIORITIES; i++)
		pause.quanta[i] = sender->wanted & BIT(i) ? PAUSE_MAX_QUANTA : 0;
	sender->told = sender->wanted;
	sender->refresh_ns = now + max_u64(quanta_ns(line, REFRESH_QUANTA),
					   hold_ns(line) / REFRESHES_PER_HOLD);
	return pause;
}
