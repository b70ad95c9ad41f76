/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracepoints. Those of the data path see kernel consumers only: a process has its own rings. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM roce_nic

#if !defined(RNIC_RDMA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RNIC_RDMA_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

#include "../core/trace_text.h"

const char *rnic_qp_state_name(u32 state);
const char *rnic_wr_name(u32 opcode);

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

#endif /* RNIC_RDMA_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH rdma
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
