// SPDX-License-Identifier: GPL-2.0-only
/* The provider refuses a completion that the device cannot owe, and loses no request to it. */
#include "isolation.h"

#define UNKNOWN	0x7f

struct forger {
	struct end end;
	struct rnic_cqe *next;
};

/* Returns what a poll makes of @cqe. */
static int forge(struct forger *forger, struct rnic_cqe cqe, struct ibv_wc *wc)
{
	cqe.owner = RNIC_OWNER_PHASE;
	*forger->next++ = cqe;
	return ibv_poll_cq(forger->end.cq, 1, wc);
}

/* In SQD the device leaves the requests alone, so that only forgeries complete them. */
static void post_in_vain(const struct pair *pair)
{
	qp_set_state(pair->a.qp, IBV_QPS_SQD);
	for (int i = 0; i < 2; i++) {
		post(pair, IBV_WR_RDMA_WRITE, 10 + i);
		post_receive(&pair->a, 20 + i);
	}
}

static void forge_completions(void)
{
	struct rings rings;
	struct pair own = join_ends(exposed_end(IBV_QPT_RC, &rings), usual_end(IBV_QPT_RC));
	struct pair other = extended_pair(IBV_QPT_RC);
	struct forger forger = { own.a, (struct rnic_cqe *)rings.completions };
	const uint32_t qpn = own.a.qp->qp_num, other_qpn = other.a.qp->qp_num;
	const struct rnic_cqe bad[] = {
		{ .qpn = UINT32_MAX, .opcode = RNIC_WQE_WRITE },
		{ .qpn = other_qpn, .opcode = RNIC_WQE_WRITE },
		{ .qpn = other_qpn, .opcode = RNIC_CQE_RECV },
		{ .qpn = qpn, .opcode = RNIC_WQE_WRITE, .wqe = 2 },
		{ .qpn = qpn, .opcode = RNIC_CQE_RECV, .wqe = 1 },
		{ .qpn = qpn, .opcode = RNIC_CQE_RECV, .flags = RNIC_CQE_WITH_SRQ, .srqn = ~0U },
		{ .qpn = qpn, .opcode = RNIC_WQE_WRITE, .status = UNKNOWN },
		{ .qpn = qpn, .opcode = UNKNOWN },
		{ .qpn = qpn, .opcode = RNIC_WQE_READ, .byte_len = MESSAGE_BYTES + 1 },
		{ .qpn = qpn, .opcode = RNIC_CQE_RECV, .byte_len = BUFFER_BYTES + 1 },
		{ .qpn = qpn, .opcode = RNIC_CQE_RECV, .flags = RNIC_CQE_WITH_GRH, .byte_len = 39 },
		{ .qpn = qpn, .opcode = RNIC_CQE_RECV_WRITE, .byte_len = UINT32_MAX },
	};
	struct ibv_wc wc;

	post_in_vain(&own);
	post_in_vain(&other);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		if (forge(&forger, bad[i], &wc) != -EIO)
			FAIL("forgery %zu was taken", i);

	CHECK_EQ(forge(&forger, (struct rnic_cqe){ .qpn = qpn, .opcode = RNIC_CQE_RECV }, &wc), 1);
	CHECK_EQ(wc.wr_id, 20);
	CHECK_EQ(forge(&forger, (struct rnic_cqe){ .qpn = qpn, .opcode = UNKNOWN,
						   .status = RNIC_WC_LOC_QP_OP_ERR }, &wc), 1);
	CHECK_EQ(wc.wr_id, 10);
}

CASE(forged_completions_are_refused)
{
	run_unprivileged(forge_completions);
}
