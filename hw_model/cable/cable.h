/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An Ethernet cable between two processes: a bounded ring each way in a shared
 * file. Nothing that the other end writes there is trusted.
 *
 * The user serialises the sending calls, and likewise the receiving calls. The
 * two groups may run at once, and any thread may make the other calls.
 */
#ifndef HW_MODEL_CABLE_H
#define HW_MODEL_CABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CABLE_MAX_FRAME		9216U
#define CABLE_RING_SIZE		(1U << 20)
/* A shortened cable takes a frame only while it holds less than this. */
#define CABLE_WINDOW		(1U << 16)
/*
 * What a shortened cable can deliver once its receiver wants a pause. A window
 * is in flight, and a sender heeds cable_must_listen() within two more. If the
 * way back is full, it takes as much again to get the pause in, and the receiver
 * may read a window before each attempt.
 */
#define CABLE_DELAY_BYTES	(8 * (CABLE_WINDOW + CABLE_MAX_FRAME))
/* How often to call cable_probe(). */
#define CABLE_PROBE_MS		500
#define CABLE_FOREVER		(-1)

enum cable_event {
	CABLE_FRAMES	= 1,
	CABLE_ROOM	= 2,
};

struct cable;

/*
 * Plugs into @end, 0 or 1, of the file at @path, which is empty or already a
 * cable. Returns 0, or a negative errno for cable_strerror().
 */
int cable_open(struct cable **cable, const char *path, unsigned int end);
const char *cable_strerror(int err);
/* Gives up the end while other threads may still be waiting on it. */
void cable_unplug(struct cable *cable);
void cable_close(struct cable *cable);

bool cable_link_up(const struct cable *cable);
/* While this end is dark, the other has no link. */
void cable_set_dark(struct cable *cable, bool dark);
/* Notices another end that was killed, and so could not unplug. */
void cable_probe(struct cable *cable);

/* A cable is short, both ways, while either end wants it so. */
void cable_shorten(struct cable *cable, bool wanted);
bool cable_is_short(const struct cable *cable);
bool cable_far_wants_short(const struct cable *cable);

/*
 * Sending. Returns room for CABLE_MAX_FRAME bytes, or NULL for a full cable, in
 * which case CABLE_ROOM follows. Frames wait for an end that has yet to come,
 * and vanish once it has left.
 */
uint8_t *cable_reserve(struct cable *cable);
/* Sends the first @len bytes, at least one, of the last cable_reserve(). */
void cable_send(struct cable *cable, size_t len);
/* Its halves. The second waits for the other end's cache, so a batch does it once. */
void cable_append(struct cable *cable, size_t len);
void cable_publish(struct cable *cable);
/*
 * True if a short cable has taken a window while older frames lie unread. One
 * may be a pause, so a sender that obeys pauses receives before it goes on.
 */
bool cable_must_listen(struct cable *cable);

/* Receiving. The oldest frame, which its sender can still write, or NULL. */
const uint8_t *cable_peek(struct cable *cable, size_t *len);
/* Frees the frame of the last cable_peek(). */
void cable_consume(struct cable *cable);

/* Ends a batch of sending or receiving: wakes the other end if it waits for that. */
void cable_notify(struct cable *cable);

/*
 * Take a ticket, look for work, then wait with the ticket: nothing in between
 * is missed. A wait ends on one of @events, a kick or a change of link, and may
 * end early. It returns false if it timed out.
 */
uint32_t cable_ticket(const struct cable *cable);
bool cable_wait(struct cable *cable, uint32_t ticket, unsigned int events, int timeout_ms);
void cable_kick(struct cable *cable);

/*
 * The halves of a wait, which different threads may do. The first returns true
 * if there are frames already; otherwise the next one ends a sleep.
 */
bool cable_ask_for_frames(struct cable *cable);
bool cable_sleep(struct cable *cable, uint32_t ticket, unsigned int events, int64_t timeout_ns);

/* Takes cable_ask_for_frames() back. Returns true if it was in force. */
bool cable_stop_asking(struct cable *cable);
bool cable_has_frames(const struct cable *cable);
/* Spins until a frame comes or the bell rings. False at @deadline_ns, on CLOCK_MONOTONIC. */
bool cable_poll(struct cable *cable, uint32_t ticket, int64_t deadline_ns);

/* Asks that the calling thread, when woken, preempt one that spins. Best effort. */
void cable_shorten_slice(void);

#endif /* HW_MODEL_CABLE_H */
