/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How frames reach a guest's QEMU: a shared-memory cable, a socket, or nothing. */
#ifndef HW_MODEL_LIVE_BACKEND_H
#define HW_MODEL_LIVE_BACKEND_H

#include "cable/cable.h"
#include "util/marshal.h"

#define BACKEND_MAX_FRAME	CABLE_MAX_FRAME

struct backend;

/* A saved state holds these numbers. */
enum backend_kind { BACKEND_NONE, BACKEND_CABLE, BACKEND_STREAM };

enum backend_room {
	BACKEND_HAS_ROOM,
	BACKEND_FULL,
	BACKEND_MUST_LISTEN,	/* see rnic_cable_must_listen() */
};

/* What one side tells the other, apart from frames. */
struct backend_signal {
	bool dark;		/* it gives no link */
	bool shortened;		/* see rnic_cable_shorten() */
};

/* Only @watch waits. The user serialises the rest, while a thread of its own is in that. */
struct backend_ops {
	enum backend_kind kind;
	/*
	 * Takes a frame, and returns its length, or 0 if there is none. One
	 * above BACKEND_MAX_FRAME is taken but not copied.
	 */
	size_t (*receive)(struct backend *backend, uint8_t *frame);
	/* Whether one frame can be sent. */
	enum backend_room (*room)(struct backend *backend);
	/* Needs @room. Drops the frame if the guest has left. */
	void (*send)(struct backend *backend, const uint8_t *frame, size_t len);
	/* Passes on what it can of a batch of sends. */
	void (*push)(struct backend *backend);
	/* Follows an empty receive. Returns true if that is worth trying again at once. */
	bool (*ask_for_frames)(struct backend *backend);
	void (*close)(struct backend *backend);

	/* Optional, each: the guest's signal, and the one that it gets. */
	struct backend_signal (*get_signal)(struct backend *backend);
	void (*set_signal)(struct backend *backend, struct backend_signal signal);
	/*
	 * Optional: whether a receive would find something, told without a system call. The guest
	 * learns that this thread polls, until @ask_for_frames.
	 */
	bool (*has_frames)(struct backend *backend);
	/* With @has_frames: whether the guest, when it last sent, went on to use this CPU. */
	bool (*computes_here)(struct backend *backend);
	/*
	 * Optional: waits for frames that were asked for, room, or a signal. May end early.
	 * Returns true if it is time for @probe, which looks for a guest that was killed.
	 */
	bool (*watch)(struct backend *backend);
	void (*probe)(struct backend *backend);
	/* With @watch: ends one, or else the next. Any thread may call it. */
	void (*wake)(struct backend *backend);
	/* Optional: saves or loads the frames that would otherwise go with this process. */
	void (*snapshot)(struct marshal *m, struct backend *backend);
	/* Optional: ends a freeze, or standing by. Returns NULL, or why it cannot. */
	const char *(*resume)(struct backend *backend);
};

struct backend {
	const struct backend_ops *ops;
	struct cable *cable;	/* if it is one */
};

/*
 * Opens "cable:PATH", "stream:PATH" or "none". With @standby, it may be used only after
 * @resume. On failure, says why and returns NULL.
 */
struct backend *backend_open(const char *spec, bool standby);

#endif /* HW_MODEL_LIVE_BACKEND_H */
