// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cable/cpu.h"
#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "live/backend_cable.h"
#include "util/base.h"

/* Received frames after which a sender that waits for room is looked for. */
#define NOTIFY_INTERVAL	32

struct cable_backend {
	struct backend backend;
	unsigned int received;
	uint32_t watch_ticket;
};

static struct cable_backend *to_cable(struct backend *backend)
{
	return (struct cable_backend *)backend;
}

static size_t cable_receive(struct backend *backend, uint8_t *frame)
{
	struct cable_backend *cb = to_cable(backend);
	size_t len = 0;
	const uint8_t *shared = rnic_cable_peek(backend->cable, &len);

	if (shared) {
		memcpy(frame, shared, len);
		rnic_cable_consume(backend->cable);
	}
	if (!shared || ++cb->received % NOTIFY_INTERVAL == 0)
		rnic_cable_notify(backend->cable);
	return len;
}

static void cable_send(struct backend *backend, const uint8_t *frame, size_t len)
{
	struct cable *cable = backend->cable;
	uint8_t *room = rnic_cable_reserve(cable);

	/* Room that was there is gone only if the guest has spoilt its index. */
	if (room) {
		memcpy(room, frame, len);
		rnic_cable_append(cable, len);
	}
	/* It may be a pause, which must not wait for the end of the batch. */
	if (rnic_cable_is_short(cable))
		rnic_cable_publish(cable);
}

static void cable_push(struct backend *backend)
{
	struct cable *cable = backend->cable;

	rnic_cable_publish(cable);
	rnic_cable_notify(cable);
}

static struct backend_signal cable_get_signal(struct backend *backend)
{
	const struct cable *cable = backend->cable;

	return (struct backend_signal){
		.dark = !rnic_cable_link_up(cable),
		.shortened = rnic_cable_far_wants_short(cable),
	};
}

static void cable_set_signal(struct backend *backend, struct backend_signal signal)
{
	struct cable *cable = backend->cable;

	rnic_cable_shorten(cable, signal.shortened);
	rnic_cable_set_dark(cable, signal.dark);
}

static enum backend_room cable_room(struct backend *backend)
{
	struct cable *cable = backend->cable;

	if (!rnic_cable_reserve(cable))
		return BACKEND_FULL;
	return rnic_cable_must_listen(cable) ? BACKEND_MUST_LISTEN : BACKEND_HAS_ROOM;
}

static bool cable_ask_for_frames(struct backend *backend)
{
	struct cable *cable = backend->cable;

	rnic_cable_announce(cable, 0);
	return rnic_cable_ask_for_frames(cable);
}

static bool cable_has_frames(struct backend *backend)
{
	struct cable *cable = backend->cable;

	rnic_cable_announce(cable, CABLE_POLLS);
	return rnic_cable_has_frames(cable);
}

static bool cable_computes_here(struct backend *backend)
{
	return rnic_cable_far_is_here(backend->cable, CABLE_COMPUTES);
}

static bool cable_watch(struct backend *backend)
{
	struct cable_backend *cb = to_cable(backend);
	bool woken = rnic_cable_sleep(backend->cable, cb->watch_ticket, CABLE_FRAMES | CABLE_ROOM,
				      CABLE_PROBE_MS * NS_PER_MS);

	cb->watch_ticket = rnic_cable_ticket(backend->cable);
	return !woken;
}

static void cable_probe(struct backend *backend)
{
	rnic_cable_probe(backend->cable);
}

static const char *cable_resume(struct backend *backend)
{
	int err = rnic_cable_take(backend->cable);

	return err ? rnic_cable_strerror(err) : NULL;
}

static void cable_wake(struct backend *backend)
{
	rnic_cable_kick(backend->cable);
}

static void cable_close(struct backend *backend)
{
	rnic_cable_close(backend->cable);
	free(backend);
}

static const struct backend_ops cable_ops = {
	.kind = BACKEND_CABLE,
	.receive = cable_receive,
	.send = cable_send,
	.get_signal = cable_get_signal,
	.set_signal = cable_set_signal,
	.room = cable_room,
	.push = cable_push,
	.ask_for_frames = cable_ask_for_frames,
	.has_frames = cable_has_frames,
	.computes_here = cable_computes_here,
	.watch = cable_watch,
	.probe = cable_probe,
	.wake = cable_wake,
	.resume = cable_resume,
	.close = cable_close,
};

struct backend *cable_backend_open(const char *path, bool standby)
{
	struct cable_backend *cb = calloc(1, sizeof(*cb));
	int err = -ENOMEM;

	if (cb)
		err = (standby ? rnic_cable_open_standby : rnic_cable_open)(&cb->backend.cable, path,
									     1);
	if (err) {
		warnx("cable:%s: %s", path, rnic_cable_strerror(err));
		free(cb);
		return NULL;
	}
	rnic_cable_set_relaying(cb->backend.cable);
	cb->watch_ticket = rnic_cable_ticket(cb->backend.cable);
	cb->backend.ops = &cable_ops;
	return &cb->backend;
}
