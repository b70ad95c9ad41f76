// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A cable is a futex and the client a socket, so no one thread can sleep on both. Whichever
 * thread wakes does all the work that there is, since waking the other would take longer.
 *
 * Neither polls. It would take the CPU of a guest that is itself polling for the result.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#include "cable/wait.h"
#include "guardian.h"
#include "live/real_time.h"
#include "server.h"

#define INTERRUPT_SIGNAL	SIGUSR1

static void take_turn(struct server *server)
{
	server->holder = pthread_self();
	server->turns++;
}

static void lock(struct server *server)
{
	pthread_mutex_lock(&server->gate);
	pthread_mutex_unlock(&server->gate);
	pthread_mutex_lock(&server->lock);
	take_turn(server);
}

static void unlock(struct server *server)
{
	struct cable *cable = server->host.port->cable;

	server->turns++;
	pthread_mutex_unlock(&server->lock);
	/* Only now, since the thread that this wakes may take our CPU. */
	if (cable)
		rnic_cable_notify(cable);
}

/* Returns true if there is more to do. */
static bool work(struct server *server)
{
	/* Writes are posted. A frame must find the receive that was posted before it was sent. */
	bool more = client_serve(&server->client);

	more |= host_receive(&server->host);
	more |= host_run(&server->host);
	client_interrupt(&server->client);
	return more;
}

static void serve_client(struct server *server, int fd)
{
	struct pollfd socket = { .fd = fd, .events = POLLIN };
	struct port *port = server->host.port;

	guardian_entrust(server->guardian, fd);
	lock(server);
	client_attach(&server->client, fd);
	for (;;) {
		bool hand_over = work(server) || server->host.deadline_ns < server->wakeup_ns;
		bool gone = server->client.fd < 0;

		unlock(server);
		if (hand_over)
			port->ops->kick(port);
		if (gone)
			break;
		poll(&socket, 1, -1);
		lock(server);
	}
	close(fd);
}

static void *serve_socket(void *arg)
{
	struct server *server = arg;

	rnic_cable_shorten_slice();
	for (;;)
		serve_client(server, client_accept(&server->client));
	return NULL;
}

static void *serve_port(void *arg)
{
	struct server *server = arg;
	struct port *port = server->host.port;

	rnic_cable_shorten_slice();
	for (;;) {
		uint32_t ticket = port->ops->ticket(port);
		uint64_t deadline_ns, now_ns;
		bool more;

		lock(server);
		more = work(server);
		deadline_ns = server->host.deadline_ns;
		server->wakeup_ns = deadline_ns;
		unlock(server);

		now_ns = real_time();
		if (!more && deadline_ns == NIC_NEVER)
			port->ops->sleep(port, ticket, CABLE_FOREVER);
		else if (!more && deadline_ns > now_ns)
			port->ops->sleep(port, ticket, deadline_ns - now_ns);
	}
	return NULL;
}

static void do_nothing(int number __attribute__((unused)))
{
}

void server_start(struct server *server)
{
	const struct sigaction action = { .sa_handler = do_nothing };
	pthread_t thread;

	sigaction(INTERRUPT_SIGNAL, &action, NULL);
	pthread_mutex_init(&server->lock, NULL);
	pthread_mutex_init(&server->gate, NULL);
	errno = pthread_create(&thread, NULL, serve_port, server) ?:
		pthread_create(&thread, NULL, serve_socket, server);
	if (errno)
		err(EXIT_FAILURE, "cannot start a thread");
}

void server_lock(struct server *server)
{
	pthread_mutex_lock(&server->gate);
	pthread_mutex_lock(&server->lock);
	pthread_mutex_unlock(&server->gate);
	take_turn(server);
}

void server_unlock(struct server *server)
{
	unlock(server);
	server->host.port->ops->kick(server->host.port);
}

/*
 * A client can block libvfio-user with half a message, an answer that it does not read, or an
 * eventfd that is full. A thread that only waits for a CPU is in no such call, and goes on.
 */
void server_watchdog(struct server *server)
{
	unsigned int turns = server->turns;

	if (turns % 2 && turns == server->turns_seen)
		pthread_kill(server->holder, INTERRUPT_SIGNAL);
	server->turns_seen = turns;
}
