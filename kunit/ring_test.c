// SPDX-License-Identifier: GPL-2.0-only
/* Ring arithmetic, and the checks on rings from user space. */

#include "fake.h"

static void indexes_wrap_through_32_bits(struct kunit *test)
{
	struct rnic_ring ring = { .entries = 4, .consumer = U32_MAX - 1, .producer = 1 };

	KUNIT_EXPECT_EQ(test, rnic_ring_used(&ring), 3);
	KUNIT_EXPECT_FALSE(test, rnic_ring_full(&ring));
	KUNIT_EXPECT_FALSE(test, rnic_ring_outstanding(&ring, U32_MAX - 2));
	KUNIT_EXPECT_TRUE(test, rnic_ring_outstanding(&ring, U32_MAX - 1));
	KUNIT_EXPECT_TRUE(test, rnic_ring_outstanding(&ring, 0));
	KUNIT_EXPECT_FALSE(test, rnic_ring_outstanding(&ring, 1));

	ring.producer++;
	KUNIT_EXPECT_TRUE(test, rnic_ring_full(&ring));
}

static void phase_alternates_by_lap(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, rnic_phase(0, 4), RNIC_OWNER_PHASE);
	KUNIT_EXPECT_EQ(test, rnic_phase(3, 4), RNIC_OWNER_PHASE);
	KUNIT_EXPECT_EQ(test, rnic_phase(4, 4), 0);
	KUNIT_EXPECT_EQ(test, rnic_phase(8, 4), RNIC_OWNER_PHASE);
	KUNIT_EXPECT_EQ(test, rnic_phase(U32_MAX, 4), 0);
	KUNIT_EXPECT_EQ(test, rnic_phase(1, 1), 0);
}

static void stride_is_the_least_that_fits(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, rnic_send_log_stride(0, 0), 7);
	KUNIT_EXPECT_EQ(test, rnic_send_log_stride(4, 64), 7);
	KUNIT_EXPECT_EQ(test, rnic_send_log_stride(5, 0), 8);
	KUNIT_EXPECT_EQ(test, rnic_send_log_stride(1, 65), 8);
	KUNIT_EXPECT_EQ(test, rnic_send_log_stride(16, 448), 9);
	KUNIT_EXPECT_EQ(test, rnic_recv_log_stride(1), 5);
	KUNIT_EXPECT_EQ(test, rnic_recv_log_stride(2), 6);
	KUNIT_EXPECT_EQ(test, rnic_recv_log_stride(16), 9);
}

static const struct rnic_user_ring_case {
	const char *name;
	struct rnic_uverbs_ring ring;
	int err;
} user_rings[] = {
	{ "least", { 0x1000, 3, 7 }, 0 },
	{ "most", { 0x1000, 6, 9 }, 0 },
	{ "unaligned", { 0x1040, 3, 7 }, -EINVAL },
	{ "too few entries", { 0x1000, 2, 7 }, -EINVAL },
	{ "too many entries", { 0x1000, 7, 7 }, -EINVAL },
	{ "entries past a shift's range", { 0x1000, 67, 7 }, -EINVAL },
	{ "short stride", { 0x1000, 3, 6 }, -EINVAL },
	{ "long stride", { 0x1000, 3, 10 }, -EINVAL },
	{ "reserved byte", { 0x1000, 3, 7, { [5] = 1 } }, -EOPNOTSUPP },
};

KUNIT_ARRAY_PARAM_DESC(user_rings, user_rings, name);

static void user_ring_is_checked(struct kunit *test)
{
	const struct rnic_user_ring_case *param = test->param_value;
	const struct rnic_queue_needs needs = {
		.entries = 5,
		.max_entries = 64,
		.log_stride = 7,
		.max_log_stride = 9,
	};

	KUNIT_EXPECT_EQ(test, rnic_check_user_ring(&param->ring, &needs), param->err);
}

static struct kunit_case rnic_ring_cases[] = {
	KUNIT_CASE(indexes_wrap_through_32_bits),
	KUNIT_CASE(phase_alternates_by_lap),
	KUNIT_CASE(stride_is_the_least_that_fits),
	KUNIT_CASE_PARAM(user_ring_is_checked, user_rings_gen_params),
	{}
};

static struct kunit_suite rnic_ring_suite = {
	.name = "roce_nic_ring",
	.test_cases = rnic_ring_cases,
};

kunit_test_suite(rnic_ring_suite);
