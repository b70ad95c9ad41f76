/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One direction of a cable: it impairs, delays and captures the frames of one endpoint. */
#ifndef HW_MODEL_FABRIC_LINK_H
#define HW_MODEL_FABRIC_LINK_H

#include "dcb/line.h"
#include "fabric/capture.h"
#include "fabric/event.h"
#include "fabric/impair.h"

#define LINK_MAX_FRAME	IMPAIR_MAX_FRAME
#define LINK_SIZE_STEP	128

/* What all links of a fabric share. */
struct medium {
	struct event_queue events;
	/* Does not return, since a frame that the host has lost must not pass for a drop. */
	void (*out_of_memory)(void);
	struct capture *capture;	/* or NULL */
	size_t kept_bytes;		/* of a frame, at most */
	/* By size. They are reused newest first, while they are still in the CPU's cache. */
	struct link_frame *spare[LINK_MAX_FRAME / LINK_SIZE_STEP + 1];
	uint8_t outgoing[LINK_MAX_FRAME];	/* where a sender may build its frame */
};

/* What a link ends in: a switch, a simulated host or a guest. */
struct endpoint {
	void (*receive)(struct endpoint *endpoint, uint32_t port, const uint8_t *frame, size_t len);
	/* Optional: the steps from 1 of an event's prefetch(), for the frame in the @hint. */
	void (*prefetch)(struct endpoint *endpoint, uint32_t port, struct event_hint *hint,
			 unsigned int step);
	void (*set_link)(struct endpoint *endpoint, uint32_t port, bool up);
	/* Optional. After false, frames wait until the endpoint calls link_resume(). */
	bool (*has_room)(struct endpoint *endpoint);
	/* For one that asks link_has_room(): the link that refused it has room again. */
	void (*wake)(struct endpoint *endpoint, uint32_t port);
};

/* When a frame arrives. */
enum link_timing {
	LINK_SERIAL,	/* the delay after its last bit has left, at the line's speed */
	LINK_DELAYED,	/* the delay after link_send() */
	LINK_DIRECT,	/* within link_send(), which saves a copy */
};

struct link {
	struct event arrival;
	struct medium *medium;
	struct link_frame *first, *last;
	struct endpoint *to;
	uint32_t to_port;
	enum link_timing timing;
	uint64_t delay_ns;
	uint64_t postponed_ns;		/* by link_postpone(), in all */
	struct line line;
	struct link_impairment *impairment;
	size_t bytes, capacity;		/* on their way; past the second, there is no room */

	bool up;
	bool dark;			/* its cable is pulled, or its sender gives no light */
	bool blocked;			/* a frame has arrived, and @to has no room */
	bool refused;			/* its sender waits for room */
	struct link *reverse;
	/* Optional, unless LINK_SERIAL: charged with what the impairments leave, for the sender. */
	struct pacer *pacer;
	/* Which frames go into the medium's capture, as they arrive. NULL for none. */
	bool (*captures)(const uint8_t *frame, size_t len);
	struct capture_point captured_at;
	uint64_t cut_frames;		/* that link_cut() has lost */
};

void medium_init(struct medium *medium, void (*out_of_memory)(void));
void medium_free(struct medium *medium);
/* Zeroed, and never NULL. */
void *medium_allocate(struct medium *medium, size_t count, size_t size);

/* It starts down, with no delay and no bound on what it holds. */
void link_init(struct link *link, struct medium *medium, struct endpoint *to, uint32_t to_port);
/* Only at the end: it leaves its events in the queue. */
void link_free(struct link *link);
/* The arguments are as for impair_init(). */
void link_impair(struct link *link, const struct impair_rates *rates, uint64_t seed,
		 unsigned int stream);
void link_add_counts(const struct link *link, struct impair_counts *sum);
/* Adds to those counts frames that have gone round the fabric. */
void link_count_frames(struct link *link, uint64_t frames);

/* Two steps ahead of link_send(). */
void link_prefetch(const struct link *link);
void link_prefetch_last(const struct link *link);

/* A sender need not ask, and the link then holds whatever it is sent. */
bool link_has_room(struct link *link);
/* The first bit leaves now. Only an impaired link may be sent more than LINK_MAX_FRAME. */
void link_send(struct link *link, const uint8_t *frame, size_t len);
/* Delivers what has arrived and finds room. Returns true if there was any. */
bool link_resume(struct link *link);
/* Sends the frame that waits to be overtaken, if there is one. */
void link_flush(struct link *link);

/* When the first frame on its way arrives, or EVENT_NEVER. */
uint64_t link_next_arrival(const struct link *link);
/* These delay, or lose, what is on its way. */
void link_postpone(struct link *link, uint64_t ns);
void link_cut(struct link *link);

/* Puts its one or two events in @events, and returns how many. */
size_t link_list_events(struct link *link, struct event **events);
/* Follows the snapshot of those events. It leaves @up to the fabric. */
void link_snapshot(struct marshal *m, struct link *link);

#endif /* HW_MODEL_FABRIC_LINK_H */
