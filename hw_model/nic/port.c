// SPDX-License-Identifier: GPL-2.0-or-later
/* The way out of the port. */
#include "nic/group.h"
#include "nic/qp.h"
#include "wire/build.h"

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
	struct frame_marks marks = rnic_marks_of_route(route);
	bool tag_decides = route->tagged && rules->trust_pcp && rules->pcp_first;
	uint8_t priority;

	marks.tagged = false;
	priority = tag_decides ? DCB_NO_PRIORITY : rnic_classify(rules, &marks);
	if (priority == DCB_NO_PRIORITY)
		return route->tagged && rules->trust_pcp ? rules->by_pcp[sl % DCB_PRIORITIES] :
							   sl % DCB_PRIORITIES;
	if (route->tagged)
		route->vlan_tci = (route->vlan_tci & VLAN_ID_MASK) | priority
									     << VLAN_PRIORITY_SHIFT;
	return priority;
}

uint8_t port_priority(struct nic *nic, const struct rnic_av *av)
{
	struct roce_route route;

	if (find_path(nic, av, &route) == NIC_PATH_LOOPBACK)
		return NIC_LOOPBACK;
	return choose_priority(nic, &route, av->sl);
}

const char *port_down_text(const struct nic *nic)
{
	static const char * const faults[] = {
		[RNIC_LINK_OK] = "the port is down, since its interface is",
		[RNIC_LINK_NO_MODULE] = "the link is down, since the module is out",
		[RNIC_LINK_NO_SIGNAL] = "the link is down, since no light comes from the other end",
		[RNIC_LINK_WEAK_SIGNAL] = "the link is down, since a lane has too little light",
		[RNIC_LINK_WRONG_SPEED] = "the link is down, since the other end has another speed",
	};

	if (nic->fatal_reason)
		return "the device has failed";
	if (nic->port.control & RNIC_PORT_LOOPBACK)
		return "the port is in loopback";
	return faults[nic->phy.status >> RNIC_PORT_FAULT_SHIFT];
}

/* A frame that will be dropped is built in the loopback buffer, which is free between flows. */
uint8_t *port_frame_buffer(struct nic *nic)
{
	return port_is_up(nic) ? nic->ops->frame_buffer(nic->host) : nic->port.loopback;
}

void port_transmit(struct nic *nic, size_t len)
{
	nic_count(nic, RNIC_CNT_TX_FRAMES);
	nic->counters[RNIC_CNT_TX_BYTES] += len;
	sched_charge_line(nic, len);
	nic->ops->send_frame(nic->host, len);
}

void port_send_frame(struct nic *nic, uint8_t *frame, size_t len, uint8_t priority)
{
	if (len < ETHER_MIN_FRAME) {
		memset(frame + len, 0, ETHER_MIN_FRAME - len);
		len = ETHER_MIN_FRAME;
	}
	if (nic->port.control & RNIC_PORT_LOOPBACK) {
		nic->port.loopback_length = len;
		nic->port.loopback_ethernet = true;
		return;
	}
	if (!port_is_up(nic)) {
		nic_drop(nic, RNIC_CNT_TX_PORT_DOWN, "outgoing frame of %zu bytes: %s", len,
			 port_down_text(nic));
		return;
	}
	priority_counters(nic, priority)[RNIC_PRIO_TX_FRAMES]++;
	priority_counters(nic, priority)[RNIC_PRIO_TX_BYTES] += len;
	sched_charge_class(nic, priority, len);
	port_transmit(nic, len);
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
		       struct nic_qp *qp)
{
	out->qp = qp;
	out->path = find_path(nic, av, &out->route);
	out->frame = out->path == NIC_PATH_WIRE ? port_frame_buffer(nic) : nic->port.loopback;
	if (!out->frame)
		return false;

	out->priority = out->hdr.opcode == ROCE_CNP ? av->sl :
						      choose_priority(nic, &out->route, av->sl);
	if (out->route.format != ROCE_V1)
		set_ecn(nic, out);
	out->route.udp_source = rnic_udp_source(out->route.flow_label, qp->qpn, out->hdr.dest_qpn);
	out->hdr.src_qpn = qp->qpn;
	out->hdr.pkey = ROCE_DEFAULT_PKEY;
	out->payload = rnic_build_headers(out->frame, &out->route, &out->hdr);
	return true;
}

/* Returns false if the packet is lost. */
static bool suffer_faults(struct nic *nic, struct nic_outgoing *out, size_t len)
{
	enum packet_fate fate = fault_judge_packet(nic, PACKET_SENT, out->hdr.opcode,
						   out->hdr.src_qpn);

	if (fate == PACKET_CORRUPT)
		rnic_damage(out->frame, len);
	if (fate == PACKET_MARK && out->route.format != ROCE_V1) {
		out->route.traffic_class |= ECN_CONGESTED;
		rnic_build_headers(out->frame, &out->route, &out->hdr);
	}
	return fate != PACKET_DROP;
}

static void dispatch_packet(struct nic *nic, struct nic_outgoing *out, size_t len)
{
	struct nic_qp *qp = out->qp;
	size_t carried = rnic_ether_payload_size(out->frame, len);

	if (out->path == NIC_PATH_NONE) {
		qp_drop(nic, qp, RNIC_CNT_TX_NO_PATH,
			"packet from QP %u to %s: its source GID is gone, or of another IP version",
			qp->qpn, rnic_gid_text(out->route.dgid).s);
		return;
	}
	if (carried > nic->port.mtu) {
		qp_drop(nic, qp, RNIC_CNT_TX_NO_PATH,
			"packet from QP %u: %zu bytes exceed the port's MTU of %u", qp->qpn,
			carried, nic->port.mtu);
		return;
	}

	qp_count(nic, qp, RNIC_CNT_ROCE_TX_PACKETS);
	qp_count_by(nic, qp, RNIC_CNT_ROCE_TX_BYTES, len);
	if (nic->faults.packet_count && !suffer_faults(nic, out, len))
		return;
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
	size_t len = rnic_seal(out->frame, &out->route, out->payload + out->hdr.payload_length);

	dispatch_packet(nic, out, len);
	return len;
}
