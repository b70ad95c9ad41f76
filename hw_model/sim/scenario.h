/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A network and what happens in it. `roce-lab sim` writes the plan (switch/plan.h)
 * and a script of these lines. Times are in nanoseconds, and numbers are decimal.
 *
 *   run DURATION SAMPLE MEASURE_FROM MTU	comes first
 *   nic NODE NAME INDEX VALUE			stages a register: see dcb.c
 *   commit NODE
 *   flow NAME FROM TO write|read|send DSCP TIMEOUT RETRIES LABEL MESSAGE DEPTH SIZE START STOP
 *   at TIME receive NODE MBPS			the events are in order of time
 *   at TIME link SWITCH PORT 0|1
 *   at TIME change				by the "set" lines that follow
 */
#ifndef HW_MODEL_SIM_SCENARIO_H
#define HW_MODEL_SIM_SCENARIO_H

#include "sim/flow.h"
#include "sim/network.h"

enum event_kind { EVENT_RECEIVE, EVENT_LINK, EVENT_CHANGE };

struct event {
	uint64_t at_ns;
	enum event_kind kind;
	unsigned int line;
	struct node *node;
	struct plan_place place;
	uint32_t value;
	char *change;
};

struct scenario {
	uint64_t duration_ns, sample_ns, measure_from_ns;
	struct flow *flows;
	size_t flow_count;
	struct event *events;
	size_t event_count, next_event;
	struct alarm event_alarm;
	struct network network;
};

struct scenario_error {
	bool in_script;		/* otherwise in the plan */
	struct plan_error fault;
};

/* Returns it at time 0, ready to run; or NULL. */
struct scenario *scenario_create(const char *plan, const char *script,
				 struct scenario_error *error);
void scenario_free(struct scenario *scenario);

static inline struct agenda *scenario_agenda(struct scenario *scenario)
{
	return &scenario->network.medium.agenda;
}

/* Fills in all but the network, which exists. */
bool script_read(struct scenario *scenario, const char *script, struct plan_error *error);

#endif /* HW_MODEL_SIM_SCENARIO_H */
