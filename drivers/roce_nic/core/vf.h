/* SPDX-License-Identifier: GPL-2.0-only */
/* What a virtual function needs beyond a PF. */
#ifndef RNIC_CORE_VF_H
#define RNIC_CORE_VF_H

#include <linux/types.h>

struct rnic_dev;

int rnic_vf_setup(struct rnic_dev *dev);
bool rnic_vf_present(struct rnic_dev *dev);
void rnic_vf_restore_config(struct rnic_dev *dev);
bool rnic_vf_must_wait(struct rnic_dev *dev);

#endif /* RNIC_CORE_VF_H */
