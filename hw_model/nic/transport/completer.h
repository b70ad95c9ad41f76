/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The completer: takes responses, completes requests, and finds losses. */
#ifndef HW_MODEL_NIC_TRANSPORT_COMPLETER_H
#define HW_MODEL_NIC_TRANSPORT_COMPLETER_H

#include "nic/transport/qp.h"

void rnic_completer_receive(struct nic_qp *qp, const struct roce_packet *pkt);
/*
 * Takes every packet before @psn as executed. Returns false if there is no more
 * to do with the packet that said so: the QP has failed, or a response went missing.
 */
bool rnic_completer_acknowledge(struct nic_qp *qp, uint32_t psn);
void rnic_completer_start_timer(struct nic_qp *qp);
void rnic_completer_expire(struct nic_timer *timer);

#endif /* HW_MODEL_NIC_TRANSPORT_COMPLETER_H */
