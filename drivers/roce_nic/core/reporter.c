// SPDX-License-Identifier: GPL-2.0-only
/* The devlink health reporter. */

#include <net/devlink.h>

#include "device.h"

static void rnic_put_health_regs(struct devlink_fmsg *fmsg, const struct rnic_health_regs *regs)
{
	devlink_fmsg_pair_nest_start(fmsg, "registers");
	devlink_fmsg_obj_nest_start(fmsg);
	devlink_fmsg_u32_pair_put(fmsg, "version", regs->version);
	devlink_fmsg_u32_pair_put(fmsg, "status", regs->status);
	devlink_fmsg_u32_pair_put(fmsg, "fatal_reason", regs->fatal_reason);
	devlink_fmsg_u32_pair_put(fmsg, "cmdq_control", regs->cmdq_control);
	devlink_fmsg_u32_pair_put(fmsg, "cmdq_producer", regs->cmdq_producer);
	devlink_fmsg_u32_pair_put(fmsg, "port_status", regs->port_status);
	devlink_fmsg_u32_pair_put(fmsg, "port_control", regs->port_control);
	devlink_fmsg_obj_nest_end(fmsg);
	devlink_fmsg_pair_nest_end(fmsg);
}

static const char *rnic_state_name(struct rnic_dev *dev)
{
	if (dev->recovery.suspended)
		return "resetting";
	return rnic_halting(dev) ? "halted" : "running";
}

/* The device as it is now. */
static int rnic_reporter_diagnose(struct devlink_health_reporter *reporter,
				  struct devlink_fmsg *fmsg, struct netlink_ext_ack *extack)
{
	struct rnic_dev *dev = devlink_health_reporter_priv(reporter);
	struct rnic_failure failure;
	struct rnic_health_regs regs;

	devlink_fmsg_string_pair_put(fmsg, "state", rnic_state_name(dev));
	if (rnic_last_failure(dev, &failure))
		devlink_fmsg_string_pair_put(fmsg, "last_failure", failure.reason);

	/* A function must not be touched during its reset. */
	if (!dev->recovery.suspended) {
		rnic_read_health_regs(dev, &regs);
		rnic_put_health_regs(fmsg, &regs);
	}
	return 0;
}

/* The device as it was when it last failed. */
static int rnic_reporter_dump(struct devlink_health_reporter *reporter, struct devlink_fmsg *fmsg,
			      void *context, struct netlink_ext_ack *extack)
{
	struct rnic_failure failure;

	/* devlink would keep an empty dump in place of the first real one. */
	if (!rnic_last_failure(devlink_health_reporter_priv(reporter), &failure)) {
		NL_SET_ERR_MSG_MOD(extack, "the device has not failed");
		return -ENODATA;
	}

	devlink_fmsg_string_pair_put(fmsg, "reason", failure.reason);
	devlink_fmsg_u32_pair_put(fmsg, "commands_posted", failure.commands_posted);
	devlink_fmsg_u32_pair_put(fmsg, "last_opcode", failure.last_opcode);
	rnic_put_health_regs(fmsg, &failure.regs);
	return 0;
}

static int rnic_reporter_recover(struct devlink_health_reporter *reporter, void *context,
				 struct netlink_ext_ack *extack)
{
	return rnic_recover(devlink_health_reporter_priv(reporter), extack);
}

static const struct devlink_health_reporter_ops rnic_reporter_ops = {
	.name		= "device",
	.diagnose	= rnic_reporter_diagnose,
	.dump		= rnic_reporter_dump,
	.recover	= rnic_reporter_recover,
};

/* No grace period, which would leave the device down after two failures. The driver backs off. */
struct devlink_health_reporter *rnic_reporter_create(struct rnic_dev *dev)
{
	return devlink_health_reporter_create(priv_to_devlink(dev), &rnic_reporter_ops, 0, dev);
}
