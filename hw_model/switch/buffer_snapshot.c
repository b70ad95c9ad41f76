// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each queue is a series of packet numbers, which ends with 0. A packet itself follows the
 * first use of its number. The accounts are worked out from the packets.
 */
#include <stdlib.h>

#include "switch/buffer.h"
#include "switch/buffer_snapshot.h"
#include "util/table.h"
#include "wire/trim.h"

struct packets {
	uint32_t count;
	/* Only when loading */
	struct table by_number;
	uint64_t copies_to_come;
};

#define for_each_queue(port, priority, sw)							\
	for (struct switch_port *(port) = (sw)->ports; (port) < (sw)->ports + (sw)->port_count;	\
	     (port)++)										\
		for_each_priority(priority, UINT8_MAX)

static void save_queue(struct marshal *m, struct packets *packets, const struct copy *copy)
{
	for (; copy; copy = copy->next) {
		struct packet *packet = copy->packet;
		bool first = !packet->number;

		if (first)
			packet->number = ++packets->count;
		marshal_field(m, packet->number);
		if (first) {
			rnic_marshal_number(m, packet->ingress->number, UINT16_MAX);
			marshal_field(m, packet->waiting);
			rnic_marshal_span(m, packet->frame, marshal_field(m, packet->len));
		}
		marshal_flag(m, copy->marked);
	}
	rnic_marshal_number(m, 0, 0);
}

static struct packet *load_packet(struct marshal *m, struct eth_switch *sw,
				  struct packets *packets, unsigned int priority)
{
	struct arrival in = { .priority = priority };
	struct packet *packet;
	unsigned int copies;

	in.port = &sw->ports[rnic_marshal_number(m, 0, sw->port_count - 1)];
	copies = rnic_marshal_number(m, 0, sw->port_count);
	in.len = rnic_marshal_number(m, 0, SWITCH_MAX_FRAME);
	in.frame = rnic_marshal_span(m, NULL, in.len);
	if (!marshal_require(m, copies && in.len >= ETHER_HEADER_SIZE) ||
	    !marshal_allocated(m, rnic_table_reserve(&packets->by_number, packets->count)))
		return NULL;
	in.marks = rnic_marks_of_frame(in.frame, in.len);
	in.extended_bth = extended_bth(in.frame, in.len, &in.marks);
	packet = buffer_new_packet(sw, &in, copies);
	if (!packet) {
		marshal_allocated(m, false);
		return NULL;
	}

	/* It counts only the copies that are queued, so that a failure can free it. */
	packet->waiting = 0;
	packets->copies_to_come += copies;
	packets->by_number.slots[packets->count++] = packet;
	priority_at(sw, in.port, priority)->counters.ingress_bytes += room_for(in.len);
	sw->held_bytes += room_for(in.len);
	return packet;
}

static void load_queue(struct marshal *m, struct eth_switch *sw, struct packets *packets,
		       struct switch_port *port, unsigned int priority)
{
	uint32_t number;

	while ((number = rnic_marshal_number(m, 0, port->up ? packets->count + 1 : 0))) {
		struct packet *packet = number > packets->count ?
					load_packet(m, sw, packets, priority) :
					rnic_table_get(&packets->by_number, number - 1);
		struct copy *copy = packet ? &packet->copies[packet->waiting] : NULL;

		if (!copy || !marshal_require(m, (uint8_t *)copy < packet->frame &&
						 packet->priority == priority))
			return;
		packet->waiting++;
		packets->copies_to_come--;
		*copy = (struct copy){
			.packet = packet, .marked = rnic_marshal_number(m, 0, packet->ecn_capable),
		};
		buffer_enqueue(sw, port, copy);
	}
}

void buffer_snapshot(struct marshal *m, struct eth_switch *sw)
{
	struct packets packets = {};

	for_each_queue(port, priority, sw)
		for (struct copy *copy = priority_at(sw, port, priority)->head; copy; copy = copy->next)
			copy->packet->number = 0;
	for_each_queue(port, priority, sw)
		if (m->loading)
			load_queue(m, sw, &packets, port, priority);
		else
			save_queue(m, &packets, priority_at(sw, port, priority)->head);
	marshal_require(m, !packets.copies_to_come);
	free(packets.by_number.slots);

	sw->shared_bytes = sw->held_bytes;
	for_each_queue(port, priority, sw) {
		struct switch_counters *counters = &priority_at(sw, port, priority)->counters;

		sw->shared_bytes -= marshal_up_to(m, counters->headroom_bytes,
						  counters->ingress_bytes);
	}
	marshal_field(m, sw->held_peak);
}
