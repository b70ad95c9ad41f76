/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands that set and read the GID table. */
#ifndef HW_MODEL_NIC_TRANSPORT_GID_TABLE_H
#define HW_MODEL_NIC_TRANSPORT_GID_TABLE_H

#include "nic/transport/transport.h"

transport_command_fn rnic_gid_set, rnic_gid_query;

#endif /* HW_MODEL_NIC_TRANSPORT_GID_TABLE_H */
