/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sending and receiving frames on a cable. */
#ifndef HW_MODEL_CABLE_RING_H
#define HW_MODEL_CABLE_RING_H

#include "cable/cable.h"

/* A cable is short, both ways, while either end wants it so. */
void rnic_cable_shorten(struct cable *cable, bool wanted);
bool rnic_cable_is_short(const struct cable *cable);
bool rnic_cable_far_wants_short(const struct cable *cable);

/*
 * Sending. Returns room for CABLE_MAX_FRAME bytes, or NULL for a full cable, in
 * which case CABLE_ROOM follows. Frames wait for an end that has yet to come,
 * and vanish once it has left.
 */
uint8_t *rnic_cable_reserve(struct cable *cable);
/* Sends the first @len bytes, at least one, of the last rnic_cable_reserve(). */
void rnic_cable_send(struct cable *cable, size_t len);
/* Its halves. The second waits for the other end's cache, so a batch does it once. */
void rnic_cable_append(struct cable *cable, size_t len);
void rnic_cable_publish(struct cable *cable);
/*
 * True if a short cable has taken a window while older frames lie unread. One
 * may be a pause, so a sender that obeys pauses receives before it goes on.
 */
bool rnic_cable_must_listen(struct cable *cable);

/* Receiving. The oldest frame, which its sender can still write, or NULL. A NIC must consume it. */
const uint8_t *rnic_cable_peek(struct cable *cable, size_t *len);
/* Frees the frame of the last rnic_cable_peek(). */
void rnic_cable_consume(struct cable *cable);

#endif /* HW_MODEL_CABLE_RING_H */
