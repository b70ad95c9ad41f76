/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telling the host why a frame was dropped or a request failed. */
#ifndef HW_MODEL_NIC_BASE_TRACE_H
#define HW_MODEL_NIC_BASE_TRACE_H

#include "nic/base/base.h"

#define PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

/* @who starts the line. It names a VF, and is otherwise empty. */
PRINTF(4)
void rnic_trace_print(struct nic_base *base, const char *who, enum nic_trace_kind kind,
		      const char *format, ...);
/* For a trace that follows: puts the cause and its values in @base->detail, and returns that. */
PRINTF(2) const char *rnic_trace_detail(struct nic_base *base, const char *format, ...);

/* Its other arguments are worked out only if the host listens. */
#define rnic_trace_as(base, ...) \
	((base)->ops->trace ? rnic_trace_print(base, __VA_ARGS__) : (void)0)
#define rnic_trace(base, ...) rnic_trace_as(base, "", __VA_ARGS__)

/* Counts a dropped frame in the array @counters, and says why. */
#define rnic_drop(base, who, counters, counter, ...) \
	((counters)[counter]++, rnic_trace_as(base, who, NIC_TRACE_DROP, __VA_ARGS__))

#endif /* HW_MODEL_NIC_BASE_TRACE_H */
