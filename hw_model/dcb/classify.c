// SPDX-License-Identifier: GPL-2.0-or-later
#include "dcb/classify.h"
#include "dcb/ets.h"

uint8_t rnic_classify(const struct classifier *rules, const struct frame_marks *marks)
{
	uint8_t priority = DCB_NO_PRIORITY;

	if (rules->trust_dscp && marks->ip)
		priority = rules->by_dscp[marks->traffic_class >> DSCP_SHIFT];
	if (rules->trust_pcp && marks->tagged && (rules->pcp_first || priority == DCB_NO_PRIORITY))
		return rules->by_pcp[(marks->vlan_tci >> VLAN_PRIORITY_SHIFT) +
				     (marks->vlan_tci & VLAN_DROP_ELIGIBLE ? DCB_PRIORITIES : 0)];
	if (priority != DCB_NO_PRIORITY)
		return priority;
	if (marks->roce_v1)
		return rules->roce_v1;
	return marks->roce_v2 ? rules->roce_v2 : DCB_NO_PRIORITY;
}
