/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a PF does to its virtual functions. */
#ifndef HW_MODEL_NIC_FUNCTION_SRIOV_H
#define HW_MODEL_NIC_FUNCTION_SRIOV_H

#include "nic/function/function.h"

/* Returns false, and changes nothing, if the settings are impossible. */
bool rnic_sriov_configure(struct nic_sriov *sriov, uint32_t vf,
			  const struct rnic_vf_settings *settings);
void rnic_sriov_deactivate_all(struct nic_sriov *sriov);
/* Tells each VF's driver that its link may have changed. */
void rnic_sriov_report_link(struct nic_sriov *sriov);

enum rnic_cmd_status rnic_sriov_set_vf(struct nic_sriov *sriov, struct nic_command *cmd);
enum rnic_cmd_status rnic_sriov_query_vf(struct nic_sriov *sriov, struct nic_command *cmd);

#endif /* HW_MODEL_NIC_FUNCTION_SRIOV_H */
