// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "fabric/worker.h"
#include "live/control.h"
#include "live/listen.h"
#include "live/live.h"
#include "live/show.h"

#define MAX_REQUEST	65536
/* For all of a request, and again for its answer, since other clients wait meanwhile. */
#define TIMEOUT_S	10

struct control {
	control_answer_fn *answer;
	void *context;
	struct worker worker;
	struct sockaddr_un address;
	int listen_fd;
	int stop_fd;
	int timeout_fd;
	char request[MAX_REQUEST + 1];
};

/* False if the fabric is stopping, or a client's time is up. */
static bool await(struct control *control, int fd, short events)
{
	struct pollfd fds[] = {
		{ .fd = fd, .events = events },
		{ .fd = control->stop_fd, .events = POLLIN },
		{ .fd = fd == control->listen_fd ? -1 : control->timeout_fd, .events = POLLIN },
	};

	return TEMP_FAILURE_RETRY(poll(fds, ARRAY_SIZE(fds), -1)) > 0 && !fds[1].revents &&
	       !fds[2].revents;
}

static bool read_request(struct control *control, int fd, struct plan_error *error)
{
	size_t len = 0;
	ssize_t got;

	do {
		got = await(control, fd, POLLIN) ?
		      read(fd, control->request + len, sizeof(control->request) - len) : -1;
		if (got < 0)
			return plan_refuse(error, "the request did not end");
		len += got;
		if (len > MAX_REQUEST)
			return plan_refuse(error, "a request has at most %d bytes", MAX_REQUEST);
	} while (got);
	control->request[len] = 0;
	return strlen(control->request) == len || plan_refuse(error, "the request is not text");
}

static void send_answer(struct control *control, int fd, const char *answer, size_t len)
{
	while (len && await(control, fd, POLLOUT)) {
		ssize_t sent = send(fd, answer, len, MSG_NOSIGNAL);

		if (sent < 0)
			return;
		answer += sent;
		len -= sent;
	}
}

static void serve_client(struct control *control, int fd)
{
	const struct itimerspec timeout = { .it_value.tv_sec = TIMEOUT_S };
	struct plan_error error = {};
	char *answer = NULL;
	size_t len = 0;
	FILE *out = open_memstream(&answer, &len);

	if (!out)
		live_out_of_memory();
	timerfd_settime(control->timeout_fd, 0, &timeout, NULL);
	if (!read_request(control, fd, &error) ||
	    !control->answer(control->context, control->request, out, &error))
		show_error(out, &error);
	if (ferror(out) || fclose(out))
		live_out_of_memory();
	/* A save may have waited for a disk, which is not the client's doing. */
	timerfd_settime(control->timeout_fd, 0, &timeout, NULL);
	send_answer(control, fd, answer, len);
	free(answer);
}

static void *serve_clients(void *arg)
{
	struct control *control = arg;

	while (await(control, control->listen_fd, POLLIN)) {
		int fd = accept4(control->listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd < 0)
			continue;
		serve_client(control, fd);
		close(fd);
	}
	return NULL;
}

struct control *control_start(const char *path, control_answer_fn *answer, void *context)
{
	struct control *control = calloc(1, sizeof(*control));
	int fd = control ? listen_at(&control->address, path) : -ENOMEM;

	if (fd < 0) {
		warnx("%s: %s", path, strerror(-fd));
		free(control);
		return NULL;
	}
	control->answer = answer;
	control->context = context;
	control->listen_fd = fd;
	control->stop_fd = eventfd(0, EFD_CLOEXEC);
	control->timeout_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (control->stop_fd < 0 || control->timeout_fd < 0)
		warn("%s", path);
	else if (worker_start(&control->worker, serve_clients, control))
		return control;
	control_stop(control);
	return NULL;
}

void control_stop(struct control *control)
{
	eventfd_write(control->stop_fd, 1);
	worker_join(&control->worker);
	unlink(control->address.sun_path);
	close(control->listen_fd);
	close(control->stop_fd);
	close(control->timeout_fd);
	free(control);
}
