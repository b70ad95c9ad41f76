// SPDX-License-Identifier: GPL-2.0-only
/* Requests that the post verbs refuse on the spot, leaving the QP as it was. */
#include "cases.h"

static void expect_refused(const struct pair *pair, struct request *requests, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (try_post(&pair->a, &requests[i]) != EINVAL)
			FAIL("request %zu did not give EINVAL", i);
	expect_working(pair);
}

CASE(post_send_checks_rc_requests)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct request usual = new_request(&pair, IBV_WR_RDMA_WRITE, 1);
	struct request wrong[] = { usual, usual, usual, usual, usual, usual, usual };

	wrong[0].wr.num_sge = (int)pair.a.cap.max_send_sge + 1;
	wrong[1].wr.num_sge = -1;
	wrong[2].wr.opcode = IBV_WR_TSO;
	wrong[3].wr.opcode = IBV_WR_DRIVER1;
	wrong[4].wr.send_flags |= IBV_SEND_IP_CSUM;
	wrong[5].wr.send_flags |= IBV_SEND_INLINE;
	wrong[5].sge.length = pair.a.cap.max_inline_data + 1;
	wrong[6].wr.send_flags |= IBV_SEND_INLINE;
	wrong[6].wr.opcode = IBV_WR_RDMA_READ;
	expect_refused(&pair, wrong, ARRAY_SIZE(wrong));
}

CASE(post_send_checks_ud_requests)
{
	struct pair pair = connected_pair(IBV_QPT_UD);
	struct request usual = new_request(&pair, IBV_WR_SEND, 1);
	struct request wrong[] = { usual, usual, usual, usual };

	wrong[0].wr.opcode = IBV_WR_RDMA_WRITE;
	wrong[1].wr.opcode = IBV_WR_RDMA_READ;
	wrong[2].wr.wr.ud.ah = NULL;
	wrong[3].wr.wr.ud.remote_qpn = 1 << 24;
	expect_refused(&pair, wrong, ARRAY_SIZE(wrong));
}

CASE(inline_data_may_fill_the_reported_room)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	uint32_t room = pair.a.cap.max_inline_data;
	struct request request = new_request(&pair, IBV_WR_RDMA_WRITE, room);

	request.wr.send_flags |= IBV_SEND_INLINE;
	request.sge.lkey = 0;
	CHECK_OK(try_post(&pair.a, &request));
	EXPECT(&pair.a, 0, IBV_WC_SUCCESS);
	CHECK(!memcmp(pair.b.buffer, pair.a.buffer, room));
	CHECK(is_guard(pair.b.buffer + room, BUFFER_BYTES - room));
}

CASE(posting_needs_the_right_state)
{
	struct pair pair = new_pair(IBV_QPT_RC);
	struct request request = new_request(&pair, IBV_WR_SEND, 1);

	CHECK_EQ(try_receive(&pair.a, whole_buffer(&pair.a), 0), EINVAL);
	for (enum ibv_qp_state state = IBV_QPS_RESET; state < IBV_QPS_RTS; state++) {
		qp_bring_up(pair.a.qp, path_to(&pair.b), state);
		CHECK_EQ(try_post(&pair.a, &request), EINVAL);
		qp_set_state(pair.a.qp, IBV_QPS_RESET);
	}
	connect_pair(&pair);
	expect_working(&pair);
}

CASE(full_queues_refuse_until_polled)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct request request = new_request(&pair, IBV_WR_SEND, 1);

	for (uint32_t i = 0; i < pair.b.cap.max_recv_wr; i++)
		post_receive(&pair.b, i);
	CHECK_EQ(try_receive(&pair.b, whole_buffer(&pair.b), 0), ENOMEM);
	for (uint32_t i = 0; i < pair.a.cap.max_send_wr; i++)
		post(&pair, IBV_WR_SEND, i);
	CHECK_EQ(try_post(&pair.a, &request), ENOMEM);

	EXPECT(&pair.b, 0, IBV_WC_SUCCESS);
	post_receive(&pair.b, 0);
	CHECK_EQ(try_receive(&pair.b, whole_buffer(&pair.b), 0), ENOMEM);
	EXPECT(&pair.a, 0, IBV_WC_SUCCESS);
	CHECK_OK(try_post(&pair.a, &request));
	CHECK_EQ(try_post(&pair.a, &request), ENOMEM);
}

CASE(a_chain_is_posted_up_to_its_bad_request)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct ibv_recv_wr *bad_receive = NULL, receives[] = {
		{ .wr_id = 1, .next = &receives[1] },
		{ .wr_id = 2, .next = &receives[2], .num_sge = (int)pair.b.cap.max_recv_sge + 1 },
		{ .wr_id = 3 },
	};
	struct ibv_send_wr *bad_send = NULL, sends[] = {
		{ .wr_id = 4, .next = &sends[1], .opcode = IBV_WR_SEND,
		  .send_flags = IBV_SEND_SIGNALED },
		{ .wr_id = 5, .next = &sends[2], .opcode = IBV_WR_TSO },
		{ .wr_id = 6, .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED },
	};

	CHECK_EQ(ibv_post_recv(pair.b.qp, receives, &bad_receive), EINVAL);
	CHECK(bad_receive == &receives[1]);
	CHECK_EQ(ibv_post_send(pair.a.qp, sends, &bad_send), EINVAL);
	CHECK(bad_send == &sends[1]);
	EXPECT(&pair.b, 1, IBV_WC_SUCCESS);
	EXPECT(&pair.a, 4, IBV_WC_SUCCESS);
	expect_working(&pair);
}
