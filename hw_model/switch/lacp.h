/* SPDX-License-Identifier: GPL-2.0-or-later */
/* LACP (IEEE 802.1AX). A port is passive: it speaks only to a host that speaks first. */
#ifndef HW_MODEL_SWITCH_LACP_H
#define HW_MODEL_SWITCH_LACP_H

#include "switch/state.h"
#include "util/marshal.h"

/* Takes any frame of the slow protocols. */
void lacp_receive(struct eth_switch *sw, struct switch_port *port, const uint8_t *frame, size_t len);
/* As pfc_build(), once port->lacp.due_ns has come. */
size_t lacp_build(struct eth_switch *sw, struct switch_port *port);
/* Follows a change of settings or link. Like all of these, it keeps port->in_lag true to them. */
void lacp_configure(struct eth_switch *sw, struct switch_port *port, bool came_up);
void lacp_snapshot(struct marshal *m, struct eth_switch *sw, struct switch_port *port);

bool lacp_same_partner(const struct switch_port *a, const struct switch_port *b);
/* Whether the partner agrees to the group, and takes frames on this port. */
bool lacp_distributes(const struct switch_port *port);

#endif /* HW_MODEL_SWITCH_LACP_H */
