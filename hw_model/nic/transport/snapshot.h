/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading a function's transport, but for its flows and events that wait. */
#ifndef HW_MODEL_NIC_TRANSPORT_SNAPSHOT_H
#define HW_MODEL_NIC_TRANSPORT_SNAPSHOT_H

#include "nic/base/snapshot.h"
#include "nic/transport/transport.h"

void rnic_transport_snapshot(struct nic_snapshot *s, struct nic_transport *transport);

#endif /* HW_MODEL_NIC_TRANSPORT_SNAPSHOT_H */
