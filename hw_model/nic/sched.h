/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The egress scheduler, through which every frame leaves. It picks a traffic
 * class, then one of its priorities, then one of that priority's flows, each
 * in turn. Only flows with something to send are listed.
 */
#ifndef HW_MODEL_SCHED_H
#define HW_MODEL_SCHED_H

#include "nic/nic.h"
#include "util/list.h"

#define NIC_PRIORITIES		8
#define NIC_CLASSES		8
/* In place of a priority: traffic that stays in the NIC, which a full cable cannot hold up. */
#define NIC_LOOPBACK		NIC_PRIORITIES

enum flow_result {
	FLOW_IDLE,		/* nothing more to send until sched_wake() */
	FLOW_MORE,
	FLOW_BLOCKED,		/* the cable is full */
};

/* A source of frames: a requester, a responder or a transmit ring. */
struct nic_flow {
	struct list node;
	uint8_t priority;
	/* Sends at most one frame. */
	enum flow_result (*send)(struct nic *nic, struct nic_flow *flow);
};

struct nic_sched {
	struct list ready[NIC_PRIORITIES + 1];
	uint8_t class_priorities[NIC_CLASSES];	/* a mask for each class */
	uint8_t last_priority[NIC_CLASSES];
	uint8_t last_class;
	uint8_t ready_priorities;		/* may name one that has just emptied */
	bool cable_full;
};

void sched_init(struct nic_sched *sched);
void sched_wake(struct nic *nic, struct nic_flow *flow);
bool sched_has_work(const struct nic_sched *sched);
/* Returns how many flows it served. */
unsigned int sched_step(struct nic *nic);

static inline void sched_cancel(struct nic_flow *flow)
{
	list_remove(&flow->node);
}

#endif /* HW_MODEL_SCHED_H */
