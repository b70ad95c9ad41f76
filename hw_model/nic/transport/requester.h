/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The requester of a connected QP: cuts requests into packets, and limits what is in flight. */
#ifndef HW_MODEL_NIC_TRANSPORT_REQUESTER_H
#define HW_MODEL_NIC_TRANSPORT_REQUESTER_H

#include "nic/transport/qp.h"

enum flow_result rnic_requester_send(struct nic_flow *flow);
/* Makes sending go on from @psn, which a held request has, or which follows them all. */
void rnic_requester_seek(struct nic_qp *qp, uint32_t psn);

#endif /* HW_MODEL_NIC_TRANSPORT_REQUESTER_H */
