/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan's switches and nodes, and the cables between them. */
#ifndef HW_MODEL_SIM_NETWORK_H
#define HW_MODEL_SIM_NETWORK_H

#include "sim/node.h"
#include "switch/switch.h"

struct network_switch {
	struct station station;
	struct alarm alarm;
	struct medium *medium;
	struct eth_switch *model;
	struct lane *lanes;	/* one that leaves each port; lane->to is NULL without a cable */
};

struct network {
	struct plan *plan;
	struct network_switch *switches;
	struct node *nodes;
	struct alarm convergence;
	struct medium medium;
};

/* Takes over @plan. The links are down, and the nodes' drivers not started. */
void network_init(struct network *network, struct plan *plan);
void network_free(struct network *network);

void network_start(struct network *network);
/* The port has a cable. Its link stays down while either end is shut. */
void network_set_link(struct network *network, struct plan_place place, bool up);
/* Applies lines of the plan that are known to be good. */
void network_change(struct network *network, const char *lines);

/* The port's peer is a host. */
struct node *network_node_at(const struct network *network, struct plan_place place);
/* The one that leaves the port. */
struct lane *network_lane(const struct network *network, struct plan_place place);

#endif /* HW_MODEL_SIM_NETWORK_H */
