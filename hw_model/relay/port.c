// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <string.h>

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
	port->stopped = true;
	port->ops->wake(port);
}
