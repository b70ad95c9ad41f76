// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/function/sriov.h"
#include "nic/transport/priority.h"

static void rebuild_eswitch(struct nic_sriov *sriov)
{
	rnic_eswitch_clear(&sriov->eswitch);
	for (uint32_t i = 0; i < sriov->count; i++)
		if (vport_has(&sriov->vfs[i].vport, RNIC_VF_ACTIVE))
			rnic_eswitch_add(&sriov->eswitch, &sriov->vfs[i].steer);
}

static bool configure(struct rnic_function *vf, const struct rnic_vf_settings *settings)
{
	bool was_active = vport_has(&vf->vport, RNIC_VF_ACTIVE);
	bool has_driver = vf->cmdq.entries;

	if (!rnic_vport_configure(&vf->vport, settings))
		return false;
	if (was_active && vport_has(&vf->vport, RNIC_VF_ACTIVE)) {
		rnic_classify_all(&vf->transport);
		rnic_function_report_link(vf);
		return true;
	}
	rnic_function_clear(vf);
	memset(vf->vport.stats, 0, sizeof(vf->vport.stats));
	if (has_driver)
		rnic_bus_interrupt(&vf->bus, RNIC_CONTROL_VECTOR);
	return true;
}

bool rnic_sriov_configure(struct nic_sriov *sriov, uint32_t vf,
			  const struct rnic_vf_settings *settings)
{
	if (vf >= sriov->count || !configure(&sriov->vfs[vf], settings))
		return false;
	rebuild_eswitch(sriov);
	return true;
}

void rnic_sriov_deactivate_all(struct nic_sriov *sriov)
{
	for (uint32_t i = 0; i < sriov->count; i++)
		configure(&sriov->vfs[i], &(struct rnic_vf_settings){});
	rebuild_eswitch(sriov);
}

void rnic_sriov_report_link(struct nic_sriov *sriov)
{
	for (uint32_t i = 0; i < sriov->count; i++)
		rnic_function_report_link(&sriov->vfs[i]);
}

enum rnic_cmd_status rnic_sriov_set_vf(struct nic_sriov *sriov, struct nic_command *cmd)
{
	if (cmd->in.set_vf.reserved ||
	    !rnic_sriov_configure(sriov, cmd->id, &cmd->in.set_vf.settings))
		return RNIC_CMD_BAD_PARAM;
	cmd->out.vf_settings = sriov->vfs[cmd->id].vport.settings;
	return RNIC_CMD_OK;
}

enum rnic_cmd_status rnic_sriov_query_vf(struct nic_sriov *sriov, struct nic_command *cmd)
{
	const struct rnic_function *vf;

	if (cmd->id >= sriov->count)
		return RNIC_CMD_BAD_PARAM;
	vf = &sriov->vfs[cmd->id];
	for (unsigned int i = 0; i < RNIC_VF_STATS; i++) {
		uint64_t value = vf->vport.stats[i];

		/* The VF's reset moves this count into the other. */
		if (i == RNIC_VF_RX_DROPPED)
			value += vf->counters.values[RNIC_CNT_ETH_RX_NO_BUFFER];
		cmd->out.vf_stats.values[i] = htole64(value);
	}
	return RNIC_CMD_OK;
}
