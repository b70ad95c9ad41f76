/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters of a PCI function, or of the QPs that are bound to a set of their own. */
#ifndef HW_MODEL_NIC_BASE_COUNTERS_H
#define HW_MODEL_NIC_BASE_COUNTERS_H

#include <roce_nic/regs.h>

#include "util/base.h"

struct nic_counter_set {
	uint32_t id;
	uint32_t users;
	uint64_t values[RNIC_CNT_FIRST_PRIORITY];	/* by enum rnic_counter */
};

#endif /* HW_MODEL_NIC_BASE_COUNTERS_H */
