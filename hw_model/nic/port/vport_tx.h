/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way out of a function: to the wire, to the card's other functions, or back to itself. */
#ifndef HW_MODEL_NIC_PORT_VPORT_TX_H
#define HW_MODEL_NIC_PORT_VPORT_TX_H

#include "nic/port/tx.h"
#include "nic/port/vport.h"

void rnic_vport_send_shared(struct nic_vport *vport, uint8_t *frame, size_t len, uint8_t priority);

/* @frame is from rnic_port_frame_buffer(), and within vport_mtu(). */
static inline void rnic_vport_send(struct nic_vport *vport, uint8_t *frame, size_t len,
				   uint8_t priority)
{
	if (vport->shared)
		rnic_vport_send_shared(vport, frame, len, priority);
	else
		rnic_port_send_frame(vport->port, frame, len, priority);
}

/* Leaves a frame for rnic_port_deliver_loopback(). One frame may be left for both destinations. */
static inline void vport_loop(struct nic_vport *vport, const uint8_t *frame, size_t len,
			      enum nic_destination destination)
{
	struct rnic_port *port = vport->port;

	if (frame != port->loopback)
		memcpy(port->loopback, frame, len);
	port->loopback_length = len;
	port->loopback_sender = vport;
	port->loopback_destinations |= destination;
}

#endif /* HW_MODEL_NIC_PORT_VPORT_TX_H */
