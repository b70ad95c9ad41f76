// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"
#include "nic/eth.h"
#include "nic/group.h"
#include "nic/qp.h"

#define DEFAULT_MTU		1500
/* What Linux sets aside for RoCE's headers. */
#define ROCE_OVERHEAD		96

void port_init(struct nic_port *port)
{
	port->mtu = DEFAULT_MTU;
	event_source_init(&port->event, 0);
}

uint32_t port_path_mtu(const struct nic_port *port)
{
	uint32_t mtu = BIT(RNIC_MAX_LOG_MTU);

	while (mtu > BIT(RNIC_MIN_LOG_MTU) && mtu + ROCE_OVERHEAD > port->mtu)
		mtu /= 2;
	return mtu;
}

void nic_set_link(struct nic *nic, bool up)
{
	if (nic->link_up == up)
		return;
	nic->link_up = up;
	flow_control_configure(nic);
	eq_raise_async(nic, &nic->port.event, RNIC_EVENT_PORT_CHANGE);
}

void nic_set_line(struct nic *nic, const struct line *line)
{
	nic->line = *line;
}

static enum nic_path find_path(struct nic *nic, const struct rnic_av *av, struct roce_route *route)
{
	if (!av_route(&nic->gids, av, route))
		return NIC_PATH_NONE;
	return gid_is_local(&nic->gids, route) ? NIC_PATH_LOOPBACK : NIC_PATH_WIRE;
}

/* The tag carries a priority that the DSCP or the RoCE version chose, so that a switch agrees. */
static uint8_t choose_priority(const struct nic *nic, struct roce_route *route, uint8_t sl)
{
	const struct classifier *rules = &nic->dcb.rules;
	struct frame_marks marks = marks_of_route(route);
	bool tag_decides = route->tagged && rules->trust_pcp && rules->pcp_first;
	uint8_t priority;

	marks.tagged = false;
	priority = tag_decides ? DCB_NO_PRIORITY : classify(rules, &marks);
	if (priority == DCB_NO_PRIORITY)
		return route->tagged && rules->trust_pcp ? rules->by_pcp[sl % DCB_PRIORITIES] :
							   sl % DCB_PRIORITIES;
	if (route->tagged)
		route->vlan_tci = (route->vlan_tci & VLAN_ID_MASK) | priority << VLAN_PRIORITY_SHIFT;
	return priority;
}

uint8_t port_received_priority(const struct nic *nic, const struct frame_marks *marks)
{
	uint8_t priority = classify(&nic->dcb.rules, marks);

	return priority == DCB_NO_PRIORITY ? dcb_get(&nic->dcb, RNIC_REG_DEFAULT_PRIORITY) :
					     priority;
}

uint8_t port_priority(struct nic *nic, const struct rnic_av *av)
{
	struct roce_route route;

	if (find_path(nic, av, &route) == NIC_PATH_LOOPBACK)
		return NIC_LOOPBACK;
	return choose_priority(nic, &route, av->sl);
}

/* A frame that will be dropped is built in the loopback buffer, which is free between flows. */
uint8_t *port_frame_buffer(struct nic *nic)
{
	return port_is_up(nic) ? nic->ops->frame_buffer(nic->host) : nic->port.loopback;
}

static void transmit(struct nic *nic, size_t len)
{
	nic_count(nic, RNIC_CNT_TX_FRAMES);
	nic->counters[RNIC_CNT_TX_BYTES] += len;
	sched_charge_line(nic, len);
	nic->ops->send_frame(nic->host, len);
}

void port_send_control(struct nic *nic, size_t len)
{
	transmit(nic, len);
}

void port_send_frame(struct nic *nic, uint8_t *frame, size_t len, uint8_t priority)
{
	if (!port_is_up(nic)) {
		nic_drop(nic, RNIC_CNT_TX_PORT_DOWN, "outgoing frame: the port is down");
		return;
	}
	if (len < ETHER_MIN_FRAME) {
		memset(frame + len, 0, ETHER_MIN_FRAME - len);
		len = ETHER_MIN_FRAME;
	}
	priority_counters(nic, priority)[RNIC_PRIO_TX_FRAMES]++;
	priority_counters(nic, priority)[RNIC_PRIO_TX_BYTES] += len;
	sched_charge_class(nic, priority, len);
	transmit(nic, len);
}

/* A packet is ECN-capable only if its sender would slow down for a mark. */
static void set_ecn(const struct nic *nic, struct nic_outgoing *out)
{
	bool reacts = (out->hdr.opcode & ROCE_SERVICE_MASK) != ROCE_SERVICE_UD &&
		      dcb_cc(&nic->dcb)[RNIC_CC_RP_PRIORITIES] & BIT(out->priority);

	out->route.traffic_class &= ~ECN_MASK;
	out->route.traffic_class |= reacts ? ECN_CAPABLE : ECN_NOT_CAPABLE;
}

bool port_begin_packet(struct nic *nic, struct nic_outgoing *out, const struct rnic_av *av,
		       uint32_t src_qpn)
{
	out->path = find_path(nic, av, &out->route);
	out->frame = out->path == NIC_PATH_WIRE ? port_frame_buffer(nic) : nic->port.loopback;
	if (!out->frame)
		return false;

	out->priority = out->hdr.opcode == ROCE_CNP ? av->sl :
						      choose_priority(nic, &out->route, av->sl);
	if (out->route.format != ROCE_V1)
		set_ecn(nic, out);
	out->route.udp_source = roce_udp_source(out->route.flow_label, src_qpn, out->hdr.dest_qpn);
	out->hdr.src_qpn = src_qpn;
	out->hdr.pkey = ROCE_DEFAULT_PKEY;
	out->payload = roce_build_headers(out->frame, &out->route, &out->hdr);
	return true;
}

static void dispatch_packet(struct nic *nic, struct nic_outgoing *out, size_t len)
{
	size_t carried = ether_payload_size(out->frame, len);

	if (out->path == NIC_PATH_NONE) {
		nic_drop(nic, RNIC_CNT_TX_NO_PATH,
			 "packet from QP %u: its source GID is gone, or of another IP version",
			 out->hdr.src_qpn);
		return;
	}
	if (carried > nic->port.mtu) {
		nic_drop(nic, RNIC_CNT_TX_NO_PATH,
			 "packet from QP %u: %zu bytes exceed the port's MTU of %u",
			 out->hdr.src_qpn, carried, nic->port.mtu);
		return;
	}

	nic_count(nic, RNIC_CNT_ROCE_TX_PACKETS);
	nic->counters[RNIC_CNT_ROCE_TX_BYTES] += len;
	if (out->path == NIC_PATH_LOOPBACK) {
		nic->port.loopback_length = len;
		return;
	}
	if (group_for_route(nic, &out->route)) {
		memmove(nic->port.loopback, out->frame, len);
		nic->port.loopback_length = len;
	}
	port_send_frame(nic, out->frame, len, out->priority);
}

size_t port_send_packet(struct nic *nic, struct nic_outgoing *out)
{
	size_t len = roce_seal(out->frame, &out->route, out->payload + out->hdr.payload_length);

	dispatch_packet(nic, out, len);
	return len;
}

static bool check_packet(struct nic *nic, struct roce_packet *pkt)
{
	enum roce_verdict verdict = roce_parse_transport(pkt);

	if (verdict != ROCE_GOOD) {
		nic_drop(nic, verdict == ROCE_BAD_ICRC ? RNIC_CNT_RX_BAD_ICRC :
							 RNIC_CNT_RX_MALFORMED,
			 "RoCE frame of %zu bytes: %s", pkt->frame_length,
			 roce_verdict_text(verdict));
		return false;
	}
	nic_count(nic, RNIC_CNT_ROCE_RX_PACKETS);
	nic->counters[RNIC_CNT_ROCE_RX_BYTES] += pkt->frame_length;

	if ((pkt->hdr.pkey | ROCE_PKEY_FULL_MEMBER) == ROCE_DEFAULT_PKEY)
		return true;
	nic_drop(nic, RNIC_CNT_RX_BAD_PKEY, "packet for QP %u: unknown P_Key %#x",
		 pkt->hdr.dest_qpn, pkt->hdr.pkey);
	return false;
}

/* Returns false if the frame is not RoCE for this port. */
static bool receive_roce(struct nic *nic, const uint8_t *frame, size_t len)
{
	const struct nic_group *group;
	struct roce_packet pkt;

	if (!roce_parse_route(&pkt, frame, len))
		return false;
	group = group_for_route(nic, &pkt.route);
	if (!group && !gid_is_local(&nic->gids, &pkt.route))
		return false;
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

void port_deliver_loopback(struct nic *nic)
{
	size_t len = nic->port.loopback_length;

	nic->port.loopback_length = 0;
	if (len)
		receive_roce(nic, nic->port.loopback, len);
}

void port_deliver(struct nic *nic, const uint8_t *frame, size_t len)
{
	if (!receive_roce(nic, frame, len))
		eth_receive(nic, frame, len);
}

static void admit(struct nic *nic, const uint8_t *frame, size_t len)
{
	struct frame_marks marks = marks_of_frame(frame, len);
	uint8_t priority = port_received_priority(nic, &marks);

	priority_counters(nic, priority)[RNIC_PRIO_RX_FRAMES]++;
	priority_counters(nic, priority)[RNIC_PRIO_RX_BYTES] += len;
	buffers_receive(nic, frame, len, priority);
}

void nic_receive(struct nic *nic, const uint8_t *frame, size_t len)
{
	if (nic->fatal_reason || !port_is_up(nic)) {
		nic_drop(nic, RNIC_CNT_RX_PORT_DOWN, "incoming frame: the port is down");
		return;
	}
	nic_count(nic, RNIC_CNT_RX_FRAMES);
	nic->counters[RNIC_CNT_RX_BYTES] += len;

	if (len < ETHER_HEADER_SIZE || ether_payload_size(frame, len) > nic->port.mtu)
		nic_drop(nic, RNIC_CNT_RX_BAD_LENGTH,
			 "frame of %zu bytes at a port whose MTU is %u", len, nic->port.mtu);
	else if (ether_is_control(frame, len))
		flow_control_receive(nic, frame, len);
	else
		admit(nic, frame, len);
}
