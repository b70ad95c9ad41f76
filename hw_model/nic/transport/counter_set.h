/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counter sets, which count for the QPs that are bound to them. */
#ifndef HW_MODEL_NIC_TRANSPORT_COUNTER_SET_H
#define HW_MODEL_NIC_TRANSPORT_COUNTER_SET_H

#include "nic/transport/qp.h"

transport_command_fn rnic_counter_set_create, rnic_counter_set_destroy, rnic_counter_set_bind,
	rnic_counter_set_query;
/* A NULL @set stands for the function's. */
void rnic_qp_bind_counters(struct nic_qp *qp, struct nic_counter_set *set);

#endif /* HW_MODEL_NIC_TRANSPORT_COUNTER_SET_H */
