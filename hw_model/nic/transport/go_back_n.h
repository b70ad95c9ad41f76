/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Go-back-N, the loss recovery of plain RoCE. */
#ifndef HW_MODEL_NIC_TRANSPORT_GO_BACK_N_H
#define HW_MODEL_NIC_TRANSPORT_GO_BACK_N_H

#include "nic/transport/recovery.h"

extern const struct nic_recovery_ops rnic_go_back_n;

#endif /* HW_MODEL_NIC_TRANSPORT_GO_BACK_N_H */
