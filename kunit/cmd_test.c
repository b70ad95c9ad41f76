// SPDX-License-Identifier: GPL-2.0-only
/* The command queue. */

#include "fake.h"

static int rnic_any_command(struct rnic_fake *fake, void *out, size_t out_len)
{
	return rnic_cmd(&fake->dev, RNIC_CMD_QUERY_DEVICE, NULL, 0, out, out_len);
}

static void commands_arrive_whole_on_every_lap(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);

	for (u32 i = 0; i <= 2 * RNIC_CMDQ_ENTRIES; i++) {
		struct rnic_cmd_object in = { .id = cpu_to_le32(i) };
		struct rnic_cmd_slot want = {
			.opcode = cpu_to_le16(RNIC_CMD_QUERY_GID),
			.in_length = cpu_to_le16(sizeof(in)),
		};

		/* Nothing of an answer may be left in the slot for the next lap. */
		memset(fake->answer, 0xa5, sizeof(fake->answer));
		memcpy(want.data, &in, sizeof(in));
		KUNIT_ASSERT_EQ(test, 0,
				rnic_cmd_write(&fake->dev, RNIC_CMD_QUERY_GID, &in, sizeof(in)));
		KUNIT_EXPECT_MEMEQ(test, &fake->last, &want, sizeof(want));
	}
}

static void answers_are_padded_or_cut(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);
	char out[6] = "......";

	strscpy(fake->answer, "abcdefgh");
	fake->answer_length = 2;
	KUNIT_ASSERT_EQ(test, rnic_any_command(fake, out, 4), 0);
	KUNIT_EXPECT_MEMEQ(test, out, "ab\0\0..", sizeof(out));

	fake->answer_length = 8;
	KUNIT_ASSERT_EQ(test, rnic_any_command(fake, out, 4), 0);
	KUNIT_EXPECT_MEMEQ(test, out, "abcd..", sizeof(out));
}

static void answer_past_the_slot_halts(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);

	fake->answer_length = RNIC_CMD_DATA_SIZE + 1;
	KUNIT_EXPECT_EQ(test, rnic_any_command(fake, NULL, 0), -EIO);
	KUNIT_EXPECT_TRUE(test, rnic_halted(&fake->dev));
}

static void refusals_become_errnos(struct kunit *test)
{
	static const int errnos[] = {
		[RNIC_CMD_BAD_OPCODE] = -EOPNOTSUPP,
		[RNIC_CMD_BAD_PARAM] = -EINVAL,
		[RNIC_CMD_NO_OBJECT] = -ENOENT,
		[RNIC_CMD_EXISTS] = -EEXIST,
		[RNIC_CMD_IN_USE] = -EBUSY,
		[RNIC_CMD_BAD_STATE] = -EINVAL,
		[RNIC_CMD_NO_MEMORY] = -ENOMEM,
	};
	struct rnic_fake *fake = rnic_fake_create(test);

	for (fake->status = 0; fake->status < ARRAY_SIZE(errnos); fake->status++)
		KUNIT_EXPECT_EQ(test, rnic_any_command(fake, NULL, 0), errnos[fake->status]);
	KUNIT_EXPECT_FALSE(test, rnic_fake_halted(fake));
}

static void unknown_status_halts(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);

	fake->status = RNIC_CMD_NO_MEMORY + 1;
	KUNIT_EXPECT_EQ(test, rnic_any_command(fake, NULL, 0), -EIO);
	KUNIT_EXPECT_TRUE(test, rnic_halted(&fake->dev));
}

static void losing_the_command_ring_halts(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);

	rnic_check_health(&fake->dev);
	KUNIT_EXPECT_FALSE(test, rnic_fake_halted(fake));
	*rnic_fake_reg(fake, RNIC_REG_CMDQ_CONTROL) = 0;
	rnic_check_health(&fake->dev);
	KUNIT_EXPECT_TRUE(test, rnic_fake_halted(fake));
}

static void timeout_stops_dma_and_later_commands(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);

	rnic_fake_hang(fake);
	KUNIT_EXPECT_EQ(test, rnic_any_command(fake, NULL, 0), -ETIMEDOUT);
	KUNIT_EXPECT_FALSE(test, fake->pci_command & PCI_COMMAND_MASTER);
	KUNIT_EXPECT_EQ(test, rnic_read(&fake->dev, RNIC_REG_CONTROL), RNIC_CONTROL_RESET);

	KUNIT_EXPECT_EQ(test, rnic_any_command(fake, NULL, 0), -EIO);
	KUNIT_EXPECT_EQ(test, rnic_read(&fake->dev, RNIC_REG_CMDQ_PRODUCER), 1);
}

/* There is no interrupt here, so it is the periodic check that ends the wait. */
static void removal_ends_a_waiting_command(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);

	rnic_fake_hang(fake);
	fake->dev.cmdq.timeout = RNIC_FAKE_TIMEOUT;
	*rnic_fake_reg(fake, RNIC_REG_STATUS) = cpu_to_le32(U32_MAX);
	KUNIT_EXPECT_EQ(test, rnic_any_command(fake, NULL, 0), -EIO);
}

static void refused_destroy_halts(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);

	rnic_cmd_destroy(&fake->dev, RNIC_CMD_DESTROY_MR, 1);
	KUNIT_EXPECT_FALSE(test, rnic_fake_halted(fake));

	fake->status = RNIC_CMD_IN_USE;
	rnic_cmd_destroy(&fake->dev, RNIC_CMD_DESTROY_MR, 1);
	KUNIT_EXPECT_TRUE(test, rnic_halted(&fake->dev));
}

static struct kunit_case rnic_cmd_cases[] = {
	KUNIT_CASE(commands_arrive_whole_on_every_lap),
	KUNIT_CASE(answers_are_padded_or_cut),
	KUNIT_CASE(answer_past_the_slot_halts),
	KUNIT_CASE(refusals_become_errnos),
	KUNIT_CASE(unknown_status_halts),
	KUNIT_CASE(losing_the_command_ring_halts),
	KUNIT_CASE(timeout_stops_dma_and_later_commands),
	KUNIT_CASE(removal_ends_a_waiting_command),
	KUNIT_CASE(refused_destroy_halts),
	{}
};

static struct kunit_suite rnic_cmd_suite = {
	.name = "roce_nic_cmd",
	.test_cases = rnic_cmd_cases,
};

kunit_test_suite(rnic_cmd_suite);
