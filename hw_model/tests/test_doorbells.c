// SPDX-License-Identifier: GPL-2.0-or-later
/* Which doorbells the NIC takes, and from whom. */
#include "harness/peer.h"

#define INDEX(n)	((uint64_t)(n) << RNIC_DB_INDEX_SHIFT)

/* How a doorbell differs from a good one for index 2, after one for index 1. */
static const struct bad_row {
	const char *name;
	int page;
	unsigned int skew, size;
	uint64_t add;
	bool producers_only;
} bad_rows[] = {
	{ "the kernel's page", -DRV_DOORBELL_PAGE, 0, 8, 0, false },
	{ "the next page", 1, 0, 8, 0, false },
	{ "past the BAR", NIC_DOORBELL_BAR_SIZE / RNIC_PAGE_SIZE, 0, 8, 0, false },
	{ "unknown offset", 0, 0x800, 8, 0, false },
	{ "misaligned", 0, 4, 8, 0, false },
	{ "32 bits", 0, 0, 4, 0, false },
	{ "reserved bit", 0, 0, 8, 0x80000000, false },
	{ "no such queue", 0, 0, 8, 100, false },
	{ "queue beyond the limit", 0, 0, 8, 0xff0000, false },
	{ "solicited bit", 0, 0, 8, RNIC_DB_SOLICITED, true },
	{ "backwards", 0, 0, 8, -INDEX(2), true },
	{ "overfull", 0, 0, 8, INDEX(31), true },
};

static void ring_badly(const struct bad_row *row, uint32_t offset, uint64_t value)
{
	uint64_t before = drv_counter(near, RNIC_CNT_BAD_DOORBELL);
	uint64_t page = (uint64_t)DRV_DOORBELL_PAGE + (uint64_t)row->page;

	rnic_doorbell_write(near->host.function, page * RNIC_PAGE_SIZE + offset + row->skew,
			    value + row->add, row->size);
	near->host.run_owed = true;
	assert_counter(near, BAD_DOORBELL, before + 1);
	assert_int_equal(near->host.traces[NIC_TRACE_GUEST_ERROR], before + 1);
}

TEST(ignores_and_counts)
{
	const struct bad_row *row = *state;
	struct drv_qp *qp = peer_qp();

	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	drv_post_recv(qp, 0, 8);
	ring_badly(row, RNIC_DB_SEND, rnic_doorbell(qp->qpn, 2));
	ring_badly(row, RNIC_DB_RECV, rnic_doorbell(qp->qpn, 2));
	if (!row->producers_only)
		ring_badly(row, RNIC_DB_ARM_CQ, rnic_doorbell(qp->recv_cq->id, 0));

	/* A flush shows how far the NIC believes each queue to be filled. */
	assert_state(qp, RNIC_QPS_RTS);
	drv_enter(qp, RNIC_QPS_ERR);
	assert_sent(qp, 0, RNIC_WC_FLUSH_ERR);
	assert_received(qp, 0, RNIC_WC_FLUSH_ERR);
	assert_no_completion(qp);
	assert_no_event(near->completion_eq);
}

TEST(ignores_a_qp_in_reset)
{
	struct drv_qp *qp = peer_qp_in(RNIC_QP_RC, RNIC_QPS_RESET);

	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	drv_post_recv(qp, 0, 8);
	assert_counter(near, BAD_DOORBELL, 2);
	drv_enter(qp, RNIC_QPS_ERR);
	assert_no_completion(qp);
}

TEST(a_repeated_doorbell_changes_nothing)
{
	struct drv_qp *qp = peer_qp();

	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	assert_packet(qp, SEND_ONLY, 0);
	host_doorbell(&near->host, DRV_DOORBELL_PAGE, RNIC_DB_SEND, rnic_doorbell(qp->qpn, 1));
	assert_silence(near);
	assert_counter(near, BAD_DOORBELL, 0);
}

TEST(a_page_reads_as_zero)
{
	drv_post(peer_qp(), RNIC_WQE_SEND, 0, 8);
	assert_int_equal(rnic_doorbell_read(near->host.function,
					    (uint64_t)DRV_DOORBELL_PAGE * RNIC_PAGE_SIZE, 8), 0);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(ignores_and_counts, bad_rows),
		CASE(ignores_a_qp_in_reset),
		CASE(a_repeated_doorbell_changes_nothing),
		CASE(a_page_reads_as_zero),
	};

	return cases_run("doorbells", cases, COUNT_OF(cases));
}
