/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a host connects a port. */
#ifndef HW_MODEL_NIC_PORT_LINK_H
#define HW_MODEL_NIC_PORT_LINK_H

#include <stdbool.h>

#include "dcb/line.h"

struct rnic_port;

/*
 * What the port is plugged into; at first a line of the top speed with no pacing.
 * The speed and time scale are within their limits, and not 0. A paced port
 * sends a frame at the time of its first bit. A reset keeps the line.
 */
void rnic_port_set_line(struct rnic_port *port, const struct line *line);
/* Whether the other end sends light, as it does at first. */
void rnic_port_set_link(struct rnic_port *port, bool up);

#endif /* HW_MODEL_NIC_PORT_LINK_H */
