// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "live/backend_stream.h"
#include "live/listen.h"

#define PREFIX		sizeof(uint32_t)
/* Holds the longest frame that QEMU can send, which is 68 KiB. */
#define BUFFER_SIZE	((size_t)128 * 1024)
/* A saved state also has what lay unread in the socket, which by default holds 208 KiB. */
#define SAVED_IN_SIZE	(4 * BUFFER_SIZE)

struct stream_backend {
	struct backend backend;
	struct sockaddr_un address;
	int listen_fd;
	int stop_fd;
	int watch_fd;	/* reports each change in the other three */

	int client_fd;
	bool had_client;

	size_t in_start, in_end;
	uint8_t in[SAVED_IN_SIZE];

	size_t out_len;
	size_t out_rest;	/* of a frame whose start the client has had */
	uint8_t out[BUFFER_SIZE];
};

static struct stream_backend *to_stream(struct backend *backend)
{
	return (struct stream_backend *)backend;
}

static size_t length_at(const uint8_t *prefix)
{
	uint32_t len;

	memcpy(&len, prefix, PREFIX);
	return be32toh(len);
}

static bool length_valid(size_t len)
{
	return len && len <= BUFFER_SIZE - PREFIX;
}

static bool watch_fd(struct stream_backend *sb, int fd, uint32_t events)
{
	struct epoll_event event = { .events = events | EPOLLET };

	return !epoll_ctl(sb->watch_fd, EPOLL_CTL_ADD, fd, &event);
}

static bool accept_client(struct stream_backend *sb)
{
	int fd = accept4(sb->listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return false;
	if (!watch_fd(sb, fd, EPOLLIN | EPOLLOUT)) {
		warn("stream:%s", sb->address.sun_path);
		close(fd);
		return false;
	}
	sb->client_fd = fd;
	sb->had_client = true;
	return true;
}

static void remove_output(struct stream_backend *sb, size_t count)
{
	size_t next_frame = sb->out_rest;

	while (next_frame < count)
		next_frame += PREFIX + length_at(sb->out + next_frame);
	sb->out_rest = next_frame - count;
	sb->out_len -= count;
	memmove(sb->out, sb->out + count, sb->out_len);
}

/* A client that is already waiting, as in a migration, keeps the link and gets the whole frames. */
static void drop_client(struct stream_backend *sb)
{
	close(sb->client_fd);
	sb->client_fd = -1;
	sb->in_start = 0;
	sb->in_end = 0;
	remove_output(sb, accept_client(sb) ? sb->out_rest : sb->out_len);
}

static bool read_more(struct stream_backend *sb)
{
	ssize_t got;

	if (sb->client_fd < 0 && !accept_client(sb))
		return false;

	sb->in_end -= sb->in_start;
	memmove(sb->in, sb->in + sb->in_start, sb->in_end);
	sb->in_start = 0;

	got = read(sb->client_fd, sb->in + sb->in_end, BUFFER_SIZE - sb->in_end);
	if (got > 0)
		sb->in_end += got;
	else if (!got || (errno != EAGAIN && errno != EINTR))
		drop_client(sb);
	return got > 0;
}

static bool have_bytes(struct stream_backend *sb, size_t count)
{
	while (sb->in_end - sb->in_start < count) {
		if (!read_more(sb))
			return false;
	}
	return true;
}

static size_t stream_receive(struct backend *backend, uint8_t *frame)
{
	struct stream_backend *sb = to_stream(backend);
	uint32_t len;

	if (!have_bytes(sb, PREFIX))
		return 0;
	len = length_at(sb->in + sb->in_start);
	if (!length_valid(len)) {
		warnx("stream:%s: dropping a client that announced a frame of %u bytes",
		      sb->address.sun_path, len);
		drop_client(sb);
		return 0;
	}

	if (!have_bytes(sb, PREFIX + len))
		return 0;
	if (len <= BACKEND_MAX_FRAME)
		memcpy(frame, sb->in + sb->in_start + PREFIX, len);
	sb->in_start += PREFIX + len;
	return len;
}

static void stream_send(struct backend *backend, const uint8_t *frame, size_t len)
{
	struct stream_backend *sb = to_stream(backend);
	uint32_t prefix = htobe32(len);

	if (sb->client_fd < 0 || sb->out_len + PREFIX + len > BUFFER_SIZE)
		return;
	memcpy(sb->out + sb->out_len, &prefix, PREFIX);
	memcpy(sb->out + sb->out_len + PREFIX, frame, len);
	sb->out_len += PREFIX + len;
}

static bool stream_has_link(struct backend *backend)
{
	return to_stream(backend)->client_fd >= 0;
}

static struct backend_signal stream_get_signal(struct backend *backend)
{
	return (struct backend_signal){ .dark = !stream_has_link(backend) };
}

static void stream_push(struct backend *backend)
{
	struct stream_backend *sb = to_stream(backend);
	ssize_t sent;

	while (sb->out_len && sb->client_fd >= 0) {
		sent = send(sb->client_fd, sb->out, sb->out_len, MSG_NOSIGNAL);
		if (sent < 0)
			return;
		remove_output(sb, sent);
	}
}

static enum backend_room stream_room(struct backend *backend)
{
	const size_t limit = BUFFER_SIZE - PREFIX - BACKEND_MAX_FRAME;
	struct stream_backend *sb = to_stream(backend);

	if (sb->out_len > limit)
		stream_push(backend);
	/* Frames wait for the first client. */
	return sb->out_len > limit || !sb->had_client ? BACKEND_FULL : BACKEND_HAS_ROOM;
}

/* A client that came before the last one left is not reported again. */
static bool stream_ask_for_frames(struct backend *backend)
{
	return !stream_has_link(backend) && accept_client(to_stream(backend));
}

static bool stream_watch(struct backend *backend)
{
	struct epoll_event event;

	epoll_wait(to_stream(backend)->watch_fd, &event, 1, -1);
	return false;
}

/* How many of the @size bytes are whole frames. */
static size_t whole_frames(const uint8_t *bytes, size_t size)
{
	size_t at = 0;

	while (size - at >= PREFIX && length_valid(length_at(bytes + at)) &&
	       length_at(bytes + at) <= size - at - PREFIX)
		at += PREFIX + length_at(bytes + at);
	return at;
}

/* Returns how many bytes it has saved, or loaded. */
static size_t snapshot_frames(struct marshal *m, uint8_t *bytes, size_t size, size_t room)
{
	size = rnic_marshal_number(m, whole_frames(bytes, size), room);
	rnic_marshal_bytes(m, bytes, size);
	return marshal_require(m, whole_frames(bytes, size) == size) ? size : 0;
}

static void stream_snapshot(struct marshal *m, struct backend *backend)
{
	struct stream_backend *sb = to_stream(backend);
	bool left = marshal_flag(m, sb->had_client && sb->client_fd < 0);
	ssize_t unread = 0;
	size_t in_len, out_len;

	if (sb->client_fd >= 0)
		unread = recv(sb->client_fd, sb->in + sb->in_end, SAVED_IN_SIZE - sb->in_end,
			      MSG_PEEK);
	in_len = sb->in_end - sb->in_start + (unread > 0 ? unread : 0);
	in_len = snapshot_frames(m, sb->in + sb->in_start, in_len, SAVED_IN_SIZE);
	out_len = snapshot_frames(m, sb->out + sb->out_rest, sb->out_len - sb->out_rest,
				  left ? 0 : BUFFER_SIZE);
	if (m->loading) {
		sb->had_client = left;
		sb->in_end = in_len;
		sb->out_len = out_len;
	}
}

/* Before anything can find the link down. */
static const char *stream_resume(struct backend *backend)
{
	stream_ask_for_frames(backend);
	return NULL;
}

static void stream_wake(struct backend *backend)
{
	eventfd_write(to_stream(backend)->stop_fd, 1);
}

static void stream_close(struct backend *backend)
{
	struct stream_backend *sb = to_stream(backend);

	if (sb->client_fd >= 0)
		close(sb->client_fd);
	unlink(sb->address.sun_path);
	close(sb->listen_fd);
	close(sb->stop_fd);
	close(sb->watch_fd);
	free(sb);
}

static const struct backend_ops stream_ops = {
	.kind = BACKEND_STREAM,
	.receive = stream_receive,
	.send = stream_send,
	.get_signal = stream_get_signal,
	.room = stream_room,
	.push = stream_push,
	.ask_for_frames = stream_ask_for_frames,
	.watch = stream_watch,
	.wake = stream_wake,
	.snapshot = stream_snapshot,
	.resume = stream_resume,
	.close = stream_close,
};

struct backend *stream_backend_open(const char *path)
{
	struct stream_backend *sb = calloc(1, sizeof(*sb));
	int err = -ENOMEM;

	if (!sb)
		goto report;
	sb->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (sb->stop_fd < 0) {
		err = -errno;
		goto free_backend;
	}
	sb->listen_fd = listen_at(&sb->address, path);
	if (sb->listen_fd < 0) {
		err = sb->listen_fd;
		goto close_stop_fd;
	}

	sb->backend.ops = &stream_ops;
	sb->client_fd = -1;
	sb->watch_fd = epoll_create1(EPOLL_CLOEXEC);
	if (sb->watch_fd >= 0 && watch_fd(sb, sb->stop_fd, EPOLLIN) &&
	    watch_fd(sb, sb->listen_fd, EPOLLIN))
		return &sb->backend;
	warn("stream:%s", path);
	stream_close(&sb->backend);
	return NULL;

close_stop_fd:
	close(sb->stop_fd);
free_backend:
	free(sb);
report:
	warnx("stream:%s: %s", path, strerror(-err));
	return NULL;
}
