/* SPDX-License-Identifier: GPL-2.0-only */
/* The link's tracepoint. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM roce_nic

#if !defined(RNIC_ETH_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RNIC_ETH_TRACE_H

#include <linux/tracepoint.h>

#include "../core/device.h"
#include "../core/trace_text.h"

TRACE_EVENT(rnic_link,
	    TP_PROTO(const struct rnic_dev *dev, u32 speed, const char *reason),
	    TP_ARGS(dev, speed, reason),
	    TP_STRUCT__entry(__array(char, dev, RNIC_TRACE_TEXT)
			     __array(char, reason, RNIC_TRACE_TEXT)
			     __field(u32, speed)),
	    TP_fast_assign(rnic_trace_text(__entry->dev, pci_name(dev->pdev));
			   rnic_trace_text(__entry->reason, reason);
			   __entry->speed = speed;),
	    TP_printk("dev=%s speed=%u reason=\"%s\"", __entry->dev, __entry->speed,
		      __entry->reason)
);

#endif /* RNIC_ETH_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH eth
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
