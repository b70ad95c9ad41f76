/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way out of a port, for RoCE and Ethernet alike. */
#ifndef HW_MODEL_NIC_PORT_TX_H
#define HW_MODEL_NIC_PORT_TX_H

#include "nic/port/port.h"

/* NULL if the cable is full. The buffer may be left unused. */
uint8_t *rnic_port_frame_buffer(struct rnic_port *port);
void rnic_port_send_frame(struct rnic_port *port, uint8_t *frame, size_t len, uint8_t priority);
/* Sends a frame as it is and on no priority, while the port is up. */
void rnic_port_transmit(struct rnic_port *port, size_t len);
/* Puts one delayed frame on the cable. Returns false if none was due, or there was no room. */
bool rnic_port_send_delayed(struct rnic_port *port);
/* Passes up the frame that waits in @port->loopback, if there is one. */
void rnic_port_deliver_loopback(struct rnic_port *port);

/* Returns the new length. */
static inline size_t pad_frame(uint8_t *frame, size_t len)
{
	if (len >= ETHER_MIN_FRAME)
		return len;
	memset(frame + len, 0, ETHER_MIN_FRAME - len);
	return ETHER_MIN_FRAME;
}

#endif /* HW_MODEL_NIC_PORT_TX_H */
