// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>

#include "verbs.h"

#define FIRST_IOVA	0x7f5500000000ULL

struct drv_mr *drv_create_mr(struct node *node, size_t len, uint32_t pd, uint32_t access)
{
	const struct layout *layout = &node->shape.region_layout;
	struct memory *mem = &node->host.memory;
	struct buffer buffer = memory_buffer(mem, len, layout);
	struct drv_mr *mr = memory_alloc(mem, sizeof(*mr));
	struct bm_mr_init in = {
		.key = node->next_mr++ << RNIC_KEY_INDEX_SHIFT | KEY_VARIANT,
		.pd = pd,
		.access = access,
		.type = RNIC_MR_PAGED,
		.iova = FIRST_IOVA + layout->offset,
		.length = layout->hole + len,
		.pages = buffer.pages,
	};

	seeded_fill(buffer.data, len, (uint64_t)node->mac[5] << 32 | in.key);
	*mr = (struct drv_mr){
		.data = buffer.data,
		.image = memcpy(memory_alloc(mem, len), buffer.data, len),
		.len = len,
		.addr = in.iova + layout->hole,
		.key = in.key,
		.pages = buffer.pages,
	};
	bm_create_mr(&node->device, &in);
	return mr;
}

struct rnic_cmd_create_mr drv_describe_mr(uint32_t key, const struct drv_mr *mr)
{
	return (struct rnic_cmd_create_mr){
		.key = key,
		.pd = DRV_PD,
		.access = DRV_ALL_ACCESS,
		.type = RNIC_MR_PAGED,
		.iova = mr->addr,
		.length = mr->len,
		.pages = mr->pages,
	};
}

void drv_destroy_mr(struct node *node, const struct drv_mr *mr)
{
	drv_destroy(node, RNIC_CMD_DESTROY_MR, mr->key >> RNIC_KEY_INDEX_SHIFT);
}

struct rnic_sge drv_sge(const struct drv_mr *mr, size_t offset, size_t len)
{
	return (struct rnic_sge){ mr->addr + offset, len, mr->key };
}

uint32_t drv_create_key(struct node *node, uint8_t type)
{
	struct bm_mr_init in = {
		.key = node->next_mr++ << RNIC_KEY_INDEX_SHIFT | KEY_VARIANT,
		.pd = DRV_PD,
		.type = type,
	};

	bm_create_mr(&node->device, &in);
	return in.key;
}

struct bm_ring *drv_create_srq(struct node *node, uint32_t pd, struct bm_ring *cq, uint32_t xrcd)
{
	struct bm_ring *srq = drv_ring_alloc(node, node->next_srqn++, node->shape.log_wqes,
					     node->shape.log_recv_stride, 0);

	bm_create_srq(srq, pd, cq, xrcd);
	return srq;
}

static void add_receive_side(struct drv_qp *qp, struct bm_qp_init *in)
{
	const struct qp_shape *shape = &qp->node->shape;

	if (qp->type == RNIC_QP_XRC_TARGET) {
		*in = (struct bm_qp_init){ .qpn = qp->qpn, .type = qp->type, .xrcd = DRV_XRCD };
		qp->rq = drv_create_srq(qp->node, shape->pd, qp->recv_cq, DRV_XRCD);
		qp->on_srq = true;
	} else if (shape->srq) {
		in->recv_cq = qp->recv_cq;
		in->srq = shape->srq;
		qp->rq = shape->srq;
		qp->on_srq = true;
	} else {
		qp->rq = drv_ring_alloc(qp->node, qp->qpn, shape->log_wqes, shape->log_recv_stride,
					0);
		if (qp->type != RNIC_QP_XRC_INITIATOR) {
			in->recv_cq = qp->recv_cq;
			in->rq = qp->rq;
		}
	}
}

struct drv_qp *drv_create_qp_on(struct bm_ring *send_cq, struct bm_ring *recv_cq, uint8_t type)
{
	struct node *node = drv_ring_node(send_cq);
	struct drv_qp *qp = memory_alloc(&node->host.memory, sizeof(*qp));
	struct qp_shape *shape = &node->shape;
	struct bm_qp_init in = {
		.qpn = shape->qpn++,
		.pd = shape->pd,
		.send_cq = send_cq,
		.type = type,
		.flags = shape->flags,
	};

	qp->node = node;
	qp->qpn = in.qpn;
	qp->type = type;
	qp->sq = drv_ring_alloc(node, in.qpn, shape->log_wqes, shape->log_send_stride, 0);
	qp->send_cq = send_cq;
	qp->recv_cq = recv_cq;
	qp->mr = drv_create_mr(node, shape->region_size, shape->pd, DRV_ALL_ACCESS);
	qp->attr = node->attr;
	in.sq = qp->sq;
	add_receive_side(qp, &in);
	bm_create_qp(&node->device, &in);
	return qp;
}

struct drv_qp *drv_create_qp(struct node *node, uint8_t type)
{
	uint32_t eqn = node->completion_eq->id;
	struct bm_ring *send_cq = drv_create_cq(node, eqn, node->shape.log_cqes);

	return drv_create_qp_on(send_cq, drv_create_cq(node, eqn, node->shape.log_cqes), type);
}

void drv_aim(struct drv_qp *qp, const struct node *node, uint32_t qpn)
{
	struct rnic_av *av = &qp->attr.av;

	memcpy(av->dgid, node->gids[av->sgid_index].gid, sizeof(av->dgid));
	memcpy(av->dmac, node->mac, sizeof(av->dmac));
	qp->attr.dest_qpn = qpn;
}

uint32_t drv_state_mask(const struct drv_qp *qp, uint8_t state)
{
	return bm_state_mask(qp->type, state);
}

uint8_t drv_modify(struct drv_qp *qp, uint8_t state, uint32_t mask)
{
	return bm_modify_qp(&qp->node->device, qp->qpn, state, mask, &qp->attr);
}

void drv_enter(struct drv_qp *qp, uint8_t state)
{
	bm_enter_state(&qp->node->device, qp->qpn, qp->type, state, &qp->attr);
	if (state == RNIC_QPS_RESET) {
		qp->sq->producer = 0;
		if (!qp->on_srq)
			qp->rq->producer = 0;
	}
}

void drv_raise(struct drv_qp *qp, uint8_t state)
{
	for (uint8_t now = drv_query(qp).state; now < state;)
		drv_enter(qp, ++now);
}

struct rnic_qp_attr drv_query(struct drv_qp *qp)
{
	const struct rnic_cmd_slot *slot = drv_object_command(qp->node, RNIC_CMD_QUERY_QP, qp->qpn);
	struct rnic_qp_attr attr;

	assert_int_equal(slot->status, RNIC_CMD_OK);
	assert_int_equal(slot->out_length, sizeof(attr));
	memcpy(&attr, slot->data, sizeof(attr));
	return attr;
}

struct send_entry drv_request(const struct drv_qp *qp, uint8_t opcode, size_t offset, size_t len)
{
	struct send_entry entry = {
		.wqe.opcode = opcode,
		.wqe.flags = RNIC_WQE_SIGNALED,
		.wqe.num_sge = 1,
		.wqe.imm = htobe32(DRV_IMM),
		.wqe.srqn = qp->remote_srqn,
	};

	entry.sge[0] = drv_sge(qp->mr, offset, len);
	if (qp->type == RNIC_QP_UD) {
		entry.wqe.ud.dest_qpn = qp->attr.dest_qpn;
		entry.wqe.ud.qkey = qp->attr.qkey;
		entry.wqe.ud.av = qp->attr.av;
	} else {
		entry.wqe.rdma.addr = qp->remote_addr + offset;
		entry.wqe.rdma.rkey = qp->rkey;
		entry.wqe.rdma.swap_add = DRV_SWAP_ADD;
		entry.wqe.rdma.compare = DRV_COMPARE;
	}
	if (opcode == RNIC_WQE_FLUSH) {
		entry.wqe.num_sge = 0;
		entry.wqe.rdma.flush_length = len;
		entry.wqe.rdma.flush_type = RNIC_FLUSH_GLOBAL;
	}
	return entry;
}

static struct send_entry local_request(uint8_t opcode)
{
	return (struct send_entry){ .wqe.opcode = opcode, .wqe.flags = RNIC_WQE_SIGNALED };
}

struct send_entry drv_register(uint32_t key, const struct drv_mr *mr)
{
	struct send_entry entry = local_request(RNIC_WQE_REG_MR);

	entry.wqe.reg = (struct rnic_wqe_reg){
		.iova = mr->addr,
		.length = mr->len,
		.key = key,
		.access = DRV_ALL_ACCESS,
		.pages = mr->pages,
	};
	return entry;
}

struct send_entry drv_bind(uint32_t key, const struct drv_mr *mr, size_t offset, size_t len)
{
	struct send_entry entry = local_request(RNIC_WQE_BIND_MW);

	entry.wqe.bind = (struct rnic_wqe_bind){
		.addr = mr->addr + offset,
		.length = len,
		.key = key,
		.access = DRV_REMOTE_ACCESS,
		.region_key = mr->key,
	};
	return entry;
}

struct send_entry drv_invalidate(uint32_t key)
{
	struct send_entry entry = local_request(RNIC_WQE_LOCAL_INV);

	entry.wqe.invalidate_key = key;
	return entry;
}

void drv_make_inline(struct send_entry *entry, const uint8_t *data, size_t len)
{
	entry->wqe.flags |= RNIC_WQE_INLINE;
	entry->wqe.num_sge = 0;
	entry->wqe.inline_length = len;
	memcpy(entry->bytes, data, len);
}

static void post(struct bm_ring *ring, const void *entry, uint32_t doorbell)
{
	memcpy(bm_ring_entry(ring, ring->producer), entry, (size_t)1 << ring->desc.log_stride);
	bm_ring_post(ring, doorbell);
}

void drv_post_entry(struct drv_qp *qp, const struct send_entry *entry)
{
	post(qp->sq, entry, RNIC_DB_SEND);
}

void drv_post(struct drv_qp *qp, uint8_t opcode, size_t offset, size_t len)
{
	struct send_entry entry = drv_request(qp, opcode, offset, len);

	drv_post_entry(qp, &entry);
}

struct recv_entry drv_receive(const struct drv_qp *qp, size_t offset, size_t len)
{
	return (struct recv_entry){
		.wqe.tag = drv_tag(qp->rq->producer),
		.wqe.num_sge = 1,
		.sge[0] = drv_sge(qp->mr, offset, len),
	};
}

void drv_post_recv_entry(struct drv_qp *qp, const struct recv_entry *entry)
{
	post(qp->rq, entry, qp->on_srq ? RNIC_DB_SRQ : RNIC_DB_RECV);
}

void drv_post_recv(struct drv_qp *qp, size_t offset, size_t len)
{
	struct recv_entry entry = drv_receive(qp, offset, len);

	drv_post_recv_entry(qp, &entry);
}
