// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "sim/fatal.h"
#include "sim/scenario.h"

static void await_event(struct scenario *scenario)
{
	if (scenario->next_event < scenario->event_count)
		alarm_set(scenario_agenda(scenario), &scenario->event_alarm,
			  scenario->events[scenario->next_event].at_ns);
}

static void apply(struct scenario *scenario, const struct event *event)
{
	switch (event->kind) {
	case EVENT_RECEIVE:
		nic_set_receive_rate(event->node->host.nic, event->value);
		node_run(event->node);
		break;
	case EVENT_LINK:
		network_set_link(&scenario->network, event->place, event->value);
		break;
	case EVENT_CHANGE:
		network_change(&scenario->network, event->change);
		break;
	}
}

static void happen(struct alarm *alarm)
{
	struct scenario *scenario = container_of(alarm, struct scenario, event_alarm);

	while (scenario->next_event < scenario->event_count &&
	       scenario->events[scenario->next_event].at_ns <= scenario_agenda(scenario)->now)
		apply(scenario, &scenario->events[scenario->next_event++]);
	await_event(scenario);
}

/* Tries them on a copy of the plan, so that a long run does not end in a refusal. */
static bool changes_valid(const struct scenario *scenario, const char *text,
			  struct plan_error *error)
{
	struct plan *plan = NULL;
	bool valid = true;

	for (size_t i = 0; i < scenario->event_count && valid; i++) {
		const struct event *event = &scenario->events[i];

		if (event->kind != EVENT_CHANGE)
			continue;
		if (!plan)
			plan = must_have(plan_parse(text, error));
		valid = plan_change(plan, event->change, error);
		if (!valid)
			error->line += event->line;
	}
	if (plan)
		plan_free(plan);
	return valid;
}

static void start(struct scenario *scenario)
{
	struct network *network = &scenario->network;

	alarm_init(&scenario->event_alarm, happen);
	await_event(scenario);
	for (size_t i = 0; i < scenario->flow_count; i++)
		flow_reserve(&scenario->flows[i]);
	network_start(network);
	for (size_t i = 0; i < scenario->flow_count; i++)
		flow_connect(&scenario->flows[i]);
	for (unsigned int i = 0; i < network->plan->host_count; i++)
		node_run(&network->nodes[i]);
}

struct scenario *scenario_create(const char *plan, const char *script, struct scenario_error *error)
{
	struct plan *parsed = plan_parse(plan, &error->fault);
	struct scenario *scenario;

	error->in_script = parsed;
	if (!parsed)
		return NULL;
	scenario = must_allocate(1, sizeof(*scenario));
	network_init(&scenario->network, parsed);
	if (!script_read(scenario, script, &error->fault) ||
	    !changes_valid(scenario, plan, &error->fault)) {
		scenario_free(scenario);
		return NULL;
	}
	start(scenario);
	return scenario;
}

void scenario_free(struct scenario *scenario)
{
	network_free(&scenario->network);
	for (size_t i = 0; i < scenario->event_count; i++)
		free(scenario->events[i].change);
	free(scenario->events);
	free(scenario->flows);
	free(scenario);
}
