// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "sim/fatal.h"
#include "sim/lane.h"

struct lane_frame {
	struct lane_frame *next;
	uint64_t arrival_ns;
	size_t len;
	uint8_t bytes[];
};

static size_t size_class(size_t len)
{
	return (len + LANE_SIZE_STEP - 1) / LANE_SIZE_STEP;
}

void medium_init(struct medium *medium)
{
	memset(medium, 0, sizeof(*medium));
	agenda_init(&medium->agenda);
}

void medium_free(struct medium *medium)
{
	for (size_t i = 0; i < ARRAY_SIZE(medium->spare); i++) {
		while (medium->spare[i]) {
			struct lane_frame *frame = medium->spare[i];

			medium->spare[i] = frame->next;
			free(frame);
		}
	}
}

static struct lane_frame *take_first(struct lane *lane)
{
	struct lane_frame *frame = lane->first;

	lane->first = frame->next;
	alarm_set(&lane->medium->agenda, &lane->arrival,
		  lane->first ? lane->first->arrival_ns : AGENDA_NEVER);
	return frame;
}

static void recycle(struct medium *medium, struct lane_frame *frame)
{
	struct lane_frame **spare = &medium->spare[size_class(frame->len)];

	frame->next = *spare;
	*spare = frame;
}

static void arrive(struct alarm *alarm)
{
	struct lane *lane = container_of(alarm, struct lane, arrival);
	struct lane_frame *frame = take_first(lane);

	lane->to->receive(lane->to, lane->to_port, frame->bytes, frame->len);
	recycle(lane->medium, frame);
}

void lane_init(struct lane *lane, struct medium *medium, struct line line, uint64_t delay_ns)
{
	*lane = (struct lane){ .medium = medium, .delay_ns = delay_ns, .line = line };
	alarm_init(&lane->arrival, arrive);
}

void lane_send(struct lane *lane, const uint8_t *bytes, size_t len)
{
	struct medium *medium = lane->medium;
	struct lane_frame **spare = &medium->spare[size_class(len)];
	struct lane_frame *frame = *spare;

	if (frame)
		*spare = frame->next;
	else
		frame = must_have(malloc(sizeof(*frame) + size_class(len) * LANE_SIZE_STEP));
	frame->next = NULL;
	frame->len = len;
	frame->arrival_ns = medium->agenda.now + lane->delay_ns +
			    rnic_line_frame_ns(&lane->line, len);
	memcpy(frame->bytes, bytes, len);

	if (lane->first) {
		lane->last->next = frame;
	} else {
		lane->first = frame;
		alarm_set(&medium->agenda, &lane->arrival, frame->arrival_ns);
	}
	lane->last = frame;
}

void lane_cut(struct lane *lane)
{
	for (; lane->first; lane->cut_frames++)
		recycle(lane->medium, take_first(lane));
}
