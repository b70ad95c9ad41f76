/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An application that keeps messages going over one RC connection. */
#ifndef HW_MODEL_SIM_FLOW_H
#define HW_MODEL_SIM_FLOW_H

#include "sim/node.h"

#define FLOW_NAME_SIZE	64
#define FLOW_MAX_DEPTH	1024

enum flow_state { FLOW_WAITING, FLOW_RUNNING, FLOW_FINISHED, FLOW_STOPPED, FLOW_FAILED };

struct flow_spec {
	char name[FLOW_NAME_SIZE];
	/* The data goes this way, so it is @to that asks for a READ. */
	struct node *from, *to;
	uint8_t opcode;
	uint8_t dscp;
	uint8_t timeout, retries;	/* as in verbs */
	uint32_t label;			/* gives the UDP source port, and so the path */
	uint32_t message, depth;
	uint64_t size;			/* UINT64_MAX for no end */
	uint64_t start_ns, stop_ns;
};

struct flow {
	struct flow_spec spec;
	struct sim_qp requester, responder;
	struct event timer;
	enum flow_state state;
	const char *failure;
	uint64_t end_ns;
	uint64_t unposted;	/* bytes */
	uint32_t outstanding;	/* messages */
};

/* Counts its completions into its nodes, before they start. */
void flow_reserve(const struct flow *flow);
void flow_connect(struct flow *flow);

/* Bytes that have reached the receiver's memory. */
uint64_t flow_delivered(const struct flow *flow);
struct nic_rate flow_rate(const struct flow *flow);
/* Fails it if what has arrived is not what was sent. */
void flow_check_data(struct flow *flow);

#endif /* HW_MODEL_SIM_FLOW_H */
