// SPDX-License-Identifier: GPL-2.0-only
/* Queues that one thread resizes while others post, poll and arm. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "extended.h"

#define RESIZES		64
#define BURST		4

struct load {
	struct pair pair;
	struct ibv_srq *srq;
	atomic_ulong bursts;
	atomic_bool done;
};

static void *exchange(void *argument)
{
	struct load *load = argument;
	const struct pair *pair = &load->pair;

	for (uint64_t first = 0; !load->done; first += BURST) {
		for (uint64_t id = first; id < first + BURST; id++) {
			CHECK_OK(try_srq_receive(load->srq, whole_buffer(&pair->b), id));
			post(pair, IBV_WR_SEND, id);
		}
		for (uint64_t id = first; id < first + BURST; id++) {
			EXPECT(&pair->a, id, IBV_WC_SUCCESS);
			EXPECT(&pair->b, id, IBV_WC_SUCCESS);
		}
		load->bursts++;
	}
	return NULL;
}

/* Takes no completion, but reads the ring as any poll does. */
static void *look(void *argument)
{
	struct load *load = argument;
	struct ibv_wc wc;

	while (!load->done) {
		for (int i = 0; i < 1000; i++)
			CHECK_EQ(ibv_poll_cq(load->pair.b.cq, 0, &wc), 0);
		sched_yield();
	}
	return NULL;
}

CASE(resizing_under_traffic_loses_no_completion)
{
	struct load load = { .srq = new_srq(BURST) };
	struct ibv_srq_attr attr = { .max_wr = BURST };
	pthread_t exchanger, poller;

	load.pair = join_ends(usual_end(IBV_QPT_RC),
			      sharing_end(IBV_QPT_RC, load.srq, new_cq(BURST, NULL)));
	CHECK_OK(pthread_create(&exchanger, NULL, exchange, &load));
	CHECK_OK(pthread_create(&poller, NULL, look, &load));

	for (int i = 0; i < RESIZES; i++) {
		unsigned long bursts = load.bursts;

		CHECK_OK(ibv_resize_cq(load.pair.b.cq, BURST << i % 8));
		if (i % 8 == 0) {
			attr.max_wr *= 2;
			CHECK_OK(ibv_modify_srq(load.srq, &attr, IBV_SRQ_MAX_WR));
		}
		while (load.bursts == bursts)
			sched_yield();
	}
	load.done = true;
	CHECK_OK(pthread_join(exchanger, NULL));
	CHECK_OK(pthread_join(poller, NULL));
	CHECK(cq_is_empty(load.pair.b.cq));
}
