// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of settings. */
#include "switch/keys.h"

#define MAX_BYTES	(1U << 30)
#define MAX_PRIORITY	(DCB_PRIORITIES - 1)
#define SETTING_SIZE	4
#define MINUTE_US	60000000
#define MAX_DELAY_NS	1000000

#define FIELD(in, type, field)	.name = #field, .scope = (in), .offset = offsetof(type, field), \
				.words = sizeof(((type *)0)->field) / SETTING_SIZE
#define FABRIC(field)		FIELD(KEY_FABRIC, struct fabric_settings, field)
#define SWITCH(field)		FIELD(KEY_SWITCH, struct switch_settings, field)
#define PORT(field)		FIELD(KEY_PORT, struct port_settings, field)

#define NUMBER(low, high, first) .kind = KEY_NUMBER, .min = (low), .max = (high), .initial = (first)
#define NUMBER_OR(high, text)	NUMBER(0, high, SETTING_WORD), .word = (text)
#define FRACTION(high, first)	.kind = KEY_FRACTION, .max = (high) * SETTING_ONE, \
				.initial = (first)
#define FLAG(first)		.kind = KEY_FLAG, .choices = off_on, .max = 1, .initial = (first)
#define CHOICE(names)		.kind = KEY_CHOICE, .choices = (names), .max = ARRAY_SIZE(names) - 1
#define SET(high, first)	.kind = KEY_SET, .max = (high), .initial = (first)

static const char *const off_on[] = { "off", "on" };
static const char *const trusts[] = { "dscp-pcp", "pcp-dscp", "dscp", "pcp", "none" };
static const char *const actions[] = { "off", "drop", "ignore" };
static const char *const mark_points[] = { "enqueue", "dequeue" };

const struct key keys[] = {
	{ FABRIC(time_scale), NUMBER(1, LINE_MAX_TIME_SCALE, 1), .fixed = true },
	{ FABRIC(paced), FLAG(true), .fixed = true },

	{ SWITCH(buffer), NUMBER(16384, MAX_BYTES, 12000000) },
	{ SWITCH(mac_table), NUMBER(1, 65536, 4096), .fixed = true },
	{ SWITCH(mac_age_ms), NUMBER(1, 86400000, 300000) },
	{ SWITCH(lldp_interval_ms), NUMBER(100, 3600000, 30000) },
	{ SWITCH(forwarding_delay_ns), NUMBER(0, MAX_DELAY_NS, 500), .fixed = true },
	{ SWITCH(convergence_us), NUMBER(0, MINUTE_US, 50000) },

	{ PORT(speed_mbps), NUMBER(1, 800000, 25000), .fixed = true },
	{ PORT(delay_ns), NUMBER(0, MAX_DELAY_NS, 0), .fixed = true },
	{ PORT(pause_reaction_ns), NUMBER_OR(MAX_DELAY_NS, "auto"), .fixed = true },
	{ PORT(flood), FLAG(SETTING_WORD), .word = "auto", .fixed = true },
	{ PORT(enabled), FLAG(true) },
	{ PORT(mtu), NUMBER(68, SWITCH_MAX_MTU, 9000) },
	{ PORT(vlans), SET(VLAN_IDS - 1, UINT32_MAX) },
	{ PORT(dcbx), FLAG(true) },

	{ PORT(trust), CHOICE(trusts) },
	{ PORT(dscp_priority), NUMBER_OR(MAX_PRIORITY, "none") },
	{ PORT(pcp_priority), NUMBER(0, MAX_PRIORITY, 0), .initially_index = true },
	{ PORT(roce_priority), NUMBER_OR(MAX_PRIORITY, "none") },
	{ PORT(default_priority), NUMBER(0, MAX_PRIORITY, 0) },
	{ PORT(traffic_class), NUMBER(0, DCB_CLASSES - 1, 0), .initially_index = true },
	{ PORT(weight), NUMBER_OR(100, "strict") },

	{ PORT(pfc), SET(MAX_PRIORITY, 0) },
	{ PORT(xoff), NUMBER(1, MAX_BYTES, 262144) },
	{ PORT(beta), FRACTION(1024, 0) },
	{ PORT(xon_offset), NUMBER(0, MAX_BYTES, 16384) },
	{ PORT(headroom), NUMBER_OR(MAX_BYTES, "auto") },
	{ PORT(queue_limit), NUMBER(1, MAX_BYTES, 1048576) },

	{ PORT(ecn), SET(MAX_PRIORITY, 0) },
	{ PORT(ecn_kmin), NUMBER(0, MAX_BYTES, 5000) },
	{ PORT(ecn_kmax), NUMBER(0, MAX_BYTES, 200000) },
	{ PORT(ecn_pmax), FRACTION(1, SETTING_ONE / 100) },
	{ PORT(ecn_at), CHOICE(mark_points) },

	{ PORT(watchdog), CHOICE(actions) },
	{ PORT(watchdog_detect_us), NUMBER(1, MINUTE_US, 400000) },
	{ PORT(watchdog_restore_us), NUMBER(1, MINUTE_US, 2000000) },
	{}
};

void settings_init(void *settings, enum key_scope scope)
{
	for (const struct key *key = keys; key->name; key++) {
		if (key->scope != scope)
			continue;
		for (unsigned int i = 0; i < key->words; i++)
			key_field(key, settings)[i] = key->initially_index ? i : key->initial;
	}
}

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
