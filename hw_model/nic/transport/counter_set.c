// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/base/command.h"
#include "nic/transport/counter_set.h"

enum rnic_cmd_status rnic_counter_set_create(struct nic_transport *transport,
					     struct nic_command *cmd)
{
	const struct nic_counter_set empty = { .id = cmd->id };

	return rnic_object_add(&transport->counter_sets, cmd->id,
			       bus_quota(transport->mem->bus, NIC_MAX_COUNTER_SETS), &empty,
			       sizeof(empty));
}

enum rnic_cmd_status rnic_counter_set_destroy(struct nic_transport *transport,
					      struct nic_command *cmd)
{
	const struct nic_counter_set *set = rnic_table_get(&transport->counter_sets, cmd->id);

	if (!set)
		return RNIC_CMD_NO_OBJECT;
	if (set->users)
		return RNIC_CMD_IN_USE;
	rnic_object_remove(&transport->counter_sets, cmd->id);
	return RNIC_CMD_OK;
}

void rnic_qp_bind_counters(struct nic_qp *qp, struct nic_counter_set *set)
{
	if (qp->counters != qp->transport->counters)
		qp->counters->users--;
	qp->counters = set ? set : qp->transport->counters;
	if (set)
		set->users++;
}

enum rnic_cmd_status rnic_counter_set_bind(struct nic_transport *transport, struct nic_command *cmd)
{
	uint32_t id = le32toh(cmd->in.bind_counters.set);
	struct nic_counter_set *set = rnic_table_get(&transport->counter_sets, id);
	struct nic_qp *qp = rnic_table_get(&transport->qps, cmd->id);

	if (!qp || (!set && id != RNIC_NO_COUNTER_SET))
		return RNIC_CMD_NO_OBJECT;
	rnic_qp_bind_counters(qp, set);
	return RNIC_CMD_OK;
}

enum rnic_cmd_status rnic_counter_set_query(struct nic_transport *transport,
					    struct nic_command *cmd)
{
	const struct nic_counter_set *set = rnic_table_get(&transport->counter_sets, cmd->id);
	uint32_t first = le32toh(cmd->in.query_counters.first);

	if (!set)
		return RNIC_CMD_NO_OBJECT;
	if (first >= RNIC_CNT_FIRST_PRIORITY)
		return RNIC_CMD_BAD_PARAM;
	for (uint32_t i = 0; i < RNIC_COUNTERS_A_QUERY && first + i < ARRAY_SIZE(set->values); i++)
		cmd->out.counters.values[i] = htole64(set->values[first + i]);
	return RNIC_CMD_OK;
}
