// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each allocation and each command of the kernel's create verbs fails in turn. Allocations that
 * may sleep fail only if debugfs has "ignore-gfp-wait" off in failslab and fail_page_alloc.
 */

#include <linux/sched.h>

#include "fake.h"

/* Enough for a ring or a region to need a page table. */
#define RNIC_DEEP	256

struct rnic_verb {
	const char *name;
	void *(*create)(struct kunit *test);	/* returns an error pointer on failure */
	int (*destroy)(void *object);
};

static int rnic_drop_qp(void *qp)
{
	return ib_destroy_qp(qp);
}

static int rnic_drop_mr(void *mr)
{
	return ib_dereg_mr(mr);
}

static int rnic_drop_pd(void *pd)
{
	return ib_dealloc_pd_user(pd, NULL);
}

static int rnic_drop_cq(void *cq)
{
	return ib_destroy_cq_user(cq, NULL);
}

static int rnic_drop_srq(void *srq)
{
	return ib_destroy_srq_user(srq, NULL);
}

static void *rnic_make_pd(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;

	return ib_alloc_pd(verbs->ibdev, 0);
}

static void *rnic_make_cq(struct kunit *test)
{
	const struct ib_cq_init_attr attr = { .cqe = RNIC_DEEP };
	struct rnic_fake_verbs *verbs = test->priv;

	return ib_create_cq(verbs->ibdev, NULL, NULL, NULL, &attr);
}

static void *rnic_make_srq(struct kunit *test)
{
	struct ib_srq_init_attr init = { .attr = { .max_wr = RNIC_DEEP, .max_sge = 1 } };
	struct rnic_fake_verbs *verbs = test->priv;

	return ib_create_srq(verbs->pd, &init);
}

static void *rnic_make_qp(struct kunit *test, enum ib_qp_type type)
{
	struct ib_qp_init_attr init = rnic_fake_qp_attr(test, type);
	struct rnic_fake_verbs *verbs = test->priv;

	init.cap.max_send_wr = RNIC_DEEP;
	init.cap.max_recv_wr = RNIC_DEEP;
	return ib_create_qp(verbs->pd, &init);
}

static void *rnic_make_rc_qp(struct kunit *test)
{
	return rnic_make_qp(test, IB_QPT_RC);
}

static void *rnic_make_gsi_qp(struct kunit *test)
{
	return rnic_make_qp(test, IB_QPT_GSI);
}

static void *rnic_make_mr(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;

	return ib_alloc_mr(verbs->pd, IB_MR_TYPE_MEM_REG, RNIC_DEEP);
}

static const struct rnic_verb rnic_verbs[] = {
	{ "alloc_pd and get_dma_mr", rnic_make_pd, rnic_drop_pd },
	{ "create_cq", rnic_make_cq, rnic_drop_cq },
	{ "create_srq", rnic_make_srq, rnic_drop_srq },
	{ "create_qp, RC", rnic_make_rc_qp, rnic_drop_qp },
	{ "create_qp, GSI", rnic_make_gsi_qp, rnic_drop_qp },
	{ "alloc_mr", rnic_make_mr, rnic_drop_mr },
};

KUNIT_ARRAY_PARAM_DESC(rnic_verb, rnic_verbs, name);

/* Returns how many numbers are taken, of every kind. */
static unsigned int rnic_count_objects(struct rnic_rdma *rdma)
{
	struct rnic_table *tables[] = { &rdma->qps, &rdma->cqs, &rdma->srqs, &rdma->mrs };
	unsigned int count = 0;
	unsigned long index;
	void *object;
	int pdn;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		xa_for_each(&tables[i]->objects, index, object)
			count++;

	/* The lowest number that is free. */
	pdn = ida_alloc(&rdma->pds, GFP_KERNEL);
	ida_free(&rdma->pds, pdn);
	return count + pdn;
}

/* @countdown makes the step fail that takes it to zero. */
static void rnic_sweep(struct kunit *test, unsigned int *countdown)
{
	const struct rnic_verb *verb = test->param_value;
	struct rnic_fake_verbs *verbs = test->priv;
	struct rnic_rdma *rdma = to_rnic_rdma(verbs->ibdev);
	unsigned int before = rnic_count_objects(rdma), failures = 0;
	bool injected = true;

	for (unsigned int nth = 1; injected; nth++) {
		void *object;

		WRITE_ONCE(*countdown, nth);
		object = verb->create(test);
		injected = !xchg(countdown, 0);

		/* The kernel can do without some of its allocations. */
		if (IS_ERR(object)) {
			KUNIT_EXPECT_TRUE(test, injected);
			KUNIT_EXPECT_EQ_MSG(test, PTR_ERR(object), -ENOMEM, "step %u", nth);
			failures++;
		} else {
			KUNIT_ASSERT_EQ(test, verb->destroy(object), 0);
		}
		KUNIT_ASSERT_EQ_MSG(test, rnic_count_objects(rdma), before, "step %u", nth);
	}
	KUNIT_EXPECT_GT(test, failures, 0);
	KUNIT_EXPECT_FALSE(test, rnic_halting(rdma->dev));
}

static void kernel_verbs_unwind_from_each_allocation(struct kunit *test)
{
	rnic_sweep(test, &current->fail_nth);
}

static void kernel_verbs_unwind_from_each_command(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;

	rnic_sweep(test, &verbs->fake->refuse_nth);
}

static struct kunit_case rnic_unwind_cases[] = {
	KUNIT_CASE_PARAM(kernel_verbs_unwind_from_each_allocation, rnic_verb_gen_params),
	KUNIT_CASE_PARAM(kernel_verbs_unwind_from_each_command, rnic_verb_gen_params),
	{}
};

static struct kunit_suite rnic_unwind_suite = {
	.name = "roce_nic_unwind",
	.init = rnic_fake_verbs_init,
	.test_cases = rnic_unwind_cases,
};

kunit_test_suite(rnic_unwind_suite);
