/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts into text what a NIC says of its faults. */
#ifndef HW_MODEL_HOST_FAULT_DESCRIBE_H
#define HW_MODEL_HOST_FAULT_DESCRIBE_H

#include "nic/card/card.h"

/* Returned by value, so that a caller needs no buffer. */
struct rnic_fault_text {
	char s[800];
};

/* Why a fault was refused. */
struct rnic_fault_text rnic_fault_describe_result(enum rnic_fault_result result);
/* A summary of the faults in force, as a JSON object. */
struct rnic_fault_text rnic_fault_describe_state(const struct rnic_fault_state *state);

#endif /* HW_MODEL_HOST_FAULT_DESCRIBE_H */
