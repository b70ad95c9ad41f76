/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts a dropped frame, and traces the cause. */
#ifndef HW_MODEL_SWITCH_DROP_H
#define HW_MODEL_SWITCH_DROP_H

#include "switch/state.h"

void switch_drop(struct eth_switch *sw, struct switch_port *port, enum direction direction,
		 unsigned int priority, enum switch_drop cause, const char *format, ...)
	__attribute__((format(printf, 6, 7)));

#endif /* HW_MODEL_SWITCH_DROP_H */
