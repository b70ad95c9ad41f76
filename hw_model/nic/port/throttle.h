/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pacer with a timer, so that asking whether a frame may start needs no clock. */
#ifndef HW_MODEL_NIC_PORT_THROTTLE_H
#define HW_MODEL_NIC_PORT_THROTTLE_H

#include "dcb/line.h"
#include "nic/base/timer.h"

struct rnic_port;

struct nic_throttle {
	struct pacer pacer;
	struct nic_timer timer;		/* runs while the throttle is shut */
};

/* @opened, which is optional, is called when a wait ends. */
static inline void rnic_throttle_init(struct nic_throttle *throttle, nic_timer_fn *opened)
{
	*throttle = (struct nic_throttle){};
	rnic_timer_init(&throttle->timer, opened);
}

static inline bool rnic_throttle_open(const struct nic_throttle *throttle)
{
	return !rnic_timer_running(&throttle->timer);
}

static inline void rnic_throttle_clear(struct nic_throttle *throttle)
{
	throttle->pacer = (struct pacer){};
	rnic_timer_stop(&throttle->timer);
}

/* As rnic_pacer_charge_line() and rnic_pacer_charge(). */
void rnic_throttle_charge_line(struct rnic_port *port, struct nic_throttle *throttle, size_t len);
void rnic_throttle_charge(struct rnic_port *port, struct nic_throttle *throttle, size_t len,
			  uint32_t kbps);

#endif /* HW_MODEL_NIC_PORT_THROTTLE_H */
