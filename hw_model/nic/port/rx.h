/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way into a port, from its host. */
#ifndef HW_MODEL_NIC_PORT_RX_H
#define HW_MODEL_NIC_PORT_RX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rnic_port;

/* Always takes the frame, which may lie in memory that its sender can still write. */
void rnic_port_receive(struct rnic_port *port, const uint8_t *frame, size_t len);
/*
 * How fast the card works off what it receives: at first NIC_UNLIMITED, and 0
 * stalls it. A reset keeps the rate. rnic_card_run() follows, as for a frame.
 */
void rnic_port_set_receive_rate(struct rnic_port *port, uint32_t mbps);
uint32_t rnic_port_receive_rate(const struct rnic_port *port);

/* Not for the host: lets one delayed frame in. Returns false if none was due. */
bool rnic_port_receive_delayed(struct rnic_port *port);

#endif /* HW_MODEL_NIC_PORT_RX_H */
