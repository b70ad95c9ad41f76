/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the card's port is plugged into. */
#ifndef VFIO_USER_PORT_H
#define VFIO_USER_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct port;

struct port_ops {
	/* The server's lock is held for these. The first two are as in struct rnic_port_ops. */
	uint8_t *(*frame_buffer)(struct port *port);
	void (*send_frame)(struct port *port, size_t len);
	/* Follows each run of the model, and hands its frames over. */
	void (*publish)(struct port *port);
	/* The oldest frame that has come, or NULL. It stays until @consume. */
	const uint8_t *(*peek)(struct port *port, size_t *len);
	void (*consume)(struct port *port);
	bool (*link_up)(struct port *port);

	/* It is not held for the rest. Take a ticket, look for work, then sleep with the ticket. */
	uint32_t (*ticket)(struct port *port);
	/* Until a frame, room, a change of link or a kick. A negative timeout is none. */
	void (*sleep)(struct port *port, uint32_t ticket, int64_t timeout_ns);
	void (*kick)(struct port *port);
};

struct port {
	const struct port_ops *ops;
	struct cable *cable;	/* for what only a cable can do; NULL for any other port */
};

#endif /* VFIO_USER_PORT_H */
