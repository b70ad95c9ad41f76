// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <string.h>

#include "live/backend_cable.h"
#include "live/backend_stream.h"

static size_t none_receive(struct backend *backend, uint8_t *frame)
{
	(void)backend;
	(void)frame;
	return 0;
}

static enum backend_room none_room(struct backend *backend)
{
	(void)backend;
	return BACKEND_HAS_ROOM;
}

static void none_send(struct backend *backend, const uint8_t *frame, size_t len)
{
	(void)backend;
	(void)frame;
	(void)len;
}

static void none_ignore(struct backend *backend)
{
	(void)backend;
}

static bool none_ask_for_frames(struct backend *backend)
{
	(void)backend;
	return false;
}

static const struct backend_ops none_ops = {
	.kind = BACKEND_NONE,
	.receive = none_receive,
	.room = none_room,
	.send = none_send,
	.push = none_ignore,
	.ask_for_frames = none_ask_for_frames,
	.close = none_ignore,
};

static const char *path_after(const char *spec, const char *prefix)
{
	size_t len = strlen(prefix);

	return !strncmp(spec, prefix, len) && spec[len] ? spec + len : NULL;
}

struct backend *backend_open(const char *spec, bool standby)
{
	static struct backend none = { .ops = &none_ops };
	const char *cable = path_after(spec, "cable:");
	const char *stream = path_after(spec, "stream:");

	if (cable)
		return cable_backend_open(cable, standby);
	if (stream)
		return stream_backend_open(stream);
	if (!strcmp(spec, "none"))
		return &none;
	warnx("an end is cable:PATH, stream:PATH or none, not '%s'", spec);
	return NULL;
}
