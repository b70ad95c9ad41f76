// SPDX-License-Identifier: GPL-2.0-only
/* DCQCN's settings, as devlink parameters: dcbnl has no place for them. */

#include "dcqcn.h"
#include "device.h"

#define RNIC_CC_PARAM_ID(parameter)	(DEVLINK_PARAM_GENERIC_ID_MAX + 1 + (parameter))

static const struct {
	u32 min;
	u32 max;
} rnic_cc_ranges[RNIC_CC_PARAMETERS] = {
	[RNIC_CC_NP_PRIORITIES]		= { 0, GENMASK(RNIC_PRIORITIES - 1, 0) },
	[RNIC_CC_CNP_DSCP]		= { 0, RNIC_DSCP_VALUES - 1 },
	[RNIC_CC_CNP_PRIORITY]		= { 0, RNIC_PRIORITIES - 1 },
	[RNIC_CC_CNP_INTERVAL]		= { 0, RNIC_CC_MAX_PERIOD },
	[RNIC_CC_RP_PRIORITIES]		= { 0, GENMASK(RNIC_PRIORITIES - 1, 0) },
	[RNIC_CC_GAIN]			= { 1, RNIC_CC_ONE },
	[RNIC_CC_INITIAL_ALPHA]		= { 1, RNIC_CC_ONE },
	[RNIC_CC_ALPHA_PERIOD]		= { 1, RNIC_CC_MAX_PERIOD },
	[RNIC_CC_INCREASE_PERIOD]	= { 1, RNIC_CC_MAX_PERIOD },
	[RNIC_CC_INCREASE_BYTES]	= { RNIC_CC_MIN_BYTES, U32_MAX },
	[RNIC_CC_THRESHOLD]		= { 1, RNIC_CC_MAX_THRESHOLD },
	[RNIC_CC_ADDITIVE_STEP]		= { RNIC_CC_AUTO, RNIC_CC_MAX_RATE },
	[RNIC_CC_HYPER_STEP]		= { RNIC_CC_AUTO, RNIC_CC_MAX_RATE },
	[RNIC_CC_MIN_RATE]		= { RNIC_CC_AUTO, RNIC_CC_MAX_RATE },
};

static enum rnic_cc_parameter rnic_cc_parameter(u32 id)
{
	return id - RNIC_CC_PARAM_ID(0);
}

static bool rnic_cc_is_switch(u32 id)
{
	return rnic_cc_parameter(id) == RNIC_CC_CLAMP_TARGET;
}

int rnic_cc_get(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx)
{
	struct rnic_dev *dev = devlink_priv(devlink);
	u32 number;

	rcu_read_lock();
	number = rcu_dereference(dev->dcb.config)->cc[rnic_cc_parameter(id)];
	rcu_read_unlock();

	if (rnic_cc_is_switch(id))
		ctx->val.vbool = number;
	else
		ctx->val.vu32 = number;
	return 0;
}

int rnic_cc_set(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx,
		struct netlink_ext_ack *extack)
{
	struct rnic_dev *dev = devlink_priv(devlink);
	struct rnic_dcb_config draft;
	int err;

	rtnl_lock();
	draft = *rnic_dcb_config(dev);
	draft.cc[rnic_cc_parameter(id)] = rnic_cc_is_switch(id) ? ctx->val.vbool : ctx->val.vu32;
	err = rnic_dcb_apply(dev, &draft, extack);
	rtnl_unlock();
	return err;
}

int rnic_cc_validate(struct devlink *devlink, u32 id, union devlink_param_value value,
		     struct netlink_ext_ack *extack)
{
	u32 min = rnic_cc_ranges[rnic_cc_parameter(id)].min;
	u32 max = rnic_cc_ranges[rnic_cc_parameter(id)].max;

	if (value.vu32 < min || value.vu32 > max) {
		NL_SET_ERR_MSG_FMT_MOD(extack, "the value must be from %u to %u", min, max);
		return -ERANGE;
	}
	return 0;
}

#define RNIC_CC_U32(parameter, name)							\
	DEVLINK_PARAM_DRIVER(RNIC_CC_PARAM_ID(parameter), name, DEVLINK_PARAM_TYPE_U32,	\
			     BIT(DEVLINK_PARAM_CMODE_RUNTIME), rnic_cc_get, rnic_cc_set,	\
			     rnic_cc_validate)

#define RNIC_CC_BOOL(parameter, name)								\
	DEVLINK_PARAM_DRIVER(RNIC_CC_PARAM_ID(parameter), name, DEVLINK_PARAM_TYPE_BOOL,	\
			     BIT(DEVLINK_PARAM_CMODE_RUNTIME), rnic_cc_get, rnic_cc_set, NULL)

static const struct devlink_param rnic_cc_params[] = {
	RNIC_CC_U32(RNIC_CC_NP_PRIORITIES,	"dcqcn_np_priority_mask"),
	RNIC_CC_U32(RNIC_CC_CNP_DSCP,		"dcqcn_cnp_dscp"),
	RNIC_CC_U32(RNIC_CC_CNP_PRIORITY,	"dcqcn_cnp_priority"),
	RNIC_CC_U32(RNIC_CC_CNP_INTERVAL,	"dcqcn_cnp_interval_us"),
	RNIC_CC_U32(RNIC_CC_RP_PRIORITIES,	"dcqcn_rp_priority_mask"),
	RNIC_CC_U32(RNIC_CC_GAIN,		"dcqcn_gain_per_1024"),
	RNIC_CC_U32(RNIC_CC_INITIAL_ALPHA,	"dcqcn_initial_alpha_per_1024"),
	RNIC_CC_U32(RNIC_CC_ALPHA_PERIOD,	"dcqcn_alpha_period_us"),
	RNIC_CC_U32(RNIC_CC_INCREASE_PERIOD,	"dcqcn_increase_period_us"),
	RNIC_CC_U32(RNIC_CC_INCREASE_BYTES,	"dcqcn_increase_bytes"),
	RNIC_CC_U32(RNIC_CC_THRESHOLD,		"dcqcn_fast_recovery_steps"),
	RNIC_CC_U32(RNIC_CC_ADDITIVE_STEP,	"dcqcn_additive_step_mbps"),
	RNIC_CC_U32(RNIC_CC_HYPER_STEP,		"dcqcn_hyper_step_mbps"),
	RNIC_CC_U32(RNIC_CC_MIN_RATE,		"dcqcn_min_rate_mbps"),
	RNIC_CC_BOOL(RNIC_CC_CLAMP_TARGET,	"dcqcn_clamp_target"),
};

static_assert(ARRAY_SIZE(rnic_cc_params) == RNIC_CC_PARAMETERS);

int rnic_cc_register(struct rnic_dev *dev)
{
	return devlink_params_register(priv_to_devlink(dev), rnic_cc_params,
				       ARRAY_SIZE(rnic_cc_params));
}

void rnic_cc_unregister(struct rnic_dev *dev)
{
	devlink_params_unregister(priv_to_devlink(dev), rnic_cc_params, ARRAY_SIZE(rnic_cc_params));
}
