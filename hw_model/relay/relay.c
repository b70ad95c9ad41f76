// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "cable/wait.h"
#include "relay/capture.h"
#include "relay/clock.h"
#include "relay/relay.h"
#include "relay/worker.h"

/* One frame can set off so many: itself and a held one, each twice. */
#define MAX_QUEUED	4
/* The directions take turns of this many bytes, with at least MIN_CHARGE for a frame. */
#define TURN_BYTES	16384
#define MIN_CHARGE	64
/* Enough to empty a cable, yet an end to a flood. */
#define MAX_TURNS	(2 * CABLE_RING_SIZE / TURN_BYTES)

struct frame {
	size_t len;
	uint8_t data[PORT_MAX_FRAME];
};

struct direction {
	struct port inlet;		/* what @impair sends to */
	struct relay *relay;
	struct direction *back;
	struct port *from, *to;
	struct worker watcher;		/* of @from */
	struct port_signal signal;	/* as @to was last told */

	struct frame next;		/* received, unless its length is 0 */
	struct impair impair;
	uint64_t release_ns;		/* for the frame that @impair holds */
	unsigned int queued, sent;
	struct frame queue[MAX_QUEUED];	/* what @to had no room for */
};

struct relay {
	struct port *ports[2];
	struct capture *capture;
	struct worker timer;
	atomic_bool stopping;

	/* Guards the directions and the ports. Whichever thread is woken does all the work. */
	pthread_mutex_t lock;
	pthread_cond_t frame_held;
	struct direction directions[2];
};

#define for_each_direction(it, relay) \
	for (struct direction *(it) = (relay)->directions; (it) < (relay)->directions + 2; (it)++)

/* Returns false if there is no room. */
static bool deliver(struct direction *dir, const uint8_t *frame, size_t len)
{
	if (dir->to->ops->room(dir->to) == PORT_FULL)
		return false;
	if (dir->relay->capture)
		capture_frame(dir->relay->capture, frame, len);
	dir->to->ops->send(dir->to, frame, len);
	return true;
}

static void inlet_send(struct port *inlet, const uint8_t *frame, size_t len)
{
	struct direction *dir = container_of(inlet, struct direction, inlet);

	if (dir->queued || !deliver(dir, frame, len)) {
		dir->queue[dir->queued].len = len;
		memcpy(dir->queue[dir->queued++].data, frame, len);
	}
}

static const struct port_ops inlet_ops = { .send = inlet_send };

/* Returns true if it has just emptied the queue. */
static bool deliver_queued(struct direction *dir)
{
	if (!dir->queued)
		return false;
	for (; dir->sent < dir->queued; dir->sent++) {
		if (!deliver(dir, dir->queue[dir->sent].data, dir->queue[dir->sent].len))
			return false;
	}
	dir->queued = 0;
	dir->sent = 0;
	return true;
}

static void pass_signal(struct direction *dir)
{
	struct port_signal signal;

	if (!dir->from->ops->get_signal)
		return;
	signal = dir->from->ops->get_signal(dir->from);
	if (dir->to->ops->set_signal &&
	    (signal.dark != dir->signal.dark || signal.shortened != dir->signal.shortened))
		dir->to->ops->set_signal(dir->to, signal);
	dir->signal = signal;
}

/* The signal is read after the frame, so that no frame arrives ahead of its link. */
static void receive(struct direction *dir)
{
	if (!dir->next.len)
		dir->next.len = dir->from->ops->receive(dir->from, dir->next.data);
	pass_signal(dir);
}

/*
 * On a short link, a sender waits while the way back is full, since a pause may
 * be stuck there. With turns of equal size, that keeps to CABLE_DELAY_BYTES.
 */
static bool may_pass(const struct direction *dir)
{
	return !dir->queued &&
	       !(dir->back->queued && (dir->signal.shortened || dir->back->signal.shortened));
}

/* Returns true if anything has moved. */
static bool take_turn(struct direction *dir)
{
	bool moved = deliver_queued(dir);
	size_t bytes = 0;

	receive(dir);
	while (dir->next.len && bytes < TURN_BYTES && may_pass(dir)) {
		bytes += max_u64(dir->next.len, MIN_CHARGE);
		impair_frame(&dir->impair, dir->next.data, dir->next.len);
		dir->next.len = 0;
		receive(dir);
	}
	if (bytes && dir->impair.held_len) {
		dir->release_ns = real_time() + IMPAIR_HOLD_MS * NS_PER_MS;
		pthread_cond_signal(&dir->relay->frame_held);
	}
	dir->to->ops->push(dir->to);
	return moved || bytes;
}

/* Returns true if there may be more to do. */
static bool pass_frames(struct relay *relay)
{
	bool more = true;

	for (unsigned int turn = 0; more && turn < MAX_TURNS; turn++) {
		more = take_turn(&relay->directions[0]);
		more |= take_turn(&relay->directions[1]);
	}
	for_each_direction(dir, relay) {
		if (!more && !dir->next.len)
			more = dir->from->ops->ask_for_frames(dir->from);
	}
	if (relay->capture)
		capture_flush(relay->capture);
	return more;
}

static void *watch_port(void *arg)
{
	struct direction *dir = arg;
	struct relay *relay = dir->relay;

	rnic_cable_shorten_slice();
	while (!relay->stopping) {
		bool more;

		pthread_mutex_lock(&relay->lock);
		more = pass_frames(relay);
		pthread_mutex_unlock(&relay->lock);
		if (!more)
			dir->from->ops->watch(dir->from);
	}
	return NULL;
}

/* Returns when to look again, or UINT64_MAX. */
static uint64_t release_overdue(struct relay *relay, uint64_t now)
{
	uint64_t next = UINT64_MAX;

	for_each_direction(dir, relay) {
		/* While a frame is held, the queue is empty. */
		if (dir->impair.held_len && dir->release_ns <= now) {
			impair_release(&dir->impair);
			dir->to->ops->push(dir->to);
		} else if (dir->impair.held_len) {
			next = min_u64(next, dir->release_ns);
		}
	}
	if (relay->capture)
		capture_flush(relay->capture);
	return next;
}

static void *watch_clock(void *arg)
{
	struct relay *relay = arg;

	pthread_mutex_lock(&relay->lock);
	while (!relay->stopping) {
		uint64_t next = release_overdue(relay, real_time());
		const struct timespec until = { (time_t)(next / NS_PER_S),
						(long)(next % NS_PER_S) };

		pthread_cond_clockwait(&relay->frame_held, &relay->lock, CLOCK_MONOTONIC, &until);
	}
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

static bool start_directions(struct relay *relay, const struct relay_config *config)
{
	for (unsigned int i = 0; i < 2; i++) {
		struct direction *dir = &relay->directions[i];

		dir->inlet.ops = &inlet_ops;
		dir->relay = relay;
		dir->back = &relay->directions[!i];
		dir->from = relay->ports[i];
		dir->to = relay->ports[!i];
		impair_init(&dir->impair, &config->rates, config->seed, i, &dir->inlet);
		pass_signal(dir);
	}
	for_each_direction(dir, relay) {
		if (!worker_start(&dir->watcher, watch_port, dir))
			return false;
	}
	return worker_start(&relay->timer, watch_clock, relay);
}

struct relay *relay_start(const struct relay_config *config)
{
	struct relay *relay = calloc(1, sizeof(*relay));
	struct impair_counts unused;

	if (!relay) {
		warn("cannot start");
		return NULL;
	}
	pthread_mutex_init(&relay->lock, NULL);
	pthread_cond_init(&relay->frame_held, NULL);
	if (config->pcap) {
		relay->capture = capture_open(config->pcap);
		if (!relay->capture)
			goto stop;
	}
	for (unsigned int i = 0; i < 2; i++) {
		relay->ports[i] = port_open(config->ends[i]);
		if (!relay->ports[i])
			goto stop;
	}
	if (start_directions(relay, config))
		return relay;
stop:
	relay_stop(relay, &unused);
	return NULL;
}

static void stop_threads(struct relay *relay)
{
	relay->stopping = true;
	pthread_mutex_lock(&relay->lock);
	pthread_cond_signal(&relay->frame_held);
	pthread_mutex_unlock(&relay->lock);
	worker_join(&relay->timer);

	for_each_direction(dir, relay) {
		if (dir->from)
			port_stop(dir->from);
		worker_join(&dir->watcher);
	}
}

bool relay_stop(struct relay *relay, struct impair_counts *totals)
{
	bool complete;

	stop_threads(relay);
	if (relay->timer.running) {
		pass_frames(relay);
		release_overdue(relay, UINT64_MAX);
	}

	*totals = (struct impair_counts){};
	for (unsigned int i = 0; i < 2; i++) {
		impair_add_counts(totals, &relay->directions[i].impair.counts);
		if (relay->ports[i])
			relay->ports[i]->ops->close(relay->ports[i]);
	}
	complete = !relay->capture || capture_close(relay->capture);
	pthread_cond_destroy(&relay->frame_held);
	pthread_mutex_destroy(&relay->lock);
	free(relay);
	return complete;
}
