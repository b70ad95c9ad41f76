/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way in for a QP's packets. */
#ifndef HW_MODEL_NIC_TRANSPORT_RX_H
#define HW_MODEL_NIC_TRANSPORT_RX_H

#include "nic/transport/transport.h"

/* Gives a checked packet to the responder, the completer or UD, if QP @qpn may take it. */
void rnic_transport_receive(struct nic_transport *transport, uint32_t qpn,
			    const struct roce_packet *pkt);

#endif /* HW_MODEL_NIC_TRANSPORT_RX_H */
