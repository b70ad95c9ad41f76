// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "nic/congestion.h"

static bool enabled(const struct nic *nic, enum rnic_cc_parameter point, uint8_t priority)
{
	return dcb_cc(&nic->dcb)[point] & BIT(priority);
}

static enum flow_result send_cnp(struct nic *nic, struct nic_flow *flow)
{
	struct nic_congestion *congestion = container_of(flow, struct nic_congestion, cnp_flow);
	struct nic_qp *qp = congestion->qp;
	const uint32_t *cc = dcb_cc(&nic->dcb);
	struct rnic_av av = qp->attr.av;
	struct nic_outgoing out;

	av.traffic_class = cc[RNIC_CC_CNP_DSCP] << DSCP_SHIFT;
	av.sl = flow->priority;
	out.hdr = (struct roce_transport){
		.opcode = ROCE_CNP,
		.dest_qpn = qp->attr.dest_qpn,
		.payload_length = ROCE_CNP_PAYLOAD,
	};
	if (!port_begin_packet(nic, &out, &av, qp))
		return FLOW_BLOCKED;
	memset(out.payload, 0, ROCE_CNP_PAYLOAD);
	port_send_packet(nic, &out);

	qp_count(nic, qp, RNIC_CNT_CNP_SENT);
	congestion->marked = false;
	if (cc[RNIC_CC_CNP_INTERVAL])
		nic_timer_start(nic, &congestion->interval_timer,
				rnic_line_scaled_ns(&nic->line, cc[RNIC_CC_CNP_INTERVAL]));
	return FLOW_IDLE;
}

static void notify_if_marked(struct nic *nic, struct nic_timer *timer)
{
	struct nic_congestion *congestion = container_of(timer, struct nic_congestion,
							 interval_timer);

	if (!congestion->marked || timer_running(timer))
		return;
	sched_set_priority(nic, &congestion->cnp_flow, dcb_cc(&nic->dcb)[RNIC_CC_CNP_PRIORITY]);
	sched_wake(nic, &congestion->cnp_flow);
}

static void increase_rate(struct nic *nic, struct nic_timer *timer)
{
	struct dcqcn *state = &container_of(timer, struct nic_congestion, increase_timer)->dcqcn;
	uint64_t next = dcqcn_tick(state, dcb_cc(&nic->dcb), &nic->line, nic_now(nic));

	if (dcqcn_limits(state, &nic->line))
		nic_timer_set(nic, timer, next);
}

/* The flows share one rate, so the one that did not use it last goes first. */
static void wake_flows(struct nic *nic, struct nic_timer *timer)
{
	struct nic_qp *qp = container_of(timer, struct nic_qp, throttle.timer);

	sched_cancel(&qp->req.flow);
	if (qp->replier_first)
		sched_wake(nic, &qp->resp.flow);
	qp_wake(nic, qp);
	sched_wake(nic, &qp->resp.flow);
}

/* NULL without memory, and the QP then goes without congestion control. */
static struct nic_congestion *congestion_of(struct nic_qp *qp)
{
	struct nic_congestion *congestion = qp->congestion;

	if (congestion)
		return congestion;
	congestion = calloc(1, sizeof(*congestion));
	if (!congestion)
		return NULL;
	congestion->qp = qp;
	congestion->cnp_flow.send = send_cnp;
	list_init(&congestion->cnp_flow.node);
	timer_init(&congestion->interval_timer, notify_if_marked);
	timer_init(&congestion->increase_timer, increase_rate);
	qp->congestion = congestion;
	return congestion;
}

void congestion_init(struct nic_qp *qp)
{
	throttle_init(&qp->throttle, wake_flows);
}

void congestion_reset(struct nic *nic, struct nic_qp *qp)
{
	struct nic_congestion *congestion = qp->congestion;

	nic_timer_remove(nic, &qp->throttle.timer);
	if (!congestion)
		return;
	sched_cancel(&congestion->cnp_flow);
	nic_timer_remove(nic, &congestion->interval_timer);
	nic_timer_remove(nic, &congestion->increase_timer);
	free(congestion);
	qp->congestion = NULL;
}

void congestion_receive_mark(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	struct frame_marks marks = rnic_marks_of_route(&pkt->route);

	qp_count(nic, qp, RNIC_CNT_ECN_MARKED);
	if (qp->type == RNIC_QP_UD ||
	    !enabled(nic, RNIC_CC_NP_PRIORITIES, port_received_priority(nic, &marks)) ||
	    !congestion_of(qp))
		return;
	qp->congestion->marked = true;
	notify_if_marked(nic, &qp->congestion->interval_timer);
}

void congestion_receive_cnp(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	if (qp->type == RNIC_QP_UD || pkt->route.format == ROCE_V1 ||
	    !enabled(nic, RNIC_CC_RP_PRIORITIES, qp->req.flow.priority) || !congestion_of(qp)) {
		qp_count(nic, qp, RNIC_CNT_CNP_IGNORED);
		return;
	}
	qp_count(nic, qp, RNIC_CNT_CNP_HANDLED);
	dcqcn_cut(&qp->congestion->dcqcn, dcb_cc(&nic->dcb), &nic->line, nic_now(nic));
	increase_rate(nic, &qp->congestion->increase_timer);
}

static uint32_t allowed_kbps(const struct nic *nic, const struct nic_qp *qp,
			     const struct rnic_av *av)
{
	uint32_t kbps = rnic_line_kbps(&nic->line);

	if (qp->congestion && dcqcn_limits(&qp->congestion->dcqcn, &nic->line))
		kbps = qp->congestion->dcqcn.current_kbps;
	return av->static_rate ? min_u32(kbps, av_static_kbps(av)) : kbps;
}

void congestion_charge(struct nic *nic, struct nic_qp *qp, const struct nic_flow *flow,
		       const struct rnic_av *av, size_t len)
{
	struct nic_congestion *congestion = qp->congestion;
	bool recovering = congestion && dcqcn_limits(&congestion->dcqcn, &nic->line);
	uint32_t kbps;

	/* The link has got faster since the QP reached its speed. */
	if (recovering && !timer_running(&congestion->increase_timer))
		increase_rate(nic, &congestion->increase_timer);
	kbps = allowed_kbps(nic, qp, av);
	if (kbps < rnic_line_kbps(&nic->line)) {
		qp->replier_first = flow == &qp->req.flow;
		throttle_charge(nic, &qp->throttle, len, kbps);
	}
	if (recovering)
		dcqcn_count_bytes(&congestion->dcqcn, dcb_cc(&nic->dcb), &nic->line, len);
}

bool nic_query_rate(struct nic *nic, uint32_t qpn, struct nic_rate *rate)
{
	static const struct dcqcn untouched;
	const struct nic_qp *qp = rnic_table_get(&nic->qps, qpn);
	const struct dcqcn *state;

	if (!qp)
		return false;
	state = qp->congestion ? &qp->congestion->dcqcn : &untouched;
	rate->current_kbps = allowed_kbps(nic, qp, &qp->attr.av);
	rate->target_kbps = state->started ? state->target_kbps : rnic_line_kbps(&nic->line);
	rate->alpha = dcqcn_alpha(state, dcb_cc(&nic->dcb), &nic->line, nic_now(nic));
	return true;
}
