/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading a port, but for the flows that wait in its scheduler. */
#ifndef HW_MODEL_NIC_PORT_SNAPSHOT_H
#define HW_MODEL_NIC_PORT_SNAPSHOT_H

#include "nic/base/snapshot.h"
#include "nic/port/port.h"

/* Loading needs a port that was just reset, and a function with no objects yet. */
void rnic_port_snapshot(struct nic_snapshot *s, struct rnic_port *port);
void rnic_throttle_snapshot(struct nic_snapshot *s, struct nic_base *base,
			    struct nic_throttle *throttle);

#endif /* HW_MODEL_NIC_PORT_SNAPSHOT_H */
