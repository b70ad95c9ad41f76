// SPDX-License-Identifier: GPL-2.0-only
/* A doorbell page reaches the queues of its own context, and no others. */
#include <sched.h>

#include "isolation.h"

/* Past the highest number of any queue, the kernel's included. */
#define QUEUE_NUMBERS	(1U << 16)

static void ring(void *page, unsigned int doorbell, uint32_t queue, uint64_t index)
{
	*(volatile uint64_t *)((uint8_t *)page + doorbell) = index << RNIC_DB_INDEX_SHIFT | queue;
}

/* Its first send entry is all zeros, so the QP fails if it is ever rung. */
static struct end end_that_fails_if_rung(void)
{
	struct end end = new_end(IBV_QPT_RC, NULL);

	qp_bring_up(end.qp, path_to(&end), IBV_QPS_RTS);
	return end;
}

static void await_failure(const struct end *end)
{
	while (qp_query(end->qp).qp_state != IBV_QPS_ERR)
		sched_yield();
}

static uint64_t refused_since(uint64_t before)
{
	await_counter("bad_doorbell", before + 1);
	return read_counter("bad_doorbell") - before;
}

static void ring_every_queue(void)
{
	const unsigned int doorbells[] = {
		RNIC_DB_ARM_CQ, RNIC_DB_SRQ, RNIC_DB_RECV, RNIC_DB_SEND,
	};
	uint64_t before = read_counter("bad_doorbell");
	void *page = map_doorbells();
	struct end own = end_that_fails_if_rung();

	CHECK(port.limits.max_cq <= (int)QUEUE_NUMBERS);
	new_srq(QUEUE_DEPTH);
	for (size_t i = 0; i < ARRAY_SIZE(doorbells); i++)
		for (uint32_t queue = 0; queue < QUEUE_NUMBERS; queue++)
			ring(page, doorbells[i], queue, 1);

	/* Of each kind, the one that is ours was taken. */
	CHECK_EQ(refused_since(before), ARRAY_SIZE(doorbells) * (QUEUE_NUMBERS - 1));
	CHECK(channel_wait(own.cq->channel) == own.cq);
	await_failure(&own);
}

CASE(of_all_queues_only_its_own_answer_a_doorbell)
{
	run_unprivileged(ring_every_queue);
}

static void keep_a_page_past_its_context(void)
{
	uint64_t before = read_counter("bad_doorbell");
	void *old = map_doorbells();
	struct end next;

	CHECK_OK(ibv_close_device(port.context));
	port_open(&port);
	next = end_that_fails_if_rung();

	ring(old, RNIC_DB_SEND, next.qp->qp_num, 1);
	CHECK_EQ(qp_query(next.qp).qp_state, IBV_QPS_RTS);
	CHECK_EQ(refused_since(before), 1);
	ring(map_doorbells(), RNIC_DB_SEND, next.qp->qp_num, 1);
	await_failure(&next);
}

CASE(a_doorbell_page_is_not_reused_while_it_is_mapped)
{
	run_unprivileged(keep_a_page_past_its_context);
}
