// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames between a guest and its switch port. */
#include "live/fabric.h"
#include "relay/capture.h"
#include "wire/pause.h"

/*
 * A full cable is at first the host's doing, so the whole fabric waits and no
 * queue grows. That ends well before other guests' QPs would give up. Later
 * the guest is taken for dead, so that it does not keep its senders paused.
 */
#define BUSY_NS		(100 * NS_PER_MS)
#define DEAD_NS		(2000 * NS_PER_MS)

/*
 * The capture has each frame once, as it was delivered. One that ends at the switch, or that
 * may go to many guests, is therefore taken on its way in. The switch's own are taken going out.
 */
static bool captured_coming_in(const uint8_t *frame, size_t len)
{
	return mac_is_multicast(frame) || ether_is_control(frame, len);
}

static bool captured_going_out(const uint8_t *frame)
{
	return !mac_is_multicast(frame) || mac_is_link_local(frame);
}

static void inlet_send(struct port *inlet, const uint8_t *frame, size_t len)
{
	struct end *end = container_of(inlet, struct end, inlet);
	struct live *live = end->live;

	if (end->line.paced)
		rnic_pacer_charge_line(&end->arrivals, &end->line, live->now_ns, len);
	if (live->capture && captured_coming_in(frame, len))
		capture_frame(live->capture, frame, len);
	if (end->inbound_ns)
		delay_push(&end->inbound, live->now_ns + end->inbound_ns, frame, len);
	else if (!switch_receive(end->sw, end->number, frame, len))
		live_out_of_memory();
}

const struct port_ops end_inlet_ops = { .send = inlet_send };

static bool guest_has_room(struct end *end)
{
	enum port_room room = end->port->ops->room(end->port);

	if (room != PORT_FULL)
		end->full_since_ns = 0;
	else if (!end->full_since_ns)
		end->full_since_ns = end->live->real_ns;
	if (room == PORT_MUST_LISTEN)
		end->drained = false;
	return room == PORT_HAS_ROOM;
}

static void send_to_guest(struct end *end, const uint8_t *frame, size_t len)
{
	if (end->live->capture && captured_going_out(frame))
		capture_frame(end->live->capture, frame, len);
	end->port->ops->send(end->port, frame, len);
}

bool end_has_room(struct end *end)
{
	/* A frame that has arrived and is still there waits for the guest. */
	if (end->outbound_ns)
		end->refused = !delay_has_room(&end->outbound) ||
			       delay_next(&end->outbound) <= end->live->now_ns;
	else
		end->refused = !guest_has_room(end);
	return !end->refused;
}

void end_send(struct end *end, const uint8_t *frame, size_t len)
{
	if (end->outbound_ns)
		delay_push(&end->outbound, end->live->now_ns + end->outbound_ns, frame, len);
	else
		send_to_guest(end, frame, len);
}

static uint64_t next_for_guest(const struct end *end)
{
	uint64_t next = delay_next(&end->outbound);

	return next > end->live->now_ns ? next : SWITCH_NEVER;
}

uint64_t end_pass_on(struct end *end)
{
	struct delay_line *outbound = &end->outbound;

	for (; delay_next(outbound) <= end->live->now_ns && guest_has_room(end);
	     delay_pop(outbound))
		send_to_guest(end, outbound->head->frame, outbound->head->len);
	return next_for_guest(end);
}

static void retry_sending(struct end *end)
{
	end_pass_on(end);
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
}

static void follow_link(struct end *end)
{
	const struct port_ops *ops = end->port->ops;

	if (end->dark == end->planned->settings.enabled) {
		end->dark = !end->dark;
		if (ops->set_signal)
			ops->set_signal(end->port, (struct port_signal){
				.dark = end->dark, .shortened = true,
			});
	}
	switch_set_link(end->sw, end->number, ops->has_link(end->port) && !is_dead(end));
	if (!switch_port_up(end->sw, end->number))
		delay_discard(&end->outbound);
}

void end_refresh(struct end *end)
{
	const struct live *live = end->live;
	bool idle = !end->len && end->arrivals.ready_ns + live->max_lag_ns < live->real_ns;

	end->drained = false;
	/* A stream finds its client by receiving. */
	take_frame(end);
	/* An idle line has no time to make up, and a frame that began earlier would skip delay. */
	if (idle && end->len && end->line.paced)
		end->arrivals.ready_ns = live->real_ns;
	if (end->full_since_ns)
		guest_has_room(end);
	retry_sending(end);
	follow_link(end);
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

	live_deliver(&end->inbound, now, end->sw, end->number);
	/* Unpaced ends take turns of equal size. */
	take_frame(end);
	while (end->len && bytes < PORT_MAX_FRAME && rnic_pacer_ready(&end->arrivals, now) &&
	       delay_has_room(&end->inbound)) {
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

	next = min_u64(next, min_u64(delay_next(&end->inbound), next_for_guest(end)));
	if (end->full_since_ns && !is_dead(end))
		next = min_u64(next, end->full_since_ns + DEAD_NS);
	if (end->len)
		return delay_has_room(&end->inbound) ? min_u64(next, end->arrivals.ready_ns) : next;
	return end->drained ? next : 0;
}
