// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/settings.h"

struct ets_config port_settings_ets(const struct port_settings *settings)
{
	struct ets_config config = {};

	for (unsigned int priority = 0; priority < DCB_PRIORITIES; priority++)
		config.class_of[priority] = settings->traffic_class[priority];
	for (unsigned int class = 0; class < DCB_CLASSES; class++) {
		if (settings->weight[class] == SETTING_WORD)
			continue;
		config.weights[class] = settings->weight[class];
		config.ets_classes |= BIT(class);
	}
	return config;
}

const char *port_settings_conflict(const struct port_settings *settings)
{
	struct ets_config ets = port_settings_ets(settings);

	if (!rnic_ets_config_valid(&ets))
		return "each weight must be strict, or else the numbers must sum to 100";
	for (unsigned int priority = 0; priority < DCB_PRIORITIES; priority++)
		if (settings->ecn_kmin[priority] > settings->ecn_kmax[priority])
			return "ecn_kmin must not be above ecn_kmax";
	return NULL;
}
