// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "live/fabric.h"

void delay_init(struct delay_line *delay, const struct line *line)
{
	*delay = (struct delay_line){
		.capacity = line->paced ? SIZE_MAX : CABLE_WINDOW + line->delay_bytes / 2,
	};
}

void delay_push(struct delay_line *delay, uint64_t arrival_ns, const uint8_t *frame, size_t len)
{
	struct flight *flight = malloc(sizeof(*flight) + len);

	if (!flight)
		live_out_of_memory();
	*flight = (struct flight){ .arrival_ns = arrival_ns - delay->postponed_ns, .len = len };
	memcpy(flight->frame, frame, len);
	if (delay->head)
		delay->tail->next = flight;
	else
		delay->head = flight;
	delay->tail = flight;
	delay->bytes += len;
}

void delay_pop(struct delay_line *delay)
{
	struct flight *flight = delay->head;

	delay->head = flight->next;
	delay->bytes -= flight->len;
	free(flight);
}

void delay_discard(struct delay_line *delay)
{
	while (delay->head)
		delay_pop(delay);
}
