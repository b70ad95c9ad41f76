// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames between a guest and its switch port. */
#include "live/fabric.h"
#include "relay/capture.h"
#include "wire/marks.h"
#include "wire/pause.h"

/*
 * A full cable is at first the host's doing, so the whole fabric waits and no
 * queue grows. That ends well before other guests' QPs would give up. Later
 * the guest is taken for dead, so that it does not keep its senders paused.
 */
#define BUSY_NS		(100 * NS_PER_MS)
#define DEAD_NS		(2000 * NS_PER_MS)

static void inlet_send(struct port *inlet, const uint8_t *frame, size_t len)
{
	struct end *end = container_of(inlet, struct end, inlet);

	if (end->line.paced)
		pacer_charge_line(&end->arrivals, &end->line, end->live->now_ns, len);
	switch_receive(end->sw, end->number, frame, len);
}

const struct port_ops end_inlet_ops = { .send = inlet_send };

bool end_has_room(struct end *end)
{
	enum port_room room = end->port->ops->room(end->port);

	if (room != PORT_FULL)
		end->full_since_ns = 0;
	else if (!end->full_since_ns)
		end->full_since_ns = end->live->real_ns;
	if (room == PORT_MUST_LISTEN)
		end->drained = false;
	end->refused = room != PORT_HAS_ROOM;
	return !end->refused;
}

/* What a switch has made or marked. All else was captured as its guest sent it. */
static bool is_new(const uint8_t *frame, size_t len)
{
	return ether_is_control(frame, len) || get_be16(frame + ETHER_TYPE_AT) == ETHER_TYPE_LLDP ||
	       (marks_of_frame(frame, len).traffic_class & ECN_MASK) == ECN_CONGESTED;
}

void end_send(struct end *end, const uint8_t *frame, size_t len)
{
	if (end->live->capture && is_new(frame, len))
		capture_frame(end->live->capture, frame, len);
	end->port->ops->send(end->port, frame, len);
}

static void retry_sending(struct end *end)
{
	if (end->refused && end_has_room(end))
		switch_wake_port(end->sw, end->number);
}

static bool is_dead(const struct end *end)
{
	return end->full_since_ns && end->live->real_ns - end->full_since_ns >= DEAD_NS;
}

static void take_frame(struct end *end)
{
	if (end->len || end->drained)
		return;
	end->len = end->port->ops->receive(end->port, end->frame);
	end->drained = !end->len;
	if (end->len && end->len <= PORT_MAX_FRAME && end->live->capture)
		capture_frame(end->live->capture, end->frame, end->len);
}

void end_refresh(struct end *end)
{
	end->drained = false;
	/* A stream finds its client by receiving. */
	take_frame(end);
	retry_sending(end);
	switch_set_link(end->sw, end->number,
			end->port->ops->has_link(end->port) && !is_dead(end));
}

uint64_t end_holds_until(const struct end *end)
{
	uint64_t until = end->full_since_ns + BUSY_NS;

	return end->full_since_ns && end->live->real_ns < until ? until : 0;
}

void end_deliver(struct end *end)
{
	uint64_t now = end->live->now_ns;
	size_t bytes = 0;

	/* Unpaced ends take turns of equal size. */
	take_frame(end);
	while (end->len && bytes < PORT_MAX_FRAME && pacer_ready(&end->arrivals, now)) {
		impair_frame(&end->impair, end->frame, end->len);
		end->release_ns = now + IMPAIR_HOLD_MS * NS_PER_MS;
		bytes += end->len + LINE_FRAME_OVERHEAD;
		end->len = 0;
		take_frame(end);
	}
	if (end->release_ns <= now)
		impair_release(&end->impair);
	if (!end->full_since_ns)
		retry_sending(end);
}

uint64_t end_next_event(const struct end *end)
{
	uint64_t next = end->impair.held_len ? end->release_ns : SWITCH_NEVER;

	if (end->full_since_ns && !is_dead(end))
		next = min_u64(next, end->full_since_ns + DEAD_NS);
	if (end->len)
		return min_u64(next, end->arrivals.ready_ns);
	return end->drained ? next : 0;
}
