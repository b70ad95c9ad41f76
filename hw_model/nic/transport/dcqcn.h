/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The equations of DCQCN's reaction point. */
#ifndef HW_MODEL_NIC_TRANSPORT_DCQCN_H
#define HW_MODEL_NIC_TRANSPORT_DCQCN_H

#include "nic/transport/cc.h"

extern const struct nic_cc_ops rnic_dcqcn;

#endif /* HW_MODEL_NIC_TRANSPORT_DCQCN_H */
