// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues: events, flushing, purging and overflow. */
#include "cases.h"

/* Events keep their order, so one that is raised now shows that none came before it. */
void expect_no_event(struct ibv_comp_channel *channel)
{
	struct end marker = new_end(IBV_QPT_RC, new_cq(1, channel));

	qp_bring_up(marker.qp, path_to(&marker), IBV_QPS_INIT);
	CHECK_OK(ibv_req_notify_cq(marker.cq, 0));
	post_receive(&marker, 0);
	qp_set_state(marker.qp, IBV_QPS_ERR);
	CHECK(channel_wait(channel) == marker.cq);
}

static void deliver(const struct pair *pair, unsigned int flags)
{
	struct request request = new_request(pair, IBV_WR_SEND, 1);

	request.wr.send_flags |= flags;
	post_receive(&pair->b, 0);
	CHECK_OK(try_post(&pair->a, &request));
	EXPECT(&pair->a, 0, IBV_WC_SUCCESS);
	CHECK_EQ(cq_spin(pair->b.cq).status, IBV_WC_SUCCESS);
}

CASE(arming_gives_one_event)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct ibv_cq *cq = pair.b.cq;

	deliver(&pair, IBV_SEND_SOLICITED);
	CHECK_OK(ibv_req_notify_cq(cq, 0));
	expect_no_event(cq->channel);

	deliver(&pair, 0);
	CHECK(channel_wait(cq->channel) == cq);
	deliver(&pair, 0);
	expect_no_event(cq->channel);
}

CASE(solicited_arming_waits_for_the_flag_or_an_error)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct ibv_cq *cq = pair.b.cq;

	CHECK_OK(ibv_req_notify_cq(cq, 1));
	deliver(&pair, 0);
	expect_no_event(cq->channel);
	deliver(&pair, IBV_SEND_SOLICITED);
	CHECK(channel_wait(cq->channel) == cq);

	CHECK_OK(ibv_req_notify_cq(cq, 1));
	post_receive(&pair.b, 0);
	qp_set_state(pair.b.qp, IBV_QPS_ERR);
	CHECK(channel_wait(cq->channel) == cq);
}

CASE(every_vector_delivers_events)
{
	for (int vector = 0; vector < port.context->num_comp_vectors; vector++) {
		struct ibv_comp_channel *channel = ibv_create_comp_channel(port.context);
		struct ibv_cq *cq = ibv_create_cq(port.context, 1, NULL, channel, vector);
		struct pair pair = new_pair(IBV_QPT_RC);

		CHECK(channel && cq);
		pair.b = new_end(IBV_QPT_RC, cq);
		connect_pair(&pair);
		CHECK_OK(ibv_req_notify_cq(cq, 0));
		deliver(&pair, 0);
		CHECK(channel_wait(channel) == cq);
	}
}

CASE(sq_sig_all_signals_every_request)
{
	struct pair pair = new_pair(IBV_QPT_RC);
	struct ibv_qp_init_attr init = usual_init_attr(IBV_QPT_RC, pair.a.cq);
	struct request request = new_request(&pair, IBV_WR_RDMA_WRITE, 1);

	init.sq_sig_all = 1;
	pair.a.qp = ibv_create_qp(port.pd, &init);
	CHECK(pair.a.qp);
	connect_pair(&pair);
	request.wr.send_flags = 0;
	CHECK_OK(try_post(&pair.a, &request));
	EXPECT(&pair.a, 0, IBV_WC_SUCCESS);
}

CASE(flush_completes_every_request_once)
{
	enum { SENDS = 0, RECEIVES = 1000 };
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct request request = new_request(&pair, IBV_WR_SEND, 1);
	uint64_t next_send = SENDS, next_receive = RECEIVES;
	const struct end *end = &pair.a;

	/* The peer has no receive, so the sends stay queued. */
	for (uint32_t i = 0; i < end->cap.max_send_wr; i++) {
		request.wr.wr_id = SENDS + i;
		request.wr.send_flags = i % 2 ? IBV_SEND_SIGNALED : 0;
		CHECK_OK(try_post(end, &request));
	}
	for (uint32_t i = 0; i < end->cap.max_recv_wr; i++)
		post_receive(end, RECEIVES + i);

	CHECK_OK(ibv_req_notify_cq(end->cq, 0));
	qp_set_state(end->qp, IBV_QPS_ERR);
	CHECK(channel_wait(end->cq->channel) == end->cq);
	for (uint32_t i = 0; i < end->cap.max_send_wr + end->cap.max_recv_wr; i++) {
		struct ibv_wc wc = cq_spin(end->cq);

		CHECK_EQ(wc.status, IBV_WC_WR_FLUSH_ERR);
		CHECK_EQ(wc.wr_id, wc.wr_id < RECEIVES ? next_send++ : next_receive++);
	}

	request.wr.send_flags = 0;
	request.wr.wr_id = next_send;
	CHECK_OK(ibv_req_notify_cq(end->cq, 0));
	CHECK_OK(try_post(end, &request));
	CHECK(channel_wait(end->cq->channel) == end->cq);
	EXPECT(end, next_send, IBV_WC_WR_FLUSH_ERR);
	post_receive(end, next_receive);
	EXPECT(end, next_receive, IBV_WC_WR_FLUSH_ERR);
	CHECK(cq_is_empty(end->cq));
}

/* Leaves completions of @doomed and @kept, in turns, in the CQ that their receivers share. */
static void interleave(struct pair *doomed, struct pair *kept, uint64_t count)
{
	*doomed = new_pair(IBV_QPT_RC);
	*kept = new_pair(IBV_QPT_RC);
	doomed->b = new_end(IBV_QPT_RC, new_cq((int)(2 * count), NULL));
	kept->b = new_end(IBV_QPT_RC, doomed->b.cq);
	connect_pair(doomed);
	connect_pair(kept);

	/* So that they straddle the end of the ring. */
	for (int i = 0; i < 3; i++)
		expect_working(doomed);
	for (uint64_t i = 0; i < 2 * count; i++) {
		const struct pair *pair = i % 2 ? doomed : kept;

		post_receive(&pair->b, i / 2);
		post(pair, IBV_WR_SEND, 0);
		EXPECT(&pair->a, 0, IBV_WC_SUCCESS);
	}
}

static void expect_only(const struct pair *kept, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		CHECK_EQ(EXPECT(&kept->b, i, IBV_WC_SUCCESS).byte_len, MESSAGE_BYTES);
	CHECK(cq_is_empty(kept->b.cq));
	expect_working(kept);
}

CASE(destroying_a_qp_removes_only_its_completions)
{
	struct pair doomed, kept;

	interleave(&doomed, &kept, 4);
	CHECK_OK(ibv_destroy_qp(doomed.b.qp));
	expect_only(&kept, 4);
}

CASE(resetting_a_qp_removes_only_its_completions)
{
	struct pair doomed, kept;

	interleave(&doomed, &kept, 4);
	qp_set_state(doomed.b.qp, IBV_QPS_RESET);
	expect_only(&kept, 4);

	qp_set_state(doomed.a.qp, IBV_QPS_RESET);
	connect_pair(&doomed);
	expect_working(&doomed);
}

CASE(an_overflow_fails_the_cq_and_its_qp)
{
	struct pair pair = new_pair(IBV_QPT_RC);

	pair.a = new_end(IBV_QPT_RC, new_cq(2, NULL));
	connect_pair(&pair);
	for (int i = 0; i <= pair.a.cq->cqe; i++)
		post(&pair, IBV_WR_RDMA_WRITE, i);
	expect_event(IBV_EVENT_CQ_ERR, pair.a.cq);
	expect_event(IBV_EVENT_QP_FATAL, pair.a.qp);
	CHECK_EQ(qp_query(pair.a.qp).qp_state, IBV_QPS_ERR);
}
