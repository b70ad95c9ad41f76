// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/transport/prefetch.h"
#include "util/prefetch.h"
#include "wire/layout.h"

/* So few stay in the cache by themselves. */
#define FEW_QPS		256

void rnic_prefetch_request(const struct nic_qp *qp)
{
	if (qp->req.sending)
		prefetch_bytes(qp->req.sending, sizeof(struct nic_request) + sizeof(struct nic_sge));
}

void rnic_prefetch_requester(const struct nic_flow *flow)
{
	const struct nic_qp *qp = container_of(flow, struct nic_qp, req.flow);

	prefetch_members(qp, transport, sq);
	rnic_prefetch_request(qp);
}

void rnic_prefetch_responder(const struct nic_flow *flow)
{
	const struct nic_qp *qp = container_of(flow, struct nic_qp, resp.flow);

	prefetch_members(qp, transport, throttle);
	prefetch_members(qp, resp.responses, resp.failing);
}

void rnic_prefetch_receiver(const struct nic_transport *transport, const struct roce_packet *pkt)
{
	size_t bth_at = pkt->network_at + bth_offset(pkt->route.format);
	const struct nic_qp *qp;

	if (transport->qps.size <= FEW_QPS || pkt->frame_length < bth_at + BTH_SIZE)
		return;
	qp = rnic_table_get(&transport->qps, get_be24(pkt->copy + bth_at + BTH_QPN_AT));
	if (!qp)
		return;
	prefetch_members(qp, transport, attr);
	if (rnic_opcode_traits(pkt->copy[bth_at]) & ROCE_IS_RESPONSE)
		prefetch_members(qp, req, send_cq);
	else
		prefetch_members(qp, resp.flow, resp.receive.sges[0]);
}
