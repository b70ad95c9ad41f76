/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A function's share of the egress scheduler. On a shared port, the functions take turns within
 * each priority, however many flows each has, and a VF keeps to its maximum rate.
 */
#ifndef HW_MODEL_NIC_PORT_VPORT_SCHED_H
#define HW_MODEL_NIC_PORT_VPORT_SCHED_H

#include "nic/port/vport.h"

void rnic_vport_sched_init(struct nic_vport *vport);
void rnic_vport_wake_grouped(struct nic_vport *vport, struct nic_flow *flow);
void rnic_vport_set_priority(struct nic_vport *vport, struct nic_flow *flow, uint8_t priority);
/* Keeps a VF's flows from sending, while their priorities may be wrong, or lets them go on. */
void rnic_vport_hold(struct nic_vport *vport, bool held);
/* Ends the wait that a maximum rate began, and takes its timer from the card's. */
void rnic_vport_open_throttle(struct nic_vport *vport);

static inline void rnic_vport_wake(struct nic_vport *vport, struct nic_flow *flow)
{
	if (vport->shared)
		rnic_vport_wake_grouped(vport, flow);
	else
		rnic_sched_wake(vport->port, flow);
}

/* The function's flows that wait at @priority. */
static inline struct list *vport_ready(struct nic_vport *vport, uint8_t priority)
{
	return vport->shared ? &vport->groups[priority].ready : &vport->port->sched.ready[priority];
}

#endif /* HW_MODEL_NIC_PORT_VPORT_SCHED_H */
