/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest as an endpoint of the fabric: on a switch's port, or on a wire to another guest. */
#ifndef HW_MODEL_LIVE_GUEST_H
#define HW_MODEL_LIVE_GUEST_H

#include "cable/bypass_grant.h"
#include "cable/polling.h"
#include "fabric/fabric.h"
#include "live/backend.h"
#include "switch/bypass.h"

/* The last frames that a guest has sent, as far as they were alike to its switch. */
struct guest_run {
	bool watched;		/* nothing but the switch needs to see them */
	uint64_t frames;
	struct bypass_match match;
	size_t sample_len;
	uint8_t sample[128];	/* the start of the first */
};

/* From BYPASS_DRAINING on, the switch leaves the guest's frames in its cable. */
enum bypass_state { BYPASS_NONE, BYPASS_OFFERED, BYPASS_DRAINING, BYPASS_OPEN };

/* The half of a bypass by which a guest receives. See live/bypass.h. */
struct guest_bypass {
	enum bypass_state state;
	struct guest *partner;
	bool leads;		/* of the two halves, this one looks after both */
	bool disturbed;		/* by other frames, to or from its guest */
	struct switch_passage offered;
	struct switch_passage counted;	/* of frames that it may yet count, or zero */
	struct bypass_counts taken;	/* as the switch has counted */
	uint64_t opened_frames, reviewed_frames;
	uint64_t review_ns;
	struct poll_backoff backoff;
};

struct guest {
	struct endpoint endpoint;
	struct event turn;		/* to send */
	unsigned int turns;		/* since guest_refresh() */
	uint64_t real_ns;		/* as of that */
	uint64_t sent_ns;		/* @real_ns at its last frame */
	struct fabric *fabric;
	struct link link;		/* that it sends on */
	struct backend *backend;
	/* On a wire its own, as @peer was last told. On a switch, what it was last told. */
	struct backend_signal signal;

	struct guest *peer;		/* on a wire */

	/* On a switch */
	struct plan_place place;
	struct pacer pacer;
	uint64_t full_since_ns;		/* the real time since which its cable is full, or 0 */

	struct guest_run run;
	struct guest_bypass bypass;

	bool drained;			/* @backend was found empty */
	size_t len;			/* of @frame, which waits for the link */
	uint8_t frame[BACKEND_MAX_FRAME];
};

static inline bool guest_is_bypassed(const struct guest *guest)
{
	return guest->bypass.state >= BYPASS_DRAINING;
}

/* For both, the guests are zeroed but for their backends. */
void guest_attach(struct guest *guest, struct fabric *fabric, unsigned int host);
/* Without impairments, neither can tell the wire from a cable to the other. */
void guest_join(struct guest *a, struct guest *b, struct fabric *fabric);

/* Turns what it has done since the last call into events. Times are as in struct wall_clock. */
void guest_refresh(struct guest *guest, uint64_t real_ns, uint64_t max_lag_ns);
/* The real time by which to call that again, or EVENT_NEVER. */
uint64_t guest_refresh_by(const struct guest *guest, uint64_t real_ns);

/* Until what real time the whole fabric is to wait for its full cable. That may have passed. */
uint64_t guest_holds_until(const struct guest *guest);
/* Renews its pauses while the fabric waits. Returns the fabric's time for the next. */
uint64_t guest_keep_paused(struct guest *guest);

/* Makes up for its clock having run on, or stood still, apart from the frozen fabric's. */
void guest_thaw(struct guest *guest);
/* Follows the fabric's snapshot, which has its link and its turn. */
void guest_snapshot(struct marshal *m, struct guest *guest, uint64_t real_ns);

#endif /* HW_MODEL_LIVE_GUEST_H */
