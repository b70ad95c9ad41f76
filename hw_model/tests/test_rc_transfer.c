// SPDX-License-Identifier: GPL-2.0-or-later
/* RC transfers between two NICs, on a cable without faults. */
#include "harness/peer.h"

#include <endian.h>

static const uint8_t opcodes[] = {
	RNIC_WQE_SEND, RNIC_WQE_SEND_IMM, RNIC_WQE_WRITE, RNIC_WQE_WRITE_IMM, RNIC_WQE_READ,
};

static bool takes_receive(uint8_t opcode)
{
	return opcode != RNIC_WQE_WRITE && opcode != RNIC_WQE_READ;
}

/* Checks the completions of the last request and, if it took one, the last receive. */
static void assert_completed(struct pair pair, uint8_t opcode, size_t len)
{
	struct rnic_cqe cqe = assert_sent(pair.a, pair.a->sq->producer - 1, RNIC_WC_SUCCESS);

	assert_int_equal(cqe.opcode, opcode);
	if (opcode == RNIC_WQE_READ)
		assert_int_equal(cqe.byte_len, len);
	if (takes_receive(opcode)) {
		cqe = assert_received(pair.b, pair.b->rq->producer - 1, RNIC_WC_SUCCESS);
		assert_int_equal(cqe.opcode, opcode == RNIC_WQE_WRITE_IMM ? RNIC_CQE_RECV_WRITE :
									    RNIC_CQE_RECV);
		assert_int_equal(cqe.byte_len, len);
		assert_int_equal(cqe.flags, opcode == RNIC_WQE_SEND ? 0 : RNIC_CQE_WITH_IMM);
		assert_int_equal(be32toh(cqe.imm), opcode == RNIC_WQE_SEND ? 0 : DRV_IMM);
	}
	assert_no_completion(pair.a);
	assert_no_completion(pair.b);
}

/* Moves fresh bytes between the same offset of both regions, and checks all that results. */
static void assert_transfer(struct pair pair, uint8_t opcode, size_t offset, size_t len)
{
	struct drv_mr *from = (opcode == RNIC_WQE_READ ? pair.b : pair.a)->mr;
	struct drv_mr *to = (opcode == RNIC_WQE_READ ? pair.a : pair.b)->mr;

	seeded_fill(from->image + offset, len, pair.a->sq->producer);
	memcpy(from->data + offset, from->image + offset, len);
	if (takes_receive(opcode))
		drv_post_recv(pair.b, offset, len);
	drv_post(pair.a, opcode, offset, len);
	assert_completed(pair, opcode, len);
	assert_landed(to, offset, from->image + offset, len);
	assert_image(from);
}

static void assert_every_opcode(struct pair pair, size_t offset, size_t len)
{
	for (size_t i = 0; i < COUNT_OF(opcodes); i++)
		assert_transfer(pair, opcodes[i], offset, len);
}

static const struct path_row {
	const char *name;
	uint8_t log_mtu;
	enum drv_gid gid;
} path_rows[] = {
	{ "256, IPv4", 8, GID_IPV4 },
	{ "512, IPv6", 9, GID_IPV6 },
	{ "1024, IPv4 on a VLAN", 10, GID_IPV4_VLAN },
	{ "2048, IPv4", 11, GID_IPV4 },
	{ "4096, IPv6 on a VLAN", 12, GID_IPV6_VLAN },
	{ "256, v1", 8, GID_V1 },
	{ "4096, v1 on a VLAN", 12, GID_V1_VLAN },
};

TEST(moves_every_size)
{
	const struct path_row *row = *state;
	const size_t mtu = (size_t)1 << row->log_mtu;
	const size_t lens[] = { 0, 1, 2, 3, 4, mtu - 1, mtu, mtu + 1, 2 * mtu, 3 * mtu + 7, 60001 };
	size_t packets = 0;
	struct pair pair;

	rig_use_mtu(row->log_mtu);
	rig_use_gid(row->gid);
	pair = rig_pair(RNIC_QP_RC);
	for (size_t i = 0; i < COUNT_OF(lens); i++) {
		assert_every_opcode(pair, 1 + 13 * i, lens[i]);
		packets += COUNT_OF(opcodes) * (lens[i] ? (lens[i] + mtu - 1) / mtu : 1);
	}
	assert_int_equal(drv_query(pair.a).sq_psn, (NEAR_FIRST_PSN + packets) & RNIC_PSN_MASK);
	assert_int_equal(drv_query(pair.b).rq_psn, (NEAR_FIRST_PSN + packets) & RNIC_PSN_MASK);
	assert_counter(far, RX_WRITE_REQUESTS, 2 * COUNT_OF(lens));
	rig_wait(LONG_WAIT_NS);
	assert_counter(near, RETRANSMITTED, 0);
	assert_counter(near, ACK_TIMEOUT, 0);
}

TEST(puts_its_address_vector_in_each_frame)
{
	const struct path_row *row = *state;
	const bool v1 = near->gids[row->gid].type == RNIC_GID_ROCE_V1;
	struct rnic_av *av = &near->attr.av;
	const struct sent_frame *frame;
	uint8_t expected[FRAME_ROOM];
	struct roce packet;
	struct pair pair;

	*av = (struct rnic_av){
		.flow_label = 0x12345, .traffic_class = 106, .hop_limit = 9, .sl = 5,
	};
	rig_use_gid(row->gid);
	pair = rig_pair(RNIC_QP_RC);
	assert_transfer(pair, RNIC_WQE_WRITE_IMM, 5, 3);
	frame = assert_frame(near);
	if (!v1)
		assert_in_range(frame->roce.source_port, 0xc000, 0xffff);

	packet = (struct roce){
		.tagged = row->gid >= GID_IPV4_VLAN, .tci = 5 << 13 | DRV_VLAN, .v1 = v1,
		.traffic_class = 106, .hop_limit = 9, .flow_label = 0x12345,
		.source_port = frame->roce.source_port,
		.opcode = WRITE_ONLY_IMM, .migrated = true, .ack_request = true, .pkey = 0xffff,
		.dest_qpn = pair.b->qpn, .psn = NEAR_FIRST_PSN,
		.addr = pair.b->mr->addr + 5, .rkey = pair.b->mr->key, .dma_len = 3, .imm = DRV_IMM,
		.payload = pair.a->mr->data + 5, .len = 3,
	};
	memcpy(packet.dmac, far->mac, sizeof(packet.dmac));
	memcpy(packet.smac, near->mac, sizeof(packet.smac));
	memcpy(packet.dgid, far->gids[row->gid].gid, sizeof(packet.dgid));
	memcpy(packet.sgid, near->gids[row->gid].gid, sizeof(packet.sgid));
	assert_int_equal(frame->len, frame_build(&packet, expected));
	assert_memory_equal(frame->bytes, expected, frame->len);

	assert_counter(near, ROCE_TX_PACKETS, 1);
	assert_counter(near, TX_BYTES, frame->len);
	assert_counter(near, ROCE_TX_BYTES, frame->len);
	assert_counter(far, ROCE_RX_PACKETS, 1);
	assert_counter(far, ROCE_RX_BYTES, frame->len);
}

TEST(loops_back_without_the_port)
{
	const struct path_row *row = *state;
	struct drv_qp *self;

	rig_use_mtu(row->log_mtu);
	rig_use_gid(row->gid);
	assert_every_opcode(rig_connect(drv_create_qp(near, RNIC_QP_RC),
					drv_create_qp(near, RNIC_QP_RC)), 3, 60001);

	host_set_link(&near->host, false);
	host_write(&near->host, RNIC_REG_PORT_CONTROL, 0);
	near->host.out.capacity = 0;
	self = drv_create_qp(near, RNIC_QP_RC);
	rig_connect(self, self);
	self->remote_addr += 10000;
	drv_post(self, RNIC_WQE_WRITE, 0, 9000);
	assert_sent(self, 0, RNIC_WC_SUCCESS);
	assert_landed(self->mr, 10000, self->mr->image, 9000);

	assert_silence(near);
	assert_counter(near, TX_FRAMES, 0);
	assert_counter(near, ROCE_RX_PACKETS, drv_counter(near, RNIC_CNT_ROCE_TX_PACKETS));
}

/* The data starts this far before an edge between two pages. */
#define LEAD	5000

static const struct layout_row {
	const char *name;
	struct layout layout;
} layout_rows[] = {
	{ "contiguous", { 12, 0, 77, 0 } },
	{ "4 KiB, 1 level, its end", { 12, 1, 0, (1ULL << 21) - 0x10000 } },
	{ "4 KiB, 2 levels", { 12, 2, 4095, (3ULL << 21) - LEAD } },
	{ "4 KiB, 3 levels", { 12, 3, 1, (3ULL << 30) - LEAD } },
	{ "2 MiB, 1 level", { 21, 1, (1U << 21) - LEAD, 0 } },
	{ "2 MiB, 2 levels", { 21, 2, 0, (5ULL << 30) - LEAD } },
	{ "2 MiB, 3 levels", { 21, 3, 9, (5ULL << 30) - LEAD } },
	{ "1 GiB, 1 level", { 30, 1, (1U << 30) - LEAD, 0 } },
	{ "1 GiB, 2 levels", { 30, 2, (1U << 30) - LEAD, 511ULL << 30 } },
	{ "1 GiB, 3 levels", { 30, 3, 0, (7ULL << 30) - LEAD } },
};

TEST(walks_page_tables)
{
	const struct layout_row *row = *state;

	near->shape.region_layout = row->layout;
	far->shape.region_layout = row->layout;
	assert_every_opcode(rig_pair(RNIC_QP_RC), 0, near->shape.region_size);
}

TEST(ignores_address_bits_below_a_page)
{
	struct pair pair = rig_pair(RNIC_QP_RC);
	__le64 *table = (__le64 *)memory_at(&far->host.memory, pair.b->mr->pages.root,
					    RNIC_PAGE_SIZE);

	require(table);
	for (size_t i = 0; i < RNIC_TABLE_ENTRIES; i++)
		table[i] |= RNIC_PAGE_SIZE - 1;
	assert_every_opcode(pair, 0, 10000);
}

TEST(moves_more_than_a_window)
{
	rig_use_mtu(RNIC_MIN_LOG_MTU);
	near->shape.region_size = 1500000;
	far->shape.region_size = 1500000;
	assert_every_opcode(rig_pair(RNIC_QP_RC), 0, 1500000);
	assert_counter(near, RETRANSMITTED, 0);
}

#define HUGE_SHIFT	21
#define HUGE_PAGE	((size_t)1 << HUGE_SHIFT)

/* A region of the largest message, in which every page but the last is the same memory. */
static struct drv_qp *qp_with_aliased_pages(void)
{
	struct memory *mem = &near->host.memory;
	__le64 *root, *low = memory_alloc(mem, RNIC_PAGE_SIZE), *high;
	struct drv_qp *qp;

	near->shape.region_size = 2 * HUGE_PAGE;
	near->shape.region_layout =
		(struct layout){ HUGE_SHIFT, 2, 0, RNIC_MAX_MESSAGE - 2 * HUGE_PAGE };
	qp = drv_create_qp(near, RNIC_QP_RC);
	qp->mr->addr -= near->shape.region_layout.hole;

	root = (__le64 *)memory_at(mem, qp->mr->pages.root, RNIC_PAGE_SIZE);
	require(root);
	root[0] = memory_map(mem, low, RNIC_PAGE_SIZE);
	high = (__le64 *)memory_at(mem, root[1], RNIC_PAGE_SIZE);
	require(high);
	for (size_t i = 0; i < RNIC_TABLE_ENTRIES; i++) {
		low[i] = high[RNIC_TABLE_ENTRIES - 2];
		if (!high[i])
			high[i] = low[i];
	}
	return qp;
}

TEST(moves_2_gib_in_one_message)
{
	struct drv_qp *first;
	struct pair pair;

	rig_use_mtu(RNIC_MAX_LOG_MTU);
	first = qp_with_aliased_pages();
	pair = rig_connect(first, qp_with_aliased_pages());
	drv_post_recv(pair.b, 0, RNIC_MAX_MESSAGE);
	drv_post(pair.a, RNIC_WQE_SEND, 0, RNIC_MAX_MESSAGE);
	assert_completed(pair, RNIC_WQE_SEND, RNIC_MAX_MESSAGE);
	assert_landed(pair.b->mr, 0, pair.a->mr->image, 2 * HUGE_PAGE);
	assert_int_equal(drv_query(pair.b).rq_psn,
			 (NEAR_FIRST_PSN + (RNIC_MAX_MESSAGE >> RNIC_MAX_LOG_MTU)) & RNIC_PSN_MASK);
}

TEST(takes_inline_data_from_the_entry)
{
	const size_t lens[] = { 0, 1, 65, near->info.max_inline };
	struct pair pair;

	/* The smallest MTU splits the largest inline message. */
	rig_use_mtu(RNIC_MIN_LOG_MTU);
	pair = rig_pair(RNIC_QP_RC);
	for (size_t i = 0; i < 4 * COUNT_OF(lens); i++) {
		uint8_t opcode = opcodes[i / COUNT_OF(lens)];
		size_t len = lens[i % COUNT_OF(lens)];
		struct send_entry entry = drv_request(pair.a, opcode, 9, 0);

		drv_make_inline(&entry, peer_data(i), len);
		if (takes_receive(opcode))
			drv_post_recv(pair.b, 9, len);
		drv_post_entry(pair.a, &entry);
		assert_completed(pair, opcode, len);
		assert_landed(pair.b->mr, 9, peer_data(i), len);
	}
}

/* Cuts @len bytes into @count pieces that lie in falling order; every fifth is empty. */
static void scatter(struct rnic_sge *sges, const struct drv_mr *mr, size_t count, size_t len)
{
	for (size_t i = 0; i < count; i++) {
		size_t piece = i == count - 1 ? len : i % 5 == 1 ? 0 : 1 + 53 * i % 400;
		size_t offset = i == count - 1 ? 0 : 8000 + 2001 * (count - 1 - i);

		sges[i] = piece ? drv_sge(mr, offset, piece) : (struct rnic_sge){ 0 };
		len -= piece;
	}
}

static void copy_pieces(const struct rnic_sge *sges, size_t count, struct drv_mr *mr,
			uint8_t *flat, bool into_region)
{
	for (size_t i = 0; i < count; flat += sges[i++].length) {
		uint8_t *piece = mr->image + (sges[i].length ? sges[i].addr - mr->addr : 0);

		memcpy(into_region ? piece : flat, into_region ? flat : piece, sges[i].length);
	}
}

TEST(gathers_and_scatters)
{
	const size_t count = near->info.max_sge;
	struct pair pair = rig_pair(RNIC_QP_RC);
	struct send_entry entry = drv_request(pair.a, RNIC_WQE_SEND, 0, 0);
	struct recv_entry receive = drv_receive(pair.b, 0, 0);
	uint8_t flat[7777];

	entry.wqe.num_sge = count;
	scatter(entry.sge, pair.a->mr, count, sizeof(flat));
	receive.wqe.num_sge = count - 3;
	scatter(receive.sge, pair.b->mr, count - 3, sizeof(flat));
	drv_post_recv_entry(pair.b, &receive);
	drv_post_entry(pair.a, &entry);
	assert_completed(pair, RNIC_WQE_SEND, sizeof(flat));
	copy_pieces(entry.sge, count, pair.a->mr, flat, false);
	copy_pieces(receive.sge, count - 3, pair.b->mr, flat, true);
	assert_image(pair.b->mr);

	entry.wqe.opcode = RNIC_WQE_WRITE;
	drv_post_entry(pair.a, &entry);
	assert_completed(pair, RNIC_WQE_WRITE, sizeof(flat));
	assert_landed(pair.b->mr, 0, flat, sizeof(flat));

	entry.wqe.opcode = RNIC_WQE_READ;
	entry.wqe.rdma.addr += 50000;
	drv_post_entry(pair.a, &entry);
	assert_completed(pair, RNIC_WQE_READ, sizeof(flat));
	copy_pieces(entry.sge, count, pair.a->mr, pair.b->mr->image + 50000, true);
	assert_image(pair.a->mr);
}

TEST(works_on_the_smallest_rings)
{
	struct node *const nodes[] = { near, far };
	struct pair pair;

	for (size_t i = 0; i < COUNT_OF(nodes); i++) {
		nodes[i]->shape.log_wqes = 0;
		nodes[i]->shape.log_cqes = 0;
		nodes[i]->shape.log_send_stride = RNIC_SEND_MIN_LOG_STRIDE;
		nodes[i]->shape.log_recv_stride = RNIC_RECV_MIN_LOG_STRIDE;
		nodes[i]->host.budget = 1;
		nodes[i]->host.out.capacity = 1;
	}
	pair = rig_pair(RNIC_QP_RC);
	assert_every_opcode(pair, 0, 5000);
	assert_every_opcode((struct pair){ pair.b, pair.a }, 0, 5000);
}

TEST(completes_only_what_is_signalled)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	for (uint32_t lap = 1; lap <= 3; lap++) {
		while (pair.a->sq->producer < lap * pair.a->sq->entries - 1) {
			uint8_t opcode = pair.a->sq->producer % 3 ? RNIC_WQE_WRITE : RNIC_WQE_READ;
			struct send_entry entry = drv_request(pair.a, opcode, 100, 8);

			entry.wqe.flags = 0;
			drv_post_entry(pair.a, &entry);
		}
		assert_no_completion(pair.a);
		drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
		assert_completed(pair, RNIC_WQE_WRITE, 8);
	}
	assert_counter(far, RX_READ_REQUESTS, 31);
	assert_counter(far, RX_WRITE_REQUESTS, 65);
}

TEST(empty_requests_need_no_key_and_take_one_psn)
{
	struct pair pair = rig_pair(RNIC_QP_RC);
	uint32_t receives = 0;

	for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
		struct send_entry empty = { .wqe = { opcodes[i], RNIC_WQE_SIGNALED } };
		struct recv_entry receive = { .wqe.tag = drv_tag(pair.b->rq->producer) };

		if (takes_receive(opcodes[i]))
			drv_post_recv_entry(pair.b, &receive);
		drv_post(pair.a, RNIC_WQE_WRITE, 10 * i, 10);
		drv_post_entry(pair.a, &empty);
	}
	for (uint32_t i = 0; i < pair.a->sq->producer; i++)
		assert_sent(pair.a, i, RNIC_WC_SUCCESS);
	while (receives < pair.b->rq->producer)
		assert_int_equal(assert_received(pair.b, receives++, RNIC_WC_SUCCESS).byte_len, 0);
	assert_landed(pair.b->mr, 0, pair.a->mr->image, 10 * COUNT_OF(opcodes));
	assert_int_equal(drv_query(pair.b).rq_psn,
			 (NEAR_FIRST_PSN + pair.a->sq->producer) & RNIC_PSN_MASK);
}

static const struct order_row {
	const char *name;
	uint8_t opcode;
	size_t len;
} order_rows[] = {
	{ "short SEND", RNIC_WQE_SEND, 2 }, { "long SEND", RNIC_WQE_SEND, 5000 },
	{ "short WRITE", RNIC_WQE_WRITE, 8 }, { "long WRITE", RNIC_WQE_WRITE_IMM, 4 * PATH_MTU },
	{ "short READ", RNIC_WQE_READ, 64 }, { "long READ", RNIC_WQE_READ, 5000 },
};

TEST(writes_the_last_byte_last_and_then_completes)
{
	const struct order_row *row = *state;
	struct pair pair = rig_pair(RNIC_QP_RC);
	struct drv_qp *target = row->opcode == RNIC_WQE_READ ? pair.a : pair.b;
	const uint8_t *cqe = (target == pair.a ? target->send_cq : target->recv_cq)->data;
	struct memory *mem = &target->node->host.memory;

	mem->recording = true;
	assert_transfer(pair, row->opcode, 0, row->len);
	assert_last_byte_last(target->node, target->mr->data, row->len);
	if (row->opcode == RNIC_WQE_WRITE)
		return;
	assert_last_byte_last(target->node, cqe, sizeof(struct rnic_cqe));
	assert_true(memory_write_rank(mem, cqe, sizeof(struct rnic_cqe)) >
		    memory_write_rank(mem, target->mr->data, row->len));
}

TEST(a_fence_makes_a_write_carry_what_was_read)
{
	struct pair pair = rig_pair(RNIC_QP_RC);
	struct send_entry write = drv_request(pair.a, RNIC_WQE_WRITE, 0, 5000);

	write.wqe.flags |= RNIC_WQE_FENCE;
	write.wqe.rdma.addr += 10000;
	drv_post(pair.a, RNIC_WQE_READ, 0, 5000);
	drv_post_entry(pair.a, &write);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_sent(pair.a, 1, RNIC_WC_SUCCESS);
	assert_landed(pair.b->mr, 10000, pair.b->mr->image, 5000);
}

static const struct mismatch_row {
	const char *name;
	uint8_t near_log_mtu, far_log_mtu, opcode, status;
} mismatch_rows[] = {
	{ "SEND, 4096 to 1024", 12, 10, RNIC_WQE_SEND, RNIC_WC_REM_INV_REQ_ERR },
	{ "SEND, 1024 to 4096", 10, 12, RNIC_WQE_SEND, RNIC_WC_REM_INV_REQ_ERR },
	{ "WRITE, 4096 to 1024", 12, 10, RNIC_WQE_WRITE, RNIC_WC_REM_INV_REQ_ERR },
	{ "WRITE, 1024 to 4096", 10, 12, RNIC_WQE_WRITE, RNIC_WC_REM_INV_REQ_ERR },
	{ "READ, 4096 from 1024", 12, 10, RNIC_WQE_READ, RNIC_WC_LOC_LEN_ERR },
	{ "READ, 1024 from 4096", 10, 12, RNIC_WQE_READ, RNIC_WC_LOC_LEN_ERR },
};

TEST(an_mtu_mismatch_fails_only_large_messages)
{
	const struct mismatch_row *row = *state;
	struct pair pair;

	near->attr.log_mtu = row->near_log_mtu;
	far->attr.log_mtu = row->far_log_mtu;
	pair = rig_pair(RNIC_QP_RC);
	assert_every_opcode(pair, 0, 512);
	drv_post_recv(pair.b, 0, 8192);
	drv_post(pair.a, row->opcode, 0, 8192);
	assert_sent(pair.a, COUNT_OF(opcodes), row->status);
	assert_counter(near, REQ_CQE_ERROR, 1);
	assert_counter(far, RESP_INVALID_REQUEST, row->opcode != RNIC_WQE_READ);
	assert_image(pair.a->mr);
	assert_image(pair.b->mr);
}

TEST(a_full_cable_loses_nothing_and_is_shared)
{
	struct pair pairs[3];
	size_t last_start = 0, first_end = SIZE_MAX;
	const struct sent_frame *frame;

	near->host.out.capacity = 2;
	near->host.out.stalled = true;
	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		pairs[i] = rig_pair(RNIC_QP_RC);
	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		drv_post(pairs[i].a, RNIC_WQE_WRITE, 0, 64 * PATH_MTU);
	assert_counter(near, TX_FRAMES, 2);

	near->host.out.stalled = false;
	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		assert_sent(pairs[i].a, 0, RNIC_WC_SUCCESS);
		assert_landed(pairs[i].b->mr, 0, pairs[i].a->mr->image, 64 * PATH_MTU);
	}
	assert_counter(near, TX_FRAMES, 64 * COUNT_OF(pairs));
	while ((frame = link_read_log(&near->host.out))) {
		if (frame->roce.opcode == WRITE_FIRST)
			last_start = frame->number;
		if (frame->roce.opcode == WRITE_LAST && first_end == SIZE_MAX)
			first_end = frame->number;
	}
	assert_true(last_start < first_end);
}

TEST(one_run_keeps_to_its_budget)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	drv_post(pair.a, RNIC_WQE_WRITE, 0, 60 * PATH_MTU);
	assert_int_equal(near->host.out.sent, 0);
	assert_true(rnic_card_run(near->host.card, 5));
	assert_in_range(near->host.out.sent, 1, 5);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(moves_every_size, path_rows),
		TABLE(puts_its_address_vector_in_each_frame, path_rows),
		TABLE(loops_back_without_the_port, path_rows),
		TABLE(walks_page_tables, layout_rows),
		CASE(ignores_address_bits_below_a_page),
		CASE(moves_more_than_a_window),
		CASE(moves_2_gib_in_one_message),
		CASE(takes_inline_data_from_the_entry),
		CASE(gathers_and_scatters),
		CASE(works_on_the_smallest_rings),
		CASE(completes_only_what_is_signalled),
		CASE(empty_requests_need_no_key_and_take_one_psn),
		TABLE(writes_the_last_byte_last_and_then_completes, order_rows),
		CASE(a_fence_makes_a_write_carry_what_was_read),
		TABLE(an_mtu_mismatch_fails_only_large_messages, mismatch_rows),
		CASE(a_full_cable_loses_nothing_and_is_shared),
		CASE(one_run_keeps_to_its_budget),
	};

	return cases_run("rc_transfer", cases, COUNT_OF(cases));
}
