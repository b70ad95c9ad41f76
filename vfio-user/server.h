/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two threads that wait for the client and for the port. */
#ifndef VFIO_USER_SERVER_H
#define VFIO_USER_SERVER_H

#include <pthread.h>
#include <stdatomic.h>

#include "client.h"

struct server {
	pthread_mutex_t lock;		/* guards the next three, and the port */
	struct host host;
	struct client client;
	uint64_t wakeup_ns;		/* when the port's thread looks again, at the latest */

	pthread_mutex_t gate;		/* guards nothing: its holder is next to get @lock */
	atomic_uint turns;		/* counts each taking and each release of @lock */
	unsigned int turns_seen;	/* by the watchdog */
	_Atomic pthread_t holder;	/* of @lock, while @turns is odd */
	int guardian;
};

/* Once @host, @client and @guardian are set up. Ends the program on failure. */
void server_start(struct server *server);
/* For a third thread, which the two do not keep waiting. The model runs after the unlock. */
void server_lock(struct server *server);
void server_unlock(struct server *server);
/* To be called now and then. Interrupts a system call that has held the lock since the last. */
void server_watchdog(struct server *server);

#endif /* VFIO_USER_SERVER_H */
