// SPDX-License-Identifier: GPL-2.0-only
/* Resizing and moderating CQs, the extended poll, and timestamps. */
#include <pthread.h>

#include "extended.h"

static struct pair pair_receiving_on(enum ibv_qp_type type, struct ibv_cq *cq)
{
	return join_ends(usual_end(type), extended_end(extended_init_attr(type, cq)));
}

/* Message n has n bytes. Once it is acknowledged, its completion is in the CQ of @b. */
static void deliver(const struct pair *pair, uint64_t n)
{
	post_receive(&pair->b, n);
	CHECK_OK(transfer(&pair->a, IBV_WR_SEND, part_of(pair->a.mr, 0, n), 0, 0));
}

static void expect_message(const struct pair *pair, uint64_t n)
{
	CHECK_EQ(EXPECT(&pair->b, n, IBV_WC_SUCCESS).byte_len, n);
}

CASE(resizing_a_cq_keeps_unpolled_completions)
{
	struct ibv_cq *cq = new_cq(8, NULL);
	struct pair pair = pair_receiving_on(IBV_QPT_RC, cq);
	uint64_t sent = 0, polled = 0;

	/* A full ring that wraps. */
	for (; sent < 5; sent++, polled++) {
		deliver(&pair, sent);
		expect_message(&pair, polled);
	}
	while (sent - polled < 8)
		deliver(&pair, sent++);
	CHECK_EQ(ibv_resize_cq(cq, 2), EINVAL);
	CHECK_EQ(ibv_resize_cq(cq, port.limits.max_cqe + 1), EINVAL);

	CHECK_OK(ibv_resize_cq(cq, 14));
	CHECK(cq->cqe >= 14);
	while (sent - polled < 14)
		deliver(&pair, sent++);
	while (sent - polled > 3)
		expect_message(&pair, polled++);

	CHECK_OK(ibv_resize_cq(cq, 4));
	for (int i = 0; i < 20; i++) {
		deliver(&pair, sent++);
		expect_message(&pair, polled++);
	}
	while (polled < sent)
		expect_message(&pair, polled++);
	CHECK(cq_is_empty(cq));
}

CASE(a_resized_cq_stays_armed_and_overflows_at_its_new_size)
{
	struct ibv_cq *cq = new_cq(100, NULL);
	struct pair pair = pair_receiving_on(IBV_QPT_RC, cq);

	CHECK_OK(ibv_req_notify_cq(cq, 0));
	CHECK_OK(ibv_resize_cq(cq, 4));
	CHECK(cq->cqe < QUEUE_DEPTH);
	for (int n = 0; n < cq->cqe; n++)
		deliver(&pair, n);
	CHECK(channel_wait(cq->channel) == cq);

	post_receive(&pair.b, 0);
	post(&pair, IBV_WR_SEND, 0);
	expect_event(IBV_EVENT_CQ_ERR, cq);
	expect_event(IBV_EVENT_QP_FATAL, pair.b.qp);
	CHECK_OK(ibv_destroy_qp(pair.b.qp));
	CHECK_OK(ibv_destroy_cq(cq));
}

/* Leaves the completion open, for reading. */
static void start_poll(struct ibv_cq_ex *cq, uint64_t wr_id)
{
	int err;

	do
		err = ibv_start_poll(cq, &(struct ibv_poll_cq_attr){});
	while (err == ENOENT);
	CHECK_OK(err);
	CHECK_OK(cq->status);
	CHECK_EQ(cq->wr_id, wr_id);
}

static uint64_t poll_timestamp(struct ibv_cq_ex *cq, uint64_t wr_id)
{
	uint64_t timestamp;

	start_poll(cq, wr_id);
	timestamp = ibv_wc_read_completion_ts(cq);
	ibv_end_poll(cq);
	return timestamp;
}

/* A slow host only lengthens the wait, so the bound always holds. */
CASE(moderation_holds_an_event_for_its_period)
{
	enum { COUNT = 4, PERIOD_US = 50000 };
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { COUNT, PERIOD_US } };
	struct ibv_cq_ex *extended = new_extended_cq(0, NULL);
	struct ibv_cq *cq = ibv_cq_ex_to_cq(extended);
	struct pair pair = pair_receiving_on(IBV_QPT_RC, cq), later;
	uint64_t period = extended_limits().hca_core_clock * PERIOD_US / 1000, announced;

	CHECK(period && extended_limits().cq_mod_caps.max_cq_period >= PERIOD_US);
	CHECK_OK(ibv_modify_cq(cq, &attr));
	CHECK_OK(ibv_req_notify_cq(cq, 0));
	deliver(&pair, 0);
	CHECK(channel_wait(cq->channel) == cq);
	announced = device_clock();
	CHECK(announced >= poll_timestamp(extended, 0) + period);

	/* The count releases it at once: it comes before an event that is raised later. */
	later = pair_receiving_on(IBV_QPT_RC, new_cq(1, cq->channel));
	CHECK_OK(ibv_req_notify_cq(later.b.cq, 0));
	CHECK_OK(ibv_req_notify_cq(cq, 0));
	for (int n = 0; n < COUNT; n++)
		deliver(&pair, n);
	deliver(&later, 0);
	CHECK(channel_wait(cq->channel) == cq);
	CHECK(channel_wait(cq->channel) == later.b.cq);
	expect_no_event(cq->channel);
}

CASE(timestamps_lie_between_two_readings_of_the_clock)
{
	struct ibv_cq_ex *sends = new_extended_cq(0, NULL), *receives = new_extended_cq(0, NULL);
	struct pair pair = join_ends(
		extended_end(extended_init_attr(IBV_QPT_RC, ibv_cq_ex_to_cq(sends))),
		extended_end(extended_init_attr(IBV_QPT_RC, ibv_cq_ex_to_cq(receives))));

	CHECK(extended_limits().completion_timestamp_mask);
	for (int n = 0; n < 100; n++) {
		uint64_t before = device_clock(), received, acknowledged;

		post_receive(&pair.b, n);
		post(&pair, IBV_WR_SEND, n);
		received = poll_timestamp(receives, n);
		acknowledged = poll_timestamp(sends, n);
		CHECK(before < received && received <= acknowledged);
		CHECK(acknowledged < device_clock());
	}
}

CASE(the_extended_poll_reads_each_field)
{
	struct ibv_cq_ex *cq = new_extended_cq(0, NULL);
	struct pair datagrams = pair_receiving_on(IBV_QPT_UD, ibv_cq_ex_to_cq(cq));
	struct pair connected = pair_receiving_on(IBV_QPT_RC, ibv_cq_ex_to_cq(cq));
	struct request request = new_request(&datagrams, IBV_WR_SEND_WITH_IMM, MESSAGE_BYTES);

	request.wr.imm_data = 0x11223344;
	post_receive(&datagrams.b, 1);
	CHECK_OK(try_post(&datagrams.a, &request));
	start_poll(cq, 1);
	CHECK_EQ(ibv_wc_read_opcode(cq), IBV_WC_RECV);
	CHECK_EQ(ibv_wc_read_wc_flags(cq), IBV_WC_GRH | IBV_WC_WITH_IMM);
	CHECK_EQ(ibv_wc_read_imm_data(cq), request.wr.imm_data);
	CHECK_EQ(ibv_wc_read_byte_len(cq), GRH_BYTES + MESSAGE_BYTES);
	CHECK_EQ(ibv_wc_read_qp_num(cq), datagrams.b.qp->qp_num);
	CHECK_EQ(ibv_wc_read_src_qp(cq), datagrams.a.qp->qp_num);
	ibv_end_poll(cq);

	deliver(&connected, 2);
	post_receive(&connected.b, 3);
	qp_set_state(connected.b.qp, IBV_QPS_ERR);
	CHECK_EQ(qp_query(connected.b.qp).qp_state, IBV_QPS_ERR);
	start_poll(cq, 2);
	CHECK_EQ(ibv_wc_read_qp_num(cq), connected.b.qp->qp_num);
	while (ibv_next_poll(cq) == ENOENT)
		;
	CHECK(cq->wr_id == 3 && cq->status == IBV_WC_WR_FLUSH_ERR);
	CHECK_EQ(ibv_next_poll(cq), ENOENT);
	ibv_end_poll(cq);
}

static void *do_nothing(void *argument)
{
	return argument;
}

CASE(a_threaded_process_can_arm_inside_an_extended_poll)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(port.context);
	struct ibv_cq_init_attr_ex init = { .cqe = 4, .channel = channel };
	struct ibv_cq_ex *cq = ibv_create_cq_ex(port.context, &init);
	struct ibv_poll_cq_attr attr = {};
	struct ibv_cq *announced;
	struct pair pair;
	pthread_t thread;
	void *context;

	/* From its second thread on, a process takes real locks. */
	CHECK_OK(pthread_create(&thread, NULL, do_nothing, NULL));
	CHECK(channel && cq);
	pair = pair_receiving_on(IBV_QPT_RC, ibv_cq_ex_to_cq(cq));
	deliver(&pair, 1);

	CHECK_OK(ibv_start_poll(cq, &attr));
	CHECK_OK(ibv_req_notify_cq(ibv_cq_ex_to_cq(cq), 0));
	ibv_end_poll(cq);
	expect_no_event(channel);

	deliver(&pair, 2);
	CHECK_OK(ibv_get_cq_event(channel, &announced, &context));
	expect_message(&pair, 2);
	CHECK_OK(pthread_join(thread, NULL));
}
