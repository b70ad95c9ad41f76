/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bare-metal driver's rings: EQs, CQs, work queues and Ethernet rings. */
#ifndef HW_MODEL_BAREMETAL_QUEUES_H
#define HW_MODEL_BAREMETAL_QUEUES_H

#include <roce_nic/eth.h>
#include <roce_nic/event.h>
#include <roce_nic/ring.h>

#include "baremetal/device.h"

struct bm_ring {
	uint8_t *data;
	uint32_t entries;
	uint32_t producer, consumer;
	uint32_t id;		/* the number of its EQ, CQ, QP, SRQ or Ethernet ring */
	struct bm_device *dev;
	struct rnic_ring_desc desc;
};

static inline void *bm_ring_entry(const struct bm_ring *ring, uint32_t index)
{
	return ring->data + ((size_t)(index & (ring->entries - 1)) << ring->desc.log_stride);
}

/* Only the memory, with @extra bytes after the entries. */
void bm_ring_init(struct bm_ring *ring, struct bm_device *dev, uint32_t id, uint8_t log_entries,
		  uint8_t log_stride, size_t extra);
/* Consumes the next entry of an EQ or CQ, if the card has written it; else returns NULL. */
const void *bm_ring_take(struct bm_ring *ring);
/* Hands the card the WQE at the producer index. @doorbell is that of an SQ, an RQ or an SRQ. */
void bm_ring_post(struct bm_ring *ring, uint32_t doorbell);

void bm_create_eq(struct bm_ring *eq, struct bm_device *dev, uint32_t eqn, uint16_t vector,
		  uint8_t log_entries);
void bm_arm_eq(struct bm_ring *eq);

void bm_create_cq(struct bm_ring *cq, struct bm_device *dev, uint32_t cqn, uint32_t eqn,
		  uint8_t log_entries);
struct rnic_cq_record *bm_cq_record(const struct bm_ring *cq);
void bm_arm_cq(struct bm_ring *cq, bool solicited);
/* Takes a CQE and frees its entry. False if there is none. */
bool bm_poll(struct bm_ring *cq, struct rnic_cqe *cqe);

void bm_create_eth(struct bm_ring *ring, struct bm_device *dev, uint32_t id, uint8_t direction,
		   uint16_t vector, uint8_t log_entries);

#endif /* HW_MODEL_BAREMETAL_QUEUES_H */
