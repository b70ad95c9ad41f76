/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * DCQCN's parameters, in the order of their registers. Their ranges and defaults
 * are part of the hardware interface. Define this macro, and include the file
 * inside an array's initialiser:
 *
 *	RNIC_CC_PARAM(enum rnic_cc_parameter, devlink's name, least, most, default)
 *
 * A name ends in its unit, and a range of 0 to 1 is a boolean. The defaults are
 * those of DCQCN's paper, except for the rates, which follow the link's speed.
 */
#ifdef RNIC_CC_PARAM
RNIC_CC_PARAM(RNIC_CC_NP_PRIORITIES, "dcqcn_np_priority_mask", 0, 0xff, 0xff),
RNIC_CC_PARAM(RNIC_CC_CNP_DSCP, "dcqcn_cnp_dscp", 0, RNIC_DSCP_VALUES - 1, 48),
RNIC_CC_PARAM(RNIC_CC_CNP_PRIORITY, "dcqcn_cnp_priority", 0, RNIC_PRIORITIES - 1, 6),
RNIC_CC_PARAM(RNIC_CC_CNP_INTERVAL, "dcqcn_cnp_interval_us", 0, RNIC_CC_MAX_PERIOD, 50),
RNIC_CC_PARAM(RNIC_CC_RP_PRIORITIES, "dcqcn_rp_priority_mask", 0, 0xff, 0xff),
RNIC_CC_PARAM(RNIC_CC_GAIN, "dcqcn_gain_per_1024", 1, RNIC_CC_ONE, RNIC_CC_ONE / 256),
RNIC_CC_PARAM(RNIC_CC_INITIAL_ALPHA, "dcqcn_initial_alpha_per_1024", 1, RNIC_CC_ONE, RNIC_CC_ONE),
RNIC_CC_PARAM(RNIC_CC_ALPHA_PERIOD, "dcqcn_alpha_period_us", 1, RNIC_CC_MAX_PERIOD, 55),
RNIC_CC_PARAM(RNIC_CC_INCREASE_PERIOD, "dcqcn_increase_period_us", 1, RNIC_CC_MAX_PERIOD, 55),
RNIC_CC_PARAM(RNIC_CC_INCREASE_BYTES, "dcqcn_increase_bytes",
	      RNIC_CC_MIN_BYTES, 0xffffffffU, 10000000),
RNIC_CC_PARAM(RNIC_CC_THRESHOLD, "dcqcn_fast_recovery_steps", 1, RNIC_CC_MAX_THRESHOLD, 5),
RNIC_CC_PARAM(RNIC_CC_ADDITIVE_STEP, "dcqcn_additive_step_mbps",
	      RNIC_CC_AUTO, RNIC_CC_MAX_RATE, RNIC_CC_AUTO),
RNIC_CC_PARAM(RNIC_CC_HYPER_STEP, "dcqcn_hyper_step_mbps",
	      RNIC_CC_AUTO, RNIC_CC_MAX_RATE, RNIC_CC_AUTO),
RNIC_CC_PARAM(RNIC_CC_MIN_RATE, "dcqcn_min_rate_mbps",
	      RNIC_CC_AUTO, RNIC_CC_MAX_RATE, RNIC_CC_AUTO),
RNIC_CC_PARAM(RNIC_CC_CLAMP_TARGET, "dcqcn_clamp_target", 0, 1, 1),
#endif
