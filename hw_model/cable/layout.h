/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A cable's file, in the host's byte order. All zeros is a cable with no ends. A saved lab
 * keeps such files, so a new format must still open this one.
 */
#ifndef HW_MODEL_CABLE_LAYOUT_H
#define HW_MODEL_CABLE_LAYOUT_H

#include <stdalign.h>
#include <stdatomic.h>

#include "cable/bypass_match.h"
#include "cable/cable.h"

#define CABLE_FORMAT		0x52430002U
#define CABLE_LINE		64U

/* An end's holder has a write lock on the first. It and all who stand by share the second. */
#define CABLE_HOLDER_BYTE(end)	(end)
#define CABLE_USERS_BYTE(end)	(2 + (end))
#define CABLE_TAP_BYTE		4

/* Where there is a switch. */
#define CABLE_NIC_END		0
#define CABLE_SWITCH_END	1
/* In the switch's @received: another NIC moves it. */
#define CABLE_BYPASSED		1U

/*
 * A record starts on a cache line with its 32-bit length. The frame's offset
 * puts what follows the BTH of a RoCE v2 packet over IPv4 on the next line.
 */
#define CABLE_FRAME_OFFSET	10U
/* On a cable with a tap, the low bytes of rnic_tap_clock() lie in between, little-endian. */
#define CABLE_TIME_OFFSET	4U
#define CABLE_TIME_SIZE		6U
#define CABLE_RECORD_SIZE(len) \
	(((len) + CABLE_FRAME_OFFSET + CABLE_LINE - 1) & ~(CABLE_LINE - 1))
#define CABLE_MAX_RECORD	CABLE_RECORD_SIZE(CABLE_MAX_FRAME)

struct cable_identity {
	uint64_t device, inode;
};

struct bypass_offer {
	struct cable_identity identity;	/* of the other NIC's cable */
	struct bypass_match match;
	uint32_t longest;
};

/* Each offer has a new number, and 0 stands for none. */
struct bypass_grant {
	_Atomic uint32_t offers;
	_Atomic uint32_t offered;
	_Atomic uint32_t open;
	struct bypass_offer offer;	/* this and the name change only while none is @offered */
};

struct bypass_use {
	_Atomic uint32_t accepted;
	_Atomic uint64_t frames, bytes;
};

struct cable_end {
	/* Bytes that this end has sent, and received. Both wrap. */
	alignas(CABLE_LINE) _Atomic uint32_t sent;
	_Atomic uint32_t cpu_use;	/* a hint, as in cable/cpu.h */
	alignas(CABLE_LINE) _Atomic uint32_t received;
	_Atomic uint32_t receiving_cpu;	/* a hint too */

	/* The futex that this end sleeps on, and the events that should ring it. */
	alignas(CABLE_LINE) _Atomic uint32_t bell;
	_Atomic uint32_t wanted;

	/* Grows whenever this end comes or goes, and is odd while it is there. */
	alignas(CABLE_LINE) _Atomic uint32_t presence;
	/* Not 0 while this end wants no more than CABLE_WINDOW in flight. */
	_Atomic uint32_t shortened;
	/* Not 0 while this end is there but gives the other no link. */
	_Atomic uint32_t dark;
	/* Not 0 if this end only passes frames on, and so needs a CPU besides the two guests'. */
	_Atomic uint32_t relays;
	/* As much of @sent as the tap is done with. */
	_Atomic uint32_t copied;

	/* What this end sends. A record never wraps: it runs on into the slack. */
	alignas(CABLE_LINE) uint8_t ring[CABLE_RING_SIZE + CABLE_MAX_RECORD - CABLE_LINE];

	/* See cable/bypass.h. */
	union {
		struct bypass_grant grant;	/* at a switch's end */
		struct bypass_use use;		/* at a NIC's */
	};
};

struct cable_file {
	_Atomic uint32_t format;
	/* As for an end, except that a tap wants a number of bytes to wait for it. */
	_Atomic uint32_t tap_presence;
	_Atomic uint32_t tap_bell;
	_Atomic uint32_t tap_wanted;
	char bypass_name[48];	/* of the cable that is offered */
	struct cable_end end[2];
};

_Static_assert(sizeof(struct cable_file) == 2116288 && offsetof(struct cable_end, dark) == 200 &&
	       offsetof(struct cable_end, ring) == 256, "the layout is that of CABLE_FORMAT");

#endif /* HW_MODEL_CABLE_LAYOUT_H */
