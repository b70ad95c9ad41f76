// SPDX-License-Identifier: GPL-2.0-only
/* Whatever a process writes to its rings and its doorbell page, only its own QPs suffer. */
#include <sched.h>

#include "isolation.h"

#define ROUNDS		18
#define REQUESTS	8
#define STRAY_WRITES	2000

/* Both ends give up soon on a peer that has failed. */
static struct pair impatient_pair(enum ibv_qp_type type, struct rings *a, struct rings *b)
{
	struct pair pair = { .a = exposed_end(type, a), .b = exposed_end(type, b) };
	struct ibv_qp_attr path = path_to(&pair.b);

	path.timeout = 8;
	path.retry_cnt = 1;
	path.rnr_retry = 1;
	qp_bring_up(pair.a.qp, path, IBV_QPS_RTS);
	path.dest_qp_num = pair.a.qp->qp_num;
	qp_bring_up(pair.b.qp, path, IBV_QPS_RTS);
	if (type == IBV_QPT_UD) {
		pair.ah = ibv_create_ah(port.pd, &path.ah_attr);
		CHECK(pair.ah);
	}
	return pair;
}

/* Noise alone fails the first check, so this changes a little of what was valid. */
static void spoil(uint8_t *entry, size_t header, uint64_t *seed)
{
	struct rnic_sge *sge = (struct rnic_sge *)(entry + header);

	switch (random_below(seed, 8)) {
	case 0:
		*sge = (struct rnic_sge){ secret.addr, MESSAGE_BYTES, secret.key };
		break;
	case 1:
		entry[0] = random_below(seed, RNIC_WQE_BIND_MW + 1);
		break;
	case 2:
	case 3:
		entry[random_below(seed, header + sizeof(*sge))] = random_next(seed);
		break;
	default:
		break;
	}
}

static void write_anywhere(uint8_t *page, const struct pair *pair, uint64_t *seed)
{
	for (int i = 0; i < STRAY_WRITES; i++) {
		volatile void *at = page + random_below(seed, PAGE_BYTES / 8) * 8;
		uint64_t index = random_below(seed, 2UL * QUEUE_DEPTH);
		uint64_t noise = random_next(seed);

		if (i % 4 == 0)
			*(volatile uint8_t *)at = noise;
		else if (i % 4 == 1)
			*(volatile uint32_t *)at = noise;
		else if (i % 4 == 2)
			*(volatile uint64_t *)at = noise;
		else
			((volatile uint64_t *)page)[noise % 4] = index << RNIC_DB_INDEX_SHIFT |
				(noise & 4 ? pair->a : pair->b).qp->qp_num;
	}
}

static void scribble_once(enum ibv_qp_type type, uint8_t *page, uint64_t seed)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
	};
	size_t choices = type == IBV_QPT_RC ? 3 : type == IBV_QPT_UC ? 2 : 1;
	struct rings a, b;
	struct pair pair = impatient_pair(type, &a, &b);
	size_t cq_bytes = pair.a.cq->cqe * sizeof(struct rnic_cqe) + sizeof(struct rnic_cq_record);

	/* In SQD the device leaves the entries unread. */
	qp_set_state(pair.a.qp, IBV_QPS_SQD);
	for (size_t i = 0; i < REQUESTS; i++) {
		post_receive(&pair.b, i);
		post(&pair, opcodes[random_below(&seed, choices)], i);
		spoil(b.receives + i * b.receive_stride, sizeof(struct rnic_recv_wqe), &seed);
		spoil(a.sends + i * a.send_stride, sizeof(struct rnic_send_wqe), &seed);
	}
	random_fill(a.sends + (REQUESTS - 1) * a.send_stride,
		    (QUEUE_DEPTH - REQUESTS + 1) * a.send_stride, seed);
	random_fill(a.completions, cq_bytes, seed);
	random_fill(b.completions, cq_bytes, seed);

	/* It is the device that finds the damage, at the last request if not before. */
	qp_set_state(pair.a.qp, IBV_QPS_RTS);
	while (qp_query(pair.a.qp).qp_state == IBV_QPS_RTS)
		sched_yield();
	write_anywhere(page, &pair, &seed);
}

static void scribble(void)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	struct pair spared = connected_pair(IBV_QPT_RC);
	uint8_t *page = map_doorbells();

	for (size_t round = 0; round < ROUNDS; round++)
		scribble_once(types[round % ARRAY_SIZE(types)], page, round + 1);
	expect_working(&spared);
}

CASE(scribbling_harms_only_the_queues_that_are_scribbled_on)
{
	run_unprivileged(scribble);
}
