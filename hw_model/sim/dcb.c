// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "sim/dcb.h"

/* The MAC header, two tags and the FCS */
#define FRAME_OVERHEAD	26

static const struct {
	const char *name;
	uint32_t reg, count;
} settings[] = {
	{ "pfc", RNIC_REG_PAUSE, 1 },
	{ "storm_timeout", RNIC_REG_STORM_TIMEOUT, 1 },
	{ "trust", RNIC_REG_TRUST, 1 },
	{ "dscp_priority", RNIC_REG_DSCP_PRIORITY(0), RNIC_DSCP_VALUES },
	{ "pcp_priority", RNIC_REG_PCP_PRIORITY(0), RNIC_PCP_VALUES },
	{ "roce_priority", RNIC_REG_ROCE_V2_PRIORITY, 1 },
	{ "default_priority", RNIC_REG_DEFAULT_PRIORITY, 1 },
	{ "traffic_class", RNIC_REG_PRIORITY_CLASS(0), RNIC_PRIORITIES },
	{ "priority_buffer", RNIC_REG_PRIORITY_BUFFER(0), RNIC_PRIORITIES },
	{ "weight", RNIC_REG_CLASS_SHARE(0), RNIC_CLASSES },
	{ "max_rate", RNIC_REG_CLASS_MAX_RATE(0), RNIC_CLASSES },
	{ "buffer_size", RNIC_REG_BUFFER_SIZE(0), RNIC_BUFFERS },
	{ "dcqcn", RNIC_REG_CC(0), RNIC_CC_PARAMETERS },
};

bool driver_stage(struct driver *driver, const char *name, uint32_t index, uint32_t value)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (!strcmp(name, settings[i].name) && index < settings[i].count) {
			driver_write(driver, settings[i].reg + sizeof(value) * index, value);
			return true;
		}
	}
	return false;
}

static bool commit(struct driver *driver, const uint32_t *xoff, uint32_t gap)
{
	for (unsigned int i = 0; i < RNIC_BUFFERS; i++) {
		driver_write(driver, RNIC_REG_BUFFER_XOFF(i), xoff[i]);
		driver_write(driver, RNIC_REG_BUFFER_XON(i), xoff[i] - min_u32(xoff[i], gap));
	}
	driver_write(driver, RNIC_REG_DCB_COMMIT, 1);
	return driver_read(driver, RNIC_REG_DCB_COMMIT) == RNIC_DCB_OK;
}

/* The thresholds are those that the Linux driver would choose. */
bool driver_commit(struct driver *driver, uint32_t cable_bytes, char *why, size_t size)
{
	uint32_t room = rnic_headroom(driver->mtu, driver_read(driver, RNIC_REG_DCB_LINK_DELAY));
	uint32_t frame = driver->mtu + FRAME_OVERHEAD;
	uint32_t least = rnic_headroom(driver->mtu, cable_bytes) + 2 * frame;
	uint32_t xoff[RNIC_BUFFERS] = {};

	(void)snprintf(why, size, "the NIC refuses its settings");
	/* Only what is in force can be read back. */
	if (!commit(driver, xoff, frame))
		return false;
	for (unsigned int priority = 0; priority < RNIC_PRIORITIES; priority++) {
		uint32_t buffer = driver_read(driver, RNIC_REG_PRIORITY_BUFFER(priority));
		uint32_t bytes = driver_read(driver, RNIC_REG_BUFFER_SIZE(buffer));

		if (!(driver_read(driver, RNIC_REG_PAUSE) & BIT(priority)))
			continue;
		if (bytes < least) {
			(void)snprintf(why, size, "buffer_size.%u is %u bytes, and PFC on this "
				       "cable needs %u or more", buffer, bytes, room + 2 * frame);
			return false;
		}
		xoff[buffer] = max_u64(bytes, room + 2 * frame) - room;
	}
	return commit(driver, xoff, frame);
}
