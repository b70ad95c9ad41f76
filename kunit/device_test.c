// SPDX-License-Identifier: GPL-2.0-only
/* The device's limits, and event queues. */

#include "../drivers/roce_nic/eth/eth.h"
#include "fake.h"

enum rnic_part { RNIC_CORE, RNIC_ETH, RNIC_RDMA };

/* @part refuses the device. If it is a client, the core and the other client do not. */
static void rnic_expect_refusal(struct kunit *test, struct rnic_dev *dev,
				const struct rnic_device_info *info, enum rnic_part part)
{
	KUNIT_ASSERT_EQ(test, rnic_parse_limits(dev, info), part == RNIC_CORE ? -ENODEV : 0);
	if (part == RNIC_CORE)
		return;

	KUNIT_EXPECT_EQ(test, rnic_eth_check_limits(dev), part == RNIC_ETH ? -ENODEV : 0);
	KUNIT_EXPECT_EQ(test, rnic_rdma_check_limits(dev), part == RNIC_RDMA ? -ENODEV : 0);
}

#define RNIC_EXPECT_NEEDED(part, field, value) do {		\
	struct rnic_device_info info = rnic_fake_info;		\
								\
	info.field = (value);					\
	rnic_expect_refusal(test, &fake->dev, &info, part);	\
} while (0)

static void a_limit_of_zero_stops_only_who_needs_it(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);

	RNIC_EXPECT_NEEDED(RNIC_CORE, page_sizes, 0);
	RNIC_EXPECT_NEEDED(RNIC_CORE, max_eq, 0);
	RNIC_EXPECT_NEEDED(RNIC_CORE, log_max_eqe, 0);
	RNIC_EXPECT_NEEDED(RNIC_ETH, max_mtu, 0);
	RNIC_EXPECT_NEEDED(RNIC_ETH, max_eth_rings, 0);
	RNIC_EXPECT_NEEDED(RNIC_ETH, mac_filters, 0);
	RNIC_EXPECT_NEEDED(RNIC_ETH, log_max_eth_desc, 0);
	RNIC_EXPECT_NEEDED(RNIC_ETH, max_eth_frags, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, caps, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, max_qp, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, max_cq, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, max_mr, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, max_pd, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, max_srq, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, max_xrcd, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, doorbell_pages, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, max_gid, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, max_sge, 0);
	RNIC_EXPECT_NEEDED(RNIC_RDMA, max_eq, cpu_to_le16(1));
}

static void huge_limits_are_cut_to_the_interface(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);
	const struct rnic_limits *limits = &fake->dev.limits;
	struct rnic_device_info info;

	memset(&info, 0xff, sizeof(info));
	KUNIT_ASSERT_EQ(test, rnic_parse_limits(&fake->dev, &info), 0);

	KUNIT_EXPECT_EQ(test, limits->max_qp - 1, RNIC_QPN_MASK);
	KUNIT_EXPECT_EQ(test, limits->max_mr - 1, U32_MAX >> RNIC_KEY_INDEX_SHIFT);
	KUNIT_EXPECT_EQ(test, (u64)limits->doorbell_pages * RNIC_PAGE_SIZE,
			pci_resource_len(&fake->pdev, RNIC_BAR_DOORBELLS));
	KUNIT_EXPECT_EQ(test, rnic_send_log_stride(limits->max_sge, limits->max_inline),
			RNIC_MAX_LOG_STRIDE);
	KUNIT_EXPECT_LE(test, (u64)limits->max_wqe << RNIC_MAX_LOG_STRIDE, INT_MAX);
	KUNIT_EXPECT_LT(test, RNIC_REG_EQ_ARM(limits->max_eq - 1), RNIC_REG_ETH_PRODUCER(0));
	KUNIT_EXPECT_LT(test, RNIC_REG_MAC_FILTER_HI(limits->mac_filters - 1),
			RNIC_REG_VLAN_FILTER(0));
}

static void misplaced_device_memory_is_not_used(struct kunit *test)
{
	/* Over a doorbell page, off a page boundary, and past the end of the BAR. */
	const u32 offsets[] = { 3 * RNIC_PAGE_SIZE, 4 * RNIC_PAGE_SIZE + 8, 8 * RNIC_PAGE_SIZE };
	struct rnic_fake *fake = rnic_fake_create(test);
	struct rnic_device_info info = rnic_fake_info;

	KUNIT_EXPECT_EQ(test, fake->dev.limits.memory_size, le32_to_cpu(info.memory_size));

	info.memory_size = cpu_to_le32(RNIC_PAGE_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		info.memory_offset = cpu_to_le32(offsets[i]);
		KUNIT_ASSERT_EQ(test, rnic_parse_limits(&fake->dev, &info), 0);
		KUNIT_EXPECT_EQ_MSG(test, fake->dev.limits.memory_size, 0, "at %#x", offsets[i]);
	}
}

struct rnic_counting_eq {
	struct rnic_eq eq;
	u32 written;
	u32 in_order;
	bool endless;
};

static void rnic_write_event(struct rnic_counting_eq *counting)
{
	struct rnic_ring *ring = &counting->eq.mem.ring;
	u32 index = counting->written++;

	*(struct rnic_eqe *)rnic_ring_entry(ring, index) = (struct rnic_eqe) {
		.id = cpu_to_le32(index),
		.type = RNIC_EVENT_COMPLETION,
		.owner = rnic_phase(index, ring->entries),
	};
}

static void rnic_count_event(struct rnic_eq *eq, u8 type, u32 id)
{
	struct rnic_counting_eq *counting = container_of(eq, struct rnic_counting_eq, eq);

	if (type == RNIC_EVENT_COMPLETION && id == counting->in_order)
		counting->in_order++;
	if (counting->endless)
		rnic_write_event(counting);
}

static void events_come_in_order_and_rearm(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);
	struct rnic_counting_eq counting = {};

	KUNIT_ASSERT_EQ(test, rnic_eq_alloc(&fake->dev, &counting.eq, 1, rnic_count_event), 0);

	for (int burst = 0; burst < 6; burst++) {
		for (int i = 0; i < 100; i++)
			rnic_write_event(&counting);
		rnic_eq_poll(&counting.eq);
		KUNIT_EXPECT_EQ(test, counting.in_order, counting.written);
		KUNIT_EXPECT_EQ(test, rnic_read(&fake->dev, RNIC_REG_EQ_ARM(1)), counting.written);
	}
	rnic_eq_free(&counting.eq);
}

static void endless_events_do_not_hold_the_cpu(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);
	struct rnic_counting_eq counting = { .endless = true };

	KUNIT_ASSERT_EQ(test, rnic_eq_alloc(&fake->dev, &counting.eq, 1, rnic_count_event), 0);

	rnic_write_event(&counting);
	rnic_eq_poll(&counting.eq);
	KUNIT_EXPECT_EQ(test, counting.in_order, counting.eq.mem.ring.entries);
	rnic_eq_free(&counting.eq);
}

static void reserved_bytes_are_garbage_unless_the_device_is_newer(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);
	struct rnic_counting_eq counting = {};
	struct rnic_failure failure;
	struct rnic_eqe *eqe;

	KUNIT_ASSERT_EQ(test, rnic_eq_alloc(&fake->dev, &counting.eq, 1, rnic_count_event), 0);
	/* The periodic check would take a change of version for garbage too. */
	cancel_delayed_work_sync(&fake->dev.health.poll_work);

	for (u32 index = 0; index < 2; index++) {
		fake->dev.version = RNIC_VERSION_MINOR + 1 - index;
		rnic_write_event(&counting);
		eqe = rnic_ring_entry(&counting.eq.mem.ring, index);
		eqe->reserved[0] = 1;
		rnic_eq_poll(&counting.eq);
		KUNIT_EXPECT_EQ(test, counting.in_order, 1);
		KUNIT_EXPECT_EQ(test, rnic_last_failure(&fake->dev, &failure), index);
	}
	KUNIT_EXPECT_TRUE(test, rnic_fake_halted(fake));
	rnic_eq_free(&counting.eq);
}

static struct kunit_case rnic_device_cases[] = {
	KUNIT_CASE(a_limit_of_zero_stops_only_who_needs_it),
	KUNIT_CASE(huge_limits_are_cut_to_the_interface),
	KUNIT_CASE(misplaced_device_memory_is_not_used),
	KUNIT_CASE(events_come_in_order_and_rearm),
	KUNIT_CASE(endless_events_do_not_hold_the_cpu),
	KUNIT_CASE(reserved_bytes_are_garbage_unless_the_device_is_newer),
	{}
};

static struct kunit_suite rnic_device_suite = {
	.name = "roce_nic_device",
	.test_cases = rnic_device_cases,
};

kunit_test_suite(rnic_device_suite);
