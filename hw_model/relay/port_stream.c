// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A port that listens on a Unix socket for QEMU's stream netdev, one client at
 * a time. Each frame follows its length, as 32 big-endian bits.
 */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "relay/port.h"

#define PREFIX		sizeof(uint32_t)
/* Holds the longest frame that QEMU can send, which is 68 KiB. */
#define BUFFER_SIZE	((size_t)128 * 1024)

struct stream_port {
	struct port port;
	struct sockaddr_un address;
	int listen_fd;
	int stop_fd;
	int watch_fd;	/* reports each change in the other three */

	int client_fd;
	uint64_t clients;	/* so far */

	size_t in_start, in_end;
	uint8_t in[BUFFER_SIZE];

	uint64_t out_client;	/* whom stream_push() last served */
	size_t out_len;
	uint8_t out[BUFFER_SIZE];
};

static struct stream_port *to_stream(struct port *port)
{
	return (struct stream_port *)port;
}

static bool watch_fd(struct stream_port *sp, int fd, uint32_t events)
{
	struct epoll_event event = { .events = events | EPOLLET };

	return !epoll_ctl(sp->watch_fd, EPOLL_CTL_ADD, fd, &event);
}

static bool accept_client(struct stream_port *sp)
{
	int fd = accept4(sp->listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return false;
	if (!watch_fd(sp, fd, EPOLLIN | EPOLLOUT)) {
		warn("stream:%s", sp->address.sun_path);
		close(fd);
		return false;
	}
	sp->client_fd = fd;
	sp->clients++;
	return true;
}

static void drop_client(struct stream_port *sp)
{
	close(sp->client_fd);
	sp->client_fd = -1;
	sp->in_start = 0;
	sp->in_end = 0;
}

static bool read_more(struct stream_port *sp)
{
	ssize_t got;

	if (sp->client_fd < 0 && !accept_client(sp))
		return false;

	sp->in_end -= sp->in_start;
	memmove(sp->in, sp->in + sp->in_start, sp->in_end);
	sp->in_start = 0;

	got = read(sp->client_fd, sp->in + sp->in_end, BUFFER_SIZE - sp->in_end);
	if (got > 0)
		sp->in_end += got;
	else if (!got || (errno != EAGAIN && errno != EINTR))
		drop_client(sp);
	return got > 0;
}

static bool have_bytes(struct stream_port *sp, size_t count)
{
	while (sp->in_end - sp->in_start < count) {
		if (!read_more(sp))
			return false;
	}
	return true;
}

static size_t stream_receive(struct port *port, uint8_t *frame)
{
	struct stream_port *sp = to_stream(port);
	uint32_t len;

	if (!have_bytes(sp, PREFIX))
		return 0;
	memcpy(&len, sp->in + sp->in_start, PREFIX);
	len = be32toh(len);
	if (!len || len > BUFFER_SIZE - PREFIX) {
		warnx("stream:%s: dropping a client that announced a frame of %u bytes",
		      sp->address.sun_path, len);
		drop_client(sp);
		return 0;
	}

	if (!have_bytes(sp, PREFIX + len))
		return 0;
	if (len <= PORT_MAX_FRAME)
		memcpy(frame, sp->in + sp->in_start + PREFIX, len);
	sp->in_start += PREFIX + len;
	return len;
}

static void stream_send(struct port *port, const uint8_t *frame, size_t len)
{
	struct stream_port *sp = to_stream(port);
	uint32_t prefix = htobe32(len);

	if (sp->out_len + PREFIX + len > BUFFER_SIZE)
		return;
	memcpy(sp->out + sp->out_len, &prefix, PREFIX);
	memcpy(sp->out + sp->out_len + PREFIX, frame, len);
	sp->out_len += PREFIX + len;
}

/* The socket's buffer is the host's to size. */
static void stream_shorten(struct port *port)
{
	(void)port;
}

static bool stream_has_link(struct port *port)
{
	return to_stream(port)->client_fd >= 0;
}

static struct port_signal stream_get_signal(struct port *port)
{
	return (struct port_signal){ .dark = !stream_has_link(port) };
}

static void stream_push(struct port *port)
{
	struct stream_port *sp = to_stream(port);
	ssize_t sent;

	/* A new client must not get the rest of a frame. */
	if (sp->client_fd < 0 || sp->out_client != sp->clients)
		sp->out_len = 0;
	sp->out_client = sp->clients;

	while (sp->out_len) {
		sent = send(sp->client_fd, sp->out, sp->out_len, MSG_NOSIGNAL);
		if (sent < 0)
			return;
		sp->out_len -= sent;
		memmove(sp->out, sp->out + sent, sp->out_len);
	}
}

static enum port_room stream_room(struct port *port)
{
	const size_t limit = BUFFER_SIZE - PREFIX - PORT_MAX_FRAME;
	struct stream_port *sp = to_stream(port);

	if (sp->out_len > limit || sp->out_client != sp->clients)
		stream_push(port);
	/* Frames wait for the first client. */
	return sp->out_len > limit || !sp->clients ? PORT_FULL : PORT_HAS_ROOM;
}

/* A client that came before the last one left is not reported again. */
static bool stream_ask_for_frames(struct port *port)
{
	return !stream_has_link(port) && accept_client(to_stream(port));
}

static void stream_watch(struct port *port)
{
	struct epoll_event event;

	epoll_wait(to_stream(port)->watch_fd, &event, 1, -1);
}

static void stream_wake(struct port *port)
{
	eventfd_write(to_stream(port)->stop_fd, 1);
}

static void stream_close(struct port *port)
{
	struct stream_port *sp = to_stream(port);

	if (sp->client_fd >= 0)
		close(sp->client_fd);
	unlink(sp->address.sun_path);
	close(sp->listen_fd);
	close(sp->stop_fd);
	close(sp->watch_fd);
	free(sp);
}

static const struct port_ops stream_ops = {
	.receive = stream_receive,
	.send = stream_send,
	.get_signal = stream_get_signal,
	.shorten = stream_shorten,
	.has_link = stream_has_link,
	.room = stream_room,
	.push = stream_push,
	.ask_for_frames = stream_ask_for_frames,
	.watch = stream_watch,
	.wake = stream_wake,
	.close = stream_close,
};

struct port *port_open_stream(const char *path)
{
	struct stream_port *sp = calloc(1, sizeof(*sp));
	int err = -ENOMEM;

	if (!sp)
		goto report;
	sp->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (sp->stop_fd < 0) {
		err = -errno;
		goto free_port;
	}
	sp->listen_fd = listen_at(&sp->address, path);
	if (sp->listen_fd < 0) {
		err = sp->listen_fd;
		goto close_stop_fd;
	}

	sp->port.ops = &stream_ops;
	sp->client_fd = -1;
	sp->watch_fd = epoll_create1(EPOLL_CLOEXEC);
	if (sp->watch_fd >= 0 && watch_fd(sp, sp->stop_fd, EPOLLIN) &&
	    watch_fd(sp, sp->listen_fd, EPOLLIN))
		return &sp->port;
	warn("stream:%s", path);
	stream_close(&sp->port);
	return NULL;

close_stop_fd:
	close(sp->stop_fd);
free_port:
	free(sp);
report:
	warnx("stream:%s: %s", path, strerror(-err));
	return NULL;
}
