/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A connected QP's congestion control: CNPs for marked packets, and its rate after CNPs. */
#ifndef HW_MODEL_CONGESTION_H
#define HW_MODEL_CONGESTION_H

#include "nic/dcqcn.h"
#include "nic/qp.h"

/* Exists from a QP's first mark or CNP on. */
struct nic_congestion {
	struct nic_qp *qp;

	struct nic_flow cnp_flow;
	struct nic_timer interval_timer;	/* runs from each CNP sent */
	bool marked;				/* in the present interval */

	struct dcqcn dcqcn;
	struct nic_timer increase_timer;
	struct nic_throttle throttle;
	bool replier_first;			/* when the throttle opens */
};

/* Returns the QP to its full rate. */
void congestion_reset(struct nic *nic, struct nic_qp *qp);
void congestion_receive_mark(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);
void congestion_receive_cnp(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);
void congestion_charge(struct nic *nic, struct nic_congestion *congestion,
		       const struct nic_flow *flow, size_t len);

/* Whether a request or a reply may leave. If not, both flows are woken once one may. */
static inline bool congestion_allows(const struct nic_qp *qp)
{
	return !qp->congestion || throttle_open(&qp->congestion->throttle);
}

/* Sends a request or a reply that @flow has built. */
static inline void qp_send_packet(struct nic *nic, struct nic_qp *qp, const struct nic_flow *flow,
				  struct nic_outgoing *out)
{
	size_t len = port_send_packet(nic, out);

	if (qp->congestion)
		congestion_charge(nic, qp->congestion, flow, len);
}

#endif /* HW_MODEL_CONGESTION_H */
