/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A NIC with its host, on a cable. */
#ifndef HW_MODEL_SIM_NODE_H
#define HW_MODEL_SIM_NODE_H

#include "sim/host.h"
#include "sim/lane.h"

struct node {
	struct station station;
	struct alarm alarm;
	uint64_t deadline_ns;	/* what the NIC asked for last, by its own clock */
	uint64_t slowness;	/* of that clock, in parts of 2^32 */
	struct lane lane;
	struct sim_host host;
	uint32_t completions;	/* that its flows can have at once */
	/* Frames that stop a priority. The NIC's own counter includes those that free it. */
	uint64_t pauses_sent[RNIC_PRIORITIES];
};

/* Its lane is set up already. @seed decides how exact its clock is. */
void node_init(struct node *node, const uint8_t mac[6], const struct line *line, uint64_t seed);
void node_free(struct node *node);
/* Lets the NIC and the driver do all that they can now. Follows every use of either. */
void node_run(struct node *node);

#endif /* HW_MODEL_SIM_NODE_H */
