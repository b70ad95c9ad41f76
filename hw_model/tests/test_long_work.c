// SPDX-License-Identifier: GPL-2.0-or-later
/* Work that grows with a queue or with the number of QPs comes in small steps. */
#include "harness/dcb.h"

#define LOG_MANY	10
#define MANY		(1U << LOG_MANY)
/* Of DMA accesses, with the walks of page tables. */
#define SMALL_STEP	100

/* Gives the command to the device, and returns its slot once one step has run. */
static const struct rnic_cmd_slot *begin(uint16_t opcode, const void *in, size_t len)
{
	const struct rnic_cmd_slot *slot = drv_command_slot(near, opcode, in, len);
	unsigned long before = near->host.memory.accesses;

	host_write(&near->host, RNIC_REG_CMDQ_PRODUCER, near->device.command_index);
	assert_true(rnic_card_run(near->host.card, 1));
	assert_in_range(near->host.memory.accesses - before, 1, SMALL_STEP);
	return slot;
}

static void receive_one(struct drv_qp *qp)
{
	struct roce packet = peer_packet(qp, SEND_ONLY, (int)qp->rq->producer, 0, 8);

	drv_post_recv(qp, 0, 8);
	peer_deliver(&packet);
}

TEST(a_cq_takes_completions_while_it_is_resized)
{
	const struct rnic_cmd_slot *slot;
	struct rnic_cmd_resize in;
	struct bm_ring *ring;
	struct drv_qp *qp;

	near->shape.log_cqes = LOG_MANY;
	qp = peer_qp();
	while (qp->rq->producer < MANY / 2)
		receive_one(qp);
	ring = drv_ring_alloc(near, qp->recv_cq->id, LOG_MANY + 1, RNIC_CQE_LOG_STRIDE,
			      sizeof(struct rnic_cq_record));
	in = (struct rnic_cmd_resize){ .id = ring->id, .ring = ring->desc };
	slot = begin(RNIC_CMD_RESIZE_CQ, &in, sizeof(in));
	assert_false(slot->done);
	while (!slot->done) {
		receive_one(qp);
		rnic_card_run(near->host.card, 1);
	}
	assert_int_equal(slot->status, RNIC_CMD_OK);

	receive_one(qp);
	*qp->recv_cq = *ring;
	for (uint32_t i = 0; i < qp->rq->producer; i++)
		assert_received(qp, i, RNIC_WC_SUCCESS);
	assert_no_completion(qp);
}

TEST(a_qp_leaves_sqe_only_once_all_is_flushed)
{
	struct rnic_cmd_modify_qp in = { .mask = RNIC_QP_SET_STATE, .attr.state = RNIC_QPS_RTS };
	const struct rnic_cmd_slot *slot;
	struct send_entry bad;
	struct drv_qp *qp;

	near->shape.log_wqes = LOG_MANY;
	near->shape.log_cqes = LOG_MANY;
	qp = peer_qp_in(RNIC_QP_UC, RNIC_QPS_RTS);
	bad = drv_request(qp, RNIC_WQE_SEND, 0, 8);
	bad.sge[0].lkey++;
	assert_runs(qp, bad, RNIC_WC_LOC_PROT_ERR);
	while (qp->sq->producer < MANY)
		drv_post(qp, RNIC_WQE_SEND, 0, 8);
	in.qpn = qp->qpn;
	slot = begin(RNIC_CMD_MODIFY_QP, &in, sizeof(in));
	assert_false(slot->done);

	for (uint32_t i = 1; i < MANY; i++)
		assert_sent(qp, i, RNIC_WC_FLUSH_ERR);
	assert_true(slot->done);
	assert_state(qp, RNIC_QPS_RTS);
	assert_silence(near);
}

TEST(new_rules_reach_every_qp_before_any_sends)
{
	const unsigned int count = 200;
	struct drv_qp *first;
	unsigned int steps = 0;

	near->shape.region_size = RNIC_PAGE_SIZE;
	first = peer_qp();
	for (unsigned int i = 1; i < count; i++)
		peer_qp();
	dcb_set(near, RNIC_REG_PAUSE, 1 << 3);
	peer_pause(1 << 3, LONGEST_PAUSE);
	drv_post(first, RNIC_WQE_SEND, 0, 8);
	dcb_set(near, RNIC_REG_ROCE_V2_PRIORITY, 3);
	while (rnic_card_run(near->host.card, 1))
		steps++;
	assert_in_range(steps, count / 16, count);
	assert_silence(near);
	peer_pause(1 << 3, 0);
	assert_packet(first, SEND_ONLY, 0);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(a_cq_takes_completions_while_it_is_resized),
		CASE(a_qp_leaves_sqe_only_once_all_is_flushed),
		CASE(new_rules_reach_every_qp_before_any_sends),
	};

	return cases_run("long_work", cases, COUNT_OF(cases));
}
