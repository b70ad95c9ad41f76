// SPDX-License-Identifier: GPL-2.0-or-later
/* The doorbell BAR, which unprivileged processes write. */
#include <inttypes.h>

#include "nic/qp.h"

/* Each returns why the doorbell was refused, or NULL. */
static const char *ring_qp(struct nic *nic, uint64_t page, uint64_t value, bool send)
{
	struct nic_qp *qp = rnic_table_get(&nic->qps, value & RNIC_DB_QUEUE_MASK);

	if (!qp || qp->type == RNIC_QP_XRC_TARGET || qp->doorbell_page != page)
		return "the page owns no such QP";
	if (qp->attr.state == RNIC_QPS_RESET)
		return "the QP is in RESET";
	if (!ring_set_producer(send ? &qp->sq : &qp->rq, value >> RNIC_DB_INDEX_SHIFT))
		return "the index is out of range";

	if (send || qp->attr.state == RNIC_QPS_ERR)
		qp_wake(nic, qp);
	return NULL;
}

static const char *ring_cq(struct nic *nic, uint64_t page, uint64_t value)
{
	struct nic_cq *cq = rnic_table_get(&nic->cqs, value & RNIC_DB_QUEUE_MASK);

	if (!cq || cq->doorbell_page != page)
		return "the page owns no such CQ";
	cq_arm(nic, cq, value >> RNIC_DB_INDEX_SHIFT, value & RNIC_DB_SOLICITED);
	return NULL;
}

static const char *ring_srq(struct nic *nic, uint64_t page, uint64_t value)
{
	struct nic_srq *srq = rnic_table_get(&nic->srqs, value & RNIC_DB_QUEUE_MASK);

	if (!srq || srq->doorbell_page != page)
		return "the page owns no such SRQ";
	if (!ring_set_producer(&srq->ring, value >> RNIC_DB_INDEX_SHIFT))
		return "the index is out of range";
	return NULL;
}

static const char *ring(struct nic *nic, uint64_t offset, uint64_t value, unsigned int size)
{
	uint64_t page = offset >> RNIC_PAGE_SHIFT;

	if (size != sizeof(value))
		return "it is not one 64-bit write";
	if (value & RNIC_DB_RESERVED_MASK ||
	    (value & RNIC_DB_SOLICITED && offset % RNIC_PAGE_SIZE != RNIC_DB_ARM_CQ))
		return "a reserved bit is set";

	switch (offset % RNIC_PAGE_SIZE) {
	case RNIC_DB_SEND:
		return ring_qp(nic, page, value, true);
	case RNIC_DB_RECV:
		return ring_qp(nic, page, value, false);
	case RNIC_DB_ARM_CQ:
		return ring_cq(nic, page, value);
	case RNIC_DB_SRQ:
		return ring_srq(nic, page, value);
	default:
		return "no doorbell is there";
	}
}

void nic_doorbell_write(struct nic *nic, uint64_t offset, uint64_t value, unsigned int size)
{
	const char *refusal;

	if (nic->fatal_reason || device_memory_store(nic, offset, size, value))
		return;
	refusal = ring(nic, offset, value, size);
	if (refusal) {
		nic_count(nic, RNIC_CNT_BAD_DOORBELL);
		nic_trace(nic, NIC_TRACE_GUEST_ERROR, "doorbell %#" PRIx64 " at %#" PRIx64 ": %s",
			  value, offset, refusal);
	}
}

uint64_t nic_doorbell_read(struct nic *nic, uint64_t offset, unsigned int size)
{
	uint64_t value;

	if (nic->ailments.reads_ones)
		return UINT64_MAX;
	if (device_memory_load(nic, offset, size, &value))
		return value;
	if (offset % RNIC_PAGE_SIZE == RNIC_DB_CLOCK && size == sizeof(value))
		return nic_now(nic);
	nic_trace(nic, NIC_TRACE_GUEST_ERROR, "read of %u bytes at doorbell %#" PRIx64, size,
		  offset);
	return 0;
}
