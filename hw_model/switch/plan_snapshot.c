// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/keys.h"
#include "switch/plan_snapshot.h"
#include "switch/topology.h"

static bool can_change(const struct key *key, enum key_scope scope)
{
	return key->scope == scope && !key->fixed;
}

static bool value_valid(const struct key *key, uint32_t value)
{
	if (key->kind == KEY_SET)
		return key->words > 1 || !((uint64_t)value >> (key->max + 1));
	return (key->word && value == SETTING_WORD) || (value >= key->min && value <= key->max);
}

static void snapshot_values(struct marshal *m, const struct key *key, void *settings)
{
	uint32_t *values = key_field(key, settings);

	for (unsigned int i = 0; i < key->words; i++)
		marshal_require(m, value_valid(key, marshal_field(m, values[i])));
}

static void save_settings(struct marshal *m, enum key_scope scope, void *settings)
{
	for (const struct key *key = keys; key->name; key++) {
		if (!can_change(key, scope))
			continue;
		rnic_marshal_span(m, key->name,
				  rnic_marshal_number(m, strlen(key->name), UINT8_MAX));
		snapshot_values(m, key, settings);
	}
	rnic_marshal_number(m, 0, 0);
}

static void load_settings(struct marshal *m, enum key_scope scope, void *settings)
{
	size_t len;

	while ((len = rnic_marshal_number(m, 0, UINT8_MAX))) {
		char name[UINT8_MAX + 1] = "";
		const struct key *key = keys;

		rnic_marshal_bytes(m, name, len);
		while (key->name && strcmp(key->name, name) != 0)
			key++;
		if (marshal_require(m, key->name && can_change(key, scope)))
			snapshot_values(m, key, settings);
	}
}

/* Settings go by name, so that a new key needs no new version. */
static void snapshot_settings(struct marshal *m, enum key_scope scope, void *settings)
{
	(m->loading ? load_settings : save_settings)(m, scope, settings);
}

static bool agrees_with_far_end(const struct plan *plan, const struct plan_port *port)
{
	const struct plan_port *far;

	if (port->peer != PLAN_PEER_SWITCH)
		return !port->failed && !port->converge_ns;
	far = plan_port_at(plan, port->far);
	return port->failed == far->failed && port->converge_ns == far->converge_ns &&
	       port->pulled == far->pulled;
}

static void snapshot_moves(struct marshal *m, struct plan *plan)
{
	for (unsigned int host = 0; host < plan->host_count; host++) {
		uint16_t *moved_to = &plan->hosts[host].moved_to;

		*moved_to = host - plan_interface_of(plan, host) +
			    rnic_marshal_number(m, plan_interface_of(plan, *moved_to),
						plan->settings.interfaces - 1);
	}
}

void plan_snapshot(struct marshal *m, struct plan *plan)
{
	struct plan_error error;

	if (!plan->switch_count)
		return;
	for (unsigned int i = 0; i < plan->switch_count; i++) {
		snapshot_settings(m, KEY_SWITCH, &plan->switches[i].settings);
		plan->switches[i].revision += m->loading;
	}
	for_each_plan_port(port, plan) {
		snapshot_settings(m, KEY_PORT, &port->settings);
		marshal_field(m, port->pulled);
		marshal_field(m, port->failed);
		marshal_time(m, port->converge_ns);
	}
	snapshot_moves(m, plan);
	for_each_plan_port(port, plan)
		marshal_require(m, agrees_with_far_end(plan, port));
	if (m->loading && !m->failure && marshal_require(m, plan_check(plan, &error)))
		topology_reroute(plan);
}
