// SPDX-License-Identifier: GPL-2.0-or-later
/* A port on end 1 of a shared-memory cable. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "relay/port.h"
#include "util/base.h"

/* Received frames after which a sender that waits for room is looked for. */
#define NOTIFY_INTERVAL	32

struct cable_port {
	struct port port;
	struct cable *cable;
	unsigned int received;
	uint32_t watch_ticket;
};

static struct cable_port *to_cable_port(struct port *port)
{
	return (struct cable_port *)port;
}

static size_t cable_port_receive(struct port *port, uint8_t *frame)
{
	struct cable_port *cp = to_cable_port(port);
	size_t len = 0;
	const uint8_t *shared = rnic_cable_peek(cp->cable, &len);

	if (shared) {
		memcpy(frame, shared, len);
		rnic_cable_consume(cp->cable);
	}
	if (!shared || ++cp->received % NOTIFY_INTERVAL == 0)
		rnic_cable_notify(cp->cable);
	return len;
}

static void cable_port_send(struct port *port, const uint8_t *frame, size_t len)
{
	struct cable *cable = to_cable_port(port)->cable;
	uint8_t *room = rnic_cable_reserve(cable);

	/* Room that was there is gone only if the guest has spoilt its index. */
	if (room) {
		memcpy(room, frame, len);
		rnic_cable_send(cable, len);
	}
}

static void cable_port_push(struct port *port)
{
	rnic_cable_notify(to_cable_port(port)->cable);
}

static struct port_signal cable_port_get_signal(struct port *port)
{
	const struct cable *cable = to_cable_port(port)->cable;

	return (struct port_signal){
		.dark = !rnic_cable_link_up(cable),
		.shortened = rnic_cable_far_wants_short(cable),
	};
}

static void cable_port_set_signal(struct port *port, struct port_signal signal)
{
	struct cable *cable = to_cable_port(port)->cable;

	rnic_cable_shorten(cable, signal.shortened);
	rnic_cable_set_dark(cable, signal.dark);
}

static void cable_port_shorten(struct port *port)
{
	rnic_cable_shorten(to_cable_port(port)->cable, true);
}

static bool cable_port_has_link(struct port *port)
{
	return rnic_cable_link_up(to_cable_port(port)->cable);
}

static enum port_room cable_port_room(struct port *port)
{
	struct cable *cable = to_cable_port(port)->cable;

	if (!rnic_cable_reserve(cable))
		return PORT_FULL;
	return rnic_cable_must_listen(cable) ? PORT_MUST_LISTEN : PORT_HAS_ROOM;
}

static bool cable_port_ask_for_frames(struct port *port)
{
	return rnic_cable_ask_for_frames(to_cable_port(port)->cable);
}

static bool cable_port_has_frames(struct port *port)
{
	return rnic_cable_has_frames(to_cable_port(port)->cable);
}

static void cable_port_watch(struct port *port)
{
	struct cable_port *cp = to_cable_port(port);

	if (!rnic_cable_sleep(cp->cable, cp->watch_ticket, CABLE_FRAMES | CABLE_ROOM,
			      CABLE_PROBE_MS * NS_PER_MS))
		rnic_cable_probe(cp->cable);
	cp->watch_ticket = rnic_cable_ticket(cp->cable);
}

static void cable_port_wake(struct port *port)
{
	rnic_cable_kick(to_cable_port(port)->cable);
}

static void cable_port_close(struct port *port)
{
	rnic_cable_close(to_cable_port(port)->cable);
	free(port);
}

static const struct port_ops cable_port_ops = {
	.receive = cable_port_receive,
	.send = cable_port_send,
	.get_signal = cable_port_get_signal,
	.set_signal = cable_port_set_signal,
	.shorten = cable_port_shorten,
	.has_link = cable_port_has_link,
	.room = cable_port_room,
	.push = cable_port_push,
	.ask_for_frames = cable_port_ask_for_frames,
	.has_frames = cable_port_has_frames,
	.watch = cable_port_watch,
	.wake = cable_port_wake,
	.close = cable_port_close,
};

struct port *port_open_cable(const char *path)
{
	struct cable_port *cp = calloc(1, sizeof(*cp));
	int err = cp ? rnic_cable_open(&cp->cable, path, 1) : -ENOMEM;

	if (err) {
		warnx("cable:%s: %s", path, rnic_cable_strerror(err));
		free(cp);
		return NULL;
	}
	cp->watch_ticket = rnic_cable_ticket(cp->cable);
	cp->port.ops = &cable_port_ops;
	return &cp->port;
}
