/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When two guests on a switch get a bypass, and when they lose it. See cable/bypass.h. */
#ifndef HW_MODEL_LIVE_BYPASS_H
#define HW_MODEL_LIVE_BYPASS_H

#include "live/guest.h"

/* Follows each update of the fabric. Returns the real time by which to call it again. */
uint64_t bypass_update(struct guest *guests, unsigned int count, uint64_t real_ns);
/* Its frames, and its partner's, go through the switch from now on. */
void bypass_end(struct guest *guest);

#endif /* HW_MODEL_LIVE_BYPASS_H */
