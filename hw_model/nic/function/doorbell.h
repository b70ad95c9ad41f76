/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's doorbell BAR, which unprivileged processes write. */
#ifndef HW_MODEL_NIC_FUNCTION_DOORBELL_H
#define HW_MODEL_NIC_FUNCTION_DOORBELL_H

#include <stdint.h>

struct rnic_function;

uint64_t rnic_doorbell_read(struct rnic_function *function, uint64_t offset, unsigned int size);
void rnic_doorbell_write(struct rnic_function *function, uint64_t offset, uint64_t value,
			 unsigned int size);

#endif /* HW_MODEL_NIC_FUNCTION_DOORBELL_H */
