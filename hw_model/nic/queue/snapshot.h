/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saving and loading a function's queues, but for the events that wait in its EQs. An object is
 * made again by the command that creates it, which checks what it was made from.
 */
#ifndef HW_MODEL_NIC_QUEUE_SNAPSHOT_H
#define HW_MODEL_NIC_QUEUE_SNAPSHOT_H

#include "nic/base/snapshot.h"
#include "nic/queue/queues.h"
#include "nic/queue/rq.h"

void rnic_queues_snapshot(struct nic_snapshot *s, struct nic_queues *queues);
/* The indexes of a ring that has been made. */
void rnic_ring_snapshot(struct nic_snapshot *s, struct nic_ring *ring);
/* The contents of a receive WQE. */
void rnic_receive_snapshot(struct nic_snapshot *s, struct nic_receive *receive);

#endif /* HW_MODEL_NIC_QUEUE_SNAPSHOT_H */
