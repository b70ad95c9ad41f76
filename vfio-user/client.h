/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vfio-user socket, and the one client that has the card. */
#ifndef VFIO_USER_CLIENT_H
#define VFIO_USER_CLIENT_H

#include "host.h"

struct client {
	vfu_ctx_t *context;
	struct host *host;
	int listen_fd;
	int fd;			/* of the connection, or -1 */
	bool written;		/* the model has not run since a write to a BAR */
	bool more;		/* it has, and had more to do */
	uint32_t pending;	/* raised vectors for which the client has given no eventfd */
	bool quiet;		/* the library's complaint is expected */
};

/* Ends the program on failure. */
void client_listen(struct client *client, struct host *host, const char *path);
/* While there is none, waits for a client without the lock. The caller closes the socket. */
int client_accept(struct client *client);
void client_attach(struct client *client, int fd);
/* Handles a batch of messages, or the client's leaving. Returns true if there is more to do. */
bool client_serve(struct client *client);
/* Signals the vectors that the model has raised. */
void client_interrupt(struct client *client);

#endif /* VFIO_USER_CLIENT_H */
