/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command queue. */
#ifndef HW_MODEL_NIC_FUNCTION_CMDQ_H
#define HW_MODEL_NIC_FUNCTION_CMDQ_H

#include <roce_nic/cmd.h>

#include "util/base.h"

struct rnic_function;

struct nic_cmdq {
	uint64_t addr;
	uint32_t entries;	/* 0 while disabled */
	uint32_t producer;
	uint32_t consumer;
	/* The command at @consumer, while it takes more than one step. */
	bool unfinished;
	uint32_t progress;
	struct rnic_cmd_slot slot;
};

void rnic_cmdq_set_control(struct rnic_function *function, uint32_t value);
void rnic_cmdq_set_producer(struct rnic_function *function, uint32_t producer);
/* Runs the command that is waiting, or a part of it. Call it only if function_has_command(). */
void rnic_cmdq_step(struct rnic_function *function);

#endif /* HW_MODEL_NIC_FUNCTION_CMDQ_H */
