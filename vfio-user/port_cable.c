// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <stdlib.h>

#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "port_cable.h"

static uint8_t *frame_buffer(struct port *port)
{
	return rnic_cable_must_listen(port->cable) ? NULL : rnic_cable_reserve(port->cable);
}

static void send_frame(struct port *port, size_t len)
{
	rnic_cable_append(port->cable, len);
}

static void publish(struct port *port)
{
	rnic_cable_publish(port->cable);
}

static const uint8_t *peek(struct port *port, size_t *len)
{
	return rnic_cable_peek(port->cable, len);
}

static void consume(struct port *port)
{
	rnic_cable_consume(port->cable);
}

static bool link_up(struct port *port)
{
	return rnic_cable_link_up(port->cable);
}

static uint32_t take_ticket(struct port *port)
{
	return rnic_cable_ticket(port->cable);
}

static void sleep_on(struct port *port, uint32_t ticket, int64_t timeout_ns)
{
	if (!rnic_cable_ask_for_frames(port->cable))
		rnic_cable_sleep(port->cable, ticket, CABLE_FRAMES | CABLE_ROOM, timeout_ns);
}

static void kick(struct port *port)
{
	rnic_cable_kick(port->cable);
}

static const struct port_ops cable_ops = {
	.frame_buffer = frame_buffer,
	.send_frame = send_frame,
	.publish = publish,
	.peek = peek,
	.consume = consume,
	.link_up = link_up,
	.ticket = take_ticket,
	.sleep = sleep_on,
	.kick = kick,
};

struct port *cable_port_open(const char *path, unsigned int end)
{
	static struct port port = { .ops = &cable_ops };
	int err = rnic_cable_open(&port.cable, path, end);

	if (err)
		errx(EXIT_FAILURE, "cable '%s': %s", path, rnic_cable_strerror(err));
	return &port;
}
