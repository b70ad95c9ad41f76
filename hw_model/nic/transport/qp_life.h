/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Creating, resetting and destroying a QP. */
#ifndef HW_MODEL_NIC_TRANSPORT_QP_LIFE_H
#define HW_MODEL_NIC_TRANSPORT_QP_LIFE_H

#include "nic/transport/qp.h"

transport_command_fn rnic_qp_create, rnic_qp_destroy;
/* Returns the QP to how it was created. */
void rnic_qp_reset(struct nic_qp *qp);
/* For the reset of a whole function, in which the QP's queues and sets go too. */
void rnic_qp_free(void *object);

#endif /* HW_MODEL_NIC_TRANSPORT_QP_LIFE_H */
