/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading one QP, but for its places in lists. */
#ifndef HW_MODEL_NIC_TRANSPORT_QP_SNAPSHOT_H
#define HW_MODEL_NIC_TRANSPORT_QP_SNAPSHOT_H

#include "nic/base/snapshot.h"
#include "nic/transport/transport.h"

void rnic_qp_snapshot(struct nic_snapshot *s, struct nic_transport *transport, uint32_t qpn);

#endif /* HW_MODEL_NIC_TRANSPORT_QP_SNAPSHOT_H */
