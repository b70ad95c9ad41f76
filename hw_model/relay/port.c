// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "relay/port.h"

static const char *path_after(const char *spec, const char *prefix)
{
	size_t len = strlen(prefix);

	return !strncmp(spec, prefix, len) && spec[len] ? spec + len : NULL;
}

struct port *port_open(const char *spec)
{
	const char *cable = path_after(spec, "cable:");
	const char *stream = path_after(spec, "stream:");

	if (cable)
		return port_open_cable(cable);
	if (stream)
		return port_open_stream(stream);
	if (!strcmp(spec, "none"))
		return port_open_none();
	warnx("an end is cable:PATH, stream:PATH or none, not '%s'", spec);
	return NULL;
}

void port_stop(struct port *port)
{
	port->ops->wake(port);
}

int listen_at(struct sockaddr_un *address, const char *path)
{
	size_t size = strlen(path) + 1;
	int fd, err;

	if (size > sizeof(address->sun_path))
		return -ENAMETOOLONG;
	address->sun_family = AF_UNIX;
	memcpy(address->sun_path, path, size);

	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	if (bind(fd, (struct sockaddr *)address, sizeof(*address)) || listen(fd, SOMAXCONN)) {
		err = -errno;
		close(fd);
		return err;
	}
	return fd;
}
