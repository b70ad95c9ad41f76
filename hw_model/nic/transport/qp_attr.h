/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Modifying and querying a QP. */
#ifndef HW_MODEL_NIC_TRANSPORT_QP_ATTR_H
#define HW_MODEL_NIC_TRANSPORT_QP_ATTR_H

#include "nic/transport/qp.h"

transport_command_fn rnic_qp_modify, rnic_qp_query, rnic_qp_dump;
/* Checks all but the state and the path MTU. */
bool rnic_qp_attr_valid(const struct nic_qp_attr *attr);

#endif /* HW_MODEL_NIC_TRANSPORT_QP_ATTR_H */
