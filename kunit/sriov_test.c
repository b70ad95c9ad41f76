// SPDX-License-Identifier: GPL-2.0-only
/* What the PF keeps of a VF's settings when the device refuses them, or answers nonsense. */

#include "fake.h"

#define RNIC_TEST_VFS	3

static const u8 rnic_test_mac[ETH_ALEN] = { 0x02, 0, 0, 0, 0, 0x2a };

static int rnic_sriov_test_init(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);
	struct rnic_sriov *sriov = &fake->dev.sriov;

	sriov->vfs = kunit_kcalloc(test, RNIC_TEST_VFS, sizeof(*sriov->vfs), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, sriov->vfs);
	sriov->count = RNIC_TEST_VFS;
	fake->answer_length = sizeof(*sriov->vfs);
	test->priv = fake;
	return 0;
}

/* Sets VF 1. The device answers with @mac, and with other settings than it was given. */
static int rnic_set_answered(struct rnic_fake *fake, const struct rnic_vf_settings *settings,
			     const u8 *mac)
{
	struct rnic_vf_settings answer = { .flags = RNIC_VF_ACTIVE | RNIC_VF_TRUSTED };
	int err;

	memcpy(answer.mac, mac, ETH_ALEN);
	memcpy(fake->answer, &answer, sizeof(answer));

	rtnl_lock();
	err = rnic_sriov_set(&fake->dev, 1, settings);
	rtnl_unlock();
	return err;
}

static void the_device_chooses_only_a_vfs_missing_address(struct kunit *test)
{
	static const u8 multicast[ETH_ALEN] = { 0x01 }, other[ETH_ALEN] = { 0x06 };
	struct rnic_vf_settings wanted = { .flags = RNIC_VF_ACTIVE, .qos = 3 };
	struct rnic_fake *fake = test->priv;
	const struct rnic_vf_settings *kept = &fake->dev.sriov.vfs[1];

	KUNIT_ASSERT_EQ(test, rnic_set_answered(fake, &wanted, multicast), 0);
	KUNIT_EXPECT_MEMEQ(test, kept, &wanted, sizeof(wanted));

	KUNIT_ASSERT_EQ(test, rnic_set_answered(fake, &wanted, rnic_test_mac), 0);
	memcpy(wanted.mac, rnic_test_mac, ETH_ALEN);
	KUNIT_EXPECT_MEMEQ(test, kept, &wanted, sizeof(wanted));

	KUNIT_ASSERT_EQ(test, rnic_set_answered(fake, &wanted, other), 0);
	KUNIT_EXPECT_MEMEQ(test, kept, &wanted, sizeof(wanted));
}

static void a_vf_keeps_its_settings_when_new_ones_are_refused(struct kunit *test)
{
	const struct rnic_vf_settings wanted = { .flags = RNIC_VF_ACTIVE, .qos = 3 };
	struct rnic_fake *fake = test->priv;

	fake->refuse_nth = 1;
	KUNIT_EXPECT_EQ(test, rnic_set_answered(fake, &wanted, rnic_test_mac), -ENOMEM);
	KUNIT_EXPECT_NULL(test, memchr_inv(&fake->dev.sriov.vfs[1], 0, sizeof(wanted)));
}

static void a_restart_fails_unless_every_vf_gets_its_settings(struct kunit *test)
{
	struct rnic_fake *fake = test->priv;
	const struct rnic_cmd_set_vf *last = (void *)fake->last.data;

	fake->dev.sriov.vfs[RNIC_TEST_VFS - 1].qos = 5;
	for (unsigned int nth = 1; nth <= RNIC_TEST_VFS; nth++) {
		fake->refuse_nth = nth;
		KUNIT_EXPECT_EQ(test, rnic_sriov_restore(&fake->dev), -ENOMEM);
		KUNIT_EXPECT_EQ(test, le32_to_cpu(last->vf), nth - 1);
	}

	KUNIT_EXPECT_EQ(test, rnic_sriov_restore(&fake->dev), 0);
	KUNIT_EXPECT_EQ(test, last->settings.qos, 5);
}

static struct kunit_case rnic_sriov_cases[] = {
	KUNIT_CASE(the_device_chooses_only_a_vfs_missing_address),
	KUNIT_CASE(a_vf_keeps_its_settings_when_new_ones_are_refused),
	KUNIT_CASE(a_restart_fails_unless_every_vf_gets_its_settings),
	{}
};

static struct kunit_suite rnic_sriov_suite = {
	.name = "roce_nic_sriov",
	.init = rnic_sriov_test_init,
	.test_cases = rnic_sriov_cases,
};

kunit_test_suite(rnic_sriov_suite);
