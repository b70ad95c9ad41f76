/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Modifying and querying a QP. */
#ifndef HW_MODEL_NIC_TRANSPORT_QP_ATTR_H
#define HW_MODEL_NIC_TRANSPORT_QP_ATTR_H

#include "nic/transport/transport.h"

transport_command_fn rnic_qp_modify, rnic_qp_query, rnic_qp_dump;

#endif /* HW_MODEL_NIC_TRANSPORT_QP_ATTR_H */
