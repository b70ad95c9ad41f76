// SPDX-License-Identifier: GPL-2.0-or-later
#include "ether.h"

uint8_t frame[FRAME_ROOM];

struct bm_ring *eth_ring(uint32_t id, uint8_t direction)
{
	return drv_create_eth(near, id, direction, direction == RNIC_ETH_TX ? TX_VECTOR : RX_VECTOR,
			      LOG_RING);
}

void produce(struct bm_ring *ring)
{
	host_write(&near->host, RNIC_REG_ETH_PRODUCER(ring->id), ring->producer);
	rig_settle();
}

void arm(struct bm_ring *ring, uint32_t consumer)
{
	host_write(&near->host, RNIC_REG_ETH_ARM(ring->id), consumer);
}

void set_port(uint32_t control)
{
	host_write(&near->host, RNIC_REG_PORT_CONTROL, RNIC_PORT_ENABLE | control);
}

void make_frame(unsigned int tags)
{
	uint8_t *at = frame + 12;

	seeded_fill(frame, sizeof(frame), tags);
	memset(frame, 0xff, 6);
	for (; tags; tags--, at += TAG)
		frame_put(at, TAG, 0x81000000 | TCI);
	frame_put(at, 2, LOCAL_TYPE);
}

struct rnic_tx_desc *queue_frame(struct bm_ring *ring, size_t len, size_t frags)
{
	struct rnic_tx_desc *first = bm_ring_entry(ring, ring->producer);
	struct memory *mem = &near->host.memory;

	for (size_t i = 0; i < frags; i++) {
		size_t start = len * i / frags, piece = len * (i + 1) / frags - start;
		void *data = memcpy(memory_alloc(mem, piece), frame + start, piece);
		struct rnic_tx_desc *desc = bm_ring_entry(ring, ring->producer++);

		*desc = (struct rnic_tx_desc){
			.addr = memory_map(mem, data, piece),
			.length = piece,
			.flags = i == frags - 1 ? RNIC_TX_LAST : 0,
		};
	}
	return first;
}

void assert_tx_status(struct bm_ring *ring, uint8_t status)
{
	rig_settle();
	assert_int_equal(((struct rnic_tx_desc *)bm_ring_entry(ring, ring->producer - 1))->status,
			 status);
}

void assert_on_wire(const uint8_t *bytes, size_t len)
{
	const struct sent_frame *sent = assert_frame(near);

	assert_int_equal(sent->len, len);
	assert_memory_equal(sent->bytes, bytes, len);
}

void assert_transmits(struct bm_ring *ring, size_t len, size_t frags)
{
	queue_frame(ring, len, frags);
	produce(ring);
	assert_tx_status(ring, RNIC_ETH_DONE);
	assert_on_wire(frame, len);
}

void assert_tx_refused(struct bm_ring *ring)
{
	produce(ring);
	assert_tx_status(ring, RNIC_ETH_DONE | RNIC_ETH_ERROR);
	assert_silence(near);
	assert_counter(near, ETH_BAD_DESCRIPTOR, 1);
	assert_transmits(ring, 60, 1);
}

void post_buffers(struct bm_ring *ring, size_t count, size_t size)
{
	struct memory *mem = &near->host.memory;

	while (count--) {
		struct rnic_rx_desc *desc = bm_ring_entry(ring, ring->producer++);

		*desc = (struct rnic_rx_desc){
			.addr = memory_map(mem, memory_alloc(mem, size), size),
			.size = size,
		};
	}
	produce(ring);
}

struct bm_ring *rx_ring(size_t buffers, size_t size)
{
	struct bm_ring *ring = eth_ring(1, RNIC_ETH_RX);

	post_buffers(ring, buffers, size);
	return ring;
}

void arrive(size_t len)
{
	host_receive(&near->host, frame, len);
	rig_settle();
}

const struct rnic_rx_desc *assert_delivered(struct bm_ring *ring, size_t len)
{
	const struct rnic_rx_desc *desc;
	size_t done = 0;

	do {
		desc = bm_ring_entry(ring, ring->consumer++);
		assert_int_equal(desc->status, RNIC_ETH_DONE);
		assert_int_equal(desc->length, len - done < desc->size ? len - done : desc->size);
		assert_memory_equal(memory_at(&near->host.memory, desc->addr, desc->length),
				    frame + done, desc->length);
		done += desc->length;
		assert_int_equal(desc->flags & RNIC_RX_LAST, done == len);
	} while (done < len);
	assert_int_equal(frame_get((const uint8_t *)&desc->csum, 2) % 0xffff,
			 frame_sum(frame + HEADER, len - HEADER) % 0xffff);
	return desc;
}

void assert_not_delivered(struct bm_ring *ring)
{
	assert_int_equal(((struct rnic_rx_desc *)bm_ring_entry(ring, ring->consumer))->status, 0);
}
