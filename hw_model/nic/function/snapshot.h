/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading a PCI function, with all its objects and their places in lists. */
#ifndef HW_MODEL_NIC_FUNCTION_SNAPSHOT_H
#define HW_MODEL_NIC_FUNCTION_SNAPSHOT_H

#include "nic/base/snapshot.h"
#include "nic/function/function.h"

/* With its VFs. Loading needs a PF that was just reset and has as many, and its port loaded. */
void rnic_function_snapshot(struct nic_snapshot *s, struct rnic_function *pf);

#endif /* HW_MODEL_NIC_FUNCTION_SNAPSHOT_H */
