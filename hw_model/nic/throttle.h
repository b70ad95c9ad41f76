/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pacer with a timer, so that asking whether a frame may start needs no clock. */
#ifndef HW_MODEL_THROTTLE_H
#define HW_MODEL_THROTTLE_H

#include "nic/timer.h"

struct nic_throttle {
	struct pacer pacer;
	struct nic_timer timer;		/* runs while the throttle is shut */
};

/* @opened, which is optional, is called when a wait ends. */
static inline void throttle_init(struct nic_throttle *throttle, nic_timer_fn *opened)
{
	*throttle = (struct nic_throttle){};
	timer_init(&throttle->timer, opened);
}

static inline bool throttle_open(const struct nic_throttle *throttle)
{
	return !timer_running(&throttle->timer);
}

static inline void throttle_clear(struct nic_throttle *throttle)
{
	throttle->pacer = (struct pacer){};
	timer_stop(&throttle->timer);
}

/* As rnic_pacer_charge_line() and rnic_pacer_charge(). */
void throttle_charge_line(struct nic *nic, struct nic_throttle *throttle, size_t len);
void throttle_charge(struct nic *nic, struct nic_throttle *throttle, size_t len, uint32_t kbps);

#endif /* HW_MODEL_THROTTLE_H */
