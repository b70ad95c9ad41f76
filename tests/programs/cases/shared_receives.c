// SPDX-License-Identifier: GPL-2.0-only
/* An SRQ's limit, resizing, and QPs that leave it. */
#include <poll.h>

#include "extended.h"

static struct pair pair_on(struct ibv_srq *srq)
{
	return join_ends(usual_end(IBV_QPT_RC),
			 sharing_end(IBV_QPT_RC, srq, new_cq(4 * QUEUE_DEPTH, NULL)));
}

/* Entry n is for the n-th piece of the buffer. */
static int try_entry(const struct pair *pair, uint64_t n)
{
	return try_srq_receive(pair->b.qp->srq,
			       part_of(pair->b.mr, n * MESSAGE_BYTES, MESSAGE_BYTES), n);
}

static void send_one(const struct pair *pair)
{
	post(pair, IBV_WR_SEND, 0);
	EXPECT(&pair->a, 0, IBV_WC_SUCCESS);
}

static void expect_entry(const struct pair *pair, uint64_t n)
{
	EXPECT(&pair->b, n, IBV_WC_SUCCESS);
	CHECK(!memcmp(pair->b.buffer + n * MESSAGE_BYTES, pair->a.buffer, MESSAGE_BYTES));
}

static void use_entry(const struct pair *pair, uint64_t n)
{
	send_one(pair);
	expect_entry(pair, n);
}

static struct ibv_srq_attr query(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	CHECK_OK(ibv_query_srq(srq, &attr));
	return attr;
}

static int try_resize(struct ibv_srq *srq, uint32_t depth)
{
	return ibv_modify_srq(srq, &(struct ibv_srq_attr){ .max_wr = depth }, IBV_SRQ_MAX_WR);
}

CASE(the_srq_limit_gives_one_event_for_each_arming)
{
	struct ibv_srq *srq = new_srq(QUEUE_DEPTH);
	struct pair pair = pair_on(srq);
	uint64_t used = 0;

	for (uint64_t n = 0; n < QUEUE_DEPTH; n++)
		CHECK_OK(try_entry(&pair, n));
	for (int limit = 10; limit > 0; limit -= 7) {
		CHECK_OK(ibv_modify_srq(srq, &(struct ibv_srq_attr){ .srq_limit = limit },
					IBV_SRQ_LIMIT));
		while (QUEUE_DEPTH - used > (uint64_t)limit)
			use_entry(&pair, used++);
		CHECK_EQ(query(srq).srq_limit, limit);
		CHECK_OK(poll(&(struct pollfd){ port.context->async_fd, POLLIN, 0 }, 1, 0));

		use_entry(&pair, used++);
		expect_event(IBV_EVENT_SRQ_LIMIT_REACHED, srq);
		CHECK_EQ(query(srq).srq_limit, 0);
	}
	use_entry(&pair, used);
}

CASE(resizing_an_srq_keeps_what_is_posted)
{
	struct ibv_srq *srq = new_srq(8);
	struct pair pair = pair_on(srq);
	uint64_t posted = 0, used = 0;

	/* A full ring that wraps, with one completion not yet polled. */
	for (; used < 5; used++) {
		CHECK_OK(try_entry(&pair, posted++));
		use_entry(&pair, used);
	}
	while (posted - used < query(srq).max_wr)
		CHECK_OK(try_entry(&pair, posted++));
	CHECK_EQ(try_entry(&pair, posted), ENOMEM);
	send_one(&pair);

	CHECK_EQ(try_resize(srq, 2), EINVAL);
	CHECK_EQ(try_resize(srq, port.limits.max_srq_wr + 1), EINVAL);
	CHECK_OK(try_resize(srq, 30));
	CHECK(query(srq).max_wr >= 30);
	while (posted - used < 30)
		CHECK_OK(try_entry(&pair, posted++));
	expect_entry(&pair, used++);
	while (posted - used > 3)
		use_entry(&pair, used++);

	CHECK_OK(try_resize(srq, 4));
	for (int i = 0; i < 40; i++) {
		CHECK_OK(try_entry(&pair, posted++));
		use_entry(&pair, used++);
	}
}

CASE(a_failed_qp_reports_its_last_wqe_and_leaves_the_rest)
{
	struct ibv_srq *srq = new_srq(4);
	struct pair failing = pair_on(srq), other = pair_on(srq);

	CHECK_OK(try_entry(&failing, 0));
	CHECK_OK(try_entry(&other, 1));
	send_one(&failing);
	qp_set_state(failing.b.qp, IBV_QPS_ERR);
	expect_event(IBV_EVENT_QP_LAST_WQE_REACHED, failing.b.qp);
	expect_entry(&failing, 0);
	CHECK(cq_is_empty(failing.b.cq));
	use_entry(&other, 1);
	CHECK_EQ(ibv_destroy_srq(srq), EBUSY);
}

CASE(destroying_a_qp_returns_its_entries_to_the_srq)
{
	struct ibv_srq *srq = new_srq(4);
	struct pair doomed = pair_on(srq), other = pair_on(srq);
	uint32_t depth = query(srq).max_wr;

	for (uint64_t n = 0; n < depth; n++) {
		CHECK_OK(try_entry(&doomed, n));
		send_one(&doomed);
	}
	CHECK_OK(ibv_destroy_qp(doomed.b.qp));
	for (uint64_t n = 0; n < depth; n++)
		CHECK_OK(try_entry(&other, n));
	for (uint64_t n = 0; n < depth; n++)
		use_entry(&other, n);
}

CASE(a_cq_overflow_loses_no_entry_of_the_srq)
{
	struct ibv_srq *srq = new_srq(4);
	struct pair other = pair_on(srq);
	struct pair doomed = join_ends(usual_end(IBV_QPT_RC),
				       sharing_end(IBV_QPT_RC, srq, new_cq(1, NULL)));

	CHECK_EQ(query(srq).max_wr, 4);
	for (uint64_t n = 0; n < 4; n++)
		CHECK_OK(try_entry(&other, n));
	send_one(&doomed);
	post(&doomed, IBV_WR_SEND, 0);
	expect_event(IBV_EVENT_CQ_ERR, doomed.b.cq);
	expect_event(IBV_EVENT_QP_FATAL, doomed.b.qp);
	CHECK_OK(ibv_destroy_qp(doomed.b.qp));

	/* The first went with the QP. The second had no completion, so it is still posted. */
	for (uint64_t n = 1; n < 4; n++)
		use_entry(&other, n);
	for (uint64_t n = 0; n < 4; n++)
		CHECK_OK(try_entry(&other, n));
}
