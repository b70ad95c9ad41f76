// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "sim/fatal.h"
#include "sim/network.h"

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

	switch_receive(sw->model, port, frame, len);
	run_switch(&sw->alarm);
}

static void set_link(struct station *station, uint32_t port, bool up)
{
	struct network_switch *sw = container_of(station, struct network_switch, station);

	switch_set_link(sw->model, port, up);
	run_switch(&sw->alarm);
}

static const struct plan_port *planned(const struct network *network, struct plan_place place)
{
	return &network->plan->switches[place.sw].ports[place.port];
}

static struct lane *lane_from(const struct network *network, struct plan_place place)
{
	return &network->switches[place.sw].lanes[place.port];
}

/* Lays a lane like the cable at @place. */
static void lay(struct network *network, struct lane *lane, struct plan_place place,
		struct station *to, uint32_t to_port)
{
	lane_init(lane, &network->medium, plan_line(network->plan, place.sw, place.port),
		  planned(network, place)->settings.delay_ns);
	lane->to = to;
	lane->to_port = to_port;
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
		const struct plan_port *port = planned(network, place);

		if (port->peer == PLAN_PEER_SWITCH)
			lay(network, &sw->lanes[place.port], place,
			    &network->switches[port->far.sw].station, port->far.port);
	}
}

static void add_node(struct network *network, unsigned int index)
{
	const struct plan_host *host = &network->plan->hosts[index];
	struct node *node = &network->nodes[index];
	struct plan_place place = host->place;

	lay(network, &node->lane, place, &network->switches[place.sw].station, place.port);
	lay(network, lane_from(network, place), place, &node->station, 0);
	node_init(node, host->mac);
}

void network_init(struct network *network, struct plan *plan)
{
	network->plan = plan;
	network->switches = must_allocate(plan->switch_count, sizeof(*network->switches));
	network->nodes = must_allocate(plan->host_count, sizeof(*network->nodes));
	medium_init(&network->medium);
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

void network_start(struct network *network)
{
	const struct plan *plan = network->plan;

	for (unsigned int i = 0; i < plan->host_count; i++) {
		struct node *node = &network->nodes[i];

		driver_start(&node->driver, plan->hosts[i].mac, FIRST_ADDRESS + i,
			     node->completions);
	}
	for (unsigned int i = 0; i < plan->switch_count; i++) {
		struct network_switch *sw = &network->switches[i];

		for (unsigned int port = 0; port < plan->switches[i].port_count; port++)
			if (sw->lanes[port].to)
				set_link(&sw->station, port, true);
	}
}

struct node *network_node_at(const struct network *network, struct plan_place place)
{
	return container_of(lane_from(network, place)->to, struct node, station);
}

void network_set_link(struct network *network, struct plan_place place, bool up)
{
	const struct plan_port *port = planned(network, place);
	struct lane *lanes[] = {
		lane_from(network, place),
		port->peer == PLAN_PEER_HOST ? &network_node_at(network, place)->lane :
					       lane_from(network, port->far),
	};

	for (size_t i = 0; i < ARRAY_SIZE(lanes); i++)
		lanes[i]->to->set_link(lanes[i]->to, lanes[i]->to_port, up);
	for (size_t i = 0; i < ARRAY_SIZE(lanes) && !up; i++)
		lane_cut(lanes[i]);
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
}

uint64_t network_cut_frames(const struct network *network)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < network->plan->host_count; i++)
		sum += network->nodes[i].lane.cut_frames;
	for (unsigned int i = 0; i < network->plan->switch_count; i++)
		for (unsigned int port = 0; port < network->plan->switches[i].port_count; port++)
			sum += network->switches[i].lanes[port].cut_frames;
	return sum;
}
