// SPDX-License-Identifier: GPL-2.0-or-later
#include <assert.h>

#include "live/guest.h"
#include "switch/snapshot.h"

/*
 * A full cable is at first the host's doing, so the whole fabric waits and no
 * queue grows. That ends well before other guests' QPs would give up. Later
 * the guest is taken for dead, so that it does not keep its senders paused.
 */
#define BUSY_NS			(100 * NS_PER_MS)
#define DEAD_NS			(2000 * NS_PER_MS)

/* Unless they are paced, guests take turns of about this many bytes. */
#define SWITCH_TURN_BYTES	BACKEND_MAX_FRAME
#define WIRE_TURN_BYTES		16384
/* Enough to empty a cable through a wire, yet an end to a flood, so that others get the lock. */
#define MAX_TURNS		(2 * CABLE_RING_SIZE / WIRE_TURN_BYTES)

static_assert(BACKEND_MAX_FRAME == LINK_MAX_FRAME, "a link loses the frames that are not copied");

static struct guest *to_guest(struct endpoint *endpoint)
{
	return container_of(endpoint, struct guest, endpoint);
}

static struct event_queue *events_of(const struct guest *guest)
{
	return &guest->fabric->medium.events;
}

static void set_signal(struct guest *guest, struct backend_signal signal)
{
	if (guest->backend->ops->set_signal)
		guest->backend->ops->set_signal(guest->backend, signal);
}

static void pass_signal(struct guest *guest)
{
	struct backend_signal signal;

	if (!guest->backend->ops->get_signal)
		return;
	signal = guest->backend->ops->get_signal(guest->backend);
	if (signal.dark != guest->signal.dark || signal.shortened != guest->signal.shortened)
		set_signal(guest->peer, signal);
	guest->signal = signal;
}

/* The signal is read after the frame, so that no frame arrives ahead of its link. */
static inline void read_frame(struct guest *guest)
{
	if (!guest->len && !guest->drained) {
		if (!guest_is_bypassed(guest))
			guest->len = guest->backend->ops->receive(guest->backend, guest->frame);
		guest->drained = !guest->len;
	}
	if (guest->peer)
		pass_signal(guest);
}

static void receive(struct endpoint *endpoint, uint32_t port, const uint8_t *frame, size_t len)
{
	struct guest *guest = to_guest(endpoint);

	(void)port;
	guest->bypass.disturbed |= guest->bypass.state == BYPASS_OPEN && !mac_is_multicast(frame);
	guest->backend->ops->send(guest->backend, frame, len);
}

static void watch_run(struct guest *guest)
{
	struct guest_run *run = &guest->run;
	const uint8_t *frame = guest->frame;
	size_t len = guest->len;

	if (run->frames && bypass_matches(&run->match, frame, len)) {
		run->frames++;
		return;
	}
	guest->bypass.disturbed = guest->bypass.partner;
	run->frames = bypass_match_of(&run->match, frame, len);
	run->sample_len = min_u64(len, sizeof(run->sample));
	memcpy(run->sample, frame, run->sample_len);
}

/* Returns true if it has sent anything. */
static inline bool send_frames(struct guest *guest, size_t turn_bytes,
			       bool (*may_send)(struct guest *guest))
{
	size_t bytes = 0;

	read_frame(guest);
	while (guest->len && bytes < turn_bytes && may_send(guest)) {
		if (guest->run.watched)
			watch_run(guest);
		link_send(&guest->link, guest->frame, guest->len);
		bytes += guest->len + LINE_FRAME_OVERHEAD;
		guest->len = 0;
		guest->sent_ns = guest->real_ns;
		read_frame(guest);
	}
	if (++guest->turns >= MAX_TURNS)
		event_queue_stop(events_of(guest));
	return bytes;
}

/* A wire obeys no pauses, so it need not listen for them. Frames wait for ever for room. */
static bool wire_has_room(struct endpoint *endpoint)
{
	struct backend *backend = to_guest(endpoint)->backend;

	return backend->ops->room(backend) != BACKEND_FULL;
}

/*
 * On a short link, a sender waits while the way back is full, since a pause may
 * be stuck there. With turns of equal size, that keeps to CABLE_DELAY_BYTES.
 */
static bool wire_may_send(struct guest *guest)
{
	const struct guest *peer = guest->peer;

	return !guest->link.blocked &&
	       !(peer->link.blocked && (guest->signal.shortened || peer->signal.shortened));
}

static void wire_turn(struct event *event)
{
	struct guest *guest = container_of(event, struct guest, turn), *peer = guest->peer;
	bool resumed = guest->link.blocked && link_resume(&guest->link), sent;

	guest->drained = false;
	sent = send_frames(guest, WIRE_TURN_BYTES, wire_may_send);
	if (resumed || sent)
		peer->backend->ops->push(peer->backend);
	/* The peer may have waited for the way back, or may have a pause to send meanwhile. */
	if (resumed || (sent && !guest->drained)) {
		event_schedule(events_of(guest), &peer->turn, 0);
		event_schedule(events_of(guest), &guest->turn, 0);
	}
}

void guest_join(struct guest *a, struct guest *b, struct fabric *fabric)
{
	struct guest *guests[] = { a, b };

	fabric_join(fabric, &a->endpoint, &a->link, &b->endpoint, &b->link);
	for (size_t i = 0; i < ARRAY_SIZE(guests); i++) {
		struct guest *guest = guests[i];

		guest->endpoint.receive = receive;
		guest->endpoint.has_room = wire_has_room;
		guest->fabric = fabric;
		guest->peer = guests[!i];
		event_init(&guest->turn, wire_turn);
		pass_signal(guest);
	}
}

static void schedule_turn(struct guest *guest)
{
	bool ready = guest->len ? link_has_room(&guest->link) : !guest->drained;

	event_schedule(events_of(guest), &guest->turn,
		       !ready ? EVENT_NEVER : guest->len ? guest->pacer.ready_ns : 0);
}

static bool port_has_room(struct endpoint *endpoint)
{
	struct guest *guest = to_guest(endpoint);
	enum backend_room room = guest->backend->ops->room(guest->backend);

	if (room != BACKEND_FULL) {
		guest->full_since_ns = 0;
	} else if (!guest->full_since_ns) {
		guest->full_since_ns = guest->real_ns;
		event_queue_stop(events_of(guest));
	}
	if (room == BACKEND_MUST_LISTEN) {
		guest->drained = false;
		schedule_turn(guest);
	}
	return room == BACKEND_HAS_ROOM;
}

/* A short cable costs a wake-up for each window, and only pacing and pauses need one. */
static bool port_needs_short_cable(const struct guest *guest)
{
	return guest->fabric->plan->settings.paced ||
	       plan_port_at(guest->fabric->plan, guest->place)->settings.pfc;
}

static void port_set_link(struct endpoint *endpoint, uint32_t port, bool up)
{
	struct guest *guest = to_guest(endpoint);

	(void)port;
	guest->signal = (struct backend_signal){
		.dark = !up, .shortened = port_needs_short_cable(guest),
	};
	set_signal(guest, guest->signal);
}

static void port_wake(struct endpoint *endpoint, uint32_t port)
{
	(void)port;
	schedule_turn(to_guest(endpoint));
}

static bool port_may_send(struct guest *guest)
{
	const struct event_queue *events = events_of(guest);

	return rnic_pacer_ready(&guest->pacer, events->now) && !event_queue_stopped(events) &&
	       link_has_room(&guest->link);
}

static void port_turn(struct event *event)
{
	struct guest *guest = container_of(event, struct guest, turn);

	send_frames(guest, SWITCH_TURN_BYTES, port_may_send);
	/* The switch may have had to listen. */
	if (!guest->full_since_ns)
		link_resume(guest->link.reverse);
	schedule_turn(guest);
}

void guest_attach(struct guest *guest, struct fabric *fabric, unsigned int host)
{
	guest->endpoint = (struct endpoint){
		.receive = receive, .set_link = port_set_link, .has_room = port_has_room,
		.wake = port_wake,
	};
	guest->fabric = fabric;
	guest->place = fabric->plan->hosts[host].place;
	event_init(&guest->turn, port_turn);
	fabric_attach(fabric, host, &guest->endpoint, &guest->link);
	guest->link.dark = true;
	guest->link.pacer = guest->link.line.paced ? &guest->pacer : NULL;
	port_set_link(&guest->endpoint, 0,
		      plan_port_at(fabric->plan, guest->place)->settings.enabled);
}

static uint64_t dead_at(const struct guest *guest)
{
	return guest->full_since_ns ? guest->full_since_ns + DEAD_NS : EVENT_NEVER;
}

static void follow_signal(struct guest *guest, uint64_t real_ns)
{
	const struct backend_ops *ops = guest->backend->ops;
	bool dark = !ops->get_signal || ops->get_signal(guest->backend).dark ||
		    dead_at(guest) <= real_ns;

	if (dark != guest->link.dark) {
		guest->link.dark = dark;
		fabric_update_link(guest->fabric, guest->place);
	}
	if (guest->signal.shortened != port_needs_short_cable(guest))
		port_set_link(&guest->endpoint, 0, !guest->signal.dark);
	if (!guest->link.up)
		link_cut(guest->link.reverse);
}

static void port_refresh(struct guest *guest, uint64_t real_ns, uint64_t max_lag_ns)
{
	bool idle = !guest->len && guest->pacer.ready_ns + max_lag_ns < real_ns;

	guest->drained = false;
	/* A stream finds its client by receiving. */
	read_frame(guest);
	/* An idle line has no time to make up, and a frame that began earlier would skip delay. */
	if (idle && guest->len && guest->link.pacer)
		guest->pacer.ready_ns = real_ns;
	if (guest->full_since_ns)
		port_has_room(&guest->endpoint);
	link_resume(guest->link.reverse);
	follow_signal(guest, real_ns);
	schedule_turn(guest);
}

void guest_refresh(struct guest *guest, uint64_t real_ns, uint64_t max_lag_ns)
{
	guest->turns = 0;
	guest->real_ns = real_ns;
	if (guest->peer)
		event_schedule(events_of(guest), &guest->turn, 0);
	else
		port_refresh(guest, real_ns, max_lag_ns);
}

uint64_t guest_refresh_by(const struct guest *guest, uint64_t real_ns)
{
	return dead_at(guest) > real_ns ? dead_at(guest) : EVENT_NEVER;
}

uint64_t guest_holds_until(const struct guest *guest)
{
	return guest->full_since_ns ? guest->full_since_ns + BUSY_NS : 0;
}

uint64_t guest_keep_paused(struct guest *guest)
{
	struct link *downlink = guest->link.reverse;
	uint64_t next = switch_refresh_pause(guest->fabric->switches[guest->place.sw],
					     guest->place.port);

	link_resume(downlink);
	return downlink->blocked ? next : min_u64(next, link_next_arrival(downlink));
}

void guest_thaw(struct guest *guest)
{
	if (guest->peer)
		return;
	/* It may have been stopped before the freeze, and may go on only after it. */
	if (guest->full_since_ns && dead_at(guest) > guest->real_ns)
		guest->full_since_ns = guest->real_ns;
	switch_expire_pause(guest->fabric->switches[guest->place.sw], guest->place.port);
	guest_keep_paused(guest);
}

void guest_snapshot(struct marshal *m, struct guest *guest, uint64_t real_ns)
{
	const struct backend_ops *ops = guest->backend->ops;

	rnic_marshal_check(m, rnic_marshal_number(m, ops->kind, BACKEND_STREAM) == ops->kind,
			   "it has other kinds of end");
	if (ops->snapshot)
		ops->snapshot(m, guest->backend);
	if (marshal_up_to(m, guest->len, UINT32_MAX) <= BACKEND_MAX_FRAME)
		rnic_marshal_bytes(m, guest->frame, guest->len);
	if (guest->peer) {
		marshal_field(m, guest->signal.dark);
		marshal_field(m, guest->signal.shortened);
	} else {
		pacer_snapshot(m, &guest->pacer);
		marshal_up_to(m, guest->full_since_ns, real_ns);
	}

	if (!m->loading || m->failure)
		return;
	guest->real_ns = real_ns;
	if (guest->peer)
		set_signal(guest->peer, guest->signal);
	else
		port_set_link(&guest->endpoint, 0, guest->link.reverse->up);
}
