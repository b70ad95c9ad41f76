// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>

#include "baremetal/queues.h"

void bm_ring_init(struct bm_ring *ring, struct bm_device *dev, uint32_t id, uint8_t log_entries,
		  uint8_t log_stride, size_t extra)
{
	*ring = (struct bm_ring){
		.entries = 1U << log_entries,
		.id = id,
		.dev = dev,
		.desc.log_entries = log_entries,
		.desc.log_stride = log_stride,
	};
	ring->data = dev->ops->dma_alloc(dev, ((size_t)ring->entries << log_stride) + extra, false,
					 &ring->desc.pages);
}

const void *bm_ring_take(struct bm_ring *ring)
{
	const uint8_t *entry = bm_ring_entry(ring, ring->consumer);

	if (entry[(1U << ring->desc.log_stride) - 1] != rnic_phase(ring->consumer, ring->entries))
		return NULL;
	ring->consumer++;
	return entry;
}

void bm_ring_post(struct bm_ring *ring, uint32_t doorbell)
{
	bm_doorbell(ring->dev, doorbell, rnic_doorbell(ring->id, ++ring->producer));
}

void bm_create_eq(struct bm_ring *eq, struct bm_device *dev, uint32_t eqn, uint16_t vector,
		  uint8_t log_entries)
{
	struct rnic_cmd_create_eq in = { .eqn = htole32(eqn), .vector = htole16(vector) };

	bm_ring_init(eq, dev, eqn, log_entries, RNIC_EQE_LOG_STRIDE, 0);
	in.ring = eq->desc;
	bm_must(dev, RNIC_CMD_CREATE_EQ, &in, sizeof(in));
}

void bm_arm_eq(struct bm_ring *eq)
{
	bm_write(eq->dev, RNIC_REG_EQ_ARM(eq->id), eq->consumer);
}

void bm_create_cq(struct bm_ring *cq, struct bm_device *dev, uint32_t cqn, uint32_t eqn,
		  uint8_t log_entries)
{
	struct rnic_cmd_create_cq in = {
		.cqn = htole32(cqn),
		.eqn = htole32(eqn),
		.doorbell_page = htole32(dev->doorbell_page),
	};

	bm_ring_init(cq, dev, cqn, log_entries, RNIC_CQE_LOG_STRIDE, sizeof(struct rnic_cq_record));
	in.ring = cq->desc;
	bm_must(dev, RNIC_CMD_CREATE_CQ, &in, sizeof(in));
}

struct rnic_cq_record *bm_cq_record(const struct bm_ring *cq)
{
	return (struct rnic_cq_record *)((struct rnic_cqe *)cq->data + cq->entries);
}

void bm_arm_cq(struct bm_ring *cq, bool solicited)
{
	bm_doorbell(cq->dev, RNIC_DB_ARM_CQ,
		    rnic_doorbell(cq->id, cq->consumer) | (solicited ? RNIC_DB_SOLICITED : 0));
}

bool bm_poll(struct bm_ring *cq, struct rnic_cqe *cqe)
{
	const struct rnic_cqe *entry = bm_ring_take(cq);

	if (!entry)
		return false;
	*cqe = *entry;
	bm_cq_record(cq)->consumer = htole32(cq->consumer);
	return true;
}

void bm_create_eth(struct bm_ring *ring, struct bm_device *dev, uint32_t id, uint8_t direction,
		   uint16_t vector, uint8_t log_entries)
{
	struct rnic_cmd_create_eth in = {
		.id = htole32(id), .vector = htole16(vector), .direction = direction,
	};

	bm_ring_init(ring, dev, id, log_entries, RNIC_ETH_LOG_STRIDE, 0);
	in.ring = ring->desc;
	bm_must(dev, RNIC_CMD_CREATE_ETH, &in, sizeof(in));
}
