// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "nic/qp.h"

#define KNOWN_FLAGS	(RNIC_WQE_FENCE | RNIC_WQE_SIGNALED | RNIC_WQE_SOLICITED | RNIC_WQE_INLINE)
#define RELIABLE	(BIT(RNIC_QP_RC) | BIT(RNIC_QP_XRC_INITIATOR))
#define CONNECTED	(RELIABLE | BIT(RNIC_QP_UC))
#define ANY		(CONNECTED | BIT(RNIC_QP_UD))

static const struct nic_request_type request_types[] = {
	[RNIC_WQE_SEND] = {
		{ ROCE_SEND_FIRST, ROCE_SEND_MIDDLE, ROCE_SEND_LAST, ROCE_SEND_ONLY },
		ANY, ROCE_IS_SEND, true
	},
	[RNIC_WQE_SEND_IMM] = {
		{ ROCE_SEND_FIRST, ROCE_SEND_MIDDLE, ROCE_SEND_LAST_IMM, ROCE_SEND_ONLY_IMM },
		ANY, ROCE_IS_SEND, true
	},
	[RNIC_WQE_SEND_INV] = {
		{ ROCE_SEND_FIRST, ROCE_SEND_MIDDLE, ROCE_SEND_LAST_INV, ROCE_SEND_ONLY_INV },
		CONNECTED, ROCE_IS_SEND, true
	},
	[RNIC_WQE_WRITE] = {
		{ ROCE_WRITE_FIRST, ROCE_WRITE_MIDDLE, ROCE_WRITE_LAST, ROCE_WRITE_ONLY },
		CONNECTED, ROCE_IS_WRITE, false
	},
	[RNIC_WQE_WRITE_IMM] = {
		{ ROCE_WRITE_FIRST, ROCE_WRITE_MIDDLE, ROCE_WRITE_LAST_IMM, ROCE_WRITE_ONLY_IMM },
		CONNECTED, ROCE_IS_WRITE, true
	},
	[RNIC_WQE_READ] = { { .only = ROCE_READ_REQUEST }, RELIABLE, ROCE_IS_READ, false },
	[RNIC_WQE_CMP_SWAP] = { { .only = ROCE_CMP_SWAP }, RELIABLE, ROCE_IS_ATOMIC, false },
	[RNIC_WQE_FETCH_ADD] = { { .only = ROCE_FETCH_ADD }, RELIABLE, ROCE_IS_ATOMIC, false },
	[RNIC_WQE_ATOMIC_WRITE] = {
		{ .only = ROCE_ATOMIC_WRITE }, RELIABLE, ROCE_IS_ATOMIC_WRITE, false
	},
	[RNIC_WQE_FLUSH] = { { .only = ROCE_FLUSH }, RELIABLE, ROCE_IS_FLUSH, false },
	[RNIC_WQE_LOCAL_INV] = { .qp_types = CONNECTED },
	[RNIC_WQE_REG_MR] = { .qp_types = CONNECTED },
	[RNIC_WQE_BIND_MW] = { .qp_types = CONNECTED },
};

struct send_entry {
	struct rnic_send_wqe wqe;
	struct rnic_sge data[NIC_MAX_INLINE / sizeof(struct rnic_sge)];
};

struct recv_entry {
	struct rnic_recv_wqe wqe;
	struct rnic_sge sges[NIC_MAX_SGE];
};

_Static_assert(sizeof(struct nic_sge) == sizeof(struct rnic_sge), "SGEs take the same room");
_Static_assert(sizeof(struct send_entry) == BIT(RNIC_MAX_LOG_STRIDE),
	       "only the ring's stride bounds what is read into it");

static uint64_t decode_sges(struct nic_sge *sges, const struct rnic_sge *raw, uint32_t count)
{
	uint64_t length = 0;

	for (uint32_t i = 0; i < count; i++) {
		sges[i].addr = le64toh(raw[i].addr);
		sges[i].length = le32toh(raw[i].length);
		sges[i].key = le32toh(raw[i].lkey);
		length += sges[i].length;
	}
	return length;
}

static size_t data_size(const struct rnic_send_wqe *wqe)
{
	return le32toh(wqe->inline_length) + wqe->num_sge * sizeof(struct rnic_sge);
}

/* Of the header's second part, only the form that the opcode uses counts. */
static bool reserved_clear(const struct nic_qp *qp, const struct nic_request_type *type,
			   const struct rnic_send_wqe *wqe)
{
	if (wqe->flags & ~KNOWN_FLAGS || wqe->reserved0 ||
	    le32toh(wqe->srqn) > (qp->type == RNIC_QP_XRC_INITIATOR ? RNIC_QPN_MASK : 0))
		return false;
	if (qp->type == RNIC_QP_UD)
		return IS_ZERO(wqe->ud.reserved);
	if (wqe->opcode == RNIC_WQE_REG_MR)
		return IS_ZERO(wqe->reg.reserved);
	if (wqe->opcode == RNIC_WQE_BIND_MW)
		return IS_ZERO(wqe->bind.reserved);
	return !(type->kind & ~ROCE_IS_SEND) || IS_ZERO(wqe->rdma.reserved);
}

/* Returns what is wrong with the entry, or NULL. */
static const char *check_header(const struct nic_qp *qp, const struct rnic_send_wqe *wqe)
{
	const struct nic_request_type *type;

	if (wqe->opcode >= ARRAY_SIZE(request_types) ||
	    !(request_types[wqe->opcode].qp_types & BIT(qp->type)))
		return "the QP does not take its opcode";
	type = &request_types[wqe->opcode];

	if (!reserved_clear(qp, type, wqe))
		return "a reserved field is set";
	if (wqe->flags & RNIC_WQE_INLINE ? wqe->num_sge || type->kind & KINDS_THAT_FETCH :
					   wqe->inline_length != 0)
		return "it mixes inline data with SGEs, a READ or an atomic";
	if ((!type->kind || type->kind == ROCE_IS_FLUSH) && data_size(wqe))
		return "its opcode takes no data";
	if (type->kind == ROCE_IS_FLUSH &&
	    !flush_valid(wqe->rdma.flush_type, wqe->rdma.flush_scope))
		return "it is no known kind of FLUSH";
	if (wqe->num_sge > NIC_MAX_SGE || sizeof(*wqe) + data_size(wqe) > BIT(qp->sq.log_stride))
		return "it has too many SGEs or inline bytes";
	if (qp->type == RNIC_QP_UD &&
	    (!av_valid(&wqe->ud.av) || le32toh(wqe->ud.dest_qpn) & ~RNIC_QPN_MASK))
		return "its destination is malformed";
	return NULL;
}

static const char *read_send_entry(struct nic *nic, struct nic_qp *qp, struct send_entry *entry)
{
	/* Most entries fit the smallest stride, and so take one DMA. */
	const size_t first = BIT(RNIC_SEND_MIN_LOG_STRIDE);
	const char *fault;
	size_t size;

	if (!ring_read(nic, &qp->sq, qp->sq.consumer, 0, entry, first))
		return "it is out of reach";
	fault = check_header(qp, &entry->wqe);
	size = sizeof(entry->wqe) + data_size(&entry->wqe);
	if (!fault && size > first &&
	    !ring_read(nic, &qp->sq, qp->sq.consumer, first, (uint8_t *)entry + first,
		       size - first))
		return "it is out of reach";
	return fault;
}

static struct mr_access request_access(struct nic_qp *qp, const struct nic_request *request)
{
	return (struct mr_access){
		.domain = &qp->domain,
		.sges = request->sges,
		.count = request->wqe.num_sge,
		.rights = request->type->kind & KINDS_THAT_FETCH ? RNIC_ACCESS_LOCAL_WRITE : 0,
	};
}

static enum mr_fault explained(struct nic *nic, const struct nic_qp *qp,
			       const struct nic_request *request, enum mr_fault fault)
{
	if (fault)
		qp_explain(nic, qp, "send entry %u cannot use its own memory: %s", request->index,
			   nic->detail);
	return fault;
}

static enum rnic_cqe_status decode_request(struct nic *nic, struct nic_qp *qp,
					   struct nic_request *request,
					   const struct send_entry *entry)
{
	uint32_t most = qp->type == RNIC_QP_UD ? port_path_mtu(&nic->port) : RNIC_MAX_MESSAGE;
	uint32_t least = 0;
	uint64_t length = le32toh(entry->wqe.inline_length);
	struct mr_access access;

	request->wqe = entry->wqe;
	request->type = &request_types[entry->wqe.opcode];
	memcpy(request->sges, entry->data, length);
	length += decode_sges(request->sges, entry->data, entry->wqe.num_sge);
	if (request->type->kind & (ROCE_IS_ATOMIC | ROCE_IS_ATOMIC_WRITE)) {
		least = RNIC_ATOMIC_SIZE;
		most = RNIC_ATOMIC_SIZE;
	}
	if (length < least || length > most) {
		qp_explain(nic, qp, "send entry %u has %llu bytes, not %u to %u", request->index,
			   (unsigned long long)length, least, most);
		return RNIC_WC_LOC_LEN_ERR;
	}
	request->length = (uint32_t)length;

	access = request_access(qp, request);
	return explained(nic, qp, request, mr_check(nic, &access)) ? RNIC_WC_LOC_PROT_ERR :
								     RNIC_WC_SUCCESS;
}

struct nic_request *request_fetch(struct nic *nic, struct nic_qp *qp)
{
	struct nic_request *request;
	struct send_entry entry;
	const char *fault;

	if (!ring_used(&qp->sq))
		return NULL;
	fault = read_send_entry(nic, qp, &entry);
	request = malloc(sizeof(*request) + (fault ? 0 : data_size(&entry.wqe)));
	if (!request) {
		qp_explain(nic, qp, "the model has no memory for send entry %u", qp->sq.consumer);
		qp_fail(nic, qp);
		return NULL;
	}

	*request = (struct nic_request){ .index = qp->sq.consumer++ };
	list_init(&request->node);
	list_append(&qp->req.requests, &request->node);
	qp->req.held++;
	nic->requests_held++;

	if (fault) {
		qp_explain(nic, qp, "send entry %u is bad: %s", request->index, fault);
		request->status = RNIC_WC_LOC_QP_OP_ERR;
	} else {
		request->status = decode_request(nic, qp, request, &entry);
	}
	return request;
}

void request_free(struct nic *nic, struct nic_qp *qp, struct nic_request *request)
{
	if (qp->req.sending == request)
		qp->req.sending = NULL;
	qp->req.held--;
	nic->requests_held--;
	list_remove(&request->node);
	free(request);
}

enum mr_fault request_read(struct nic *nic, struct nic_qp *qp, const struct nic_request *request,
			   uint32_t offset, uint8_t *buf, uint32_t len)
{
	struct mr_access access = request_access(qp, request);

	if (!(request->wqe.flags & RNIC_WQE_INLINE))
		return explained(nic, qp, request, mr_read(nic, &access, offset, buf, len));
	memcpy(buf, (const uint8_t *)request->sges + offset, len);
	return MR_OK;
}

enum mr_fault request_write(struct nic *nic, struct nic_qp *qp, const struct nic_request *request,
			    uint32_t offset, const uint8_t *buf, uint32_t len)
{
	struct mr_access access = request_access(qp, request);

	return explained(nic, qp, request,
			 mr_write(nic, &access, offset, buf, len, offset + len == request->length));
}

static void read_receive(struct nic *nic, struct nic_ring *ring, struct nic_receive *receive)
{
	size_t size = min_u32(BIT(ring->log_stride), sizeof(struct recv_entry));
	uint32_t index = ring->consumer++;
	struct recv_entry entry;
	uint64_t length;
	bool fetched;

	fetched = ring_read(nic, ring, index, 0, &entry, size);
	receive->tag = fetched ? le32toh(entry.wqe.tag) : index;
	receive->malformed = !fetched || !IS_ZERO(entry.wqe.reserved) ||
			     sizeof(entry.wqe) + entry.wqe.num_sge * sizeof(entry.sges[0]) > size;
	if (receive->malformed)
		return;

	receive->num_sge = entry.wqe.num_sge;
	length = decode_sges(receive->sges, entry.sges, receive->num_sge);
	receive->length = length < RNIC_MAX_MESSAGE ? (uint32_t)length : RNIC_MAX_MESSAGE;
}

static bool take_receive(struct nic *nic, struct nic_qp *qp, struct nic_srq *srq)
{
	struct nic_ring *ring = srq ? &srq->ring : &qp->rq;
	struct nic_receive *receive = &qp->resp.receive;

	if (!srq || !srq_take_kept(nic, srq, receive)) {
		if (!ring_used(ring))
			return false;
		read_receive(nic, ring, receive);
	}
	receive->in_use = true;
	receive->srq = srq;
	if (srq) {
		list_append(&srq->borrowers, &receive->borrower);
		srq_check_limit(nic, srq);
	}
	return true;
}

enum receive_result receive_fetch(struct nic *nic, struct nic_qp *qp, struct nic_srq *srq)
{
	if (!qp->resp.receive.in_use && !take_receive(nic, qp, srq))
		return RECEIVE_NONE;
	return qp->resp.receive.malformed ? RECEIVE_MALFORMED : RECEIVE_READY;
}

void receive_release(struct nic_qp *qp)
{
	qp->resp.receive.in_use = false;
	list_remove(&qp->resp.receive.borrower);
}

enum mr_fault receive_write(struct nic *nic, struct nic_qp *qp, uint32_t offset,
			    const uint8_t *buf, uint32_t len, bool ends_message)
{
	const struct nic_receive *receive = &qp->resp.receive;
	struct nic_domain domain = qp->domain;
	struct mr_access access = {
		&domain, receive->sges, receive->num_sge, RNIC_ACCESS_LOCAL_WRITE, MR_USED_PART
	};

	if (receive->srq)
		domain.pd = receive->srq->pd;
	return mr_write(nic, &access, offset, buf, len, ends_message);
}
