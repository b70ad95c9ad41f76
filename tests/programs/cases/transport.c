// SPDX-License-Identifier: GPL-2.0-only
/* What becomes of requests that the peer cannot take. */
#include "cases.h"

CASE(a_send_larger_than_its_receive_fails_both)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct ibv_sge small = whole_buffer(&pair.b);

	small.length = MESSAGE_BYTES - 1;
	CHECK_OK(try_receive(&pair.b, small, 1));
	post_receive(&pair.b, 2);
	post(&pair, IBV_WR_SEND, 3);
	EXPECT(&pair.a, 3, IBV_WC_REM_INV_REQ_ERR);
	EXPECT(&pair.b, 1, IBV_WC_LOC_LEN_ERR);
	EXPECT(&pair.b, 2, IBV_WC_WR_FLUSH_ERR);
	CHECK(is_guard(pair.b.buffer + small.length, BUFFER_BYTES - small.length));
}

CASE(a_message_above_2_gib_fails)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct ibv_sge huge = { (uintptr_t)pair.a.buffer, (1U << 30) + 1, pair.a.mr->lkey };
	struct ibv_sge sges[] = { huge, huge };
	struct ibv_send_wr *bad, wr = { .opcode = IBV_WR_SEND, .sg_list = sges, .num_sge = 2 };

	CHECK_OK(ibv_post_send(pair.a.qp, &wr, &bad));
	EXPECT(&pair.a, 0, IBV_WC_LOC_LEN_ERR);
}

CASE(a_send_waits_for_its_receive)
{
	const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM };

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct pair pair = connected_pair(IBV_QPT_RC);
		struct request request = new_request(&pair, opcodes[i], BUFFER_BYTES);
		uint64_t refusals = read_counter("out_of_buffer");

		CHECK_OK(try_post(&pair.a, &request));
		await_counter("out_of_buffer", refusals + 2UL * RETRY_FOREVER);
		CHECK(cq_is_empty(pair.a.cq));

		post_receive(&pair.b, 1);
		CHECK_EQ(EXPECT(&pair.b, 1, IBV_WC_SUCCESS).byte_len, BUFFER_BYTES);
		EXPECT(&pair.a, 0, IBV_WC_SUCCESS);
		CHECK(!memcmp(pair.b.buffer, pair.a.buffer, BUFFER_BYTES));
	}
}

CASE(rnr_retries_run_out)
{
	struct pair pair = new_pair(IBV_QPT_RC);
	struct ibv_qp_attr path = path_to(&pair.b);

	path.rnr_retry = 2;
	qp_bring_up(pair.a.qp, path, IBV_QPS_RTS);
	qp_bring_up(pair.b.qp, path_to(&pair.a), IBV_QPS_RTS);
	post(&pair, IBV_WR_SEND, 1);
	EXPECT(&pair.a, 1, IBV_WC_RNR_RETRY_EXC_ERR);
	CHECK_EQ(qp_query(pair.a.qp).qp_state, IBV_QPS_ERR);
	CHECK_EQ(qp_query(pair.b.qp).qp_state, IBV_QPS_RTS);
}

CASE(retries_run_out_and_a_reset_revives_the_qp)
{
	struct pair pair = new_pair(IBV_QPT_RC);
	struct ibv_qp_attr path = path_to(&pair.b);

	path.timeout = 8;
	qp_bring_up(pair.a.qp, path, IBV_QPS_RTS);
	post(&pair, IBV_WR_RDMA_WRITE, 1);
	post(&pair, IBV_WR_RDMA_READ, 2);
	EXPECT(&pair.a, 1, IBV_WC_RETRY_EXC_ERR);
	EXPECT(&pair.a, 2, IBV_WC_WR_FLUSH_ERR);

	qp_set_state(pair.a.qp, IBV_QPS_RESET);
	connect_pair(&pair);
	expect_working(&pair);
}

CASE(the_first_packet_in_rtr_is_announced_once)
{
	struct pair pair = new_pair(IBV_QPT_RC);

	qp_bring_up(pair.a.qp, path_to(&pair.b), IBV_QPS_RTS);
	qp_bring_up(pair.b.qp, path_to(&pair.a), IBV_QPS_RTR);
	expect_working(&pair);
	expect_event(IBV_EVENT_COMM_EST, pair.b.qp);
	expect_working(&pair);
}

/* Sends @lost and then a good datagram, which must be the one that fills @room. */
static void expect_dropped(const struct pair *pair, struct request *lost, uint32_t room)
{
	struct ibv_sge sge = whole_buffer(&pair->b);

	sge.length = GRH_BYTES + room;
	CHECK_OK(try_receive(&pair->b, sge, 1));
	CHECK_OK(try_post(&pair->a, lost));
	post(pair, IBV_WR_SEND, 2);
	EXPECT(&pair->a, 0, IBV_WC_SUCCESS);
	EXPECT(&pair->a, 2, IBV_WC_SUCCESS);
	CHECK_EQ(EXPECT(&pair->b, 1, IBV_WC_SUCCESS).byte_len, GRH_BYTES + MESSAGE_BYTES);
	CHECK(is_guard(pair->b.buffer + sge.length, BUFFER_BYTES - sge.length));
}

CASE(a_datagram_with_a_wrong_qkey_is_dropped)
{
	struct pair pair = connected_pair(IBV_QPT_UD);
	struct request request = new_request(&pair, IBV_WR_SEND, 1);
	uint64_t drops = read_counter("rx_bad_qkey");

	request.wr.wr.ud.remote_qkey++;
	expect_dropped(&pair, &request, MESSAGE_BYTES);
	await_counter("rx_bad_qkey", drops + 1);
}

CASE(a_datagram_larger_than_its_receive_is_dropped)
{
	struct pair pair = connected_pair(IBV_QPT_UD);
	struct request request = new_request(&pair, IBV_WR_SEND, MESSAGE_BYTES + 1);

	expect_dropped(&pair, &request, MESSAGE_BYTES);
}

CASE(a_datagram_above_the_mtu_stops_only_the_send_queue)
{
	struct pair pair = connected_pair(IBV_QPT_UD);
	struct pair back = { .a = pair.b, .b = pair.a, .ah = pair.ah };
	struct request request = new_request(&pair, IBV_WR_SEND, mtu_bytes(port.mtu) + 1);

	CHECK_OK(try_post(&pair.a, &request));
	post(&pair, IBV_WR_SEND, 1);
	EXPECT(&pair.a, 0, IBV_WC_LOC_LEN_ERR);
	EXPECT(&pair.a, 1, IBV_WC_WR_FLUSH_ERR);
	CHECK_EQ(qp_query(pair.a.qp).qp_state, IBV_QPS_SQE);
	expect_working(&back);

	qp_set_state(pair.a.qp, IBV_QPS_RTS);
	expect_working(&pair);
}
