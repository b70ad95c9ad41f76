// SPDX-License-Identifier: GPL-2.0-only
/* Memory windows of both types, as the peer sees them, and SEND with invalidate. */
#include "peers.h"

/* Starts in mid-page, and takes more than one packet. */
#define START	1000
#define LENGTH	5000

/* Binds our window, and returns the key of the peer's. */
static uint32_t offer(const struct link *link, struct ibv_mw *window, size_t offset, int access)
{
	return swap_number(bind_window(&link->b, window,
				       window_on(link->b.mr, offset, LENGTH, access)));
}

/* The peer's window, at @addr, leads to @offset in its buffer for writing and for reading. */
static void expect_open(const struct link *link, uint32_t key, uint64_t addr, size_t offset)
{
	uint8_t *copy = link->a.buffer + LENGTH;

	CHECK_OK(transfer(&link->a, IBV_WR_RDMA_WRITE, part_of(link->a.mr, 0, LENGTH), addr, key));
	memset(copy, 0, LENGTH);
	CHECK_OK(transfer(&link->a, IBV_WR_RDMA_READ, part_of(link->a.mr, LENGTH, LENGTH), addr,
			  key));
	CHECK(!memcmp(copy, link->a.buffer, LENGTH));
	meet();
	expect_arrived(link, offset, LENGTH);
	meet();
}

/* A WRITE of two bytes at @offset in the buffer of the peer of @owner fails through @link. */
static void expect_shut(const struct link *link, const struct link *owner, uint32_t key,
			size_t offset)
{
	struct request request = link_request(link, IBV_WR_RDMA_WRITE, 2);

	request.wr.wr.rdma.remote_addr = owner->peer.addr + offset;
	request.wr.wr.rdma.rkey = key;
	meet();
	CHECK_OK(try_post(&link->a, &request));
	expect_refusal(link, IBV_WC_REM_ACCESS_ERR);
	CHECK(is_guard(owner->b.buffer, BUFFER_BYTES));
	meet();
}

/* A refusal breaks a link, so this one takes a new one. */
static void expect_shut_to_others(const struct link *owner, uint32_t key, size_t offset)
{
	struct link other = new_link(IBV_QPT_RC);

	expect_shut(&other, owner, key, offset);
}

PEER_CASE(a_type_1_window_opens_its_range_to_every_qp)
{
	struct link link = new_link(IBV_QPT_RC), other = new_link(IBV_QPT_RC);
	uint32_t key = offer(&link, new_window(IBV_MW_TYPE_1), START, REMOTE_ACCESS);

	expect_open(&link, key, link.peer.addr + START, START);
	other.b.buffer = link.b.buffer;
	expect_open(&other, key, link.peer.addr + START, START);
}

PEER_CASE(a_window_ends_at_its_edges)
{
	struct link link = new_link(IBV_QPT_RC);
	uint32_t key = offer(&link, new_window(IBV_MW_TYPE_1), START, REMOTE_ACCESS);

	expect_shut_to_others(&link, key, START - 1);
	expect_shut_to_others(&link, key, START + LENGTH - 1);
}

PEER_CASE(a_type_1_window_follows_each_bind)
{
	struct link link = new_link(IBV_QPT_RC);
	struct ibv_mw *window = new_window(IBV_MW_TYPE_1);
	uint32_t old_key = offer(&link, window, START, REMOTE_ACCESS);
	uint32_t key = offer(&link, window, START + 1, REMOTE_ACCESS);

	expect_open(&link, key, link.peer.addr + START + 1, START + 1);
	expect_shut_to_others(&link, old_key, START + 1);
	expect_shut_to_others(&link, offer(&link, window, START, IBV_ACCESS_REMOTE_READ), START);

	offer(&link, window, START, REMOTE_ACCESS);
	key = swap_number(bind_window(&link.b, window,
				      window_on(link.b.mr, START, 0, REMOTE_ACCESS)));
	expect_shut(&link, &link, key, START);
}

PEER_CASE(a_type_2_window_serves_one_qp_until_invalidated)
{
	struct link link = new_link(IBV_QPT_RC);
	struct ibv_mw *window = new_window(IBV_MW_TYPE_2);
	uint32_t key = offer(&link, window, START, REMOTE_ACCESS);

	expect_shut_to_others(&link, key, START);
	expect_open(&link, key, link.peer.addr + START, START);
	invalidate_key(&link.b, window->rkey);
	expect_shut(&link, &link, key, START);
}

PEER_CASE(a_type_2_window_can_be_zero_based)
{
	struct link link = new_link(IBV_QPT_RC);
	uint32_t key = offer(&link, new_window(IBV_MW_TYPE_2), START,
			     REMOTE_ACCESS | IBV_ACCESS_ZERO_BASED);

	expect_open(&link, key, 0, START);
}

PEER_CASE(send_with_invalidate_delivers_and_shuts_the_window)
{
	static const uint32_t lengths[] = { MESSAGE_BYTES, LENGTH };
	struct link link = new_link(IBV_QPT_RC);
	struct ibv_mw *window = new_window(IBV_MW_TYPE_2);
	uint32_t key = 0;

	/* The second bind works only if the first was undone. */
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct request request = link_request(&link, IBV_WR_SEND_WITH_INV, lengths[i]);
		struct ibv_wc wc;

		key = offer(&link, window, START, REMOTE_ACCESS);
		post_receive(&link.b, 1);
		expect_open(&link, key, link.peer.addr + START, START);
		request.wr.invalidate_rkey = key;
		CHECK_EQ(run_request(&link, request).opcode, IBV_WC_SEND);
		wc = EXPECT(&link.b, 1, IBV_WC_SUCCESS);
		/* Soft-RoCE sets the kernel's flag, which has another value. */
		if (!on_soft_roce())
			CHECK_EQ(wc.wc_flags, IBV_WC_WITH_INV);
		CHECK_EQ(wc.invalidated_rkey, window->rkey);
		CHECK_EQ(wc.byte_len, lengths[i]);
		expect_arrived(&link, 0, lengths[i]);
	}
	expect_shut(&link, &link, key, START);
}
