// SPDX-License-Identifier: GPL-2.0-or-later
/* The Ethernet rings, with their filters, checksums and tags. */
#include "harness/dcb.h"
#include "harness/ether.h"

TEST(transmits_fragments_over_many_laps)
{
	struct bm_ring *ring = eth_ring(0, RNIC_ETH_TX);
	size_t frames = 0, bytes = 0;

	make_frame(0);
	for (; ring->producer < 3 * ring->entries; frames++) {
		assert_transmits(ring, 1000 + frames, 1 + frames % near->info.max_eth_frags);
		bytes += 1000 + frames;
	}
	assert_counter(near, TX_FRAMES, frames);
	assert_counter(near, TX_BYTES, bytes);
	assert_counter(near, ROCE_TX_PACKETS, 0);
}

TEST(a_ring_waits_only_for_its_oldest_frame)
{
	struct bm_ring *ring = eth_ring(0, RNIC_ETH_TX);

	dcb_set(near, RNIC_REG_PAUSE, 1 << 3);
	make_frame(0);
	queue_frame(ring, 100, 2)->priority = 3;
	produce(ring);
	assert_on_wire(frame, 100);

	peer_pause(1 << 3, LONGEST_PAUSE);
	queue_frame(ring, 101, 1)->priority = 5;
	queue_frame(ring, 102, 1)->priority = 3;
	queue_frame(ring, 103, 1)->priority = 5;
	produce(ring);
	assert_on_wire(frame, 101);
	assert_silence(near);

	peer_pause(1 << 3, 0);
	assert_on_wire(frame, 102);
	assert_on_wire(frame, 103);
	assert_priority_counter(near, 3, TX_BYTES, 100 + 102);
	assert_priority_counter(near, 5, TX_FRAMES, 2);
}

TEST(pads_a_short_frame_with_zeros)
{
	struct bm_ring *ring = eth_ring(0, RNIC_ETH_TX);

	make_frame(0);
	queue_frame(ring, HEADER, 1);
	produce(ring);
	memset(frame + HEADER, 0, 60 - HEADER);
	assert_on_wire(frame, 60);
}

static const struct offload_row {
	const char *name;
	size_t len;
	uint16_t flags;
	bool sums_to_zero;
} offload_rows[] = {
	{ "checksum", 200, RNIC_TX_CSUM, false },
	{ "checksum of an odd length", 201, RNIC_TX_CSUM, false },
	{ "checksum of zero", 200, RNIC_TX_CSUM, true },
	{ "tag", 200, RNIC_TX_VLAN, false },
	{ "both, at the MTU", HEADER + DRV_PORT_MTU, RNIC_TX_CSUM | RNIC_TX_VLAN, false },
};

TEST(offloads)
{
	const size_t start = 35, field = start + 6;
	const struct offload_row *row = *state;
	struct bm_ring *ring = eth_ring(0, RNIC_ETH_TX);
	struct rnic_tx_desc *first;
	size_t len = row->len;
	uint16_t sum;

	make_frame(0);
	if (row->sums_to_zero) {
		frame_put(frame + field, 2, 0);
		frame_put(frame + field, 2, (uint16_t)~frame_sum(frame + start, len - start));
	}
	first = queue_frame(ring, len, 3);
	first->flags = row->flags;
	if (row->flags & RNIC_TX_CSUM) {
		first->csum_start = start;
		first->csum_offset = field - start;
		sum = ~frame_sum(frame + start, len - start);
		frame_put(frame + field, 2, row->sums_to_zero ? 0xffff : sum);
	}
	if (row->flags & RNIC_TX_VLAN) {
		first->vlan_tci = TCI;
		memmove(frame + 12 + TAG, frame + 12, len - 12);
		frame_put(frame + 12, TAG, 0x81000000 | TCI);
		len += TAG;
	}
	produce(ring);
	assert_on_wire(frame, len);
}

static const struct bad_tx_row {
	const char *name;
	size_t len;
	struct poke poke;
} bad_tx_rows[] = {
	{ "runt", HEADER - 1, POKE(rnic_tx_desc, flags, RNIC_TX_LAST) },
	{ "empty", 100, POKE(rnic_tx_desc, length, 0) },
	{ "above the MTU", HEADER + DRV_PORT_MTU + 1, POKE(rnic_tx_desc, flags, RNIC_TX_LAST) },
	{ "above any MTU", 100, POKE(rnic_tx_desc, length, 0xffff) },
	{ "no end", 100, POKE(rnic_tx_desc, flags, 0) },
	{ "unknown flag", 100, POKE(rnic_tx_desc, flags, RNIC_TX_LAST | 0x8000) },
	{ "reserved byte", 100, POKE(rnic_tx_desc, reserved[8], 1) },
	{ "priority 8", 100, POKE(rnic_tx_desc, priority, 8) },
	{ "checksum starts late", 100, POKE(rnic_tx_desc, csum_start, 99) },
	{ "checksum field outside", 100, POKE(rnic_tx_desc, csum_offset, 0xffff) },
};

TEST(refuses_to_transmit)
{
	const struct bad_tx_row *row = *state;
	struct bm_ring *ring = eth_ring(0, RNIC_ETH_TX);
	struct rnic_tx_desc *desc;

	make_frame(0);
	desc = queue_frame(ring, row->len, 1);
	desc->flags |= RNIC_TX_CSUM;
	poke_apply(&row->poke, desc);
	assert_tx_refused(ring);
}

TEST(refuses_too_many_fragments)
{
	struct bm_ring *ring = eth_ring(0, RNIC_ETH_TX);

	make_frame(0);
	queue_frame(ring, 2000, near->info.max_eth_frags + 1);
	assert_tx_refused(ring);
}

TEST(refuses_an_unreadable_fragment)
{
	struct bm_ring *ring = eth_ring(0, RNIC_ETH_TX);
	struct memory *mem = &near->host.memory;

	make_frame(0);
	memory_fault(mem, memory_at(mem, queue_frame(ring, 300, 3)[1].addr, 1), 1, FAULT_READ);
	assert_tx_refused(ring);
}

TEST(waits_for_room_in_the_cable)
{
	struct bm_ring *ring = eth_ring(0, RNIC_ETH_TX);

	make_frame(0);
	near->host.out.capacity = 2;
	near->host.out.stalled = true;
	for (size_t len = 100; len < 110; len++)
		queue_frame(ring, len, 2);
	produce(ring);
	assert_tx_status(ring, 0);
	assert_counter(near, TX_FRAMES, 2);
	near->host.out.stalled = false;
	for (size_t len = 100; len < 110; len++)
		assert_on_wire(frame, len);
	assert_tx_status(ring, RNIC_ETH_DONE);
}

TEST(receives_into_buffers_over_many_laps)
{
	const size_t size = 255, lens[] = { HEADER, 60, size, size + 1, 3 * size, 1001 };
	struct bm_ring *ring = rx_ring(8, size);
	size_t frames = 0;

	make_frame(0);
	for (; ring->consumer < 3 * ring->entries; frames++) {
		arrive(lens[frames % COUNT_OF(lens)]);
		assert_delivered(ring, lens[frames % COUNT_OF(lens)]);
		post_buffers(ring, 8 - (ring->producer - ring->consumer), size);
	}
	assert_counter(near, RX_FRAMES, frames);
}

TEST(writes_data_and_then_status)
{
	struct bm_ring *ring = rx_ring(1, 100);
	struct memory *mem = &near->host.memory;
	const struct rnic_rx_desc *desc;

	make_frame(0);
	mem->recording = true;
	arrive(100);
	desc = assert_delivered(ring, 100);
	assert_last_byte_last(near, desc, sizeof(*desc));
	assert_true(memory_write_rank(mem, &desc->status, 1) >
		    memory_write_rank(mem, memory_at(mem, desc->addr, 100), 100));
}

TEST(strips_the_outer_tag_on_request)
{
	struct bm_ring *ring = rx_ring(8, 64);
	const struct rnic_rx_desc *desc;

	make_frame(2);
	arrive(100);
	assert_int_equal(assert_delivered(ring, 100)->flags, RNIC_RX_LAST);
	set_port(RNIC_PORT_VLAN_STRIP);
	for (size_t len = 100; len > 100 - 2 * TAG; len -= TAG) {
		arrive(len);
		memmove(frame + 12, frame + 12 + TAG, len);
		desc = assert_delivered(ring, len - TAG);
		assert_int_equal(desc->flags, RNIC_RX_LAST | RNIC_RX_VLAN);
		assert_int_equal(desc->vlan_tci, TCI);
	}
	arrive(100);
	assert_int_equal(assert_delivered(ring, 100)->flags, RNIC_RX_LAST);
}

TEST(drops_a_frame_that_lacks_buffers)
{
	const size_t size = 64, most = near->info.max_eth_frags * size;
	struct bm_ring *ring;

	make_frame(0);
	arrive(size);
	ring = rx_ring(2, size);
	arrive(2 * size + 1);
	post_buffers(ring, near->info.max_eth_frags, size);
	arrive(most + 1);
	assert_counter(near, ETH_RX_NO_BUFFER, 3);
	assert_not_delivered(ring);
	arrive(most);
	assert_delivered(ring, most);
}

TEST(marks_an_unwritable_buffer)
{
	struct bm_ring *ring = rx_ring(3, 64);
	const struct rnic_rx_desc *descs = bm_ring_entry(ring, 0);
	struct memory *mem = &near->host.memory;

	make_frame(0);
	memory_fault(mem, memory_at(mem, descs[0].addr, 1), 1, FAULT_WRITE);
	arrive(100);
	assert_int_equal(descs[1].flags, RNIC_RX_LAST);
	assert_int_equal(descs[1].status, RNIC_ETH_DONE | RNIC_ETH_ERROR);
	ring->consumer = 2;
	arrive(60);
	assert_delivered(ring, 60);
}

TEST(receives_on_the_lowest_ring)
{
	struct bm_ring *high = eth_ring(3, RNIC_ETH_RX), *low = rx_ring(2, 64);

	make_frame(0);
	eth_ring(0, RNIC_ETH_TX);
	post_buffers(high, 1, 64);
	arrive(60);
	assert_delivered(low, 60);
	drv_destroy(near, RNIC_CMD_DESTROY_ETH, low->id);
	arrive(61);
	assert_delivered(high, 61);
	assert_not_delivered(low);
}

#define FILTERED_MAC	0x02aabbccddeeULL
#define INVALID_MAC	0x02aabbccdd00ULL
#define OWN_MAC		0x021122334401ULL
#define MULTICAST	0x01005e000001ULL
#define BROADCAST	0xffffffffffffULL
#define OPEN_VLAN	4094
#define UNTAGGED	(-1)

static const struct filter_row {
	const char *name;
	uint64_t dmac;
	int tci;
	uint32_t control;
	bool passes;
} filter_rows[] = {
	{ "broadcast", BROADCAST, UNTAGGED, 0, true },
	{ "in a filter", FILTERED_MAC, UNTAGGED, 0, true },
	{ "last byte differs", FILTERED_MAC ^ 1, UNTAGGED, 0, false },
	{ "in an invalid filter", INVALID_MAC, UNTAGGED, 0, false },
	{ "zero", 0, UNTAGGED, 0, false },
	{ "the port's own", OWN_MAC, UNTAGGED, 0, false },
	{ "multicast", MULTICAST, UNTAGGED, 0, false },
	{ "multicast under ALLMULTI", MULTICAST, UNTAGGED, RNIC_PORT_ALLMULTI, true },
	{ "unicast under ALLMULTI", OWN_MAC, UNTAGGED, RNIC_PORT_ALLMULTI, false },
	{ "any VLAN without the filter", BROADCAST, 7, 0, true },
	{ "untagged", BROADCAST, UNTAGGED, RNIC_PORT_VLAN_FILTER, true },
	{ "priority tag", BROADCAST, 0xe000, RNIC_PORT_VLAN_FILTER, true },
	{ "open VLAN", BROADCAST, 0xe000 | OPEN_VLAN, RNIC_PORT_VLAN_FILTER, true },
	{ "closed VLAN", BROADCAST, OPEN_VLAN - 1, RNIC_PORT_VLAN_FILTER, false },
	{ "open VLAN, wrong MAC", OWN_MAC, OPEN_VLAN, RNIC_PORT_VLAN_FILTER, false },
	{ "promiscuous", INVALID_MAC, 7, RNIC_PORT_VLAN_FILTER | RNIC_PORT_PROMISC, true },
};

static void set_filter(uint32_t index, uint64_t mac, uint32_t valid)
{
	uint64_t lowest_first = 0;

	frame_put((uint8_t *)&lowest_first, 6, mac);
	host_write(&near->host, RNIC_REG_MAC_FILTER_LO(index), (uint32_t)lowest_first);
	host_write(&near->host, RNIC_REG_MAC_FILTER_HI(index), lowest_first >> 32 | valid);
}

TEST(filters)
{
	const struct filter_row *row = *state;
	struct bm_ring *ring = rx_ring(1, 64);

	set_filter(near->info.mac_filters - 1, FILTERED_MAC, RNIC_MAC_FILTER_VALID);
	set_filter(0, INVALID_MAC, RNIC_MAC_FILTER_VALID);
	set_filter(0, INVALID_MAC, 0);
	host_write(&near->host, RNIC_REG_VLAN_FILTER(OPEN_VLAN / 32), 1U << OPEN_VLAN % 32);
	set_port(row->control);

	make_frame(row->tci != UNTAGGED);
	frame_put(frame, 6, row->dmac);
	if (row->tci != UNTAGGED)
		frame_put(frame + HEADER, 2, row->tci);
	arrive(64);
	assert_counter(near, RX_FILTERED, !row->passes);
	if (row->passes)
		assert_delivered(ring, 64);
	else
		assert_not_delivered(ring);
}

TEST(link_local_multicast_is_traced_apart_from_other_drops)
{
	static const uint64_t addresses[] = {
		0x3333ff000001, 0x333300000016, 0x0180c200000e, 0x333300010003, INVALID_MAC,
	};

	set_port(0);
	for (size_t i = 0; i < COUNT_OF(addresses); i++) {
		make_frame(false);
		frame_put(frame, 6, addresses[i]);
		arrive(64);
	}
	assert_counter(near, RX_FILTERED, 5);
	assert_int_equal(near->host.traces[NIC_TRACE_IGNORED], 3);
	assert_int_equal(near->host.traces[NIC_TRACE_DROP], 2);
}

TEST(carries_the_largest_frame_and_no_larger)
{
	struct bm_ring *tx = eth_ring(0, RNIC_ETH_TX), *rx = rx_ring(8, 4096);
	const uint32_t mtus[] = { 68, NIC_MAX_MTU };

	make_frame(2);
	for (size_t i = 0; i < COUNT_OF(mtus); i++) {
		size_t len = HEADER + 2 * TAG + mtus[i];

		host_write(&near->host, RNIC_REG_PORT_MTU, mtus[i]);
		assert_transmits(tx, len, 1);
		arrive(len);
		assert_delivered(rx, len);
		arrive(len + 1);
		arrive(HEADER - 1);
		assert_counter(near, RX_BAD_LENGTH, 2 * (i + 1));
		assert_not_delivered(rx);
	}
}

static const struct down_row {
	const char *name;
	bool link;
	uint32_t control;
} down_rows[] = { { "disabled", true, 0 }, { "no link", false, RNIC_PORT_ENABLE } };

TEST(drops_and_counts_when)
{
	const struct down_row *row = *state;
	struct bm_ring *tx = eth_ring(0, RNIC_ETH_TX), *rx = rx_ring(1, 64);

	make_frame(0);
	host_set_link(&near->host, row->link);
	host_write(&near->host, RNIC_REG_PORT_CONTROL, row->control);
	arrive(60);
	assert_not_delivered(rx);
	queue_frame(tx, 60, 1);
	produce(tx);
	assert_true(((struct rnic_tx_desc *)tx->data)->status & RNIC_ETH_DONE);
	assert_silence(near);
	assert_counter(near, RX_PORT_DOWN, 1);
	assert_counter(near, TX_PORT_DOWN, 1);
}

static const struct direction_row {
	const char *name;
	uint8_t direction;
	unsigned int vector, faults;
} direction_rows[] = {
	{ "transmit", RNIC_ETH_TX, TX_VECTOR, 0 },
	{ "receive", RNIC_ETH_RX, RX_VECTOR, 0 },
}, fault_rows[] = {
	{ "transmit, unreadable", RNIC_ETH_TX, TX_VECTOR, FAULT_READ },
	{ "transmit, unwritable", RNIC_ETH_TX, TX_VECTOR, FAULT_WRITE },
	{ "receive, unreadable", RNIC_ETH_RX, RX_VECTOR, FAULT_READ },
	{ "receive, unwritable", RNIC_ETH_RX, RX_VECTOR, FAULT_WRITE },
};

/* Offers one frame through one descriptor, and returns that descriptor's status. */
static uint8_t use_descriptor(struct bm_ring *ring, uint8_t direction)
{
	const uint8_t *desc = bm_ring_entry(ring, ring->producer);

	make_frame(0);
	if (direction == RNIC_ETH_TX) {
		queue_frame(ring, 60, 1);
		produce(ring);
	} else {
		post_buffers(ring, 1, 60);
		arrive(60);
	}
	return desc[(1U << RNIC_ETH_LOG_STRIDE) - 1];
}

TEST(interrupts_once_for_each_arm)
{
	const struct direction_row *row = *state;
	struct bm_ring *ring = eth_ring(2, row->direction);

	use_descriptor(ring, row->direction);
	assert_interrupts(near, row->vector, 0);
	arm(ring, 0);
	assert_interrupts(near, row->vector, 1);
	arm(ring, 1);
	assert_interrupts(near, row->vector, 1);
	for (int i = 0; i < 2; i++) {
		use_descriptor(ring, row->direction);
		assert_interrupts(near, row->vector, 2);
	}
}

TEST(ignores_a_bad_producer)
{
	const struct direction_row *row = *state;
	struct bm_ring *ring = eth_ring(2, row->direction);

	host_write(&near->host, RNIC_REG_ETH_PRODUCER(ring->id), ring->entries + 1);
	host_write(&near->host, RNIC_REG_ETH_PRODUCER(ring->id), UINT32_MAX);
	host_write(&near->host, RNIC_REG_ETH_PRODUCER(ring->id + 1), 1);
	host_write(&near->host, RNIC_REG_ETH_ARM(ring->id + 1), 0);
	assert_int_equal(near->host.traces[NIC_TRACE_GUEST_ERROR], 4);
	assert_int_equal(use_descriptor(ring, row->direction), RNIC_ETH_DONE);
}

TEST(a_faulty_ring_stops_until_created_again)
{
	const struct direction_row *row = *state;
	struct bm_ring *ring = eth_ring(2, row->direction);

	memory_fault(&near->host.memory, ring->data, 1U << RNIC_ETH_LOG_STRIDE, row->faults);
	assert_int_equal(use_descriptor(ring, row->direction), 0);
	memory_fault(&near->host.memory, NULL, 0, 0);
	assert_int_equal(use_descriptor(ring, row->direction), 0);
	drv_destroy(near, RNIC_CMD_DESTROY_ETH, ring->id);
	ring = eth_ring(2, row->direction);
	assert_int_equal(use_descriptor(ring, row->direction), RNIC_ETH_DONE);
}

/* Offsets are those of an untagged frame. */
static const struct claim_row {
	const char *name;
	enum drv_gid gid;
	size_t offset;
	uint8_t flip;
} claim_rows[] = {
	{ "another MAC", GID_IPV4, 5, 0x80 },
	{ "another IPv4 address", GID_IPV4, 33, 0x80 },
	{ "another IPv6 address", GID_IPV6, 53, 0x80 },
	{ "another VLAN", GID_IPV4_VLAN, 15, 0x01 },
	{ "another UDP port", GID_IPV4, 37, 0x01 },
	{ "TCP", GID_IPV4, 23, 17 ^ 6 },
	{ "TCP over IPv6", GID_IPV6, 20, 17 ^ 6 },
	{ "a later fragment", GID_IPV4, 21, 0x01 },
};

TEST(roce_leaves_to_the_ring)
{
	const struct claim_row *row = *state;
	struct bm_ring *ring = rx_ring(2, 256);
	struct roce packet;
	struct drv_qp *qp;
	size_t len;

	rig_use_gid(row->gid);
	qp = peer_qp();
	set_port(RNIC_PORT_PROMISC);
	packet = peer_packet(qp, WRITE_ONLY, 0, 0, 8);
	len = frame_build(&packet, frame);
	arrive(len);
	assert_not_delivered(ring);

	frame[row->offset] ^= row->flip;
	frame_seal(frame, len);
	arrive(len);
	assert_delivered(ring, len);
	assert_counter(near, ROCE_RX_PACKETS, 1);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(transmits_fragments_over_many_laps),
		CASE(a_ring_waits_only_for_its_oldest_frame),
		CASE(pads_a_short_frame_with_zeros),
		TABLE(offloads, offload_rows),
		TABLE(refuses_to_transmit, bad_tx_rows),
		CASE(refuses_too_many_fragments),
		CASE(refuses_an_unreadable_fragment),
		CASE(waits_for_room_in_the_cable),
		CASE(receives_into_buffers_over_many_laps),
		CASE(writes_data_and_then_status),
		CASE(strips_the_outer_tag_on_request),
		CASE(drops_a_frame_that_lacks_buffers),
		CASE(marks_an_unwritable_buffer),
		CASE(receives_on_the_lowest_ring),
		TABLE(filters, filter_rows),
		CASE(link_local_multicast_is_traced_apart_from_other_drops),
		CASE(carries_the_largest_frame_and_no_larger),
		TABLE(drops_and_counts_when, down_rows),
		TABLE(interrupts_once_for_each_arm, direction_rows),
		TABLE(ignores_a_bad_producer, direction_rows),
		TABLE(a_faulty_ring_stops_until_created_again, fault_rows),
		TABLE(roce_leaves_to_the_ring, claim_rows),
	};

	return cases_run("ethernet", cases, COUNT_OF(cases));
}
