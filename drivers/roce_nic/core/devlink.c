// SPDX-License-Identifier: GPL-2.0-only
/* The devlink instance. Its parameters are DCQCN's, for which dcbnl has no place. */

#include <linux/bitfield.h>
#include <net/devlink.h>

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
	[RNIC_CC_ADDITIVE_STEP]		= { 1, RNIC_CC_MAX_RATE },
	[RNIC_CC_HYPER_STEP]		= { 1, RNIC_CC_MAX_RATE },
	[RNIC_CC_MIN_RATE]		= { 1, RNIC_CC_MAX_RATE },
};

static enum rnic_cc_parameter rnic_cc_parameter(u32 id)
{
	return id - RNIC_CC_PARAM_ID(0);
}

static u32 rnic_cc_read(struct rnic_dev *dev, u32 id)
{
	u32 value;

	rcu_read_lock();
	value = rcu_dereference(dev->dcb.config)->cc[rnic_cc_parameter(id)];
	rcu_read_unlock();
	return value;
}

static int rnic_cc_write(struct rnic_dev *dev, u32 id, u32 value, struct netlink_ext_ack *extack)
{
	struct rnic_dcb_config draft;
	int err;

	rtnl_lock();
	draft = *rnic_dcb_config(dev);
	draft.cc[rnic_cc_parameter(id)] = value;
	err = rnic_dcb_apply(dev, &draft, extack);
	rtnl_unlock();
	return err;
}

static int rnic_cc_get_u32(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx)
{
	ctx->val.vu32 = rnic_cc_read(devlink_priv(devlink), id);
	return 0;
}

static int rnic_cc_set_u32(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx,
			   struct netlink_ext_ack *extack)
{
	return rnic_cc_write(devlink_priv(devlink), id, ctx->val.vu32, extack);
}

static int rnic_cc_validate_u32(struct devlink *devlink, u32 id, union devlink_param_value value,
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

static int rnic_cc_get_bool(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx)
{
	ctx->val.vbool = rnic_cc_read(devlink_priv(devlink), id);
	return 0;
}

static int rnic_cc_set_bool(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx,
			    struct netlink_ext_ack *extack)
{
	return rnic_cc_write(devlink_priv(devlink), id, ctx->val.vbool, extack);
}

#define RNIC_CC_U32(parameter, name)							\
	DEVLINK_PARAM_DRIVER(RNIC_CC_PARAM_ID(parameter), name, DEVLINK_PARAM_TYPE_U32,	\
			     BIT(DEVLINK_PARAM_CMODE_RUNTIME), rnic_cc_get_u32,		\
			     rnic_cc_set_u32, rnic_cc_validate_u32)

#define RNIC_CC_BOOL(parameter, name)								\
	DEVLINK_PARAM_DRIVER(RNIC_CC_PARAM_ID(parameter), name, DEVLINK_PARAM_TYPE_BOOL,	\
			     BIT(DEVLINK_PARAM_CMODE_RUNTIME), rnic_cc_get_bool,		\
			     rnic_cc_set_bool, NULL)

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

static int rnic_info_get(struct devlink *devlink, struct devlink_info_req *req,
			 struct netlink_ext_ack *extack)
{
	struct rnic_dev *dev = devlink_priv(devlink);
	char text[sizeof("65535.65535")];
	int err;

	snprintf(text, sizeof(text), "%u", dev->pdev->revision);
	err = devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_ASIC_REV, text);
	if (err)
		return err;

	rnic_firmware_version(dev, text, sizeof(text));
	err = devlink_info_version_running_put(req, DEVLINK_INFO_VERSION_GENERIC_FW, text);
	if (err)
		return err;

	snprintf(text, sizeof(text), "%u.%u", FIELD_GET(RNIC_VERSION_MAJOR_MASK, dev->version),
		 FIELD_GET(RNIC_VERSION_MINOR_MASK, dev->version));
	return devlink_info_version_running_put(req, DEVLINK_INFO_VERSION_GENERIC_FW_MGMT_API,
						text);
}

static const struct devlink_ops rnic_devlink_ops = {
	.info_get = rnic_info_get,
};

static void rnic_devlink_free(void *devlink)
{
	devlink_free(devlink);
}

/* Returns a zeroed rnic_dev inside a devlink instance, which devres frees; or NULL. */
struct rnic_dev *rnic_devlink_alloc(struct device *parent)
{
	struct devlink *devlink = devlink_alloc(&rnic_devlink_ops, sizeof(struct rnic_dev), parent);

	if (!devlink || devm_add_action_or_reset(parent, rnic_devlink_free, devlink))
		return NULL;
	return devlink_priv(devlink);
}

int rnic_devlink_register(struct rnic_dev *dev)
{
	struct devlink *devlink = priv_to_devlink(dev);
	int err;

	err = devlink_params_register(devlink, rnic_cc_params, ARRAY_SIZE(rnic_cc_params));
	if (err)
		return err;

	devlink_register(devlink);
	return 0;
}

void rnic_devlink_unregister(struct rnic_dev *dev)
{
	struct devlink *devlink = priv_to_devlink(dev);

	devlink_unregister(devlink);
	devlink_params_unregister(devlink, rnic_cc_params, ARRAY_SIZE(rnic_cc_params));
}
