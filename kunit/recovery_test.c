// SPDX-License-Identifier: GPL-2.0-only
/* What a recovery relies on: halting, the saved configuration, the device lock and the backoff. */

#include <linux/irq_work.h>

#include "../drivers/roce_nic/core/devlink.h"
#include "fake.h"

KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_health, rnic_health_cleanup, struct rnic_dev *);
KUNIT_DEFINE_ACTION_WRAPPER(rnic_undo_recovery, rnic_recovery_cleanup, struct rnic_dev *);

static void silent_function_does_not_spoil_the_saved_configuration(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);
	const u32 *command = &fake->pdev.saved_config_space[PCI_COMMAND / sizeof(u32)];

	rnic_save_config(&fake->dev);
	KUNIT_EXPECT_EQ(test, *command, PCI_COMMAND_MASTER);

	fake->absent = true;
	rnic_save_config(&fake->dev);
	KUNIT_EXPECT_EQ(test, *command, PCI_COMMAND_MASTER);
}

struct rnic_fake_irq {
	struct irq_work work;
	struct rnic_fake *fake;
	bool hard;
	bool halted_as_master;
};

static void rnic_fail_in_irq(struct irq_work *work)
{
	struct rnic_fake_irq *irq = container_of(work, struct rnic_fake_irq, work);

	rnic_fail(&irq->fake->dev, "a test");
	irq->hard = in_hardirq();
	/* In this order, as the work item may be running on another CPU. */
	irq->halted_as_master = rnic_halted(&irq->fake->dev) &&
				READ_ONCE(irq->fake->pci_command) & PCI_COMMAND_MASTER;
}

static void an_interrupt_leaves_bus_mastering_to_a_work_item(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);
	struct rnic_fake_irq irq = { .work = IRQ_WORK_INIT_HARD(rnic_fail_in_irq), .fake = fake };

	irq_work_queue(&irq.work);
	irq_work_sync(&irq.work);
	KUNIT_ASSERT_TRUE(test, irq.hard);
	KUNIT_EXPECT_FALSE(test, irq.halted_as_master);
	KUNIT_EXPECT_EQ(test, rnic_read(&fake->dev, RNIC_REG_CONTROL), RNIC_CONTROL_RESET);

	KUNIT_EXPECT_TRUE(test, rnic_fake_halted(fake));
	KUNIT_EXPECT_FALSE(test, fake->pci_command & PCI_COMMAND_MASTER);
	KUNIT_EXPECT_EQ(test, fake->irq_config_writes, 0);
}

/* The fake has no FLR, so -ENOTTY shows that one was tried. */
static void a_function_reset_needs_the_device_lock(struct kunit *test)
{
	struct rnic_fake *fake = rnic_fake_create(test);

	device_lock(&fake->pdev.dev);
	KUNIT_EXPECT_EQ(test, rnic_reset_function(&fake->dev, false), -EBUSY);
	KUNIT_EXPECT_EQ(test, rnic_reset_function(&fake->dev, true), -ENOTTY);
	device_unlock(&fake->pdev.dev);

	KUNIT_EXPECT_EQ(test, rnic_reset_function(&fake->dev, false), -ENOTTY);
	KUNIT_EXPECT_FALSE(test, mutex_is_locked(&fake->pdev.dev.mutex));
}

/* A device that was never started, so that its reports find no failure to recover from. */
static struct rnic_dev *rnic_watched_dev(struct kunit *test)
{
	struct rnic_dev *dev = rnic_devlink_alloc(&rnic_fake_create(test)->pdev.dev);

	KUNIT_ASSERT_NOT_NULL(test, dev);
	rnic_counters_init(dev);
	KUNIT_ASSERT_EQ(test, rnic_health_init(dev), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_health, dev), 0);
	KUNIT_ASSERT_EQ(test, rnic_recovery_init(dev), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, rnic_undo_recovery, dev), 0);
	return dev;
}

static void rnic_expect_wait(struct kunit *test, struct rnic_dev *dev, unsigned long uptime,
			     unsigned long wait)
{
	struct delayed_work *report = &dev->recovery.report_work;
	unsigned long before, after;
	u32 id = 0;

	cancel_delayed_work_sync(report);
	report->timer.expires = 0;

	before = jiffies;
	dev->recovery.started = before - uptime;
	atomic_notifier_call_chain(&dev->events, RNIC_EVENT_DEVICE_FAILED, &id);
	after = jiffies;

	if (wait)
		KUNIT_EXPECT_TRUE_MSG(test,
				      time_in_range(report->timer.expires - wait, before, after),
				      "%lu jiffies, not %lu", report->timer.expires - before, wait);
	else
		KUNIT_EXPECT_EQ(test, report->timer.expires, 0);
}

static void each_early_failure_doubles_the_backoff_up_to_a_limit(struct kunit *test)
{
	struct rnic_dev *dev = rnic_watched_dev(test);

	for (unsigned long wait = HZ / 8; wait < 8 * HZ; wait *= 2)
		rnic_expect_wait(test, dev, 0, wait);
	rnic_expect_wait(test, dev, 0, 8 * HZ);
	rnic_expect_wait(test, dev, 0, 8 * HZ);

	rnic_expect_wait(test, dev, 2 * HZ, 0);
	rnic_expect_wait(test, dev, 0, HZ / 8);
}

static struct kunit_case rnic_recovery_cases[] = {
	KUNIT_CASE(silent_function_does_not_spoil_the_saved_configuration),
	KUNIT_CASE(an_interrupt_leaves_bus_mastering_to_a_work_item),
	KUNIT_CASE(a_function_reset_needs_the_device_lock),
	KUNIT_CASE(each_early_failure_doubles_the_backoff_up_to_a_limit),
	{}
};

static struct kunit_suite rnic_recovery_suite = {
	.name = "roce_nic_recovery",
	.test_cases = rnic_recovery_cases,
};

kunit_test_suite(rnic_recovery_suite);
