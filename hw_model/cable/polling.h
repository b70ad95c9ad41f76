/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When to poll a cable. Waking a thread takes several times as long as the rest
 * of a small message's way, but polling in vain takes a CPU from a guest.
 */
#ifndef HW_MODEL_CABLE_POLLING_H
#define HW_MODEL_CABLE_POLLING_H

#include <stdbool.h>

#define BET_LONGEST_REST	1022U
/* Turns that must be alike before the next is expected to be. */
#define RHYTHM_STREAK		3U
/* A guest that is made to wait cannot show that it had more to send, so some turns are free. */
#define RHYTHM_FIRST_PROBE	16U
#define RHYTHM_PROBE		1024U

/* Something that is worth trying while it mostly works. Ready for use when zeroed. */
struct bet {
	unsigned int rest;	/* chances to let pass */
	unsigned int penalty;	/* the rest after the next loss */
};

/* Whether to take this chance. */
bool bet_place(struct bet *bet);
void bet_settle(struct bet *bet, bool won);

/*
 * Recognises a guest that sends, and then waits for the same number of frames
 * each time. A turn lasts from one doorbell that sends to the next. Ready for
 * use when zeroed.
 */
struct rhythm {
	unsigned int heard;	/* frames in this turn, which the user counts */
	unsigned int usual;	/* those of the last */
	unsigned int streak;
};

/*
 * Starts a turn, and returns the frames to expect in it, or 0. @hurried says that
 * the guest plainly does not wait, as when it sends while frames lie unread.
 */
unsigned int rhythm_turn(struct rhythm *rhythm, bool hurried);

#endif /* HW_MODEL_CABLE_POLLING_H */
