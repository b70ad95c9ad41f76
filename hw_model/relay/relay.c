// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <stdlib.h>

#include "relay/capture.h"
#include "relay/relay.h"
#include "relay/worker.h"

#define BATCH		32
/* Enough to empty a cable of the shortest frames, yet an end to a flood. */
#define LAST_BATCHES	(CABLE_RING_SIZE / 64 / BATCH)

struct direction {
	struct port *from;
	struct capture *capture;
	struct impair impair;
	struct worker worker;
	uint8_t frame[PORT_MAX_FRAME];
};

struct relay {
	struct port *ports[2];
	struct capture *capture;
	struct direction directions[2];
};

static void flush(struct direction *dir)
{
	dir->impair.to->ops->flush(dir->impair.to);
}

/* Returns true if more frames may be waiting. */
static bool pass_batch(struct direction *dir)
{
	unsigned int count;

	for (count = 0; count < BATCH; count++) {
		size_t len = dir->from->ops->receive(dir->from, dir->frame);

		if (!len)
			break;
		if (dir->capture && len <= PORT_MAX_FRAME)
			capture_frame(dir->capture, dir->frame, len);
		impair_frame(&dir->impair, dir->frame, len);
	}
	flush(dir);
	return count == BATCH;
}

static void release_held(struct direction *dir)
{
	impair_release(&dir->impair);
	flush(dir);
}

static void *run_direction(void *arg)
{
	struct direction *dir = arg;

	cable_shorten_slice();
	while (!dir->from->stopped) {
		if (pass_batch(dir))
			continue;
		if (dir->capture)
			capture_flush(dir->capture);
		if (!dir->from->ops->wait(dir->from,
					  dir->impair.held_len ? IMPAIR_HOLD_MS : PORT_FOREVER))
			release_held(dir);
	}

	for (unsigned int i = 0; i < LAST_BATCHES; i++) {
		if (!pass_batch(dir))
			break;
	}
	release_held(dir);
	return NULL;
}

static bool start_direction(struct relay *relay, const struct relay_config *config,
			    unsigned int from)
{
	struct direction *dir = &relay->directions[from];

	dir->from = relay->ports[from];
	dir->capture = relay->capture;
	impair_init(&dir->impair, &config->rates, config->seed, from, relay->ports[!from]);
	return worker_start(&dir->worker, run_direction, dir);
}

struct relay *relay_start(const struct relay_config *config)
{
	struct relay *relay = calloc(1, sizeof(*relay));
	struct impair_counts unused;

	if (!relay) {
		warn("cannot start");
		return NULL;
	}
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
	if (start_direction(relay, config, 0) && start_direction(relay, config, 1))
		return relay;
stop:
	relay_stop(relay, &unused);
	return NULL;
}

bool relay_stop(struct relay *relay, struct impair_counts *totals)
{
	bool complete;

	for (unsigned int i = 0; i < 2; i++) {
		if (relay->ports[i])
			port_stop(relay->ports[i]);
	}

	*totals = (struct impair_counts){};
	for (unsigned int i = 0; i < 2; i++) {
		worker_join(&relay->directions[i].worker);
		impair_add_counts(totals, &relay->directions[i].impair.counts);
	}

	for (unsigned int i = 0; i < 2; i++) {
		if (relay->ports[i])
			relay->ports[i]->ops->close(relay->ports[i]);
	}
	complete = !relay->capture || capture_close(relay->capture);
	free(relay);
	return complete;
}
