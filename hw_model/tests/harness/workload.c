// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A QP's region has three areas, each with a slot for every ring entry: bytes
 * that never change, room for what it reads, and room for what its peer sends
 * or writes. So the order between QPs does not matter to the image. Behind them
 * lies a word that its peer adds to.
 */
#include <endian.h>

#include "workload.h"

#define LOG_SLOTS	3
#define SLOTS		(1U << LOG_SLOTS)
#define MAX_PIECES	4
#define ONE_TABLE_BYTES	(RNIC_TABLE_ENTRIES << RNIC_PAGE_SHIFT)
#define TICK_NS		100000
#define MAX_IDLE_TICKS	100000

enum area { AREA_SOURCE, AREA_READ, AREA_INBOUND, AREAS };

struct request {
	uint8_t opcode;
	bool signalled;
	size_t source, len;
};

/* One direction of a pair. */
struct flow {
	struct drv_qp *qp, *peer;
	struct request requests[SLOTS];
	uint32_t completed;		/* requests */
	uint32_t offered;		/* requests whose receive, if any, is posted */
	uint32_t received;		/* receives */
	uint32_t window;
	bool bound;
};

struct run {
	const struct workload *workload;
	uint64_t seed;
};

static size_t slot_offset(const struct run *run, enum area area, uint32_t index)
{
	return (area * SLOTS + index % SLOTS) * run->workload->max_len;
}

static bool takes_receive(const struct request *request)
{
	return request->opcode == RNIC_WQE_SEND || request->opcode == RNIC_WQE_SEND_IMM ||
	       request->opcode == RNIC_WQE_WRITE_IMM;
}

static size_t word_offset(const struct run *run, const struct drv_mr *mr)
{
	size_t end = slot_offset(run, AREAS, 0);

	return end + -(mr->addr + end) % RNIC_ATOMIC_SIZE;
}

static uint8_t split(struct run *run, struct rnic_sge *sges)
{
	uint8_t count = 1 + seeded_below(&run->seed, MAX_PIECES);

	for (uint8_t i = 1; i < count; i++) {
		uint32_t head = seeded_below(&run->seed, sges[i - 1].length + 1);

		sges[i] = (struct rnic_sge){ sges[i - 1].addr + head, sges[i - 1].length - head,
					     sges[0].lkey };
		sges[i - 1].length = head;
	}
	return count;
}

static struct send_entry transfer(struct run *run, struct flow *flow, struct request *request)
{
	const size_t max_len = run->workload->max_len;
	struct drv_qp *qp = flow->qp;
	uint32_t index = qp->sq->producer;
	struct send_entry entry;

	request->opcode = RNIC_WQE_SEND + seeded_below(&run->seed, RNIC_WQE_READ);
	request->len = seeded_below(&run->seed, seeded_below(&run->seed, 3) ? max_len + 1 : 64);
	request->source = seeded_below(&run->seed, (SLOTS - 1) * max_len);

	if (request->opcode == RNIC_WQE_READ) {
		entry = drv_request(qp, request->opcode, slot_offset(run, AREA_READ, index),
				    request->len);
		entry.wqe.rdma.addr = qp->remote_addr + request->source;
	} else {
		entry = drv_request(qp, request->opcode, request->source, request->len);
		entry.wqe.rdma.addr = qp->remote_addr + slot_offset(run, AREA_INBOUND, index);
	}
	entry.wqe.imm = htobe32(index);
	if (request->opcode != RNIC_WQE_READ && request->len < 32)
		drv_make_inline(&entry, qp->mr->data + request->source, request->len);
	else
		entry.wqe.num_sge = split(run, entry.sge);
	return entry;
}

/* An addition that ran twice would show in the word, and a binding would fail. */
static struct send_entry extra(struct run *run, struct flow *flow)
{
	struct drv_qp *qp = flow->qp;
	size_t slot = slot_offset(run, AREA_READ, qp->sq->producer);
	struct send_entry entry;

	switch (seeded_below(&run->seed, 3)) {
	case 0:
		entry = drv_request(qp, RNIC_WQE_FETCH_ADD, slot, RNIC_ATOMIC_SIZE);
		entry.wqe.rdma.addr = qp->remote_addr + word_offset(run, flow->peer->mr);
		entry.wqe.num_sge = split(run, entry.sge);
		return entry;
	case 1:
		return drv_request(qp, RNIC_WQE_FLUSH, 0, 1);
	default:
		flow->bound = !flow->bound;
		return flow->bound ? drv_bind(flow->window, qp->mr, 0, 1) :
				     drv_invalidate(flow->window);
	}
}

static void post_request(struct run *run, struct flow *flow)
{
	uint32_t index = flow->qp->sq->producer;
	struct request *request = &flow->requests[index % SLOTS];
	struct send_entry entry;

	*request = (struct request){
		.signalled = seeded_below(&run->seed, 2) || index % (SLOTS / 2) == 0 ||
			     index == run->workload->requests - 1,
	};
	entry = seeded_below(&run->seed, 4) ? transfer(run, flow, request) : extra(run, flow);
	request->opcode = entry.wqe.opcode;
	if (!request->signalled)
		entry.wqe.flags &= ~RNIC_WQE_SIGNALED;
	if (!seeded_below(&run->seed, 8))
		entry.wqe.flags |= RNIC_WQE_FENCE;
	drv_post_entry(flow->qp, &entry);
}

static void offer_receive(struct run *run, struct flow *flow)
{
	uint32_t index = flow->offered++;
	struct recv_entry entry = drv_receive(flow->peer, slot_offset(run, AREA_INBOUND, index),
					      run->workload->max_len);

	if (!takes_receive(&flow->requests[index % SLOTS]))
		return;
	entry.wqe.num_sge = split(run, entry.sge);
	drv_post_recv_entry(flow->peer, &entry);
}

static void add_to_image(uint8_t *word, uint8_t *original)
{
	uint64_t value;

	memcpy(original, word, sizeof(value));
	memcpy(&value, word, sizeof(value));
	value += DRV_SWAP_ADD;
	memcpy(word, &value, sizeof(value));
}

/* By the time that a request completes, its bytes and its receive's completion are in place. */
static void retire(struct run *run, struct flow *flow)
{
	uint32_t index = flow->completed++;
	const struct request *request = &flow->requests[index % SLOTS];
	const bool adds = request->opcode == RNIC_WQE_FETCH_ADD;
	const bool read = adds || request->opcode == RNIC_WQE_READ;
	const struct drv_mr *from = (read ? flow->peer : flow->qp)->mr;
	const struct drv_mr *to = (read ? flow->qp : flow->peer)->mr;
	size_t offset = slot_offset(run, read ? AREA_READ : AREA_INBOUND, index);
	struct rnic_cqe cqe;

	if (adds)
		add_to_image(from->image + word_offset(run, from), to->image + offset);
	memcpy(to->image + offset, from->image + request->source, request->len);
	assert_int_equal(memcmp(to->data + offset, to->image + offset, run->workload->max_len), 0);
	if (flow->offered == index) {
		assert_false(takes_receive(request));
		flow->offered++;
	}
	if (!takes_receive(request))
		return;
	require(drv_poll(flow->peer->recv_cq, &cqe));
	assert_int_equal(cqe.status, RNIC_WC_SUCCESS);
	assert_int_equal(cqe.wqe, drv_tag(flow->received++));
	assert_int_equal(cqe.byte_len, request->len);
	if (request->opcode != RNIC_WQE_SEND)
		assert_int_equal(be32toh(cqe.imm), index);
}

/* Returns how many requests it retired. */
static uint32_t drive(struct run *run, struct flow *flow)
{
	uint32_t before = flow->completed, *posted = &flow->qp->sq->producer;
	struct rnic_cqe cqe;

	while (drv_poll(flow->qp->send_cq, &cqe)) {
		assert_int_equal(cqe.status, RNIC_WC_SUCCESS);
		assert_in_range(cqe.wqe, flow->completed, *posted - 1);
		while (flow->completed <= cqe.wqe) {
			assert_int_equal(flow->requests[flow->completed % SLOTS].signalled,
					 flow->completed == cqe.wqe);
			retire(run, flow);
		}
	}
	while (*posted < run->workload->requests && *posted - flow->completed < SLOTS &&
	       seeded_below(&run->seed, 4))
		post_request(run, flow);
	/* Some receives come late, so that there are RNR NAKs. */
	while (flow->offered < *posted && seeded_below(&run->seed, 4))
		offer_receive(run, flow);
	return flow->completed - before;
}

static struct drv_qp *random_qp(struct run *run, struct node *node, const struct rnic_qp_attr *attr)
{
	struct layout *layout = &node->shape.region_layout;
	struct drv_qp *qp;

	node->shape.log_wqes = LOG_SLOTS;
	node->shape.log_cqes = LOG_SLOTS;
	node->shape.region_size = slot_offset(run, AREAS, 0) + 2 * sizeof(uint64_t);
	node->shape.srq = seeded_below(&run->seed, 3) ? NULL :
			  drv_create_srq(node, DRV_PD, NULL, 0);
	layout->levels = seeded_below(&run->seed, RNIC_MAX_TABLE_LEVELS + 1);
	layout->offset = seeded_below(&run->seed, RNIC_PAGE_SIZE);
	if (layout->levels == 1 && layout->offset + node->shape.region_size > ONE_TABLE_BYTES)
		layout->levels++;
	qp = drv_create_qp(node, RNIC_QP_RC);
	qp->attr = *attr;
	qp->attr.sq_psn = RNIC_PSN_MASK - seeded_below(&run->seed, 200);
	return qp;
}

static struct pair random_pair(struct run *run, struct node *other)
{
	struct rnic_qp_attr attr = near->attr;
	struct drv_qp *first;

	attr.log_mtu = RNIC_MIN_LOG_MTU + seeded_below(&run->seed, 5);
	attr.av.sgid_index = seeded_below(&run->seed, DRV_GIDS);
	attr.max_rd_atomic = 1 + seeded_below(&run->seed, 4);
	attr.max_dest_rd_atomic = attr.max_rd_atomic;
	attr.min_rnr_timer = 1 + seeded_below(&run->seed, 10);
	attr.timeout = 8;
	attr.retry_count = 7;
	attr.rnr_retry = 7;
	first = random_qp(run, near, &attr);
	return rig_connect(first, random_qp(run, other, &attr));
}

static struct flow new_flow(struct drv_qp *qp, struct drv_qp *peer)
{
	return (struct flow){
		.qp = qp, .peer = peer, .window = drv_create_key(qp->node, RNIC_MR_WINDOW_2),
	};
}

void workload_run(const struct workload *workload)
{
	const unsigned int count = 2 * workload->pairs;
	struct flow *flows = memory_alloc(&near->host.memory, count * sizeof(*flows));
	struct run run = { workload, workload->seed };
	unsigned int left = count * workload->requests, idle = 0;

	for (unsigned int i = 0; i < count; i += 2) {
		struct pair pair = random_pair(&run, workload->loopback && i % 3 == 0 ? near : far);

		flows[i] = new_flow(pair.a, pair.b);
		flows[i + 1] = new_flow(pair.b, pair.a);
	}
	while (left) {
		for (unsigned int i = 0; i < count; i++) {
			uint32_t retired = drive(&run, &flows[i]);

			left -= retired;
			if (retired)
				idle = 0;
		}
		require(idle++ < MAX_IDLE_TICKS);
		if (!rig_step() || !seeded_below(&run.seed, 64))
			rig_wait(TICK_NS);
		link_clear_log(&near->host.out);
		link_clear_log(&far->host.out);
	}

	rig_wait(LONG_WAIT_NS);
	for (unsigned int i = 0; i < count; i++) {
		assert_no_completion(flows[i].qp);
		assert_state(flows[i].qp, RNIC_QPS_RTS);
		assert_image(flows[i].qp->mr);
	}
	assert_no_event(near->async_eq);
	assert_no_event(far->async_eq);
}
