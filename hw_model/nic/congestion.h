/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A QP's rate: its static rate, and on a connected QP the CNPs that it sends and obeys. */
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
};

void congestion_init(struct nic_qp *qp);
/* Stops and frees all, after which congestion_init() is needed. */
void congestion_reset(struct nic *nic, struct nic_qp *qp);
void congestion_receive_mark(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);
void congestion_receive_cnp(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt);
void congestion_charge(struct nic *nic, struct nic_qp *qp, const struct nic_flow *flow,
		       const struct rnic_av *av, size_t len);

/* Whether a request or a reply may leave. If not, both flows are woken once one may. */
static inline bool congestion_allows(const struct nic_qp *qp)
{
	return throttle_open(&qp->throttle);
}

/* Sends a request or a reply that @flow has built for @av. */
static inline void qp_send_packet(struct nic *nic, struct nic_qp *qp, const struct nic_flow *flow,
				  const struct rnic_av *av, struct nic_outgoing *out)
{
	size_t len = port_send_packet(nic, out);

	if (qp->congestion || av->static_rate)
		congestion_charge(nic, qp, flow, av, len);
}

#endif /* HW_MODEL_CONGESTION_H */
