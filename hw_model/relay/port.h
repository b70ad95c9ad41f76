/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a relay meets a guest. One thread may receive from a port while another
 * sends to it.
 */
#ifndef HW_MODEL_RELAY_PORT_H
#define HW_MODEL_RELAY_PORT_H

#include <stdatomic.h>

#include "cable/cable.h"

#define PORT_MAX_FRAME	CABLE_MAX_FRAME
#define PORT_FOREVER	(-1)

struct port;
struct sockaddr_un;

enum port_room {
	PORT_HAS_ROOM,
	PORT_FULL,
	PORT_MUST_LISTEN,	/* see cable_must_listen() */
};

struct port_ops {
	/*
	 * Takes a frame without waiting, and returns its length, or 0 if there
	 * is none. One above PORT_MAX_FRAME is taken but not copied.
	 */
	size_t (*receive)(struct port *port, uint8_t *frame);
	/* Waits for something to receive. May end early; false if it timed out. */
	bool (*wait)(struct port *port, int timeout_ms);

	/* Waits for room, and for a guest that has yet to come. Drops if it has left. */
	void (*send)(struct port *port, const uint8_t *frame, size_t len);
	/* Ends a batch of sends. */
	void (*flush)(struct port *port);

	/*
	 * For a user that never waits in one port. It serialises these with its
	 * receives and sends, while a thread of the port's own is in @watch.
	 */
	void (*shorten)(struct port *port);
	bool (*has_link)(struct port *port);
	/* Whether one frame can be sent without waiting. */
	enum port_room (*room)(struct port *port);
	/* Passes on what it can of a batch of sends. */
	void (*push)(struct port *port);
	/* Follows an empty receive. Returns true if that is worth trying again at once. */
	bool (*ask_for_frames)(struct port *port);
	/* Optional: whether a receive would find something, told without a system call. */
	bool (*has_frames)(struct port *port);
	/* Waits for frames that were asked for, room, or a change of link. May end early. */
	void (*watch)(struct port *port);

	/* Wakes all waiters, to find @stopped set. */
	void (*wake)(struct port *port);
	void (*close)(struct port *port);
};

struct port {
	const struct port_ops *ops;
	atomic_bool stopped;
};

/* Opens "cable:PATH", "stream:PATH" or "none". On failure, says why and returns NULL. */
struct port *port_open(const char *spec);
/* From now on, no operation waits. */
void port_stop(struct port *port);

struct port *port_open_cable(const char *path);
struct port *port_open_stream(const char *path);
struct port *port_open_none(void);

/* Returns a Unix socket that listens at @path and does not block, or a negative errno. */
int listen_at(struct sockaddr_un *address, const char *path);

#endif /* HW_MODEL_RELAY_PORT_H */
