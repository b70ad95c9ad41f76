// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/buffer.h"
#include "switch/ecn.h"
#include "switch/egress.h"
#include "switch/forward.h"
#include "switch/lacp.h"
#include "switch/lldp.h"
#include "switch/pfc.h"
#include "util/random.h"
#include "wire/telemetry.h"

static void transmit(struct eth_switch *sw, struct switch_port *port, const uint8_t *frame,
		     size_t len)
{
	port->sent_bytes += len + LINE_FRAME_OVERHEAD;
	if (port->line.paced)
		rnic_pacer_charge_line(&port->pacer, &port->line, sw->now, len);
	if (!port->settings->loss || port->to_switch || !forward_loses(sw, port, EGRESS, frame, len))
		sw->ops->send_frame(sw->host, port->number, frame, len);
}

static bool has_room(struct eth_switch *sw, const struct switch_port *port)
{
	return !sw->ops->has_room || sw->ops->has_room(sw->host, port->number);
}

/* A frame that is stored in part keeps its last bytes at the end of that part. */
static void stamp(const struct eth_switch *sw, const struct switch_port *port, uint8_t *frame,
		  size_t len, uint64_t behind)
{
	telemetry_stamp(frame + stored_size(sw, len) - TELEMETRY_SIZE,
			random_mix((uint64_t)sw->index << 32 | port->number),
			(struct telemetry_hop){
				sw->now / port->line.time_scale, port->sent_bytes,
				port->line.speed_mbps, behind
			});
}

static void send_queued(struct eth_switch *sw, struct switch_port *port)
{
	uint8_t priority = rnic_ets_pick(&port->ets, port->queued & ~port->stopped);
	struct port_priority *prio = priority_at(sw, port, priority);
	struct packet *packet = prio->head->packet;
	uint64_t behind = prio->counters.queue_bytes - room_for(packet->len);
	bool marks = prio->head->marked || (port->settings->ecn_at == MARK_AT_DEQUEUE &&
					    ecn_chooses(sw, port, packet, behind));
	bool stamps = packet->wants_telemetry && port->settings->telemetry;
	uint8_t *frame = packet->frame;

	if ((marks || stamps) && packet->waiting > 1)
		frame = memcpy(sw->scratch, frame, stored_size(sw, packet->len));
	if (marks) {
		rnic_mark_congested(frame, packet->len);
		prio->counters.ecn_marks++;
	}
	if (stamps)
		stamp(sw, port, frame, packet->len, behind);
	prio->counters.tx_frames++;
	prio->counters.tx_bytes += packet->len;
	rnic_ets_charge(&port->ets, priority, packet->len);
	transmit(sw, port, frame, packet->len);
	buffer_release(sw, port, priority);
}

/* Returns when there is more to send, unless that waits for a pause to end or for room. */
static uint64_t send_all(struct eth_switch *sw, struct switch_port *port)
{
	for (;;) {
		bool pause = rnic_pause_sender_due(&port->pauses, sw->now);
		uint64_t protocols_ns = min_u64(port->lacp.due_ns, port->lldp_due_ns);

		if (!pause && protocols_ns > sw->now && !(port->queued & ~port->stopped))
			return min_u64(protocols_ns,
				       port->pauses.told ? port->pauses.refresh_ns : SWITCH_NEVER);
		if (!rnic_pacer_ready(&port->pacer, sw->now))
			return port->pacer.ready_ns;
		if (!has_room(sw, port))
			return SWITCH_NEVER;

		if (pause)
			transmit(sw, port, sw->scratch, pfc_build(sw, port));
		else if (protocols_ns > sw->now)
			send_queued(sw, port);
		else if (port->lacp.due_ns <= sw->now)
			transmit(sw, port, sw->scratch, lacp_build(sw, port));
		else
			transmit(sw, port, sw->scratch, lldp_build(sw, port));
	}
}

uint64_t egress_refresh_pause(struct eth_switch *sw, struct switch_port *port)
{
	if (port->up && rnic_pause_sender_due(&port->pauses, sw->now)) {
		if (!has_room(sw, port))
			return SWITCH_NEVER;
		transmit(sw, port, sw->scratch, pfc_build(sw, port));
	}
	return port->pauses.told ? port->pauses.refresh_ns : SWITCH_NEVER;
}

static void serve(struct eth_switch *sw, struct switch_port *port)
{
	struct heap_node *timer = &sw->port_timers[port->number];
	uint64_t next = pfc_watch(sw, port);

	if (port->up)
		next = min_u64(next, send_all(sw, port));
	if (rnic_heap_holds(timer) && timer->key == next)
		return;
	rnic_heap_remove(&sw->timers, timer);
	if (next != SWITCH_NEVER)
		rnic_heap_insert(&sw->timers, timer, next);
}

uint64_t egress_run(struct eth_switch *sw)
{
	struct switch_port *port;

	while (sw->timers.min && sw->timers.min->key <= sw->now) {
		port_wake(sw, port_of_timer(sw, sw->timers.min));
		rnic_heap_remove(&sw->timers, sw->timers.min);
	}
	while ((port = list_first(&sw->ready, struct switch_port, ready))) {
		list_remove(&port->ready);
		serve(sw, port);
	}
	return sw->timers.min ? sw->timers.min->key : SWITCH_NEVER;
}
