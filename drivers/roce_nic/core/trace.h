/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints for commands and events. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM roce_nic

#if !defined(RNIC_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RNIC_CORE_TRACE_H

#include <linux/tracepoint.h>

#include "device.h"
#include "trace_text.h"

const char *rnic_cmd_name(u32 opcode);
const char *rnic_event_name(u32 type);

TRACE_EVENT(rnic_cmd_start,
	    TP_PROTO(const struct rnic_dev *dev, u32 opcode),
	    TP_ARGS(dev, opcode),
	    TP_STRUCT__entry(__array(char, dev, RNIC_TRACE_TEXT)
			     __array(char, cmd, RNIC_TRACE_TEXT)),
	    TP_fast_assign(rnic_trace_text(__entry->dev, pci_name(dev->pdev));
			   rnic_trace_text(__entry->cmd, rnic_cmd_name(opcode));),
	    TP_printk("dev=%s cmd=%s", __entry->dev, __entry->cmd)
);

TRACE_EVENT(rnic_cmd_done,
	    TP_PROTO(const struct rnic_dev *dev, u32 opcode, int err),
	    TP_ARGS(dev, opcode, err),
	    TP_STRUCT__entry(__array(char, dev, RNIC_TRACE_TEXT)
			     __array(char, cmd, RNIC_TRACE_TEXT)
			     __field(int, err)),
	    TP_fast_assign(rnic_trace_text(__entry->dev, pci_name(dev->pdev));
			   rnic_trace_text(__entry->cmd, rnic_cmd_name(opcode));
			   __entry->err = err;),
	    TP_printk("dev=%s cmd=%s err=%d", __entry->dev, __entry->cmd, __entry->err)
);

TRACE_EVENT(rnic_event,
	    TP_PROTO(const struct rnic_eq *eq, u32 type, u32 id),
	    TP_ARGS(eq, type, id),
	    TP_STRUCT__entry(__array(char, dev, RNIC_TRACE_TEXT)
			     __array(char, type, RNIC_TRACE_TEXT)
			     __field(u32, eqn)
			     __field(u32, id)),
	    TP_fast_assign(rnic_trace_text(__entry->dev, pci_name(eq->dev->pdev));
			   rnic_trace_text(__entry->type, rnic_event_name(type));
			   __entry->eqn = eq->eqn;
			   __entry->id = id;),
	    TP_printk("dev=%s eqn=%u type=%s id=%u", __entry->dev, __entry->eqn, __entry->type,
		      __entry->id)
);

#endif /* RNIC_CORE_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
