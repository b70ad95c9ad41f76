// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "live/real_time.h"
#include "nic/card/card.h"
#include "port_fd.h"

#define PREFIX		sizeof(uint32_t)
/* Holds the longest frame that QEMU can send, which is 68 KiB. */
#define BUFFER_SIZE	((size_t)128 * 1024)

/* The buffers hold a tap's frames too as a stream would carry them. */
struct fd_port {
	struct port port;
	int fd;			/* -1 if the port leads nowhere */
	int kick_fd;
	bool tap;
	/* The sleeper reads these two without the server's lock. */
	atomic_bool lost;	/* the other end has gone for good */
	atomic_bool blocked;	/* @out waits for room */

	size_t in_start, in_end;
	uint8_t in[BUFFER_SIZE];
	size_t out_len;
	uint8_t out[BUFFER_SIZE];
};

static struct fd_port *fd_port_of(struct port *port)
{
	return container_of(port, struct fd_port, port);
}

static void put_length(uint8_t *prefix, size_t len)
{
	uint32_t value = htobe32(len);

	memcpy(prefix, &value, PREFIX);
}

static size_t get_length(const uint8_t *prefix)
{
	uint32_t value;

	memcpy(&value, prefix, PREFIX);
	return be32toh(value);
}

static void kick(struct port *port)
{
	eventfd_write(fd_port_of(port)->kick_fd, 1);
}

static void publish(struct port *port)
{
	struct fd_port *fp = fd_port_of(port);
	bool was_blocked = fp->blocked;
	ssize_t sent;

	if (!fp->out_len)
		return;
	sent = write(fp->fd, fp->out, fp->out_len);
	if (sent < 0)
		sent = errno == EAGAIN ? 0 : (ssize_t)fp->out_len;
	fp->out_len -= sent;
	memmove(fp->out, fp->out + sent, fp->out_len);

	/* The sleeper has something else to wait for, or the model has room again. */
	fp->blocked = fp->out_len;
	if (fp->blocked != was_blocked)
		kick(port);
}

static uint8_t *frame_buffer(struct port *port)
{
	struct fd_port *fp = fd_port_of(port);

	if (fp->out_len + PREFIX + NIC_MAX_FRAME > BUFFER_SIZE)
		publish(port);
	if (fp->out_len + PREFIX + NIC_MAX_FRAME > BUFFER_SIZE)
		return NULL;
	return fp->out + fp->out_len + PREFIX;
}

static void send_frame(struct port *port, size_t len)
{
	struct fd_port *fp = fd_port_of(port);

	if (fp->tap) {
		/* A tap never waits, and loses the frame while it is down. */
		if (write(fp->fd, fp->out + PREFIX, len) < 0 && errno == EBADFD)
			fp->lost = true;
	} else if (fp->fd >= 0 && !fp->lost) {
		put_length(fp->out + fp->out_len, len);
		fp->out_len += PREFIX + len;
	}
}

static void lose(struct fd_port *fp)
{
	fp->lost = true;
	fp->in_start = 0;
	fp->in_end = 0;
	fp->out_len = 0;
	/* The link is looked at before the frames. */
	kick(&fp->port);
}

static bool read_more(struct fd_port *fp)
{
	size_t gap = fp->tap ? PREFIX : 0;
	ssize_t got;

	if (fp->fd < 0 || fp->lost)
		return false;
	fp->in_end -= fp->in_start;
	memmove(fp->in, fp->in + fp->in_start, fp->in_end);
	fp->in_start = 0;

	got = read(fp->fd, fp->in + fp->in_end + gap, BUFFER_SIZE - fp->in_end - gap);
	if (got <= 0) {
		if (!got || errno != EAGAIN)
			lose(fp);
		return false;
	}
	if (fp->tap)
		put_length(fp->in, got);
	fp->in_end += gap + got;
	return true;
}

static bool have_bytes(struct fd_port *fp, size_t count)
{
	while (fp->in_end - fp->in_start < count)
		if (!read_more(fp))
			return false;
	return true;
}

static const uint8_t *peek(struct port *port, size_t *len)
{
	struct fd_port *fp = fd_port_of(port);

	if (!have_bytes(fp, PREFIX))
		return NULL;
	*len = get_length(fp->in + fp->in_start);
	if (*len > BUFFER_SIZE - PREFIX) {
		warnx("cutting the link, whose other end announced a frame of %zu bytes", *len);
		shutdown(fp->fd, SHUT_RDWR);
		lose(fp);
		return NULL;
	}
	return have_bytes(fp, PREFIX + *len) ? fp->in + fp->in_start + PREFIX : NULL;
}

static void consume(struct port *port)
{
	struct fd_port *fp = fd_port_of(port);

	fp->in_start += PREFIX + get_length(fp->in + fp->in_start);
}

static bool link_up(struct port *port)
{
	return !fd_port_of(port)->lost;
}

/* The eventfd keeps a kick until the next sleep, so every ticket is the same. */
static uint32_t take_ticket(struct port *port __attribute__((unused)))
{
	return 0;
}

static void sleep_on(struct port *port, uint32_t ticket __attribute__((unused)), int64_t timeout_ns)
{
	const struct timespec timeout = { timeout_ns / NS_PER_S, timeout_ns % NS_PER_S };
	struct fd_port *fp = fd_port_of(port);
	struct pollfd fds[] = {
		{ .fd = fp->kick_fd, .events = POLLIN },
		{ .fd = fp->lost ? -1 : fp->fd, .events = POLLIN | (fp->blocked ? POLLOUT : 0) },
	};
	eventfd_t kicks;

	if (ppoll(fds, ARRAY_SIZE(fds), timeout_ns < 0 ? NULL : &timeout, NULL) > 0 &&
	    fds[0].revents)
		eventfd_read(fp->kick_fd, &kicks);
}

static const struct port_ops fd_ops = {
	.frame_buffer = frame_buffer,
	.send_frame = send_frame,
	.publish = publish,
	.peek = peek,
	.consume = consume,
	.link_up = link_up,
	.ticket = take_ticket,
	.sleep = sleep_on,
	.kick = kick,
};

static struct port *open_port(int fd, bool tap)
{
	static struct fd_port port;

	port.port.ops = &fd_ops;
	port.fd = fd;
	port.tap = tap;
	port.kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (port.kick_fd < 0 || (fd >= 0 && fcntl(fd, F_SETFL, O_NONBLOCK)))
		err(EXIT_FAILURE, "cannot set the port up");
	return &port.port;
}

struct port *stream_port_connect(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (!memccpy(address.sun_path, path, 0, sizeof(address.sun_path)))
		errx(EXIT_FAILURE, "stream '%s': %s", path, strerror(ENAMETOOLONG));
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)))
		err(EXIT_FAILURE, "stream '%s'", path);
	return open_port(fd, false);
}

struct port *stream_port_adopt(int fd)
{
	int type;
	socklen_t size = sizeof(type);

	if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) || type != SOCK_STREAM)
		errx(EXIT_FAILURE, "descriptor %d is no stream socket", fd);
	return open_port(fd, false);
}

struct port *tap_port_open(const char *name)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI };
	int fd;

	/* For root, the kernel would make a new one of a misspelt name. */
	if (!memccpy(request.ifr_name, name, 0, sizeof(request.ifr_name)) || !if_nametoindex(name))
		errx(EXIT_FAILURE, "tap '%s': there is no such interface", name);
	fd = open("/dev/net/tun", O_RDWR | O_CLOEXEC);
	if (fd < 0 || ioctl(fd, TUNSETIFF, &request))
		err(EXIT_FAILURE, "tap '%s'", name);
	return open_port(fd, true);
}

struct port *null_port_open(void)
{
	return open_port(-1, false);
}
