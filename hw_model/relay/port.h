/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a relay meets a guest. */
#ifndef HW_MODEL_RELAY_PORT_H
#define HW_MODEL_RELAY_PORT_H

#include "cable/cable.h"

#define PORT_MAX_FRAME	CABLE_MAX_FRAME

struct port;
struct sockaddr_un;

enum port_room {
	PORT_HAS_ROOM,
	PORT_FULL,
	PORT_MUST_LISTEN,	/* see rnic_cable_must_listen() */
};

/* What an end tells the other, apart from frames. */
struct port_signal {
	bool dark;		/* it gives no link */
	bool shortened;		/* see rnic_cable_shorten() */
};

/* Only @watch waits. The user serialises the rest, while a thread of the port's own is in that. */
struct port_ops {
	/*
	 * Takes a frame, and returns its length, or 0 if there is none. One
	 * above PORT_MAX_FRAME is taken but not copied.
	 */
	size_t (*receive)(struct port *port, uint8_t *frame);
	/* Needs @room. Drops the frame if the guest has left. */
	void (*send)(struct port *port, const uint8_t *frame, size_t len);

	/* Optional, each: the guest's signal, and the one that it gets. */
	struct port_signal (*get_signal)(struct port *port);
	void (*set_signal)(struct port *port, struct port_signal signal);

	void (*shorten)(struct port *port);
	bool (*has_link)(struct port *port);
	/* Whether one frame can be sent. */
	enum port_room (*room)(struct port *port);
	/* Passes on what it can of a batch of sends. */
	void (*push)(struct port *port);
	/* Follows an empty receive. Returns true if that is worth trying again at once. */
	bool (*ask_for_frames)(struct port *port);
	/* Optional: whether a receive would find something, told without a system call. */
	bool (*has_frames)(struct port *port);
	/* Waits for frames that were asked for, room, or a change of link. May end early. */
	void (*watch)(struct port *port);

	/* Ends a @watch, or else the next one. Any thread may call it. */
	void (*wake)(struct port *port);
	void (*close)(struct port *port);
};

struct port {
	const struct port_ops *ops;
};

/* Opens "cable:PATH", "stream:PATH" or "none". On failure, says why and returns NULL. */
struct port *port_open(const char *spec);
/* Wakes the port's thread, so that it can end. */
void port_stop(struct port *port);

struct port *port_open_cable(const char *path);
struct port *port_open_stream(const char *path);
struct port *port_open_none(void);

/* Returns a Unix socket that listens at @path and does not block, or a negative errno. */
int listen_at(struct sockaddr_un *address, const char *path);

#endif /* HW_MODEL_RELAY_PORT_H */
