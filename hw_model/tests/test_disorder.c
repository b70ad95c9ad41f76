// SPDX-License-Identifier: GPL-2.0-or-later
/* Seeded mixes of requests, losses, drains and failures, after which no entry may be stuck. */
#include "harness/checks.h"

#define LAPS		150
#define STEPS		60
#define RECEIVE_SIZE	(3 * PATH_MTU)

struct run {
	uint64_t seed;
	struct pair pair;
	uint32_t window, far_window;
	uint32_t sent, received, successes;
};

static enum link_action lose_some(const struct sent_frame *frame __attribute__((unused)),
				  void *context)
{
	return seeded_below(context, 8) ? FRAME_PASS : FRAME_DROP;
}

/* Mostly good, though UC does not take every opcode, nor a window every binding. */
static void post_any(struct run *run)
{
	struct drv_qp *qp = run->pair.a;
	bool plain = qp->type == RNIC_QP_UC && seeded_below(&run->seed, 4);
	uint8_t opcode = RNIC_WQE_SEND +
			 seeded_below(&run->seed, plain ? RNIC_WQE_WRITE_IMM : RNIC_WQE_BIND_MW);
	size_t len = opcode >= RNIC_WQE_CMP_SWAP ? RNIC_ATOMIC_SIZE :
						   seeded_below(&run->seed, RECEIVE_SIZE + 32);
	struct send_entry entry = drv_request(qp, opcode, DRV_WORD, len);

	if (opcode == RNIC_WQE_SEND_INV)
		entry.wqe.invalidate_key = run->far_window + !seeded_below(&run->seed, 4);
	else if (opcode == RNIC_WQE_BIND_MW)
		entry = drv_bind(run->window, qp->mr, 0, 8);
	else if (opcode >= RNIC_WQE_LOCAL_INV)
		entry = drv_invalidate(run->window);
	if (!seeded_below(&run->seed, 4))
		entry.wqe.flags |= RNIC_WQE_FENCE;
	drv_post_entry(qp, &entry);
}

static void collect(struct run *run)
{
	struct rnic_cqe cqe;

	while (bm_poll(run->pair.a->send_cq, &cqe)) {
		assert_int_equal(cqe.wqe, run->sent++);
		run->successes += cqe.status == RNIC_WC_SUCCESS;
	}
	while (bm_poll(run->pair.b->recv_cq, &cqe))
		assert_int_equal(cqe.wqe, drv_tag(run->received++));
}

static void take_step(struct run *run)
{
	struct drv_qp *a = run->pair.a, *b = run->pair.b;
	uint32_t draw = seeded_below(&run->seed, 100);

	if (draw < 35 && a->sq->producer - run->sent < a->sq->entries)
		post_any(run);
	else if (draw < 50 && b->rq->producer - run->received < b->rq->entries)
		drv_post_recv(b, 0, RECEIVE_SIZE);
	else if (draw < 65)
		drv_modify(a, draw < 55 ? RNIC_QPS_SQD : RNIC_QPS_RTS, RNIC_QP_SET_STATE);
	else if (draw < 70)
		rig_wait(ACK_TIMEOUT_NS);
	else
		rig_step();
	collect(run);
}

static const struct type_row {
	const char *name;
	uint8_t type;
} type_rows[] = { { "RC", RNIC_QP_RC }, { "UC", RNIC_QP_UC }, { "XRC", RNIC_QP_XRC_INITIATOR } };

TEST(every_entry_completes_once_and_in_order_on)
{
	const struct type_row *row = *state;
	struct run run = { .seed = row->type };

	near->host.budget = 2;
	near->host.out.capacity = 2;
	near->host.out.filter = lose_some;
	near->host.out.context = &run.seed;
	far->host.out.filter = lose_some;
	far->host.out.context = &run.seed;
	far->host.budget = 1;
	far->shape.srq = drv_create_srq(far, DRV_PD, NULL, 0);
	run.pair = rig_pair(row->type);
	run.window = drv_create_key(near, RNIC_MR_WINDOW_2);
	run.far_window = drv_create_key(far, RNIC_MR_WINDOW_2);

	for (int lap = 0; lap < LAPS; lap++) {
		for (int step = 0; step < STEPS; step++)
			take_step(&run);
		drv_modify(run.pair.a, RNIC_QPS_RTS, RNIC_QP_SET_STATE);
		rig_wait(10 * LONG_WAIT_NS);
		collect(&run);
		assert_int_equal(run.sent, run.pair.a->sq->producer);

		drv_enter(run.pair.a, RNIC_QPS_RESET);
		drv_enter(run.pair.b, RNIC_QPS_RESET);
		rig_settle();
		run.sent = 0;
		rig_connect(run.pair.a, run.pair.b);
	}
	assert_true(run.successes > 4 * LAPS && run.received > LAPS);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(every_entry_completes_once_and_in_order_on, type_rows),
	};

	return cases_run("disorder", cases, COUNT_OF(cases));
}
