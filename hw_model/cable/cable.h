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
 * is in flight, and a sender heeds rnic_cable_must_listen() within two more. If the
 * way back is full, it takes as much again to get the pause in, and the receiver
 * may read a window before each attempt.
 */
#define CABLE_DELAY_BYTES	(8 * (CABLE_WINDOW + CABLE_MAX_FRAME))
/* How often to call rnic_cable_probe(). */
#define CABLE_PROBE_MS		500
#define CABLE_FOREVER		(-1)

enum cable_event {
	CABLE_FRAMES	= 1,
	CABLE_ROOM	= 2,
};

struct cable;

#endif /* HW_MODEL_CABLE_H */
