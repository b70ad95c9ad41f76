/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The receive WQE that a QP is filling. */
#ifndef HW_MODEL_NIC_TRANSPORT_RECV_WQE_H
#define HW_MODEL_NIC_TRANSPORT_RECV_WQE_H

#include "nic/transport/qp.h"

enum receive_result {
	RECEIVE_READY,
	RECEIVE_NONE,
	RECEIVE_MALFORMED,	/* but in use, so that it can be failed */
};

/* Puts the next WQE of @srq, or else of the QP, in use, unless one is already. */
enum receive_result rnic_receive_fetch(struct nic_qp *qp, struct nic_srq *srq);
enum mr_fault rnic_receive_write(struct nic_qp *qp, uint32_t offset, const uint8_t *buf,
				 uint32_t len, bool ends_message);
/* Destroys an SRQ, and fails the QPs that were filling its WQEs. */
transport_command_fn rnic_receive_destroy_srq;

#endif /* HW_MODEL_NIC_TRANSPORT_RECV_WQE_H */
