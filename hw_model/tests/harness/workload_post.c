// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>

#include "workload_post.h"

#define SHORT_LEN	64
#define INLINE_LEN	32
#define DATAGRAM_LEN	4096

struct sge_list scatter_over(struct run *run, struct rnic_sge range)
{
	struct sge_list list = { .count = 1 + draw(run, MAX_PIECES) };

	for (uint8_t i = 0; i < list.count; i++) {
		uint32_t len = i + 1 < list.count ? draw(run, range.length + 1) : range.length;

		range.length -= len;
		list.sges[i] = (struct rnic_sge){ range.addr + range.length, len, range.lkey };
	}
	return list;
}

static void set_sges(const struct flow *flow, struct send_entry *entry, const struct sge_list *list)
{
	entry->wqe.num_sge = list->count;
	for (uint8_t i = 0; i < list->count; i++) {
		entry->sge[i] = list->sges[i];
		entry->sge[i].lkey = flow->registered ? flow->fast_key : flow->qp->mr->key;
	}
}

static size_t random_len(struct run *run, const struct flow *flow)
{
	size_t most = run->workload->max_len, mtu = (size_t)1 << flow->qp->attr.log_mtu;
	size_t len;

	if (flow->qp->type == RNIC_QP_UD && most > DATAGRAM_LEN)
		most = DATAGRAM_LEN;
	len = draw(run, most + 1);
	switch (draw(run, 6)) {
	case 0:
		return len % SHORT_LEN;
	case 1:
		/* At the edge of a packet. */
		return len < mtu ? len % 2 : len - len % mtu - draw(run, 2);
	default:
		return len;
	}
}

static size_t random_source(struct run *run)
{
	return draw(run, (SLOTS - 1) * run->workload->max_len);
}

static void gather(struct run *run, struct flow *flow, struct request *request,
		   struct send_entry *entry)
{
	const struct drv_mr *mr = flow->qp->mr;
	size_t source = random_source(run);
	struct sge_list list = scatter_over(run, drv_sge(mr, source, request->len));

	if (request->len < INLINE_LEN && draw(run, 2)) {
		drv_make_inline(entry, mr->image + source, request->len);
		list = (struct sge_list){ { drv_sge(mr, source, request->len) }, 1 };
	} else {
		set_sges(flow, entry, &list);
	}
	for (uint8_t i = 0; i < list.count; i++) {
		request->pieces[i].bytes = mr->image + (list.sges[i].addr - mr->addr);
		request->pieces[i].len = list.sges[i].length;
	}
}

static void carry_same(struct request *request, const struct request *before)
{
	request->len = before->len;
	memcpy(request->pieces, before->pieces, sizeof(request->pieces));
}

static const struct request *previous(const struct flow *flow, const struct request *request,
				      uint8_t opcode)
{
	return request != flow->requests && request[-1].opcode == opcode ? request - 1 : NULL;
}

/* A SEND or a WRITE. Some pass on what the READ before them brings, which takes a fence. */
static struct send_entry push(struct run *run, struct flow *flow, struct request *request,
			      uint8_t opcode)
{
	const struct request *read = previous(flow, request, RNIC_WQE_READ);
	struct send_entry entry;

	request->target = slot_offset(run, AREA_INBOUND, flow->qp->sq->producer);
	entry = drv_request(flow->qp, opcode, request->target, 0);
	if (read && draw(run, 2)) {
		carry_same(request, read);
		set_sges(flow, &entry, &read->local);
		entry.wqe.flags |= RNIC_WQE_FENCE;
	} else {
		request->len = random_len(run, flow);
		gather(run, flow, request, &entry);
	}
	return entry;
}

/* Any part of a UC WRITE may arrive, at any time, so each target byte has one source. */
static struct send_entry mirror(struct run *run, struct flow *flow, struct request *request,
				uint8_t opcode)
{
	size_t source = random_source(run);
	struct send_entry entry;

	request->len = random_len(run, flow);
	request->pieces[0].bytes = flow->qp->mr->image + source;
	request->pieces[0].len = request->len;
	request->target = slot_offset(run, AREA_INBOUND, 0) + source;
	entry = drv_request(flow->qp, opcode, source, request->len);
	entry.wqe.rdma.addr = flow->qp->remote_addr + request->target;
	return entry;
}

static struct send_entry fetch(struct run *run, struct flow *flow, struct request *request,
			       uint8_t opcode, size_t source)
{
	size_t slot = slot_offset(run, AREA_READ, flow->qp->sq->producer);
	struct send_entry entry = drv_request(flow->qp, opcode, source, 0);

	request->local = scatter_over(run, drv_sge(flow->qp->mr, slot, request->len));
	set_sges(flow, &entry, &request->local);
	return entry;
}

/* Some READs ask for what the WRITE before them put there, and some go through a window. */
static struct send_entry read_any(struct run *run, struct flow *flow, struct request *request)
{
	const struct request *write = previous(flow, request, RNIC_WQE_WRITE);
	enum window_state *window = &flow->back->window;
	size_t source = random_source(run);
	struct send_entry entry;

	if (write && draw(run, 2)) {
		carry_same(request, write);
		return fetch(run, flow, request, RNIC_WQE_READ, write->target);
	}
	request->len = random_len(run, flow);
	request->pieces[0].bytes = flow->peer->mr->image + source;
	request->pieces[0].len = request->len;
	entry = fetch(run, flow, request, RNIC_WQE_READ, source);
	if (*window == WINDOW_BOUND || *window == WINDOW_LENT) {
		*window = WINDOW_LENT;
		entry.wqe.rdma.rkey = flow->back->window_key;
	}
	return entry;
}

/* One that ran twice, or out of turn, shows in the word and in what the next one fetches. */
static struct send_entry atomic(struct run *run, struct flow *flow, struct request *request,
				uint8_t opcode)
{
	const struct drv_mr *mr = flow->peer->mr;
	size_t end = slot_offset(run, AREAS, 0), word = end + -(mr->addr + end) % RNIC_ATOMIC_SIZE;
	uint64_t value, operand;
	struct send_entry entry;

	request->len = RNIC_ATOMIC_SIZE;
	if (opcode == RNIC_WQE_ATOMIC_WRITE) {
		size_t source = random_source(run);

		entry = drv_request(flow->qp, opcode, source, RNIC_ATOMIC_SIZE);
		entry.wqe.rdma.addr = mr->addr + word;
		memcpy(mr->image + word, flow->qp->mr->image + source, RNIC_ATOMIC_SIZE);
		return entry;
	}

	seeded_fill((uint8_t *)&operand, sizeof(operand), run->seed);
	memcpy(&request->original, mr->image + word, RNIC_ATOMIC_SIZE);
	request->pieces[0].bytes = (const uint8_t *)&request->original;
	request->pieces[0].len = RNIC_ATOMIC_SIZE;
	entry = fetch(run, flow, request, opcode, word);
	entry.wqe.rdma.swap_add = operand;
	entry.wqe.rdma.compare = request->original + !draw(run, 3);
	if (opcode == RNIC_WQE_FETCH_ADD)
		value = request->original + operand;
	else
		value = entry.wqe.rdma.compare == request->original ? operand : request->original;
	memcpy(mr->image + word, &value, sizeof(value));
	return entry;
}

static uint32_t next_variant(uint32_t key)
{
	return (key & ~UINT8_MAX) | ((key + 1) & UINT8_MAX);
}

/* A key that is still valid cannot be bound or registered, so a missed invalidation shows. */
static struct send_entry change_key(struct run *run, struct flow *flow, struct request *request)
{
	struct drv_qp *qp = flow->qp;
	struct send_entry entry;

	if (flow->back->window == WINDOW_LENT) {
		flow->back->window = WINDOW_CHANGING;
		request->key = flow->back->window_key;
		entry = push(run, flow, request, RNIC_WQE_SEND_INV);
		entry.wqe.invalidate_key = request->key;
		/* A READ that had to be repeated would find the window gone. */
		entry.wqe.flags |= RNIC_WQE_FENCE;
		return entry;
	}
	if (flow->window == WINDOW_FREE && draw(run, 2)) {
		flow->window = WINDOW_CHANGING;
		flow->window_key = next_variant(flow->window_key);
		request->key = flow->window_key;
		return drv_bind(request->key, qp->mr, 0, slot_offset(run, AREA_READ, 0));
	}
	if (flow->window == WINDOW_BOUND && draw(run, 2)) {
		flow->window = WINDOW_CHANGING;
		request->key = flow->window_key;
		return drv_invalidate(request->key);
	}
	flow->registered = !flow->registered;
	if (!flow->registered)
		return drv_invalidate(flow->fast_key);
	flow->fast_key = next_variant(flow->fast_key);
	return drv_register(flow->fast_key, qp->mr);
}

static struct send_entry reliable(struct run *run, struct flow *flow, struct request *request)
{
	switch (draw(run, 12)) {
	case 0 ... 5:
		return push(run, flow, request, RNIC_WQE_SEND + draw(run, RNIC_WQE_WRITE_IMM));
	case 6 ... 7:
		return read_any(run, flow, request);
	case 8 ... 9:
		if (draw(run, 4))
			return atomic(run, flow, request, RNIC_WQE_CMP_SWAP + draw(run, 3));
		return drv_request(flow->qp, RNIC_WQE_FLUSH, 0, 1);
	default:
		return change_key(run, flow, request);
	}
}

/* The immediate data tells which of its messages has arrived. */
static struct send_entry unreliable(struct run *run, struct flow *flow, struct request *request)
{
	if (flow->qp->type == RNIC_QP_UD || draw(run, 2))
		return push(run, flow, request, RNIC_WQE_SEND_IMM);
	return mirror(run, flow, request, draw(run, 2) ? RNIC_WQE_WRITE : RNIC_WQE_WRITE_IMM);
}

void post_random_request(struct run *run, struct flow *flow)
{
	uint32_t index = flow->qp->sq->producer;
	struct request *request = &flow->requests[index];
	struct send_entry entry = is_reliable(flow->qp) ? reliable(run, flow, request) :
							  unreliable(run, flow, request);

	request->opcode = entry.wqe.opcode;
	request->signalled = draw(run, 2) || index % (DEPTH / 2) == 0 || index == flow->wanted - 1;
	if (request->opcode == RNIC_WQE_SEND_IMM || request->opcode == RNIC_WQE_WRITE_IMM)
		entry.wqe.imm = htobe32(index);
	if (!request->signalled)
		entry.wqe.flags &= ~RNIC_WQE_SIGNALED;
	if (!draw(run, 16))
		entry.wqe.flags |= RNIC_WQE_FENCE;
	drv_post_entry(flow->qp, &entry);
}
