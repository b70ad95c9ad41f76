/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_CORE_RECOVERY_H
#define RNIC_CORE_RECOVERY_H

#include <linux/notifier.h>
#include <linux/workqueue.h>

struct device;
struct devlink_health_reporter;
struct netlink_ext_ack;
struct rnic_dev;

/**
 * struct rnic_recovery - what brings a failed device back
 * @reporter: decides whether a failure is recovered from, and keeps its dump
 * @events: hears of each halt
 * @report_work: takes a failure to @reporter, which recovers within the call
 * @unbind_work: unbinds @failed_client, and restarts the device without it
 * @wait_work: restarts a VF once its PF is back
 * @reported: how many failures @report_work has dealt with
 * @suspended: the PCI core has the device, for a reset, for system sleep or for good
 * @requested: @reporter has asked for a recovery while it was @suspended
 * @failed_client: the auxiliary device whose driver kept a restart from working; a reference
 * @started: when the last recovery ended, in jiffies
 * @backoff: how long the last failure waited for its report; owned by @events
 *
 * The devlink instance lock guards @reported to @started, and is held all the
 * while that the device is taken down or brought up.
 */
struct rnic_recovery {
	struct devlink_health_reporter *reporter;
	struct notifier_block events;
	struct delayed_work report_work;
	struct work_struct unbind_work;
	struct delayed_work wait_work;
	unsigned int reported;
	bool suspended;
	bool requested;
	struct device *failed_client;
	unsigned long started;
	unsigned long backoff;
};

/* recovery.c */
int rnic_recovery_init(struct rnic_dev *dev);
void rnic_recovery_cleanup(struct rnic_dev *dev);
int rnic_recover(struct rnic_dev *dev, struct netlink_ext_ack *extack);
void rnic_recovery_suspend(struct rnic_dev *dev);
void rnic_recovery_take_down(struct rnic_dev *dev);
void rnic_recovery_resume(struct rnic_dev *dev);

/* reporter.c */
struct devlink_health_reporter *rnic_reporter_create(struct rnic_dev *dev);

#endif /* RNIC_CORE_RECOVERY_H */
