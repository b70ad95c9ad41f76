// SPDX-License-Identifier: GPL-2.0-only
/* Compare-and-swap, fetch-and-add, ATOMIC WRITE and FLUSH. */
#include "peers.h"

/* No two bytes are alike, so a wrong byte order shows. */
#define FIRST_VALUE	0x0123456789abcdefULL
#define SECOND_VALUE	0xf1e2d3c4b5a69788ULL
#define WORD		sizeof(uint64_t)

static struct link link_holding(uint64_t value)
{
	struct link link = new_link(IBV_QPT_RC);

	memcpy(link.b.buffer, &value, WORD);
	meet();
	return link;
}

/* Returns the old value. */
static uint64_t operate(const struct link *link, enum ibv_wr_opcode opcode, uint64_t compare_add,
			uint64_t swap)
{
	struct ibv_wc wc = run_request(link, atomic_request(link, opcode, compare_add, swap));

	CHECK_EQ(wc.opcode,
		 opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD);
	CHECK_EQ(wc.byte_len, WORD);
	return word_at(link->a.buffer, 0);
}

static void expect_holding(const struct link *link, uint64_t value)
{
	meet();
	CHECK_EQ(word_at(link->b.buffer, 0), value);
	CHECK(is_guard(link->b.buffer + WORD, BUFFER_BYTES - WORD));
	meet();
}

PEER_CASE(compare_and_swap_swaps_only_on_a_match)
{
	struct link link = link_holding(FIRST_VALUE);

	for (int bit = 0; bit < 64; bit += 63)
		CHECK_EQ(operate(&link, IBV_WR_ATOMIC_CMP_AND_SWP, FIRST_VALUE ^ 1ULL << bit, 0),
			 FIRST_VALUE);
	expect_holding(&link, FIRST_VALUE);
	CHECK_EQ(operate(&link, IBV_WR_ATOMIC_CMP_AND_SWP, FIRST_VALUE, SECOND_VALUE), FIRST_VALUE);
	expect_holding(&link, SECOND_VALUE);
}

PEER_CASE(fetch_and_add_carries_and_wraps)
{
	struct link link = link_holding(FIRST_VALUE);

	CHECK_EQ(operate(&link, IBV_WR_ATOMIC_FETCH_AND_ADD, SECOND_VALUE, 0), FIRST_VALUE);
	expect_holding(&link, FIRST_VALUE + SECOND_VALUE);
	CHECK_EQ(operate(&link, IBV_WR_ATOMIC_FETCH_AND_ADD, -SECOND_VALUE, 0),
		 FIRST_VALUE + SECOND_VALUE);
	expect_holding(&link, FIRST_VALUE);
}

/*
 * The QPs draw tickets from one shared word by adding, and each counts up a word of its
 * own by swapping. A request that ran twice would skip a ticket, or return a later count.
 */
PEER_CASE(every_atomic_runs_exactly_once)
{
	enum { LINKS = 4, ROUNDS = 6, PAIRS = QUEUE_DEPTH / 2, TICKETS = LINKS * ROUNDS * PAIRS };
	bool drawn[TICKETS] = {};
	struct link links[LINKS];

	for (size_t i = 0; i < LINKS; i++) {
		links[i] = new_link(IBV_QPT_RC);
		links[i].peer.addr = links[0].peer.addr;
		links[i].peer.rkey = links[0].peer.rkey;
	}
	memset(links[0].b.buffer, 0, (1 + LINKS) * WORD);
	meet();

	for (uint64_t round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < (size_t)LINKS * PAIRS; i++) {
			const struct link *link = &links[i % LINKS];
			uint64_t pair = i / LINKS, count = round * PAIRS + pair;
			struct request add = atomic_request(link, IBV_WR_ATOMIC_FETCH_AND_ADD, 1,
							    0);
			struct request swap = atomic_request(link, IBV_WR_ATOMIC_CMP_AND_SWP, count,
							     count + 1);

			add.sge.addr += 2 * pair * WORD;
			swap.sge.addr = add.sge.addr + WORD;
			swap.wr.wr_id = 1;
			swap.wr.wr.atomic.remote_addr += (1 + i % LINKS) * WORD;
			CHECK_OK(try_post(&link->a, &add));
			CHECK_OK(try_post(&link->a, &swap));
		}
		for (size_t i = 0; i < (size_t)LINKS * PAIRS; i++) {
			const struct end *end = &links[i % LINKS].a;
			uint64_t pair = i / LINKS, ticket;

			EXPECT(end, 0, IBV_WC_SUCCESS);
			EXPECT(end, 1, IBV_WC_SUCCESS);
			ticket = word_at(end->buffer, 2 * pair);
			CHECK(ticket < TICKETS && !drawn[ticket]);
			drawn[ticket] = true;
			CHECK_EQ(word_at(end->buffer, 2 * pair + 1), round * PAIRS + pair);
		}
	}
	meet();
	for (size_t i = 0; i <= LINKS; i++)
		CHECK_EQ(word_at(links[0].b.buffer, i), i ? ROUNDS * PAIRS : TICKETS);
}

/* The key of a second region on the peer's buffer, with plain READ and WRITE rights. */
static uint32_t weak_key(const struct link *link)
{
	struct ibv_mr *mr = ibv_reg_mr(port.pd, link->b.buffer, BUFFER_BYTES, FULL_ACCESS);

	CHECK(mr);
	return swap_number(mr->rkey);
}

PEER_CASE(an_atomic_needs_the_right)
{
	struct link link = new_link(IBV_QPT_RC);
	struct request request = atomic_request(&link, IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 0);

	request.wr.wr.atomic.rkey = weak_key(&link);
	CHECK_OK(try_post(&link.a, &request));
	expect_refusal(&link, IBV_WC_REM_ACCESS_ERR);
}

PEER_CASE(atomic_write_stores_one_word)
{
	struct link link = link_holding(FIRST_VALUE);
	struct ibv_qp_ex *batch = start_batch(&link.a, 7);
	uint64_t value = SECOND_VALUE;

	ibv_wr_atomic_write(batch, link.peer.rkey, link.peer.addr, &value);
	CHECK_OK(ibv_wr_complete(batch));
	CHECK_EQ(EXPECT(&link.a, 7, IBV_WC_SUCCESS).opcode, IBV_WC_ATOMIC_WRITE);
	expect_holding(&link, SECOND_VALUE);
}

static void post_flush(const struct link *link, uint32_t rkey, enum ibv_selectivity_level level)
{
	struct ibv_qp_ex *batch = start_batch(&link->a, 0);

	ibv_wr_flush(batch, rkey, link->peer.addr, BUFFER_BYTES, IBV_FLUSH_GLOBAL, level);
	CHECK_OK(ibv_wr_complete(batch));
}

PEER_CASE(flush_completes_after_the_writes_before_it)
{
	static const enum ibv_selectivity_level levels[] = { IBV_FLUSH_RANGE, IBV_FLUSH_MR };
	struct link link = new_link(IBV_QPT_RC);

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		struct request write = link_request(&link, IBV_WR_RDMA_WRITE, BUFFER_BYTES);

		write.wr.send_flags = 0;
		CHECK_OK(try_post(&link.a, &write));
		post_flush(&link, link.peer.rkey, levels[i]);
		CHECK_EQ(EXPECT(&link.a, 0, IBV_WC_SUCCESS).opcode, IBV_WC_FLUSH);
		meet();
		expect_arrived(&link, 0, BUFFER_BYTES);
		meet();
	}
	exchange(&link, IBV_WR_SEND, MESSAGE_BYTES);
}

PEER_CASE(flush_needs_the_right)
{
	struct link link = new_link(IBV_QPT_RC);

	post_flush(&link, weak_key(&link), IBV_FLUSH_RANGE);
	expect_refusal(&link, IBV_WC_REM_ACCESS_ERR);
}
