/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoints. Those of the data path see kernel consumers only: a process has its own rings. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM roce_nic

#if !defined(RNIC_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RNIC_CORE_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

#include "device.h"

/* Of a fixed size, since __assign_str() has not the same form in every kernel. */
#define RNIC_TRACE_TEXT	48
#define rnic_trace_text(field, text)	strscpy_pad(field, text, RNIC_TRACE_TEXT)

const char *rnic_cmd_name(u32 opcode);
const char *rnic_event_name(u32 type);
const char *rnic_qp_state_name(u32 state);
const char *rnic_wr_name(u32 opcode);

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

TRACE_EVENT(rnic_qp_state,
	    TP_PROTO(const struct ib_qp *qp, u32 from, u32 to),
	    TP_ARGS(qp, from, to),
	    TP_STRUCT__entry(__array(char, dev, RNIC_TRACE_TEXT)
			     __array(char, from, RNIC_TRACE_TEXT)
			     __array(char, to, RNIC_TRACE_TEXT)
			     __field(u32, qpn)),
	    TP_fast_assign(rnic_trace_text(__entry->dev, dev_name(qp->device->dev.parent));
			   rnic_trace_text(__entry->from, rnic_qp_state_name(from));
			   rnic_trace_text(__entry->to, rnic_qp_state_name(to));
			   __entry->qpn = qp->qp_num;),
	    TP_printk("dev=%s qpn=%u from=%s to=%s", __entry->dev, __entry->qpn, __entry->from,
		      __entry->to)
);

/* A wr_id is usually a pointer, so it is shown hashed as one. */
TRACE_EVENT(rnic_post_send,
	    TP_PROTO(const struct ib_qp *qp, const struct ib_send_wr *wr, u32 length),
	    TP_ARGS(qp, wr, length),
	    TP_STRUCT__entry(__array(char, dev, RNIC_TRACE_TEXT)
			     __array(char, op, RNIC_TRACE_TEXT)
			     __field(const void *, wr_id)
			     __field(u32, qpn)
			     __field(u32, length)),
	    TP_fast_assign(rnic_trace_text(__entry->dev, dev_name(qp->device->dev.parent));
			   rnic_trace_text(__entry->op, rnic_wr_name(wr->opcode));
			   __entry->wr_id = wr->wr_cqe;
			   __entry->qpn = qp->qp_num;
			   __entry->length = length;),
	    TP_printk("dev=%s qpn=%u wr_id=%p op=%s length=%u", __entry->dev, __entry->qpn,
		      __entry->wr_id, __entry->op, __entry->length)
);

TRACE_EVENT(rnic_post_recv,
	    TP_PROTO(const struct ib_device *ibdev, bool srq, u32 id, const struct ib_recv_wr *wr),
	    TP_ARGS(ibdev, srq, id, wr),
	    TP_STRUCT__entry(__array(char, dev, RNIC_TRACE_TEXT)
			     __field(const void *, wr_id)
			     __field(u32, id)
			     __field(bool, srq)),
	    TP_fast_assign(rnic_trace_text(__entry->dev, dev_name(ibdev->dev.parent));
			   __entry->wr_id = wr->wr_cqe;
			   __entry->id = id;
			   __entry->srq = srq;),
	    TP_printk("dev=%s %s=%u wr_id=%p", __entry->dev, __entry->srq ? "srqn" : "qpn",
		      __entry->id, __entry->wr_id)
);

TRACE_EVENT(rnic_completion,
	    TP_PROTO(const struct ib_wc *wc),
	    TP_ARGS(wc),
	    TP_STRUCT__entry(__array(char, dev, RNIC_TRACE_TEXT)
			     __array(char, status, RNIC_TRACE_TEXT)
			     __field(const void *, wr_id)
			     __field(u32, qpn)
			     __field(u32, length)
			     __field(bool, recv)),
	    TP_fast_assign(rnic_trace_text(__entry->dev, dev_name(wc->qp->device->dev.parent));
			   rnic_trace_text(__entry->status, ib_wc_status_msg(wc->status));
			   __entry->wr_id = wc->wr_cqe;
			   __entry->qpn = wc->qp->qp_num;
			   __entry->length = wc->byte_len;
			   __entry->recv = wc->opcode & IB_WC_RECV;),
	    TP_printk("dev=%s qpn=%u wr_id=%p queue=%s length=%u status=\"%s\"", __entry->dev,
		      __entry->qpn, __entry->wr_id, __entry->recv ? "recv" : "send",
		      __entry->length, __entry->status)
);

#endif /* RNIC_CORE_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
