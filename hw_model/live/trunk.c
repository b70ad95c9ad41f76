// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames on their way from one switch to another. */
#include <err.h>
#include <stdlib.h>

#include "live/fabric.h"

struct flight {
	struct flight *next;
	uint64_t arrival_ns;
	size_t len;
	uint8_t frame[];
};

/* Only an unpaced link can fill. */
bool trunk_has_room(struct trunk *trunk)
{
	trunk->refused = !trunk->line.paced && trunk->bytes >= CABLE_WINDOW;
	return !trunk->refused;
}

void trunk_send(struct trunk *trunk, uint64_t now, const uint8_t *frame, size_t len)
{
	struct flight *flight = malloc(sizeof(*flight) + len);

	if (!flight) {
		warn("losing a frame between switches");
		return;
	}
	*flight = (struct flight){ .arrival_ns = now, .len = len };
	if (trunk->line.paced)
		flight->arrival_ns += trunk->delay_ns + line_frame_ns(&trunk->line, len);
	memcpy(flight->frame, frame, len);

	if (trunk->head)
		trunk->tail->next = flight;
	else
		trunk->head = flight;
	trunk->tail = flight;
	trunk->bytes += len;
}

static void free_oldest(struct trunk *trunk)
{
	struct flight *flight = trunk->head;

	trunk->head = flight->next;
	trunk->bytes -= flight->len;
	free(flight);
}

void trunk_deliver(struct trunk *trunk, uint64_t now)
{
	while (trunk->head && trunk->head->arrival_ns <= now) {
		switch_receive(trunk->to, trunk->to_port, trunk->head->frame, trunk->head->len);
		free_oldest(trunk);
	}
	if (trunk->refused && trunk_has_room(trunk))
		switch_wake_port(trunk->from, trunk->from_port);
}

uint64_t trunk_next_event(const struct trunk *trunk)
{
	return trunk->head ? trunk->head->arrival_ns : SWITCH_NEVER;
}

void trunk_discard(struct trunk *trunk)
{
	while (trunk->head)
		free_oldest(trunk);
}
