// SPDX-License-Identifier: GPL-2.0-only
/* As many objects as a real NIC has, and what happens when one kind runs out. */
#include <stdlib.h>
#include <unistd.h>

#include "extended.h"

#define QPS		16384
#define REGIONS		65536
/* The kernel's own objects, and the runner's. */
#define HELD_BY_OTHERS	32
#define RENEWED_EVERY	17

/* So many commands can outlast the runner's alarm on a busy host. */
static struct resources begin_long_case(void)
{
	alarm(0);
	return count_resources();
}

static struct ibv_cq *try_cq(void)
{
	return ibv_create_cq(port.context, 2, NULL, NULL, 0);
}

static struct ibv_qp *try_qp(struct ibv_cq *cq, uint32_t depth)
{
	struct ibv_qp_init_attr init = usual_init_attr(IBV_QPT_RC, cq);

	init.cap = (struct ibv_qp_cap){ depth, 0, depth, 0, 0 };
	return ibv_create_qp(port.pd, &init);
}

/* Each QP has its own CQ, and writes its own byte through its neighbour. */
CASE(all_of_16384_qps_and_cqs_carry_traffic)
{
	struct pair memory = new_pair(IBV_QPT_RC);
	struct end *ends = allocate(QPS, sizeof(*ends));
	struct resources before = begin_long_case();

	for (size_t i = 0; i < QPS; i++) {
		ends[i].cq = try_cq();
		CHECK(ends[i].cq);
		ends[i].qp = try_qp(ends[i].cq, 1);
		CHECK(ends[i].qp);
	}
	for (size_t i = 0; i < QPS; i++)
		qp_bring_up(ends[i].qp, path_to(&ends[i ^ 1]), IBV_QPS_RTS);
	for (size_t i = 0; i < QPS; i++) {
		struct request request = new_request(&memory, IBV_WR_RDMA_WRITE, 1);

		request.sge.addr += i;
		request.wr.wr.rdma.remote_addr += i;
		CHECK_OK(try_post(&ends[i], &request));
	}
	for (size_t i = 0; i < QPS; i++)
		CHECK_OK(cq_spin(ends[i].cq).status);
	CHECK(!memcmp(memory.b.buffer, memory.a.buffer, QPS));

	for (size_t i = 0; i < QPS; i++) {
		CHECK_OK(ibv_destroy_qp(ends[i].qp));
		CHECK_OK(ibv_destroy_cq(ends[i].cq));
	}
	expect_resources(&before);
	free(ends);
}

/* Each region is one byte, and is written through its own key. */
CASE(all_of_65536_regions_are_reached)
{
	struct ibv_mr *source = port_register(&port, REGIONS, FULL_ACCESS);
	struct ibv_mr **regions = allocate(REGIONS, sizeof(struct ibv_mr *));
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct resources before = begin_long_case();
	uint8_t *bytes = allocate(REGIONS, 1);

	random_fill(source->addr, REGIONS, 1);
	for (size_t i = 0; i < REGIONS; i++) {
		regions[i] = ibv_reg_mr(port.pd, bytes + i, 1, FULL_ACCESS);
		CHECK(regions[i]);
	}
	for (size_t i = 0; i < REGIONS; i++) {
		struct request request = new_request(&pair, IBV_WR_RDMA_WRITE, 1);

		request.sge = part_of(source, i, 1);
		request.wr.wr.rdma.remote_addr = (uintptr_t)(bytes + i);
		request.wr.wr.rdma.rkey = regions[i]->rkey;
		CHECK_OK(try_post(&pair.a, &request));
		CHECK_OK(cq_spin(pair.a.cq).status);
	}
	CHECK(!memcmp(bytes, source->addr, REGIONS));

	for (size_t i = 0; i < REGIONS; i++)
		CHECK_OK(ibv_dereg_mr(regions[i]));
	expect_resources(&before);
	free(regions);
}

/* The device runs out where it says, and what is then freed can all be had again. */
static void expect_limit(int advertised, void *(*make)(void), int (*destroy)(void *object))
{
	void **objects = allocate(advertised + 1, sizeof(void *));
	struct resources before = begin_long_case();
	int count = 0;

	while ((objects[count] = make()))
		CHECK(++count <= advertised);
	CHECK_EQ(errno, ENOMEM);
	CHECK(count > advertised - HELD_BY_OTHERS);

	for (int i = 0; i < count; i += RENEWED_EVERY)
		CHECK_OK(destroy(objects[i]));
	for (int i = 0; i < count; i += RENEWED_EVERY) {
		objects[i] = make();
		CHECK(objects[i]);
	}
	REFUSED(make(), ENOMEM);

	for (int i = 0; i < count; i++)
		CHECK_OK(destroy(objects[i]));
	expect_resources(&before);
	free(objects);
}

static void *make_cq(void)
{
	return try_cq();
}

static int destroy_cq(void *cq)
{
	return ibv_destroy_cq(cq);
}

CASE(cqs_run_out_cleanly)
{
	expect_limit(port.limits.max_cq, make_cq, destroy_cq);
}

static struct ibv_cq *common_cq;

static void *make_qp(void)
{
	return try_qp(common_cq, 0);
}

static int destroy_qp(void *qp)
{
	return ibv_destroy_qp(qp);
}

CASE(qps_run_out_cleanly)
{
	common_cq = new_cq(1, NULL);
	expect_limit(port.limits.max_qp, make_qp, destroy_qp);
}

static void *make_region(void)
{
	static uint8_t byte;

	return ibv_reg_mr(port.pd, &byte, 1, FULL_ACCESS);
}

static int destroy_region(void *mr)
{
	return ibv_dereg_mr(mr);
}

CASE(regions_run_out_cleanly)
{
	expect_limit(port.limits.max_mr, make_region, destroy_region);
}
