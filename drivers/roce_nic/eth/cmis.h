/* SPDX-License-Identifier: GPL-2.0-only */
/* What the driver reads of a module's memory, as the CMIS standard lays it out. */
#ifndef RNIC_ETH_CMIS_H
#define RNIC_ETH_CMIS_H

#include <linux/bits.h>

#define CMIS_I2C_ADDRESS	0x50
#define CMIS_LANES		8

/* The order of a reading's thresholds, and of its flags. */
enum cmis_threshold {
	CMIS_HIGH_ALARM,
	CMIS_LOW_ALARM,
	CMIS_HIGH_WARNING,
	CMIS_LOW_WARNING,
};

/* Bytes below 128 are the same on every page. */
#define CMIS_PAGE_LOWER		0x00
#define   CMIS_TEMPERATURE_FLAGS	9	/* a bit for each threshold */
#define   CMIS_TEMPERATURE		14	/* signed, 16 bits */
#define   CMIS_UNITS_A_DEGREE		256

#define CMIS_PAGE_THRESHOLDS	0x02
#define   CMIS_TEMPERATURE_LIMIT(threshold)	(128 + 2 * (threshold))

#define CMIS_PAGE_LANES		0x11
#define   CMIS_RX_POWER_FLAGS(threshold)	(149 + (threshold))	/* a bit for each lane */

#endif /* RNIC_ETH_CMIS_H */
