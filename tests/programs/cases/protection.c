// SPDX-License-Identifier: GPL-2.0-only
/* Memory is reached only with the right PD, key, range and access right. */
#include "cases.h"

/* More than a packet, so that a check of the first packet alone would miss the end. */
#define LENGTH		5000
#define WINDOW_OFFSET	1000

/* Ways to spoil an access to a window of exactly LENGTH bytes. */
enum flaw {
	FLAW_KEY_TAG,
	FLAW_KEY_INDEX,
	FLAW_STALE_KEY,
	FLAW_OTHER_PD,
	FLAW_BEFORE_START,
	FLAW_PAST_END,
	FLAW_WRAPPING,
	FLAW_NO_RIGHT,
};

/* Returns an access to the buffer of @end that has @flaw, and otherwise the @right. */
static struct ibv_sge flawed_access(const struct end *end, enum flaw flaw, int right)
{
	struct ibv_pd *pd = flaw == FLAW_OTHER_PD ? ibv_alloc_pd(port.context) : port.pd;
	uint8_t *window = end->buffer + WINDOW_OFFSET;
	int access = FULL_ACCESS;
	struct ibv_sge sge;
	struct ibv_mr *mr;

	if (flaw == FLAW_NO_RIGHT)
		access = right == IBV_ACCESS_LOCAL_WRITE ? IBV_ACCESS_REMOTE_READ : access & ~right;
	CHECK(pd);
	mr = ibv_reg_mr(pd, window, LENGTH, access);
	CHECK(mr);
	sge = (struct ibv_sge){ (uintptr_t)window, LENGTH,
				right & REMOTE_ACCESS ? mr->rkey : mr->lkey };

	switch (flaw) {
	case FLAW_KEY_TAG:
		sge.lkey = ibv_inc_rkey(sge.lkey);
		break;
	case FLAW_KEY_INDEX:
		sge.lkey |= 0xffffff00;
		break;
	case FLAW_STALE_KEY:
		/* The key stays dead even if the next region takes its place. */
		CHECK_OK(ibv_dereg_mr(mr));
		CHECK(ibv_reg_mr(pd, window, LENGTH, access));
		break;
	case FLAW_BEFORE_START:
		sge.addr--;
		break;
	case FLAW_PAST_END:
		sge.addr++;
		break;
	case FLAW_WRAPPING:
		sge.addr = UINT64_MAX - LENGTH / 2;
		break;
	case FLAW_OTHER_PD:
	case FLAW_NO_RIGHT:
		break;
	}
	return sge;
}

/* Posts @request and one more. Only the first may run, and it must move no data. */
static void expect_denied(const struct pair *pair, struct request *request,
			  enum ibv_wc_status status)
{
	uint8_t before[BUFFER_BYTES];

	memcpy(before, pair->a.buffer, BUFFER_BYTES);
	request->wr.send_flags = 0;
	CHECK_OK(try_post(&pair->a, request));
	post(pair, IBV_WR_RDMA_WRITE, 1);
	EXPECT(&pair->a, 0, status);
	EXPECT(&pair->a, 1, IBV_WC_WR_FLUSH_ERR);

	CHECK_EQ(qp_query(pair->a.qp).qp_state, IBV_QPS_ERR);
	CHECK(!memcmp(before, pair->a.buffer, BUFFER_BYTES));
	CHECK(is_guard(pair->b.buffer, BUFFER_BYTES));
}

static void deny_local(enum ibv_wr_opcode opcode, enum flaw flaw, int right)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct request request = new_request(&pair, opcode, LENGTH);

	request.sge = flawed_access(&pair.a, flaw, right);
	expect_denied(&pair, &request, IBV_WC_LOC_PROT_ERR);
	CHECK_EQ(qp_query(pair.b.qp).qp_state, IBV_QPS_RTS);
}

static void deny_remote(enum ibv_wr_opcode opcode, enum flaw flaw, int right)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct request request = new_request(&pair, opcode, LENGTH);
	struct ibv_sge target = flawed_access(&pair.b, flaw, right);

	request.wr.wr.rdma.remote_addr = target.addr;
	request.wr.wr.rdma.rkey = target.lkey;
	expect_denied(&pair, &request, IBV_WC_REM_ACCESS_ERR);
	expect_event(IBV_EVENT_QP_ACCESS_ERR, pair.b.qp);
	CHECK_EQ(qp_query(pair.b.qp).qp_state, IBV_QPS_ERR);
}

static void deny_receive(enum flaw flaw)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct request request = new_request(&pair, IBV_WR_SEND, LENGTH);

	CHECK_OK(try_receive(&pair.b, flawed_access(&pair.b, flaw, IBV_ACCESS_LOCAL_WRITE), 2));
	CHECK_OK(try_post(&pair.a, &request));
	EXPECT(&pair.b, 2, IBV_WC_LOC_PROT_ERR);
	EXPECT(&pair.a, 0, IBV_WC_REM_OP_ERR);
	CHECK(is_guard(pair.b.buffer, WINDOW_OFFSET));
	CHECK(is_guard(pair.b.buffer + WINDOW_OFFSET + LENGTH,
		       BUFFER_BYTES - WINDOW_OFFSET - LENGTH));
}

static void deny_everywhere(enum flaw flaw)
{
	/* Reading local memory takes no right. */
	if (flaw != FLAW_NO_RIGHT)
		deny_local(IBV_WR_RDMA_WRITE, flaw, 0);
	deny_local(IBV_WR_RDMA_READ, flaw, IBV_ACCESS_LOCAL_WRITE);
	deny_remote(IBV_WR_RDMA_WRITE, flaw, IBV_ACCESS_REMOTE_WRITE);
	deny_remote(IBV_WR_RDMA_READ, flaw, IBV_ACCESS_REMOTE_READ);
	deny_receive(flaw);
}

CASE(a_wrong_key_is_denied)
{
	deny_everywhere(FLAW_KEY_TAG);
	deny_everywhere(FLAW_KEY_INDEX);
}

CASE(a_deregistered_key_is_denied)
{
	deny_everywhere(FLAW_STALE_KEY);
}

CASE(a_key_of_another_pd_is_denied)
{
	deny_everywhere(FLAW_OTHER_PD);
}

CASE(a_range_outside_the_region_is_denied)
{
	deny_everywhere(FLAW_BEFORE_START);
	deny_everywhere(FLAW_PAST_END);
	deny_everywhere(FLAW_WRAPPING);
}

CASE(a_missing_region_right_is_denied)
{
	deny_everywhere(FLAW_NO_RIGHT);
}

static void deny_by_qp(enum ibv_wr_opcode opcode, unsigned int right)
{
	struct pair pair = new_pair(IBV_QPT_RC);
	struct request request = new_request(&pair, opcode, LENGTH);
	struct ibv_qp_attr path = path_to(&pair.a);

	path.qp_access_flags &= ~right;
	qp_bring_up(pair.b.qp, path, IBV_QPS_RTS);
	qp_bring_up(pair.a.qp, path_to(&pair.b), IBV_QPS_RTS);
	expect_denied(&pair, &request, IBV_WC_REM_INV_REQ_ERR);
	expect_event(IBV_EVENT_QP_REQ_ERR, pair.b.qp);
}

CASE(a_missing_qp_right_is_denied)
{
	deny_by_qp(IBV_WR_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE);
	deny_by_qp(IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ);
}

CASE(a_region_is_reached_to_its_edges_by_its_iova)
{
	const uint64_t iova = 0x123400000000 + WINDOW_OFFSET;
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct request request = new_request(&pair, IBV_WR_RDMA_WRITE, LENGTH);
	uint8_t *window = pair.b.buffer + WINDOW_OFFSET;
	struct ibv_mr *mr = ibv_reg_mr_iova(port.pd, window, LENGTH, iova, FULL_ACCESS);

	CHECK(mr);
	request.wr.wr.rdma.remote_addr = iova;
	request.wr.wr.rdma.rkey = mr->rkey;
	CHECK_OK(try_post(&pair.a, &request));
	EXPECT(&pair.a, 0, IBV_WC_SUCCESS);
	CHECK(!memcmp(window, pair.a.buffer, LENGTH));
	memset(window, GUARD, LENGTH);
	CHECK(is_guard(pair.b.buffer, BUFFER_BYTES));
}
