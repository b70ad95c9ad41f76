// SPDX-License-Identifier: GPL-2.0-or-later
/* The way in from the port, to the transport or to Ethernet. */
#include "nic/eth.h"
#include "nic/group.h"
#include "nic/qp.h"
#include "wire/layout.h"
#include "wire/parse.h"

uint8_t port_received_priority(const struct nic *nic, const struct frame_marks *marks)
{
	uint8_t priority = rnic_classify(&nic->dcb.rules, marks);

	return priority == DCB_NO_PRIORITY ? dcb_get(&nic->dcb, RNIC_REG_DEFAULT_PRIORITY) :
					     priority;
}

static bool is_sound(struct nic *nic, struct roce_packet *pkt)
{
	enum roce_verdict verdict = rnic_parse_transport(pkt);

	if (verdict != ROCE_GOOD)
		nic_drop(nic, verdict == ROCE_BAD_ICRC ? RNIC_CNT_RX_BAD_ICRC :
							 RNIC_CNT_RX_MALFORMED,
			 "RoCE frame of %zu bytes from %s: %s", pkt->frame_length,
			 rnic_gid_text(pkt->route.sgid).s, rnic_verdict_text(verdict));
	return verdict == ROCE_GOOD;
}

/* Returns false if the packet is lost. */
static bool suffer_faults(struct nic *nic, struct roce_packet *pkt)
{
	enum packet_fate fate = fault_judge_packet(nic, PACKET_RECEIVED, pkt->hdr.opcode,
						   pkt->hdr.dest_qpn);

	if (fate == PACKET_MARK && pkt->route.format != ROCE_V1)
		pkt->route.traffic_class |= ECN_CONGESTED;
	if (fate == PACKET_CORRUPT) {
		struct roce_packet damaged = *pkt;

		/* The first byte of the transport header, which every packet has. */
		damaged.copy[pkt->network_at + bth_offset(pkt->route.format)] ^= 1;
		return is_sound(nic, &damaged);
	}
	return fate != PACKET_DROP;
}

static bool check_packet(struct nic *nic, struct roce_packet *pkt)
{
	const struct nic_qp *qp;

	if (!is_sound(nic, pkt) || (nic->faults.packet_count && !suffer_faults(nic, pkt)))
		return false;
	qp = rnic_table_get(&nic->qps, pkt->hdr.dest_qpn);
	qp_count(nic, qp, RNIC_CNT_ROCE_RX_PACKETS);
	qp_count_by(nic, qp, RNIC_CNT_ROCE_RX_BYTES, pkt->frame_length);

	if ((pkt->hdr.pkey | ROCE_PKEY_FULL_MEMBER) == ROCE_DEFAULT_PKEY)
		return true;
	nic_drop(nic, RNIC_CNT_RX_BAD_PKEY, "packet for QP %u: unknown P_Key %#x",
		 pkt->hdr.dest_qpn, pkt->hdr.pkey);
	return false;
}

static void trace_stray(struct nic *nic, const struct roce_route *route)
{
	if (!memcmp(route->dmac, nic->mac, MAC_SIZE))
		nic_trace(
			nic, NIC_TRACE_DROP,
			"RoCE v%d packet from %s to %s on VLAN %u: this port has no such GID, so it goes to the netdev",
			route->format == ROCE_V1 ? 1 : 2, rnic_gid_text(route->sgid).s,
			rnic_gid_text(route->dgid).s, route->vlan_tci & VLAN_ID_MASK);
}

/* Returns false if the frame is not RoCE for this port. */
static bool receive_roce(struct nic *nic, const uint8_t *frame, size_t len)
{
	const struct nic_group *group;
	struct roce_packet pkt;

	if (!rnic_parse_route(&pkt, frame, len))
		return false;
	group = group_for_route(nic, &pkt.route);
	if (!group && !gid_is_local(&nic->gids, &pkt.route)) {
		trace_stray(nic, &pkt.route);
		return false;
	}
	if (!check_packet(nic, &pkt))
		return true;

	if (!group)
		qp_receive(nic, pkt.hdr.dest_qpn, &pkt);
	else if (pkt.hdr.dest_qpn != RNIC_MULTICAST_QPN)
		nic_drop(nic, RNIC_CNT_RX_BAD_QP, "multicast packet for QP %u alone",
			 pkt.hdr.dest_qpn);
	else
		for (uint32_t i = 0; i < group->count; i++)
			qp_receive(nic, group->qpns[i], &pkt);
	return true;
}

void port_deliver(struct nic *nic, const uint8_t *frame, size_t len)
{
	if (!receive_roce(nic, frame, len))
		eth_receive(nic, frame, len);
}

void port_deliver_loopback(struct nic *nic)
{
	struct nic_port *port = &nic->port;
	size_t len = port->loopback_length;
	bool ethernet = port->loopback_ethernet;

	port->loopback_length = 0;
	port->loopback_ethernet = false;
	if (ethernet)
		port_deliver(nic, port->loopback, len);
	else if (len)
		receive_roce(nic, port->loopback, len);
}

static void admit(struct nic *nic, const uint8_t *frame, size_t len)
{
	struct frame_marks marks = rnic_marks_of_frame(frame, len);
	uint8_t priority = port_received_priority(nic, &marks);

	priority_counters(nic, priority)[RNIC_PRIO_RX_FRAMES]++;
	priority_counters(nic, priority)[RNIC_PRIO_RX_BYTES] += len;
	buffers_receive(nic, frame, len, priority);
}

void nic_receive(struct nic *nic, const uint8_t *frame, size_t len)
{
	if (nic->fatal_reason || !port_is_up(nic)) {
		nic_drop(nic, RNIC_CNT_RX_PORT_DOWN, "incoming frame of %zu bytes: %s", len,
			 port_down_text(nic));
		return;
	}
	if (nic->phy.dim && !phy_receive(nic, len))
		return;
	nic_count(nic, RNIC_CNT_RX_FRAMES);
	nic->counters[RNIC_CNT_RX_BYTES] += len;

	if (len < ETHER_HEADER_SIZE || rnic_ether_payload_size(frame, len) > nic->port.mtu)
		nic_drop(nic, RNIC_CNT_RX_BAD_LENGTH,
			 "frame of %zu bytes at a port whose MTU is %u", len, nic->port.mtu);
	else if (ether_is_control(frame, len))
		flow_control_receive(nic, frame, len);
	else
		admit(nic, frame, len);
}
