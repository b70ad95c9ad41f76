/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The egress scheduler. Of the priorities that are neither paused nor over their
 * class's rate, ETS picks one, whose flows take turns. Only flows with something
 * to send are listed. Every frame leaves through it but a QP's last ACK, which
 * qp_reset() sends at once, and which is lost if the cable is full.
 */
#ifndef HW_MODEL_SCHED_H
#define HW_MODEL_SCHED_H

#include "dcb/ets.h"
#include "nic/throttle.h"
#include "util/list.h"

/* In place of a priority: traffic that stays in the NIC, which a full cable cannot hold up. */
#define NIC_LOOPBACK		DCB_PRIORITIES
/* Nor may a pause hold up a datagram that is yet to be read, as it may have any priority. */
#define NIC_UNDECIDED		NIC_LOOPBACK

enum flow_result {
	FLOW_IDLE,		/* nothing more to send until sched_wake() */
	FLOW_MORE,
	FLOW_BLOCKED,		/* the cable is full */
};

/* A source of frames: a requester, a responder, a QP's CNPs or a transmit ring. */
struct nic_flow {
	struct list node;
	uint8_t priority;
	/* Sends at most one frame. */
	enum flow_result (*send)(struct nic *nic, struct nic_flow *flow);
};

struct nic_sched {
	struct list ready[DCB_PRIORITIES + 1];
	uint8_t ready_priorities;		/* may name one that has just emptied */
	struct ets ets;
	struct nic_throttle line;
	struct nic_throttle classes[DCB_CLASSES];
	uint8_t limited_classes;		/* those with a maximum rate */
	bool cable_full;
};

void sched_init(struct nic_sched *sched);
/* Takes @ets, and the classes' maximum rates from the registers. */
void sched_configure(struct nic *nic, const struct ets_config *ets);
void sched_wake(struct nic *nic, struct nic_flow *flow);
void sched_set_priority(struct nic *nic, struct nic_flow *flow, uint8_t priority);
bool sched_has_work(const struct nic *nic);
/* Returns how many flows it served. */
unsigned int sched_step(struct nic *nic);
/* Accounts for a frame that has left, against the line and against its class. */
void sched_charge_line(struct nic *nic, size_t len);
void sched_charge_class(struct nic *nic, uint8_t priority, size_t len);

static inline void sched_cancel(struct nic_flow *flow)
{
	list_remove(&flow->node);
}

#endif /* HW_MODEL_SCHED_H */
