// SPDX-License-Identifier: GPL-2.0-only
/* Page lists, walked as the hardware manual says that the device walks them. */

#include <linux/sizes.h>

#include "fake.h"

static dma_addr_t rnic_walk(struct kunit *test, const struct rnic_page_table *table, size_t page)
{
	dma_addr_t addr = le64_to_cpu(table->list.root);

	for (int level = table->list.levels - 1; level >= 0; level--) {
		const __le64 *entries = NULL;

		for (size_t i = 0; i < table->tables.count; i++) {
			if (table->tables.dma[i] == addr)
				entries = table->tables.cpu[i];
		}
		KUNIT_ASSERT_NOT_NULL(test, entries);
		addr = le64_to_cpu(entries[(page >> (9 * level)) & 511]);
	}
	return addr;
}

static const struct rnic_tree_shape {
	const char *name;
	size_t pages;
	u8 levels;
	size_t tables;
} tree_shapes[] = {
	{ "one page", 1, 0, 0 },
	{ "two pages", 2, 1, 1 },
	{ "a full table", 512, 1, 1 },
	{ "past one table", 513, 2, 3 },
	{ "two full levels", 512 * 512, 2, 513 },
	{ "past two levels", 512 * 512 + 1, 3, 516 },
};

KUNIT_ARRAY_PARAM_DESC(tree_shapes, tree_shapes, name);

static void tree_leads_to_each_page(struct kunit *test)
{
	const struct rnic_tree_shape *shape = test->param_value;
	struct device *dev = &rnic_fake_create(test)->pdev.dev;
	struct rnic_page_table table;

	KUNIT_ASSERT_EQ(test, rnic_page_table_alloc(dev, &table, shape->pages, 21, 77), 0);
	KUNIT_EXPECT_EQ(test, table.list.levels, shape->levels);
	KUNIT_EXPECT_EQ(test, table.tables.count, shape->tables);
	KUNIT_EXPECT_EQ(test, table.list.page_shift, 21);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(table.list.offset), 77);

	for (size_t i = 0; i < shape->pages; i++)
		rnic_page_table_set(&table, i, (i + 1) * SZ_2M);

	/* This step lands in every table, and at another place in each. */
	for (size_t i = 0; i < shape->pages; i += 509)
		KUNIT_EXPECT_EQ(test, rnic_walk(test, &table, i), (i + 1) * SZ_2M);
	KUNIT_EXPECT_EQ(test, rnic_walk(test, &table, shape->pages - 1), shape->pages * SZ_2M);

	rnic_page_table_free(dev, &table);
}

static void impossible_trees_are_refused(struct kunit *test)
{
	struct device *dev = &rnic_fake_create(test)->pdev.dev;
	struct rnic_page_table table;

	KUNIT_EXPECT_EQ(test, rnic_page_table_alloc(dev, &table, 0, 12, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, rnic_page_table_alloc(dev, &table, 512 * 512 * 512 + 1, 12, 0),
			-EINVAL);
}

static void kernel_ring_is_where_the_device_looks(struct kunit *test)
{
	struct device *dev = &rnic_fake_create(test)->pdev.dev;
	struct rnic_kernel_ring kring;
	struct rnic_ring_desc desc;

	/* Two pages of entries, and a third for the record behind them. */
	KUNIT_ASSERT_EQ(test, 0, rnic_kernel_ring_alloc(dev, &kring, 128, RNIC_CQE_LOG_STRIDE,
							sizeof(struct rnic_cq_record)));
	KUNIT_ASSERT_EQ(test, kring.pages.count, 3);

	desc = rnic_kernel_ring_desc(&kring);
	KUNIT_EXPECT_EQ(test, desc.log_entries, 7);
	KUNIT_EXPECT_EQ(test, desc.log_stride, RNIC_CQE_LOG_STRIDE);
	for (size_t i = 0; i < kring.pages.count; i++) {
		KUNIT_EXPECT_EQ(test, rnic_walk(test, &kring.table, i), kring.pages.dma[i]);
		KUNIT_EXPECT_TRUE(test, mem_is_zero(kring.pages.cpu[i], RNIC_PAGE_SIZE));
	}
	KUNIT_EXPECT_PTR_EQ(test, rnic_ring_entry(&kring.ring, 65), kring.pages.cpu[1] + 64);
	KUNIT_EXPECT_PTR_EQ(test, (void *)rnic_cq_record(&kring.ring), kring.pages.cpu[2]);

	rnic_kernel_ring_free(dev, &kring);
}

static struct kunit_case rnic_pages_cases[] = {
	KUNIT_CASE_PARAM(tree_leads_to_each_page, tree_shapes_gen_params),
	KUNIT_CASE(impossible_trees_are_refused),
	KUNIT_CASE(kernel_ring_is_where_the_device_looks),
	{}
};

static struct kunit_suite rnic_pages_suite = {
	.name = "roce_nic_pages",
	.test_cases = rnic_pages_cases,
};

kunit_test_suite(rnic_pages_suite);
