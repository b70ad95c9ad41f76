// SPDX-License-Identifier: GPL-2.0-only
/* Fast regions, regions in use, and the sharing out of device memory. */

#include <linux/sizes.h>

#include "../drivers/roce_nic/rdma/mr.h"
#include "fake.h"

KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_mr, ib_dereg_mr, struct ib_mr *);
KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_memory, rnic_memory_cleanup, struct rnic_memory *);

struct rnic_segment {
	dma_addr_t addr;
	u32 length;
};

static struct ib_mr *rnic_fast_mr(struct kunit *test, u32 pages)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_mr *mr = ib_alloc_mr(verbs->pd, IB_MR_TYPE_MEM_REG, pages);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_mr, mr), 0);
	return mr;
}

static int rnic_map_two(struct ib_mr *mr, const struct rnic_segment *segments, u32 page_size)
{
	struct scatterlist sg[2];

	sg_init_table(sg, ARRAY_SIZE(sg));
	for (size_t i = 0; i < ARRAY_SIZE(sg); i++) {
		sg_dma_address(&sg[i]) = segments[i].addr;
		sg_dma_len(&sg[i]) = segments[i].length;
	}
	return ib_map_mr_sg(mr, sg, ARRAY_SIZE(sg), NULL, page_size);
}

static const struct rnic_segment three_pages[] = { { 0x10123, 0x1edd }, { 0x50000, 0x10 } };

static void registration_entry_describes_the_mapping(struct kunit *test)
{
	const __le64 pages[] = { cpu_to_le64(0x10000), cpu_to_le64(0x11000), cpu_to_le64(0x50000) };
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct ib_mr *mr = rnic_fast_mr(test, 3);
	const struct rnic_dma_pages *tables = &to_rnic_mr(mr)->buf.table.tables;
	const struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.mr = mr,
		.key = ib_inc_rkey(mr->rkey),
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ |
			  IB_ACCESS_RELAXED_ORDERING,
	};
	const struct rnic_send_wqe want = {
		.opcode = RNIC_WQE_REG_MR,
		.reg = {
			.length = cpu_to_le64(0x1eed),
			.key = cpu_to_le32(wr.key),
			.access = cpu_to_le32(RNIC_ACCESS_LOCAL_WRITE | RNIC_ACCESS_REMOTE_READ),
			.pages = { cpu_to_le64(tables->dma[0]), cpu_to_le32(0x123), 12, 1 },
		},
	};

	KUNIT_ASSERT_EQ(test, rnic_map_two(mr, three_pages, SZ_4K), 2);
	/* A zero-based region still starts in mid-page. */
	mr->iova = 0;
	KUNIT_ASSERT_EQ(test, ib_post_send(qp, &wr.wr, NULL), 0);

	KUNIT_EXPECT_MEMEQ(test, rnic_ring_entry(rnic_wq_ring(&to_rnic_qp(qp)->sq), 0), &want,
			   sizeof(want));
	KUNIT_EXPECT_MEMEQ(test, tables->cpu[0], pages, sizeof(pages));
	rnic_fake_complete(test, qp, RNIC_WQE_REG_MR, 0);
	KUNIT_EXPECT_EQ(test, rnic_expect_wc(test, 0, IB_WC_SUCCESS).opcode, IB_WC_REG_MR);
}

static void mapping_stops_where_the_table_ends(struct kunit *test)
{
	const struct rnic_segment long_ones[] = { { 0, 2 * PAGE_SIZE }, { SZ_1M, PAGE_SIZE } };
	struct ib_mr *mr = rnic_fast_mr(test, 2);

	/* The second time shows that the table starts afresh. */
	for (int i = 0; i < 2; i++) {
		KUNIT_EXPECT_EQ(test, rnic_map_two(mr, long_ones, PAGE_SIZE), 1);
		KUNIT_EXPECT_EQ(test, mr->length, 2 * PAGE_SIZE);
	}
}

static void mapping_uses_a_page_size_of_the_device(struct kunit *test)
{
	const struct rnic_segment huge[] = { { SZ_2M + 5, SZ_2M - 5 }, { SZ_8M, SZ_2M } };
	struct ib_mr *mr = rnic_fast_mr(test, 3);
	const struct rnic_page_list *list = &to_rnic_mr(mr)->buf.table.list;

	KUNIT_EXPECT_EQ(test, rnic_map_two(mr, huge, SZ_2M), 2);
	KUNIT_EXPECT_EQ(test, list->page_shift, 21);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(list->offset), 5);

	KUNIT_EXPECT_EQ(test, rnic_map_two(mr, three_pages, SZ_8K), 2);
	KUNIT_EXPECT_EQ(test, list->page_shift, 12);
	KUNIT_EXPECT_EQ(test, rnic_map_two(mr, three_pages, SZ_2K), -EINVAL);
}

static void registration_needs_pages_and_its_own_key(struct kunit *test)
{
	struct ib_qp *qp = rnic_fake_qp(test, IB_QPT_RC);
	struct ib_mr *mr = rnic_fast_mr(test, 3);
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = mr, .key = mr->rkey };

	KUNIT_EXPECT_EQ(test, ib_post_send(qp, &wr.wr, NULL), -EINVAL);

	KUNIT_ASSERT_EQ(test, rnic_map_two(mr, three_pages, SZ_4K), 2);
	wr.key = rnic_fast_mr(test, 3)->rkey;
	KUNIT_EXPECT_EQ(test, ib_post_send(qp, &wr.wr, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, rnic_ring_used(rnic_wq_ring(&to_rnic_qp(qp)->sq)), 0);
}

static void fast_regions_past_the_limits_are_refused(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct ib_pd *pd = verbs->pd;

	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr(pd, IB_MR_TYPE_SG_GAPS, 1)), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, 0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, RNIC_MAX_FAST_PAGES + 1)),
			-EINVAL);

	/* Index 0 is kept back, and the PD has a key of its own. */
	for (u32 i = 2; i < verbs->fake->dev.limits.max_mr; i++)
		rnic_fast_mr(test, 2);
	KUNIT_EXPECT_EQ(test, PTR_ERR(ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, 2)), -ENOMEM);
}

static void region_with_a_window_stays_and_halts_nothing(struct kunit *test)
{
	struct rnic_fake_verbs *verbs = test->priv;
	struct xarray *keys = &to_rnic_rdma(verbs->ibdev)->mrs.objects;
	struct ib_mr *mr = rnic_fast_mr(test, 2);
	u32 index = mr->rkey >> RNIC_KEY_INDEX_SHIFT;

	verbs->fake->status = RNIC_CMD_IN_USE;
	KUNIT_ASSERT_EQ(test, ib_dereg_mr(mr), -EBUSY);
	KUNIT_EXPECT_NOT_NULL(test, xa_load(keys, index));

	verbs->fake->status = RNIC_CMD_OK;
	kunit_release_action(test, rnic_undo_mr, mr);
	KUNIT_EXPECT_NULL(test, xa_load(keys, index));
	KUNIT_EXPECT_FALSE(test, rnic_fake_halted(verbs->fake));
}

static void device_memory_goes_in_aligned_whole_pages(struct kunit *test)
{
	struct rnic_memory *memory = kunit_kzalloc(test, sizeof(*memory), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	KUNIT_ASSERT_EQ(test, rnic_memory_init(memory, 6 * PAGE_SIZE), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_memory, memory), 0);

	KUNIT_EXPECT_EQ(test, rnic_memory_alloc(memory, 0, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, rnic_memory_alloc(memory, 6 * PAGE_SIZE + 1, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, rnic_memory_alloc(memory, 1, 64), -EINVAL);

	KUNIT_EXPECT_EQ(test, rnic_memory_alloc(memory, 1, 3), 0);
	KUNIT_EXPECT_EQ(test, rnic_memory_alloc(memory, 1, PAGE_SHIFT + 2), 4 * PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, rnic_memory_alloc(memory, PAGE_SIZE + 1, 0), PAGE_SIZE);
	/* Two pages are left, but apart. */
	KUNIT_EXPECT_EQ(test, rnic_memory_alloc(memory, 2 * PAGE_SIZE, 0), -ENOMEM);

	rnic_memory_free(memory, PAGE_SIZE, PAGE_SIZE + 1);
	KUNIT_EXPECT_EQ(test, rnic_memory_alloc(memory, 3 * PAGE_SIZE, 0), PAGE_SIZE);
}

static struct kunit_case rnic_mr_cases[] = {
	KUNIT_CASE(registration_entry_describes_the_mapping),
	KUNIT_CASE(mapping_stops_where_the_table_ends),
	KUNIT_CASE(mapping_uses_a_page_size_of_the_device),
	KUNIT_CASE(registration_needs_pages_and_its_own_key),
	KUNIT_CASE(fast_regions_past_the_limits_are_refused),
	KUNIT_CASE(region_with_a_window_stays_and_halts_nothing),
	KUNIT_CASE(device_memory_goes_in_aligned_whole_pages),
	{}
};

static struct kunit_suite rnic_mr_suite = {
	.name = "roce_nic_mr",
	.init = rnic_fake_verbs_init,
	.test_cases = rnic_mr_cases,
};

kunit_test_suite(rnic_mr_suite);
