// SPDX-License-Identifier: GPL-2.0-only
/* The optical module's temperature. CMIS's warnings are the limits, and its alarms the critical. */

#include <linux/hwmon.h>
#include <linux/units.h>

#include "cmis.h"
#include "eth.h"

static int rnic_read_temperature(struct rnic_eth *eth, u8 page, u32 offset, long *value)
{
	__be16 raw;
	int err;

	err = rnic_module_read(eth, 0, page, offset, &raw, sizeof(raw));
	if (err)
		return err;

	*value = DIV_ROUND_CLOSEST((s16)be16_to_cpu(raw) * MILLIDEGREE_PER_DEGREE,
				   CMIS_UNITS_A_DEGREE);
	return 0;
}

static int rnic_read_limit(struct rnic_eth *eth, enum cmis_threshold threshold, long *value)
{
	return rnic_read_temperature(eth, CMIS_PAGE_THRESHOLDS, CMIS_TEMPERATURE_LIMIT(threshold),
				     value);
}

static int rnic_read_flag(struct rnic_eth *eth, enum cmis_threshold threshold, long *value)
{
	u8 flags;
	int err;

	err = rnic_module_read(eth, 0, CMIS_PAGE_LOWER, CMIS_TEMPERATURE_FLAGS, &flags,
			       sizeof(flags));
	if (err)
		return err;

	*value = !!(flags & BIT(threshold));
	return 0;
}

static int rnic_hwmon_read(struct device *hwmon, enum hwmon_sensor_types type, u32 attr,
			   int channel, long *value)
{
	struct rnic_eth *eth = dev_get_drvdata(hwmon);

	switch (attr) {
	case hwmon_temp_input:
		return rnic_read_temperature(eth, CMIS_PAGE_LOWER, CMIS_TEMPERATURE, value);
	case hwmon_temp_lcrit:
		return rnic_read_limit(eth, CMIS_LOW_ALARM, value);
	case hwmon_temp_min:
		return rnic_read_limit(eth, CMIS_LOW_WARNING, value);
	case hwmon_temp_max:
		return rnic_read_limit(eth, CMIS_HIGH_WARNING, value);
	case hwmon_temp_crit:
		return rnic_read_limit(eth, CMIS_HIGH_ALARM, value);
	case hwmon_temp_lcrit_alarm:
		return rnic_read_flag(eth, CMIS_LOW_ALARM, value);
	case hwmon_temp_min_alarm:
		return rnic_read_flag(eth, CMIS_LOW_WARNING, value);
	case hwmon_temp_max_alarm:
		return rnic_read_flag(eth, CMIS_HIGH_WARNING, value);
	case hwmon_temp_crit_alarm:
		return rnic_read_flag(eth, CMIS_HIGH_ALARM, value);
	default:
		return -EOPNOTSUPP;
	}
}

static int rnic_hwmon_read_label(struct device *hwmon, enum hwmon_sensor_types type, u32 attr,
				 int channel, const char **label)
{
	*label = "module";
	return 0;
}

static umode_t rnic_hwmon_is_visible(const void *eth, enum hwmon_sensor_types type, u32 attr,
				     int channel)
{
	return 0444;
}

static const struct hwmon_ops rnic_hwmon_ops = {
	.is_visible	= rnic_hwmon_is_visible,
	.read		= rnic_hwmon_read,
	.read_string	= rnic_hwmon_read_label,
};

static const struct hwmon_channel_info *rnic_hwmon_channels[] = {
	HWMON_CHANNEL_INFO(temp, HWMON_T_INPUT | HWMON_T_LABEL |
			   HWMON_T_LCRIT | HWMON_T_LCRIT_ALARM | HWMON_T_MIN | HWMON_T_MIN_ALARM |
			   HWMON_T_MAX | HWMON_T_MAX_ALARM | HWMON_T_CRIT | HWMON_T_CRIT_ALARM),
	NULL
};

static const struct hwmon_chip_info rnic_hwmon_chip = {
	.ops	= &rnic_hwmon_ops,
	.info	= rnic_hwmon_channels,
};

int rnic_hwmon_register(struct rnic_eth *eth)
{
	/* Only the PF can read the module. */
	if (eth->dev->is_vf)
		return 0;

	eth->module.hwmon = hwmon_device_register_with_info(&eth->dev->pdev->dev, RNIC_DRIVER_NAME,
							    eth, &rnic_hwmon_chip, NULL);
	return PTR_ERR_OR_ZERO(eth->module.hwmon);
}

void rnic_hwmon_unregister(struct rnic_eth *eth)
{
	if (eth->module.hwmon)
		hwmon_device_unregister(eth->module.hwmon);
}
