/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Event queues. */
#ifndef HW_MODEL_NIC_QUEUE_EQ_H
#define HW_MODEL_NIC_QUEUE_EQ_H

#include <roce_nic/event.h>

#include "nic/queue/queues.h"
#include "nic/queue/ring.h"
#include "util/list.h"

struct nic_eq {
	struct nic_queues *queues;
	struct nic_ring ring;
	struct list waiting;	/* sources whose events have not fitted yet */
	uint32_t eqn;
	uint32_t users;		/* CQs */
	uint16_t vector;
	bool armed;
};

/* Part of each object that raises events, so that holding one back needs no memory. */
struct nic_event_source {
	struct list node;
	uint32_t id;
	uint32_t pending;	/* a bit for each event type */
};

static inline void event_source_init(struct nic_event_source *source, uint32_t id)
{
	*source = (struct nic_event_source){ .id = id };
	list_init(&source->node);
}

static inline void event_source_cancel(struct nic_event_source *source)
{
	list_remove(&source->node);
	source->pending = 0;
}

void rnic_eq_raise(struct nic_eq *eq, struct nic_event_source *source, enum rnic_event_type type);
void rnic_eq_raise_async(struct nic_queues *queues, struct nic_event_source *source,
			 enum rnic_event_type type);
bool rnic_eq_arm(struct nic_queues *queues, uint32_t eqn, uint32_t consumer);

queues_command_fn rnic_eq_create, rnic_eq_destroy;

#endif /* HW_MODEL_NIC_QUEUE_EQ_H */
