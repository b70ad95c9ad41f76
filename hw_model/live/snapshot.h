/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The whole state of a relay: the magic bytes, a version, the CRC-32 of the plan's text, the
 * fabric, the guests, and a CRC-32 of all that. Those three words are little-endian.
 */
#ifndef HW_MODEL_LIVE_SNAPSHOT_H
#define HW_MODEL_LIVE_SNAPSHOT_H

#include "live/clock.h"

#define RELAY_SNAPSHOT_MAGIC	"rocelink"
/* A change to what any part saves needs the next version, and must still load the earlier ones. */
#define RELAY_SNAPSHOT_VERSION	1

/* Each returns NULL, or the reason for a failure. */

/* For a clock that is frozen. The caller frees the @bytes. */
const char *relay_snapshot_save(struct wall_clock *clock, uint8_t **bytes, size_t *size);
/* Looks only at what surrounds the state. */
const char *relay_snapshot_check(const struct plan *plan, const uint8_t *bytes, size_t size);
/* For a fabric with its guests that has not started. After a failure, it can only be freed. */
const char *relay_snapshot_load(struct wall_clock *clock, const uint8_t *bytes, size_t size);

#endif /* HW_MODEL_LIVE_SNAPSHOT_H */
