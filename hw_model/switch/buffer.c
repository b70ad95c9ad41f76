// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>

#include "roce_nic/dcb.h"
#include "switch/buffer.h"
#include "switch/drop.h"
#include "switch/ecn.h"
#include "util/random.h"
#include "wire/trim.h"

#define CONTENDED_FRAMES	4
/* A port that has sent this many frames in a row to a queue has it to itself. */
#define LONE_RUN		64

static void grow(uint64_t *bytes, uint64_t *peak, uint32_t more)
{
	*bytes += more;
	*peak = max_u64(*peak, *bytes);
}

/* The buffer may have been made smaller than what it holds. */
static uint64_t shared_room(const struct eth_switch *sw)
{
	return sw->settings.buffer - min_u64(sw->shared_bytes, sw->settings.buffer);
}

static uint64_t xoff(const struct eth_switch *sw, const struct switch_port *port,
		     unsigned int priority)
{
	uint64_t beta = port->settings->beta[priority];

	return beta ? beta * shared_room(sw) / ((uint64_t)SETTING_ONE * DCB_PRIORITIES) :
		      port->settings->xoff[priority];
}

static uint32_t headroom(const struct switch_port *port, unsigned int priority)
{
	uint32_t bytes = port->settings->headroom[priority];

	return bytes == SETTING_WORD ? rnic_headroom(port->settings->mtu, port->line.delay_bytes) :
				       bytes;
}

struct switch_memory buffer_memory(const struct eth_switch *sw)
{
	struct switch_memory memory = {
		.buffer = sw->settings.buffer, .bytes = sw->held_bytes, .peak = sw->held_peak,
	};

	for (struct switch_port *port = sw->ports; port < sw->ports + sw->port_count; port++)
		for_each_priority(priority, port->settings->pfc)
			memory.headroom += headroom(port, priority);
	return memory;
}

/*
 * Frames of several ports fill a real queue cell by cell, and not in the exact order of
 * their last bits. In that order, the sender whose frames come just after one has left
 * would always get the last room. So contending frames need a random amount to spare.
 */
static uint32_t spare_room(struct eth_switch *sw, const struct arrival *in,
			   struct port_priority *prio)
{
	uint32_t bytes = room_for(in->len);
	uint64_t most = min_u64(CONTENDED_FRAMES, prio->counters.queue_bytes / bytes + 1);

	prio->run = prio->last_source == in->port ? prio->run + 1 : 0;
	prio->last_source = in->port;
	return prio->run < LONE_RUN ? random_next(&sw->contention) % most * bytes : 0;
}

enum admission buffer_admits(struct eth_switch *sw, const struct arrival *in,
			     struct switch_port *to, bool can_trim)
{
	struct port_priority *prio = priority_at(sw, to, in->priority);
	uint64_t depth = prio->counters.queue_bytes;
	uint32_t limit = to->settings->queue_limit[in->priority], bytes = room_for(in->len);
	bool lossy = !port_has_pfc(in->port, in->priority);
	uint32_t needed = lossy ? bytes + spare_room(sw, in, prio) : 0;

	if ((to->storming & BIT(in->priority)) && to->settings->watchdog == WATCHDOG_DROP) {
		switch_drop(sw, to, EGRESS, in->priority, SWITCH_DROP_WATCHDOG,
			    "a frame from port %u, during a pause storm", in->port->number);
		return REFUSED;
	}
	if (lossy && depth + needed > limit)
		switch_drop(sw, to, EGRESS, in->priority,
			    can_trim ? SWITCH_DROP_TRIMMED : SWITCH_DROP_QUEUE_FULL,
			    "%u bytes from port %u, with %" PRIu64 " of %u queued", bytes,
			    in->port->number, depth, limit);
	else if (lossy && needed > shared_room(sw))
		switch_drop(sw, to, EGRESS, in->priority,
			    can_trim ? SWITCH_DROP_TRIMMED : SWITCH_DROP_BUFFER_FULL,
			    "%u bytes from port %u, with %" PRIu64 " of %u in use", bytes,
			    in->port->number, sw->shared_bytes, sw->settings.buffer);
	else
		return ADMITTED;
	return can_trim ? TO_BE_TRIMMED : REFUSED;
}

static bool needs_headroom(const struct eth_switch *sw, const struct arrival *in, uint32_t bytes)
{
	const struct switch_port *port = in->port;

	return port_has_pfc(port, in->priority) &&
	       ((port->pauses.wanted & BIT(in->priority)) || bytes > shared_room(sw) ||
		priority_at(sw, port, in->priority)->counters.ingress_bytes + bytes >
		xoff(sw, port, in->priority));
}

static bool charge_ingress(struct eth_switch *sw, const struct arrival *in)
{
	struct switch_port *port = in->port;
	struct switch_counters *counters = &priority_at(sw, port, in->priority)->counters;
	uint32_t bytes = room_for(in->len);
	bool over = needs_headroom(sw, in, bytes);
	bool fits = !over || counters->headroom_bytes + bytes <= headroom(port, in->priority);

	if (fits) {
		grow(&counters->ingress_bytes, &counters->ingress_peak, bytes);
		grow(&sw->held_bytes, &sw->held_peak, bytes);
		if (over)
			grow(&counters->headroom_bytes, &counters->headroom_peak, bytes);
		else
			sw->shared_bytes += bytes;
	} else {
		switch_drop(sw, port, INGRESS, in->priority, SWITCH_DROP_HEADROOM,
			    "%u bytes above XOFF, with %" PRIu64 " of %u in use", bytes,
			    counters->headroom_bytes, headroom(port, in->priority));
	}

	/* Only a frame that leaves can end a pause, so there must be one. */
	if (over && counters->ingress_bytes && !(port->pauses.wanted & BIT(in->priority))) {
		port->pauses.wanted |= BIT(in->priority);
		port_wake(sw, port);
	}
	return fits;
}

void buffer_check_xon(struct eth_switch *sw, struct switch_port *port, unsigned int priority)
{
	const struct switch_counters *counters = &priority_at(sw, port, priority)->counters;

	if (!(port->pauses.wanted & BIT(priority)) || counters->headroom_bytes)
		return;
	if (counters->ingress_bytes && counters->ingress_bytes +
	    port->settings->xon_offset[priority] > xoff(sw, port, priority))
		return;
	port->pauses.wanted &= ~BIT(priority);
	port_wake(sw, port);
}

static void credit_ingress(struct eth_switch *sw, const struct packet *packet)
{
	struct switch_counters *counters = &priority_at(sw, packet->ingress, packet->priority)->counters;
	uint32_t bytes = room_for(packet->len);
	uint64_t of_headroom = min_u64(bytes, counters->headroom_bytes);

	counters->ingress_bytes -= bytes;
	counters->headroom_bytes -= of_headroom;
	sw->shared_bytes -= bytes - of_headroom;
	sw->held_bytes -= bytes;
	buffer_check_xon(sw, packet->ingress, packet->priority);
}

void buffer_enqueue(struct eth_switch *sw, struct switch_port *port, struct copy *copy)
{
	const struct packet *packet = copy->packet;
	struct port_priority *prio = priority_at(sw, port, packet->priority);

	if (prio->head) {
		prio->tail->next = copy;
	} else {
		prio->head = copy;
		port->queued |= BIT(packet->priority);
		sw->priorities_used |= BIT(packet->priority);
		port_wake(sw, port);
	}
	prio->tail = copy;
	grow(&prio->counters.queue_bytes, &prio->counters.queue_peak, room_for(packet->len));
}

struct packet *buffer_new_packet(const struct eth_switch *sw, const struct arrival *in,
				 unsigned int copies)
{
	size_t size = stored_size(sw, in->len);
	struct packet *packet = malloc(sizeof(*packet) + copies * sizeof(struct copy) + size);
	uint8_t ecn = in->marks.ip ? in->marks.traffic_class & ECN_MASK : ECN_NOT_CAPABLE;

	if (!packet)
		return NULL;
	*packet = (struct packet){
		.ingress = in->port,
		.frame = (uint8_t *)&packet->copies[copies],
		.len = in->len,
		.waiting = copies,
		.priority = in->priority,
		.ecn_capable = ecn != ECN_NOT_CAPABLE && ecn != ECN_CONGESTED,
		.wants_telemetry = in->extended_bth &&
				   asks_for_telemetry(in->extended_bth, in->frame + in->len),
	};
	memcpy(packet->frame, in->frame, size);
	return packet;
}

bool buffer_store(struct eth_switch *sw, const struct arrival *in, unsigned int targets)
{
	struct packet *packet = buffer_new_packet(sw, in, targets);

	if (!packet)
		return false;
	if (!charge_ingress(sw, in)) {
		free(packet);
		return true;
	}
	for (unsigned int i = 0; i < targets; i++) {
		struct switch_port *port = &sw->ports[sw->targets[i]];
		uint64_t depth = priority_at(sw, port, in->priority)->counters.queue_bytes;

		packet->copies[i] = (struct copy){
			.packet = packet,
			.marked = port->settings->ecn_at == MARK_AT_ENQUEUE &&
				  ecn_chooses(sw, port, packet, depth),
		};
		buffer_enqueue(sw, port, &packet->copies[i]);
	}
	return true;
}

void buffer_release(struct eth_switch *sw, struct switch_port *port, unsigned int priority)
{
	struct port_priority *prio = priority_at(sw, port, priority);
	struct packet *packet = prio->head->packet;

	prio->head = prio->head->next;
	if (!prio->head)
		port->queued &= ~BIT(priority);
	prio->counters.queue_bytes -= room_for(packet->len);
	if (--packet->waiting)
		return;
	credit_ingress(sw, packet);
	free(packet);
}

void buffer_flush(struct eth_switch *sw, struct switch_port *port, unsigned int priority,
		  enum switch_drop cause)
{
	while (priority_at(sw, port, priority)->head) {
		switch_drop(sw, port, EGRESS, priority, cause,
			    "flushing %" PRIu64 " queued bytes",
			    priority_at(sw, port, priority)->counters.queue_bytes);
		buffer_release(sw, port, priority);
	}
}
