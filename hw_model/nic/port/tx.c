// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/port/port.h"
#include "nic/port/sched.h"
#include "nic/port/tx.h"
#include "wire/parse.h"

/* A frame that will be dropped is built in the loopback buffer, which is free between flows. */
uint8_t *rnic_port_frame_buffer(struct rnic_port *port)
{
	return port_is_up(port) ? port->ops->frame_buffer(port->host) : port->loopback;
}

void rnic_port_transmit(struct rnic_port *port, size_t len)
{
	port->counters[RNIC_CNT_TX_FRAMES]++;
	port->counters[RNIC_CNT_TX_BYTES] += len;
	rnic_sched_charge_line(port, len);
	port->ops->send_frame(port->host, len);
}

void rnic_port_send_frame(struct rnic_port *port, uint8_t *frame, size_t len, uint8_t priority)
{
	if (len < ETHER_MIN_FRAME) {
		memset(frame + len, 0, ETHER_MIN_FRAME - len);
		len = ETHER_MIN_FRAME;
	}
	if (port->control & RNIC_PORT_LOOPBACK) {
		port->loopback_length = len;
		return;
	}
	if (!port_is_up(port)) {
		port_drop(port, RNIC_CNT_TX_PORT_DOWN, "outgoing frame of %zu bytes: %s", len,
			  rnic_port_down_text(port));
		return;
	}
	priority_counters(port, priority)[RNIC_PRIO_TX_FRAMES]++;
	priority_counters(port, priority)[RNIC_PRIO_TX_BYTES] += len;
	rnic_sched_charge_class(port, priority, len);
	rnic_port_transmit(port, len);
}

void rnic_port_deliver_loopback(struct rnic_port *port)
{
	size_t len = port->loopback_length;
	struct roce_packet pkt;

	port->loopback_length = 0;
	if (len && rnic_parse_marks(&pkt, port->loopback, len))
		port->client->receive(port, &pkt);
}
