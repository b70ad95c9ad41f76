// SPDX-License-Identifier: GPL-2.0-only
/* SENDs and WRITEs on unreliable connections, and into shared receive queues. */
#include <sched.h>

#include "peers.h"

static void exchange_every_kind(const struct link *links, size_t count)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
	};
	static const uint32_t lengths[] = { 0, 1, 4096, 4097, BUFFER_BYTES - 1 };
	size_t turn = 0;

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++)
		for (size_t j = 0; j < ARRAY_SIZE(lengths); j++)
			exchange(&links[turn++ % count], opcodes[i], lengths[j]);
}

PEER_CASE(uc_carries_sends_and_writes)
{
	struct link link = new_link(IBV_QPT_UC);

	exchange_every_kind(&link, 1);
}

PEER_CASE(uc_drops_a_send_that_finds_no_receive)
{
	struct link link = new_link(IBV_QPT_UC);

	run_request(&link, link_request(&link, IBV_WR_SEND, MESSAGE_BYTES));
	run_request(&link, link_request(&link, IBV_WR_RDMA_WRITE, sizeof(uint64_t)));
	while (word_at(link.b.buffer, 0) != word_at(link.incoming, 0))
		sched_yield();
	expect_arrived(&link, 0, sizeof(uint64_t));
	CHECK(cq_is_empty(link.b.cq));
	exchange(&link, IBV_WR_SEND, 2 * MESSAGE_BYTES);
}

/* Message n starts at byte n of the sender's buffer, and has n as its immediate. */
PEER_CASE(uc_loses_only_whole_messages)
{
	enum { MESSAGES = 400, LENGTH = 3 * PAGE_BYTES };
	struct ibv_qp_init_attr_ex init = extended_init_attr(IBV_QPT_UC, new_cq(MESSAGES, NULL));
	struct ibv_mr *recv_mr = port_register(&port, (size_t)MESSAGES * LENGTH, FULL_ACCESS);
	uint32_t received = 0, next = 0;
	struct link link;
	struct ibv_wc wc;

	init.cap.max_recv_wr = MESSAGES;
	link = link_ends(usual_end(IBV_QPT_UC), extended_end(init));
	for (size_t i = 0; i < MESSAGES; i++)
		CHECK_OK(try_receive(&link.b, part_of(recv_mr, i * LENGTH, LENGTH), i));
	meet();
	for (uint32_t i = 0; i < MESSAGES; i++) {
		struct request request = link_request(&link, IBV_WR_SEND_WITH_IMM, LENGTH);

		request.sge.addr += i;
		request.wr.imm_data = i;
		run_request(&link, request);
	}
	meet();

	for (; ibv_poll_cq(link.b.cq, 1, &wc); received++, next = wc.imm_data + 1) {
		CHECK_OK(wc.status);
		CHECK_EQ(wc.wr_id, received);
		CHECK_EQ(wc.byte_len, LENGTH);
		CHECK(wc.imm_data >= next && wc.imm_data < MESSAGES);
		CHECK(!memcmp((uint8_t *)recv_mr->addr + wc.wr_id * LENGTH,
			      link.incoming + wc.imm_data, LENGTH));
	}
	/* Some were lost, and most were not. */
	CHECK(received < next && received > MESSAGES / 2);
}

PEER_CASE(an_srq_serves_rc_and_uc_qps_in_turn)
{
	struct ibv_srq *srq = new_srq(2);
	struct ibv_cq *cq = new_cq(QUEUE_DEPTH, NULL);
	struct link links[3];

	for (size_t i = 0; i < ARRAY_SIZE(links); i++) {
		enum ibv_qp_type type = i ? IBV_QPT_RC : IBV_QPT_UC;

		links[i] = link_ends(usual_end(type), sharing_end(type, srq, cq));
	}
	exchange_every_kind(links, ARRAY_SIZE(links));
}

/* There are fewer entries than messages, so the senders also wait for them to return. */
PEER_CASE(an_srq_serves_many_qps_at_once)
{
	enum { LINKS = 4, EACH = 8, SLOTS = 6, LENGTH = 2 * PAGE_BYTES + 1 };
	struct ibv_mr *recv_mr = port_register(&port, (size_t)SLOTS * LENGTH, FULL_ACCESS);
	struct ibv_cq *cq = new_cq(SLOTS, NULL);
	struct ibv_srq *srq = new_srq(SLOTS);
	size_t arrived[LINKS] = {};
	struct link links[LINKS];

	for (size_t slot = 0; slot < SLOTS; slot++)
		CHECK_OK(try_srq_receive(srq, part_of(recv_mr, slot * LENGTH, LENGTH), slot));
	for (size_t i = 0; i < LINKS; i++)
		links[i] = link_ends(usual_end(IBV_QPT_RC), sharing_end(IBV_QPT_RC, srq, cq));
	for (size_t i = 0; i < (size_t)LINKS * EACH; i++) {
		struct request request = link_request(&links[i % LINKS], IBV_WR_SEND_WITH_IMM,
						      LENGTH);

		request.sge.addr += i / LINKS;
		request.wr.imm_data = i % LINKS;
		CHECK_OK(try_post(&links[i % LINKS].a, &request));
	}

	for (int i = 0; i < LINKS * EACH; i++) {
		struct ibv_wc wc = cq_wait(cq);
		size_t offset = wc.wr_id * LENGTH, from = wc.imm_data;

		CHECK_OK(wc.status);
		CHECK(wc.wr_id < SLOTS && from < LINKS);
		CHECK_EQ(wc.qp_num, links[from].b.qp->qp_num);
		CHECK_EQ(wc.byte_len, LENGTH);
		CHECK(!memcmp((uint8_t *)recv_mr->addr + offset,
			      links[from].incoming + arrived[from]++, LENGTH));
		CHECK_OK(try_srq_receive(srq, part_of(recv_mr, offset, LENGTH), wc.wr_id));
	}
	for (int i = 0; i < LINKS * EACH; i++)
		EXPECT(&links[i % LINKS].a, 0, IBV_WC_SUCCESS);
}
