/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's register BAR. Each access is of @size bytes. */
#ifndef HW_MODEL_NIC_FUNCTION_REGS_H
#define HW_MODEL_NIC_FUNCTION_REGS_H

#include <stdint.h>

struct rnic_function;

uint64_t rnic_reg_read(struct rnic_function *function, uint64_t offset, unsigned int size);
void rnic_reg_write(struct rnic_function *function, uint64_t offset, uint64_t value,
		    unsigned int size);

#endif /* HW_MODEL_NIC_FUNCTION_REGS_H */
