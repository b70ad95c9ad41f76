// SPDX-License-Identifier: GPL-2.0-or-later
/* A port with nothing behind it. */
#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "relay/port.h"

struct none_port {
	struct port port;
	int stop_fd;
};

static struct none_port *to_none(struct port *port)
{
	return (struct none_port *)port;
}

static size_t none_receive(struct port *port, uint8_t *frame)
{
	(void)port;
	(void)frame;
	return 0;
}

static void none_send(struct port *port, const uint8_t *frame, size_t len)
{
	(void)port;
	(void)frame;
	(void)len;
}

static void none_ignore(struct port *port)
{
	(void)port;
}

static bool none_never(struct port *port)
{
	(void)port;
	return false;
}

static enum port_room none_room(struct port *port)
{
	(void)port;
	return PORT_HAS_ROOM;
}

static void none_watch(struct port *port)
{
	struct pollfd stop = { .fd = to_none(port)->stop_fd, .events = POLLIN };

	poll(&stop, 1, -1);
}

static void none_wake(struct port *port)
{
	eventfd_write(to_none(port)->stop_fd, 1);
}

static void none_close(struct port *port)
{
	close(to_none(port)->stop_fd);
	free(port);
}

static const struct port_ops none_ops = {
	.receive = none_receive,
	.send = none_send,
	.shorten = none_ignore,
	.has_link = none_never,
	.room = none_room,
	.push = none_ignore,
	.ask_for_frames = none_never,
	.watch = none_watch,
	.wake = none_wake,
	.close = none_close,
};

struct port *port_open_none(void)
{
	struct none_port *none = calloc(1, sizeof(*none));

	if (none)
		none->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (!none || none->stop_fd < 0) {
		warn("none");
		free(none);
		return NULL;
	}
	none->port.ops = &none_ops;
	return &none->port;
}
