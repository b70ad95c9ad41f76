// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "switch/buffer.h"
#include "switch/egress.h"
#include "switch/forward.h"
#include "switch/ingress.h"
#include "switch/lacp.h"
#include "switch/lag.h"
#include "switch/lldp.h"
#include "switch/pfc.h"
#include "util/random.h"

static uint8_t priority_or_none(uint32_t setting)
{
	return setting == SETTING_WORD ? DCB_NO_PRIORITY : setting;
}

static void configure_classifier(struct classifier *rules, const struct port_settings *settings)
{
	rules->trust_dscp = settings->trust != TRUST_PCP && settings->trust != TRUST_NONE;
	rules->trust_pcp = settings->trust != TRUST_DSCP && settings->trust != TRUST_NONE;
	rules->pcp_first = settings->trust == TRUST_PCP_DSCP;
	for (unsigned int dscp = 0; dscp < DCB_DSCP_VALUES; dscp++)
		rules->by_dscp[dscp] = priority_or_none(settings->dscp_priority[dscp]);
	for (unsigned int pcp = 0; pcp < DCB_PCP_VALUES; pcp++)
		rules->by_pcp[pcp] = settings->pcp_priority[pcp % DCB_PRIORITIES];
	rules->roce_v1 = priority_or_none(settings->roce_priority);
	rules->roce_v2 = rules->roce_v1;
}

static void restart_port(struct eth_switch *sw, struct switch_port *port)
{
	bool was_up = port->up;

	port->up = port->has_link && port->enabled;
	if (!port->up)
		for_each_priority(priority, port->queued)
			buffer_flush(sw, port, priority, SWITCH_DROP_LINK_DOWN);
	pfc_configure(sw, port);
	lldp_restart(sw, port);
	lacp_configure(sw, port, port->up && !was_up);
	port_wake(sw, port);
}

static void use_rules(struct switch_port *port, const struct port_rules *rules)
{
	port->settings = &rules->settings;
	port->classifier = &rules->classifier;
}

static void share_rules(struct eth_switch *sw)
{
	const struct port_rules *shared = sw->rules;

	for (unsigned int i = 0; i < sw->port_count; i++) {
		if (memcmp(&sw->rules[i].settings, &shared->settings, sizeof(shared->settings)) != 0)
			shared = &sw->rules[i];
		use_rules(&sw->ports[i], shared);
	}
}

void switch_configure(struct eth_switch *sw, const struct plan *plan)
{
	const struct plan_switch *wanted = &plan->switches[sw->index];
	bool changed = memcmp(&sw->settings, &wanted->settings, sizeof(sw->settings));
	bool revised = sw->revision != wanted->revision;

	sw->now = sw->ops->now_ns(sw->host);
	sw->revision = wanted->revision;
	sw->settings = wanted->settings;
	sw->addresses.age_ns = sw->settings.mac_age_ms * NS_PER_MS;

	for (unsigned int i = 0; revised && i < sw->port_count; i++)
		use_rules(&sw->ports[i], &sw->rules[i]);
	for (unsigned int i = 0; i < sw->port_count; i++) {
		const struct port_settings *settings = &wanted->ports[i].settings;
		bool enabled = plan_port_enabled(plan, &wanted->ports[i]);
		struct switch_port *port = &sw->ports[i];
		struct ets_config ets;

		if (!changed && port->enabled == enabled &&
		    !(revised && memcmp(port->settings, settings, sizeof(*settings)) != 0))
			continue;
		ets = port_settings_ets(settings);
		port->enabled = enabled;
		sw->rules[i].settings = *settings;
		configure_classifier(&sw->rules[i].classifier, settings);
		rnic_ets_configure(&port->ets, &ets);
		restart_port(sw, port);
	}
	if (revised)
		share_rules(sw);
}

void switch_reroute(struct eth_switch *sw, const struct plan *plan)
{
	for (unsigned int i = 0; i < sw->port_count; i++)
		sw->ports[i].floods = plan->switches[sw->index].ports[i].floods;
	addresses_reroute(&sw->addresses);
}

static void init_port(struct eth_switch *sw, const struct plan *plan, unsigned int number)
{
	const struct plan_place place = { sw->index, number };
	const struct plan_port *planned = plan_port_at(plan, place);
	struct switch_port *port = &sw->ports[number];

	*port = (struct switch_port){
		.number = number,
		.host = planned->host,
		.to_switch = planned->peer == PLAN_PEER_SWITCH,
		.line = plan_line(plan, place),
	};
	use_rules(port, &sw->rules[number]);
	plan_port_mac(place, port->mac);
	list_init(&port->ready);
}

struct eth_switch *switch_create(const struct switch_host_ops *ops, void *host, struct plan *plan,
				 unsigned int index)
{
	const struct plan_switch *planned = &plan->switches[index];
	uint32_t learned = ops->planned_hosts_only ? 1 : planned->settings.mac_table;
	struct eth_switch *sw = calloc(1, sizeof(*sw));

	if (!sw)
		return NULL;
	sw->ops = ops;
	sw->host = host;
	sw->plan = plan;
	sw->index = index;
	sw->revision = ~planned->revision;
	sw->routes = plan->settings.routed;
	plan_router_mac(index, sw->mac);
	memcpy(sw->name, planned->name, sizeof(sw->name));
	/* Switches that hashed alike would send the flows of one uplink all the same way. */
	sw->random = random_mix(random_mix(plan->seed) + index);
	sw->flow_salt = random_next(&sw->random);
	sw->contention = random_mix(~sw->flow_salt);
	list_init(&sw->ready);

	sw->ports = calloc(planned->port_count, sizeof(*sw->ports));
	sw->rules = calloc(planned->port_count, sizeof(*sw->rules));
	sw->priorities = calloc(planned->port_count, DCB_PRIORITIES * sizeof(*sw->priorities));
	sw->port_timers = calloc(planned->port_count, sizeof(*sw->port_timers));
	sw->targets = calloc(planned->port_count, sizeof(*sw->targets));
	if (!sw->ports || !sw->rules || !sw->priorities || !sw->port_timers || !sw->targets ||
	    !addresses_init(&sw->addresses, plan, index, learned, random_next(&sw->random)) ||
	    (sw->routes && !neighbours_init(&sw->neighbours, planned->settings.mac_table))) {
		switch_destroy(sw);
		return NULL;
	}
	sw->port_count = planned->port_count;
	for (unsigned int i = 0; i < sw->port_count; i++)
		init_port(sw, plan, i);
	switch_configure(sw, plan);
	switch_reroute(sw, plan);
	return sw;
}

void switch_destroy(struct eth_switch *sw)
{
	if (!sw)
		return;
	for (struct switch_port *port = sw->ports; port < sw->ports + sw->port_count; port++)
		while (port->queued)
			buffer_release(sw, port, __builtin_ctz(port->queued));
	addresses_free(&sw->addresses);
	neighbours_free(&sw->neighbours);
	free(sw->targets);
	free(sw->port_timers);
	free(sw->priorities);
	free(sw->rules);
	free(sw->ports);
	free(sw);
}

void switch_set_line(struct eth_switch *sw, unsigned int port, const struct line *line)
{
	sw->ports[port].line = *line;
}

void switch_set_link(struct eth_switch *sw, unsigned int port, bool up)
{
	if (sw->ports[port].has_link == up)
		return;
	sw->now = sw->ops->now_ns(sw->host);
	sw->ports[port].has_link = up;
	restart_port(sw, &sw->ports[port]);
}

void switch_wake_port(struct eth_switch *sw, unsigned int port)
{
	port_wake(sw, &sw->ports[port]);
}

bool switch_receive(struct eth_switch *sw, unsigned int port, const uint8_t *frame, size_t len)
{
	sw->now = sw->ops->now_ns(sw->host);
	sw->out_of_memory = false;
	ingress_receive(sw, &sw->ports[port], frame, len);
	return !sw->out_of_memory;
}

uint64_t switch_run(struct eth_switch *sw)
{
	sw->now = sw->ops->now_ns(sw->host);
	return egress_run(sw);
}

void switch_prolong_pauses(struct eth_switch *sw, unsigned int port, uint64_t ns)
{
	pfc_prolong(sw, &sw->ports[port], ns);
}

uint64_t switch_refresh_pause(struct eth_switch *sw, unsigned int port)
{
	sw->now = sw->ops->now_ns(sw->host);
	return egress_refresh_pause(sw, &sw->ports[port]);
}

void switch_expire_pause(struct eth_switch *sw, unsigned int port)
{
	sw->ports[port].pauses.refresh_ns = 0;
}

bool switch_port_up(const struct eth_switch *sw, unsigned int port)
{
	return sw->ports[port].up;
}

uint8_t switch_priorities_used(const struct eth_switch *sw)
{
	return sw->priorities_used;
}

unsigned int switch_next_port(struct eth_switch *sw, unsigned int from, unsigned int host,
			      const uint8_t *frame, size_t len)
{
	struct arrival in = forward_classify(&sw->ports[from], frame, len);
	const struct switch_port *to;

	in.routed = sw->routes;
	to = forward_choose(sw, &in, addresses_to_host(&sw->addresses, host));
	return to && to->up ? to->number : PLAN_NOWHERE;
}

void switch_read_counters(const struct eth_switch *sw, unsigned int port, unsigned int priority,
			  struct switch_counters *counters)
{
	const struct port_priority *prio = priority_at(sw, &sw->ports[port], priority);
	const struct line *line = &sw->ports[port].line;
	uint64_t now = sw->ops->now_ns(sw->host);

	*counters = prio->counters;
	counters->rx_pause_ns = rnic_pause_clock_total_ns(&prio->stopped, line, now) -
				prio->counters.rx_pause_ns;
	counters->tx_pause_ns = rnic_pause_clock_total_ns(&prio->peer_stopped, line, now) -
				prio->counters.tx_pause_ns;
}

struct switch_memory switch_read_memory(const struct eth_switch *sw)
{
	return buffer_memory(sw);
}

struct switch_lag switch_read_lag(const struct eth_switch *sw, unsigned int port)
{
	return lag_describe(sw, &sw->ports[port]);
}

const struct neighbours *switch_neighbours(const struct eth_switch *sw)
{
	return &sw->neighbours;
}

static void clear_priority(struct port_priority *prio, const struct line *line, uint64_t now)
{
	const struct switch_counters old = prio->counters;

	prio->counters = (struct switch_counters){
		/* The clocks go on, so these keep what to take off their readings. */
		.rx_pause_ns = rnic_pause_clock_total_ns(&prio->stopped, line, now),
		.tx_pause_ns = rnic_pause_clock_total_ns(&prio->peer_stopped, line, now),
		.queue_bytes = old.queue_bytes,
		.queue_peak = old.queue_bytes,
		.ingress_bytes = old.ingress_bytes,
		.ingress_peak = old.ingress_bytes,
		.headroom_bytes = old.headroom_bytes,
		.headroom_peak = old.headroom_bytes,
	};
}

void switch_clear_counters(struct eth_switch *sw)
{
	uint64_t now = sw->ops->now_ns(sw->host);

	sw->held_peak = sw->held_bytes;
	for (struct switch_port *port = sw->ports; port < sw->ports + sw->port_count; port++)
		for_each_priority(priority, sw->priorities_used)
			clear_priority(priority_at(sw, port, priority), &port->line, now);
}
