// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes the device through a reset. Its clients stay bound, and give it their
 * state again.
 *
 * Removal, system sleep and the PCI error handlers wait for a recovery while
 * they hold the device lock, so a recovery may only try for that lock.
 */

#include <net/devlink.h>

#include "client.h"

#define RNIC_RECOVERY_ATTEMPTS	3

/* A device that fails again within this time waits longer and longer for its reset. */
#define RNIC_BACKOFF_WINDOW	(2 * HZ)
#define RNIC_MIN_BACKOFF	(HZ / 8UL)
#define RNIC_MAX_BACKOFF	(8UL * HZ)
#define RNIC_PF_POLL_INTERVAL	(HZ / 4)

/* Safe to repeat, and on a device that is only partly up. */
static void rnic_take_down(struct rnic_dev *dev)
{
	rnic_clients_detach(dev);
	rnic_dev_stop(dev);
}

static int rnic_bring_up(struct rnic_dev *dev, bool locked, struct rnic_client **failed)
{
	*failed = NULL;
	return rnic_dev_start(dev, locked) ?: rnic_dcb_restore(dev) ?:
	       rnic_clients_attach(dev, failed) ?: rnic_sriov_restore(dev);
}

/* The clients before @failed did come back, so they can go on without it. */
static void rnic_unbind_later(struct rnic_dev *dev, struct rnic_client *failed)
{
	if (!failed || list_is_first(&failed->node, &dev->clients) || dev->recovery.failed_client)
		return;

	dev->recovery.failed_client = get_device(&failed->adev->dev);
	/* Freezable, so that no driver is unbound in the middle of system sleep. */
	queue_work(system_freezable_wq, &dev->recovery.unbind_work);
}

static bool rnic_just_restarted(const struct rnic_recovery *recovery)
{
	return jiffies - READ_ONCE(recovery->started) < RNIC_BACKOFF_WINDOW;
}

/* A VF cannot run before its PF does, however long that takes. */
static bool rnic_wait_for_pf(struct rnic_dev *dev)
{
	if (!dev->is_vf || !rnic_vf_must_wait(dev))
		return false;

	queue_delayed_work(system_long_wq, &dev->recovery.wait_work, RNIC_PF_POLL_INTERVAL);
	return true;
}

/* @locked says that the caller holds the device lock. */
static int rnic_restart(struct rnic_dev *dev, bool locked)
{
	struct rnic_client *failed = NULL;
	struct rnic_failure failure;
	unsigned int failures;
	int err = -ENODEV;

	rnic_take_down(dev);

	for (int attempt = 0; attempt < RNIC_RECOVERY_ATTEMPTS; attempt++) {
		if (rnic_wait_for_pf(dev))
			return -EAGAIN;
		if (!rnic_reachable(dev))
			return -ENODEV;
		/* The reset register was not enough. */
		if (attempt)
			rnic_reset_function(dev, locked);

		failures = rnic_last_failure(dev, &failure);
		err = rnic_bring_up(dev, locked, &failed);
		if (!err) {
			/* A report of an earlier attempt would mark the device as broken. */
			if (attempt)
				dev->recovery.reported = failures;
			WRITE_ONCE(dev->recovery.started, jiffies);
			pci_info(dev->pdev, "device restarted\n");
			return 0;
		}
		rnic_take_down(dev);
	}

	if (rnic_wait_for_pf(dev))
		return -EAGAIN;

	pci_err(dev->pdev, "device left halted after %d attempts to restart it: %pe\n",
		RNIC_RECOVERY_ATTEMPTS, ERR_PTR(err));
	rnic_unbind_later(dev, failed);
	return err;
}

/* Ends a recovery that the reporter began, and took for failed. */
static void rnic_restart_late(struct rnic_dev *dev)
{
	struct rnic_recovery *recovery = &dev->recovery;
	struct rnic_failure failure;

	if (!rnic_halting(dev) || recovery->suspended)
		return;

	recovery->reported = rnic_last_failure(dev, &failure);
	if (!rnic_restart(dev, false)) {
		devlink_health_reporter_recovery_done(recovery->reporter);
		devlink_health_reporter_state_update(recovery->reporter,
						     DEVLINK_HEALTH_REPORTER_STATE_HEALTHY);
	}
}

static void rnic_wait_work(struct work_struct *work)
{
	struct rnic_dev *dev = container_of(work, struct rnic_dev, recovery.wait_work.work);

	devl_lock(priv_to_devlink(dev));
	rnic_restart_late(dev);
	devl_unlock(priv_to_devlink(dev));
}

/* Unbinding takes the auxiliary device's lock, which comes before the devlink lock. */
static void rnic_unbind_work(struct work_struct *work)
{
	struct rnic_dev *dev = container_of(work, struct rnic_dev, recovery.unbind_work);
	struct rnic_recovery *recovery = &dev->recovery;
	struct device *client;
	bool halted;

	devl_lock(priv_to_devlink(dev));
	client = recovery->failed_client;
	recovery->failed_client = NULL;
	halted = rnic_halting(dev);
	devl_unlock(priv_to_devlink(dev));

	if (halted) {
		pci_err(dev->pdev, "unbinding %s, which did not come back\n", dev_name(client));
		device_release_driver(client);
	}
	put_device(client);

	devl_lock(priv_to_devlink(dev));
	if (halted)
		rnic_restart_late(dev);
	devl_unlock(priv_to_devlink(dev));
}

/* The health reporter's recovery, whether it or the administrator asks. */
int rnic_recover(struct rnic_dev *dev, struct netlink_ext_ack *extack)
{
	int err;

	devl_assert_locked(priv_to_devlink(dev));

	if (dev->recovery.suspended) {
		dev->recovery.requested = true;
		NL_SET_ERR_MSG_MOD(extack, "the PCI core is resetting the device");
		return -EBUSY;
	}
	/* A failure in the middle of a restart is reported after a later attempt has worked. */
	if (!rnic_halting(dev))
		return 0;

	err = rnic_restart(dev, false);
	if (err == -EAGAIN)
		NL_SET_ERR_MSG_MOD(extack, "the VF will restart once its PF has");
	else if (err)
		NL_SET_ERR_MSG_MOD(extack, "the device did not come back from its reset");
	return err;
}

static void rnic_report_work(struct work_struct *work)
{
	struct rnic_dev *dev = container_of(work, struct rnic_dev, recovery.report_work.work);
	struct rnic_recovery *recovery = &dev->recovery;
	struct rnic_failure failure;
	unsigned int failures;
	bool unreported;

	/* The reporter drops a report that comes during a recovery, so wait that out. */
	devl_lock(priv_to_devlink(dev));
	failures = rnic_last_failure(dev, &failure);
	unreported = failures != recovery->reported;
	recovery->reported = failures;
	devl_unlock(priv_to_devlink(dev));

	if (unreported)
		devlink_health_report(recovery->reporter, failure.reason, NULL);
}

static int rnic_recovery_event(struct notifier_block *nb, unsigned long type, void *id)
{
	struct rnic_recovery *recovery = container_of(nb, struct rnic_recovery, events);

	if (type != RNIC_EVENT_DEVICE_FAILED)
		return NOTIFY_DONE;

	if (rnic_just_restarted(recovery))
		recovery->backoff = clamp(2 * recovery->backoff, RNIC_MIN_BACKOFF,
					  RNIC_MAX_BACKOFF);
	else
		recovery->backoff = 0;

	/* Not on the driver's queue: a restart needs memory. */
	queue_delayed_work(system_long_wq, &recovery->report_work, recovery->backoff);
	return NOTIFY_OK;
}

/* Waits for a recovery that is under way, and lets no other start. */
void rnic_recovery_suspend(struct rnic_dev *dev)
{
	devl_lock(priv_to_devlink(dev));
	dev->recovery.suspended = true;
	devl_unlock(priv_to_devlink(dev));
}

/* Readies a suspended device for the PCI core's reset, or for the loss of its power. */
void rnic_recovery_take_down(struct rnic_dev *dev)
{
	/* A failure is told to consumers, and reported, while the device is still as it left it. */
	flush_work(&dev->health.halt_work);
	flush_delayed_work(&dev->recovery.report_work);

	devl_lock(priv_to_devlink(dev));
	rnic_take_down(dev);
	devl_unlock(priv_to_devlink(dev));
}

/* The PCI core has reset the device and restored its configuration, and holds the device lock. */
void rnic_recovery_resume(struct rnic_dev *dev)
{
	enum devlink_health_reporter_state state = DEVLINK_HEALTH_REPORTER_STATE_HEALTHY;
	struct rnic_recovery *recovery = &dev->recovery;

	devl_lock(priv_to_devlink(dev));
	if (rnic_restart(dev, true))
		state = DEVLINK_HEALTH_REPORTER_STATE_ERROR;
	else if (recovery->requested)
		devlink_health_reporter_recovery_done(recovery->reporter);
	devlink_health_reporter_state_update(recovery->reporter, state);
	recovery->suspended = false;
	recovery->requested = false;
	devl_unlock(priv_to_devlink(dev));
}

/* The last step of probe, since a recovery may start at once. */
int rnic_recovery_init(struct rnic_dev *dev)
{
	struct rnic_recovery *recovery = &dev->recovery;

	INIT_DELAYED_WORK(&recovery->report_work, rnic_report_work);
	INIT_WORK(&recovery->unbind_work, rnic_unbind_work);
	INIT_DELAYED_WORK(&recovery->wait_work, rnic_wait_work);
	recovery->started = jiffies - RNIC_BACKOFF_WINDOW;

	recovery->reporter = rnic_reporter_create(dev);
	if (IS_ERR(recovery->reporter))
		return PTR_ERR(recovery->reporter);

	recovery->events.notifier_call = rnic_recovery_event;
	/* Consumers hear of a failure before the device is restarted. */
	recovery->events.priority = INT_MIN;
	atomic_notifier_chain_register(&dev->events, &recovery->events);

	if (rnic_halted(dev))
		queue_delayed_work(system_long_wq, &recovery->report_work, 0);
	return 0;
}

/* Leaves the device either up or down, and never between. */
void rnic_recovery_cleanup(struct rnic_dev *dev)
{
	struct rnic_recovery *recovery = &dev->recovery;

	atomic_notifier_chain_unregister(&dev->events, &recovery->events);
	cancel_delayed_work_sync(&recovery->report_work);

	/* This waits for a recovery that the administrator has asked for. */
	rnic_recovery_suspend(dev);
	cancel_work_sync(&recovery->unbind_work);
	cancel_delayed_work_sync(&recovery->wait_work);
	put_device(recovery->failed_client);

	devl_lock(priv_to_devlink(dev));
	devl_health_reporter_destroy(recovery->reporter);
	devl_unlock(priv_to_devlink(dev));
}
