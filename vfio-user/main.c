// SPDX-License-Identifier: GPL-2.0-or-later
/* roce-vfio-user: serves one card to a QEMU that knows nothing of it. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "cable/plug.h"
#include "guardian.h"
#include "port_cable.h"
#include "port_fd.h"
#include "requests.h"
#include "server.h"
#include "util/base.h"

static struct arguments args;
static struct server server;

static struct port *open_port(void)
{
	if (args.cable)
		return cable_port_open(args.cable, args.cable_end);
	if (args.stream)
		return stream_port_connect(args.stream);
	if (args.stream_fd >= 0)
		return stream_port_adopt(args.stream_fd);
	return args.tap ? tap_port_open(args.tap) : null_port_open();
}

/* Removes the socket of a server that was killed, and nothing else. */
static void remove_stale(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct stat status;
	int fd;

	if (!path || !memccpy(address.sun_path, path, 0, sizeof(address.sun_path)) ||
	    lstat(path, &status) || !S_ISSOCK(status.st_mode))
		return;
	/* A live stream socket refuses this type with another error, and is not disturbed. */
	fd = socket(AF_UNIX, SOCK_DGRAM, 0);
	if (fd < 0)
		return;
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) && errno == ECONNREFUSED)
		unlink(path);
	close(fd);
}

/* A signal that was ignored, as under nohup, stays so. */
static void block_stop_signals(sigset_t *set)
{
	static const int numbers[] = { SIGTERM, SIGINT, SIGHUP };
	struct sigaction action;

	sigemptyset(set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!sigaction(numbers[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(set, numbers[i]);
	pthread_sigmask(SIG_BLOCK, set, NULL);
}

static void run_until(const sigset_t *stop, struct port *port)
{
	const struct timespec period = { .tv_nsec = CABLE_PROBE_MS * NS_PER_MS };

	printf("ready\n");
	(void)fflush(stdout);
	while (sigtimedwait(stop, NULL, &period) < 0) {
		if (port->cable)
			rnic_cable_probe(port->cable);
		server_watchdog(&server);
	}
}

int main(int argc, char **argv)
{
	struct control *control = NULL;
	struct port *port;
	sigset_t stop;
	bool ok;

	arguments_parse(&args, argc, argv);
	/* Later, the number could be that of a socket of our own. */
	if (args.stream_fd >= 0 && fcntl(args.stream_fd, F_GETFD) < 0)
		err(EXIT_FAILURE, "descriptor %d", args.stream_fd);
	(void)signal(SIGPIPE, SIG_IGN);
	server.guardian = guardian_start();
	dma_catch_faults();
	port = open_port();
	host_init(&server.host, &args, port);

	block_stop_signals(&stop);
	remove_stale(args.socket);
	remove_stale(args.control);
	client_listen(&server.client, &server.host, args.socket);
	server_start(&server);
	if (args.control)
		control = control_start(args.control, request_answer, &server);
	ok = control || !args.control;
	if (ok)
		run_until(&stop, port);

	/* No thread is waited for, since a client can hold one up. */
	if (port->cable)
		rnic_cable_unplug(port->cable);
	unlink(args.socket);
	if (control)
		unlink(args.control);
	_exit(ok ? EXIT_SUCCESS : EXIT_FAILURE);
}
