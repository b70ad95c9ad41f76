/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading a function's keys and device memory. */
#ifndef HW_MODEL_NIC_MEM_SNAPSHOT_H
#define HW_MODEL_NIC_MEM_SNAPSHOT_H

#include "nic/base/snapshot.h"
#include "nic/mem/mr.h"

void rnic_mem_snapshot(struct nic_snapshot *s, struct nic_mem *mem);
void rnic_sge_snapshot(struct nic_snapshot *s, struct nic_sge *sge);
/* Returns their total length. */
uint64_t rnic_sges_snapshot(struct nic_snapshot *s, struct nic_sge *sges, uint32_t count);

#endif /* HW_MODEL_NIC_MEM_SNAPSHOT_H */
