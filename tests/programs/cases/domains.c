// SPDX-License-Identifier: GPL-2.0-only
/* Parent domains that supply the rings, and thread domains that spare the locks. */
#include <pthread.h>
#include <sys/mman.h>

#include "extended.h"

/* Hands out consecutive pages, so that what one object was given is one range. */
struct arena {
	uint8_t *base;
	size_t used;
	int outstanding;
	int budget;	/* of allocations */
};

static void *supply(struct ibv_pd *pd __attribute__((unused)), void *context, size_t size,
		    size_t alignment, uint64_t type __attribute__((unused)))
{
	struct arena *arena = context;
	void *memory = arena->base + arena->used;

	if (!arena->budget)
		return NULL;
	arena->budget--;
	arena->outstanding++;
	arena->used += (size + PAGE_BYTES - 1) & -PAGE_BYTES;
	CHECK(alignment <= PAGE_BYTES && arena->used <= MIB);
	return memory;
}

static void take_back(struct ibv_pd *pd __attribute__((unused)), void *context, void *memory,
		      uint64_t type __attribute__((unused)))
{
	struct arena *arena = context;

	CHECK((size_t)((uint8_t *)memory - arena->base) < arena->used);
	arena->outstanding--;
}

static struct ibv_pd *domain_on(struct arena *arena, int budget)
{
	struct ibv_parent_domain_init_attr init = {
		.pd = port.pd,
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
		.alloc = supply,
		.free = take_back,
		.pd_context = arena,
	};
	struct ibv_pd *domain = ibv_alloc_parent_domain(port.context, &init);

	*arena = (struct arena){
		.base = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		.budget = budget,
	};
	CHECK(domain && arena->base != MAP_FAILED);
	return domain;
}

/* The hardware is little-endian, as the guests are. */
static bool holds(const struct arena *arena, const void *value, size_t size)
{
	return memmem(arena->base, arena->used, value, size);
}

static bool holds_address(const struct arena *arena, const uint8_t *address)
{
	return holds(arena, &address, sizeof(address));
}

CASE(a_parent_domain_supplies_every_ring)
{
	struct ibv_srq_init_attr srq_init = { .attr = { .max_wr = 1, .max_sge = 1 } };
	struct arena arena;
	struct ibv_pd *domain = domain_on(&arena, 100);
	struct ibv_cq *cq = ibv_cq_ex_to_cq(new_extended_cq(0, domain));
	struct ibv_srq *srq = ibv_create_srq(domain, &srq_init);
	struct ibv_qp_init_attr_ex init = extended_init_attr(IBV_QPT_RC, new_cq(8, NULL));
	struct request request;
	struct pair pair;

	CHECK(srq);
	init.pd = domain;
	pair = join_ends(extended_end(init), sharing_end(IBV_QPT_RC, srq, cq));
	request = new_request(&pair, IBV_WR_SEND_WITH_IMM, MESSAGE_BYTES);
	request.wr.imm_data = 0x5a17c0de;

	CHECK_OK(try_receive(&pair.a, part_of(pair.a.mr, 1, 1), 0));
	CHECK(holds_address(&arena, pair.a.buffer + 1));
	CHECK_OK(try_post(&pair.a, &request));
	CHECK(holds_address(&arena, pair.a.buffer));
	CHECK_OK(try_srq_receive(srq, whole_buffer(&pair.b), 1));
	CHECK(holds_address(&arena, pair.b.buffer));
	EXPECT(&pair.a, 0, IBV_WC_SUCCESS);

	/* The CQ came first, so the first copy of the immediate is the device's. */
	*(uint32_t *)memmem(arena.base, arena.used, &request.wr.imm_data, sizeof(uint32_t)) = 7;
	CHECK_EQ(EXPECT(&pair.b, 1, IBV_WC_SUCCESS).imm_data, 7);
	CHECK(!memcmp(pair.b.buffer, pair.a.buffer, MESSAGE_BYTES));

	CHECK_EQ(ibv_dealloc_pd(domain), EBUSY);
	CHECK_OK(ibv_destroy_qp(pair.a.qp));
	CHECK_OK(ibv_destroy_qp(pair.b.qp));
	CHECK_OK(ibv_destroy_srq(srq));
	CHECK_OK(ibv_destroy_cq(cq));
	CHECK_EQ(arena.outstanding, 0);
	CHECK_OK(ibv_dealloc_pd(domain));
}

CASE(an_allocator_that_runs_dry_gets_back_what_it_gave)
{
	struct ibv_qp_init_attr init = usual_init_attr(IBV_QPT_RC, new_cq(1, NULL));
	struct arena arena;
	struct ibv_pd *domain = domain_on(&arena, 1);

	REFUSED(ibv_create_qp(domain, &init), ENOMEM);
	CHECK(arena.used && !arena.outstanding);
	CHECK_OK(ibv_dealloc_pd(domain));
}

/* A batch and a poll keep their lock until they end: with one, these would spin for ever. */
static void enter_twice(const struct pair *pair)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)pair->a.cq;
	struct ibv_qp_ex *batch = start_batch(&pair->a, 0);

	ibv_wr_start(batch);
	ibv_wr_rdma_write(batch, 0, 0);
	ibv_wr_set_sge_list(batch, 0, NULL);
	CHECK_OK(ibv_wr_complete(batch));
	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}))
		;
	CHECK_OK(cq->status);
	CHECK_OK(ibv_poll_cq(pair->a.cq, 0, NULL));
	ibv_end_poll(cq);
}

static void *work(void *pair)
{
	enter_twice(pair);
	for (int i = 0; i < 100; i++)
		expect_working(pair);
	return NULL;
}

static struct end end_in(struct ibv_pd *domain)
{
	struct ibv_cq_ex *cq = new_extended_cq(IBV_CREATE_CQ_ATTR_SINGLE_THREADED, domain);
	struct ibv_qp_init_attr_ex init = extended_init_attr(IBV_QPT_RC, ibv_cq_ex_to_cq(cq));

	init.pd = domain;
	return extended_end(init);
}

CASE(a_thread_domain_takes_no_lock)
{
	struct pair pairs[2];
	pthread_t threads[2];

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct ibv_parent_domain_init_attr init = {
			.pd = port.pd,
			.td = ibv_alloc_td(port.context, &(struct ibv_td_init_attr){}),
		};
		struct ibv_pd *domain = ibv_alloc_parent_domain(port.context, &init);

		CHECK(init.td && domain);
		CHECK_EQ(ibv_dealloc_td(init.td), EBUSY);
		pairs[i] = join_ends(end_in(domain), end_in(domain));
		CHECK_OK(pthread_create(&threads[i], NULL, work, &pairs[i]));
	}
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		CHECK_OK(pthread_join(threads[i], NULL));
}
