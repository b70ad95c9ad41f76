/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeping each connected QP on the priority that its address has. */
#ifndef HW_MODEL_NIC_TRANSPORT_PRIORITY_H
#define HW_MODEL_NIC_TRANSPORT_PRIORITY_H

#include "nic/transport/qp.h"

void rnic_qp_classify(struct nic_qp *qp);
/* Has that done for every QP, after a change to the rules or to the local addresses. */
void rnic_classify_all(struct nic_transport *transport);
/* Does it for some more. Nothing may be sent until @transport->unclassified is 0. */
void rnic_classify_step(struct nic_transport *transport);

#endif /* HW_MODEL_NIC_TRANSPORT_PRIORITY_H */
