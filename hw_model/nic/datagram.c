// SPDX-License-Identifier: GPL-2.0-or-later
/* The UD transport, which QP 1 uses too. */
#include "nic/congestion.h"
#include "wire/parse.h"

#define QKEY_USE_OWN	0x80000000U

_Static_assert(ROCE_GRH_SIZE == RNIC_GRH_SIZE, "a receive starts with the packet's GRH");

static bool send_request(struct nic *nic, struct nic_qp *qp, struct nic_request *request)
{
	const struct rnic_wqe_ud *ud = &request->wqe.ud;
	uint32_t qkey = le32toh(ud->qkey);
	struct nic_outgoing out;

	out.hdr = (struct roce_transport){
		.opcode = ROCE_SERVICE_UD | request->type->opcodes.only,
		.solicited = request->wqe.flags & RNIC_WQE_SOLICITED,
		.dest_qpn = le32toh(ud->dest_qpn),
		.psn = qp->req.fresh_psn & RNIC_PSN_MASK,
		.qkey = qkey & QKEY_USE_OWN ? qp->attr.qkey : qkey,
		.imm = be32toh(request->wqe.imm),
		.payload_length = request->length,
	};
	if (!port_begin_packet(nic, &out, &ud->av, qp))
		return false;

	if (request_read(nic, qp, request, 0, out.payload, request->length)) {
		request->status = RNIC_WC_LOC_PROT_ERR;
	} else {
		qp_send_packet(nic, qp, &qp->req.flow, &ud->av, &out);
		qp->req.fresh_psn++;
	}
	return true;
}

enum flow_result datagram_send(struct nic *nic, struct nic_flow *flow)
{
	struct nic_qp *qp = container_of(flow, struct nic_qp, req.flow);
	struct nic_request *request;

	if (qp->attr.state != RNIC_QPS_RTS || !congestion_allows(qp))
		return FLOW_IDLE;
	if (!qp->req.sending)
		qp->req.sending = request_fetch(nic, qp);
	request = qp->req.sending;
	if (!request)
		return FLOW_IDLE;

	if (!request->status) {
		uint8_t priority = port_priority(nic, &request->wqe.ud.av);

		/* Each datagram has its own priority, and waits its turn there. */
		if (priority != flow->priority) {
			flow->priority = priority;
			return FLOW_MORE;
		}
		if (!send_request(nic, qp, request))
			return FLOW_BLOCKED;
	}
	complete_request(nic, qp, request->status);
	if (!ring_used(&qp->sq))
		return FLOW_IDLE;
	flow->priority = NIC_UNDECIDED;
	return FLOW_MORE;
}

static enum rnic_cqe_status place(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	uint32_t length = pkt->hdr.payload_length;
	uint8_t grh[ROCE_GRH_SIZE];

	rnic_packet_grh(pkt, grh);
	if (receive_write(nic, qp, 0, grh, sizeof(grh), !length) ||
	    receive_write(nic, qp, sizeof(grh), pkt->payload, length, true))
		return RNIC_WC_LOC_PROT_ERR;
	return RNIC_WC_SUCCESS;
}

static void finish_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	static const uint8_t networks[] = {
		[ROCE_V2_IPV4] = RNIC_NETWORK_IPV4,
		[ROCE_V2_IPV6] = RNIC_NETWORK_IPV6,
		[ROCE_V1] = RNIC_NETWORK_ROCE_V1,
	};
	struct rnic_cqe cqe = {
		.opcode = RNIC_CQE_RECV,
		.byte_len = htole32(ROCE_GRH_SIZE + pkt->hdr.payload_length),
		.imm = htobe32(pkt->hdr.imm),
		.flags = RNIC_CQE_WITH_GRH | (pkt->traits & ROCE_HAS_IMM ? RNIC_CQE_WITH_IMM : 0) |
			 (pkt->route.tagged ? RNIC_CQE_WITH_VLAN : 0),
		.network = networks[pkt->route.format],
		.src_qpn = htole32(pkt->hdr.src_qpn),
		.vlan_tci = htole16(pkt->route.vlan_tci),
	};

	memcpy(cqe.smac, pkt->route.smac, MAC_SIZE);
	complete_receive(nic, qp, &cqe, pkt->hdr.solicited);
}

void datagram_receive(struct nic *nic, struct nic_qp *qp, const struct roce_packet *pkt)
{
	uint32_t needed = ROCE_GRH_SIZE + pkt->hdr.payload_length;
	enum rnic_cqe_status status;
	enum receive_result result;

	if (pkt->hdr.qkey != qp->attr.qkey) {
		qp_drop(nic, qp, RNIC_CNT_RX_BAD_QKEY, "datagram for QP %u: Q_Key %#x is not %#x",
			qp->qpn, pkt->hdr.qkey, qp->attr.qkey);
		return;
	}
	result = receive_fetch(nic, qp, qp->srq);
	if (result == RECEIVE_NONE) {
		qp_drop(nic, qp, RNIC_CNT_OUT_OF_BUFFER, "datagram for QP %u: no receive is posted",
			qp->qpn);
		return;
	}
	if (result == RECEIVE_READY && needed > qp->resp.receive.length) {
		qp_drop(nic, qp, RNIC_CNT_RESP_LOCAL_LENGTH,
			"datagram for QP %u: it needs %u bytes, and the receive has %u", qp->qpn,
			needed, qp->resp.receive.length);
		return;
	}

	status = result == RECEIVE_READY ? place(nic, qp, pkt) : RNIC_WC_LOC_QP_OP_ERR;
	if (status) {
		qp_explain(nic, qp, "cannot take a datagram: %s",
			   result == RECEIVE_READY ? nic->detail :
						     "the receive entry is malformed");
		qp_enter_error(nic, qp);
		fail_receive(nic, qp, status);
	} else {
		finish_receive(nic, qp, pkt);
	}
}
