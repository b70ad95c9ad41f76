// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "sim/fatal.h"
#include "sim/network.h"
#include "switch/convergence.h"
#include "util/random.h"

/* 198.18.0.1, in the range that is set aside for benchmarks */
#define FIRST_ADDRESS	0xc6120001U

static uint64_t op_now_ns(void *host)
{
	return ((struct network_switch *)host)->medium->agenda.now;
}

static void op_send_frame(void *host, unsigned int port, const uint8_t *frame, size_t len)
{
	lane_send(&((struct network_switch *)host)->lanes[port], frame, len);
}

static const struct switch_host_ops ops = { .now_ns = op_now_ns, .send_frame = op_send_frame };

static void run_switch(struct alarm *alarm)
{
	struct network_switch *sw = container_of(alarm, struct network_switch, alarm);

	alarm_set(&sw->medium->agenda, alarm, switch_run(sw->model));
}

static void receive(struct station *station, uint32_t port, const uint8_t *frame, size_t len)
{
	struct network_switch *sw = container_of(station, struct network_switch, station);

	if (!switch_receive(sw->model, port, frame, len))
		out_of_memory();
	run_switch(&sw->alarm);
}

static void set_link(struct station *station, uint32_t port, bool up)
{
	struct network_switch *sw = container_of(station, struct network_switch, station);

	switch_set_link(sw->model, port, up);
	run_switch(&sw->alarm);
}

static void converge(struct alarm *alarm)
{
	struct network *network = container_of(alarm, struct network, convergence);
	struct agenda *agenda = &network->medium.agenda;
	struct eth_switch *switches[PLAN_MAX_SWITCHES];

	for (unsigned int i = 0; i < network->plan->switch_count; i++)
		switches[i] = network->switches[i].model;
	alarm_set(agenda, alarm, convergence_run(network->plan, switches, agenda->now));
}

struct lane *network_lane(const struct network *network, struct plan_place place)
{
	return &network->switches[place.sw].lanes[place.port];
}

static void lay_to_switch(struct network *network, struct lane *lane, struct plan_place to)
{
	lane_init(lane, &network->medium, plan_line(network->plan, to),
		  plan_ingress_ns(network->plan, to));
	lane->to = &network->switches[to.sw].station;
	lane->to_port = to.port;
}

static void add_switch(struct network *network, unsigned int index)
{
	unsigned int ports = network->plan->switches[index].port_count;
	struct network_switch *sw = &network->switches[index];

	sw->station = (struct station){ receive, set_link };
	sw->medium = &network->medium;
	alarm_init(&sw->alarm, run_switch);
	sw->lanes = must_allocate(ports, sizeof(*sw->lanes));
	sw->model = must_have(switch_create(&ops, sw, network->plan, index));
	for (struct plan_place place = { index, 0 }; place.port < ports; place.port++) {
		const struct plan_port *port = plan_port_at(network->plan, place);

		if (port->peer == PLAN_PEER_SWITCH)
			lay_to_switch(network, &sw->lanes[place.port], port->far);
	}
}

static void add_node(struct network *network, unsigned int index)
{
	const struct plan_host *host = &network->plan->hosts[index];
	struct node *node = &network->nodes[index];
	struct lane *to_node = network_lane(network, host->place);
	struct line line = plan_host_line(network->plan, host->place);

	lay_to_switch(network, &node->lane, host->place);
	lane_init(to_node, &network->medium, line,
		  plan_port_at(network->plan, host->place)->settings.delay_ns);
	to_node->to = &node->station;
	node_init(node, host->mac, &line,
		  random_mix(random_mix(~network->plan->seed) + index));
}

void network_init(struct network *network, struct plan *plan)
{
	network->plan = plan;
	network->switches = must_allocate(plan->switch_count, sizeof(*network->switches));
	network->nodes = must_allocate(plan->host_count, sizeof(*network->nodes));
	medium_init(&network->medium);
	alarm_init(&network->convergence, converge);
	for (unsigned int i = 0; i < plan->switch_count; i++)
		add_switch(network, i);
	for (unsigned int i = 0; i < plan->host_count; i++)
		add_node(network, i);
}

void network_free(struct network *network)
{
	for (unsigned int i = 0; i < network->plan->host_count; i++)
		node_free(&network->nodes[i]);
	for (unsigned int i = 0; i < network->plan->switch_count; i++) {
		struct network_switch *sw = &network->switches[i];

		for (unsigned int port = 0; port < network->plan->switches[i].port_count; port++)
			lane_cut(&sw->lanes[port]);
		switch_destroy(sw->model);
		free(sw->lanes);
	}
	medium_free(&network->medium);
	free(network->switches);
	free(network->nodes);
	plan_free(network->plan);
}

struct node *network_node_at(const struct network *network, struct plan_place place)
{
	return container_of(network_lane(network, place)->to, struct node, station);
}

/* Brings both ends of a port's cable in line with its plug and its settings. */
static void follow_link(struct network *network, struct plan_place place)
{
	const struct plan_port *port = plan_port_at(network->plan, place);
	struct lane *lanes[] = {
		network_lane(network, place),
		port->peer == PLAN_PEER_HOST ? &network_node_at(network, place)->lane :
					       network_lane(network, port->far),
	};
	bool up = !lanes[0]->pulled && plan_port_enabled(network->plan, port);

	if (up == lanes[0]->up)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(lanes); i++) {
		lanes[i]->up = up;
		lanes[i]->to->set_link(lanes[i]->to, lanes[i]->to_port, up);
	}
	for (size_t i = 0; i < ARRAY_SIZE(lanes) && !up; i++)
		lane_cut(lanes[i]);
	if (port->peer == PLAN_PEER_SWITCH)
		alarm_set(&network->medium.agenda, &network->convergence, 0);
}

static void follow_links(struct network *network)
{
	const struct plan *plan = network->plan;

	for (struct plan_place place = {}; place.sw < plan->switch_count; place.sw++)
		for (place.port = 0; place.port < plan->switches[place.sw].port_count; place.port++)
			if (plan_port_at(plan, place)->peer != PLAN_PEER_NONE)
				follow_link(network, place);
}

void network_start(struct network *network)
{
	const struct plan *plan = network->plan;

	for (unsigned int i = 0; i < plan->host_count; i++) {
		struct node *node = &network->nodes[i];

		sim_host_start(&node->host, plan->hosts[i].mac, FIRST_ADDRESS + i,
			       node->completions);
		nic_set_link(node->host.nic, false);
	}
	follow_links(network);
}

void network_set_link(struct network *network, struct plan_place place, bool up)
{
	const struct plan_port *port = plan_port_at(network->plan, place);

	network_lane(network, place)->pulled = !up;
	if (port->peer == PLAN_PEER_SWITCH)
		network_lane(network, port->far)->pulled = !up;
	follow_link(network, place);
}

void network_change(struct network *network, const char *lines)
{
	struct plan_error error;

	if (!plan_change(network->plan, lines, &error))
		fatal("%s", error.text);
	for (unsigned int i = 0; i < network->plan->switch_count; i++) {
		switch_configure(network->switches[i].model, network->plan);
		run_switch(&network->switches[i].alarm);
	}
	follow_links(network);
}
