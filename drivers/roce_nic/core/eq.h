/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_CORE_EQ_H
#define RNIC_CORE_EQ_H

#include <roce_nic/event.h>

#include "pages.h"

/* One page. Events wait in the device while the ring is full. */
#define RNIC_EQ_LOG_ENTRIES	8

struct rnic_dev;
struct rnic_eq;

/* Runs in the interrupt handler. @type may be unknown, and @id may name no object. */
typedef void rnic_event_fn(struct rnic_eq *eq, u8 type, u32 id);

/* Only its vector's handler reads an event queue, so it needs no lock. */
struct rnic_eq {
	struct rnic_dev *dev;
	struct rnic_kernel_ring mem;
	rnic_event_fn *handler;
	u32 eqn;
};

int rnic_eq_alloc(struct rnic_dev *dev, struct rnic_eq *eq, u32 eqn, rnic_event_fn *handler);
void rnic_eq_free(struct rnic_eq *eq);
int rnic_eq_start(struct rnic_eq *eq, u16 vector);
int rnic_eq_restart(struct rnic_eq *eq, u16 vector);
void rnic_eq_stop(struct rnic_eq *eq);
void rnic_eq_poll(struct rnic_eq *eq);

#endif /* RNIC_CORE_EQ_H */
