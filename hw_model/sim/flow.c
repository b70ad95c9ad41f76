// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>

#include "nic/card/card.h"
#include "sim/flow.h"
#include "wire/marks.h"

#define RNR_RETRY_FOREVER	7
#define RNR_WAIT_10_US		1

static bool reads(const struct flow *flow)
{
	return flow->spec.opcode == RNIC_WQE_READ;
}

static struct node *requesting_node(const struct flow *flow)
{
	return reads(flow) ? flow->spec.to : flow->spec.from;
}

static struct node *responding_node(const struct flow *flow)
{
	return reads(flow) ? flow->spec.from : flow->spec.to;
}

static uint32_t receives(const struct flow *flow)
{
	return flow->spec.opcode == RNIC_WQE_SEND ? flow->spec.depth : 0;
}

static struct event_queue *queue_of(const struct flow *flow)
{
	return &flow->spec.from->link.medium->events;
}

static const struct buffer *destination(const struct flow *flow)
{
	return reads(flow) ? &flow->requester.buffer : &flow->responder.buffer;
}

uint64_t flow_delivered(const struct flow *flow)
{
	return destination(flow)->written;
}

struct nic_rate flow_rate(const struct flow *flow)
{
	const struct sim_qp *source = reads(flow) ? &flow->responder : &flow->requester;
	struct nic_rate rate = {};

	rnic_card_query_rate(sim_qp_host(source)->card, sim_qp_number(source), &rate);
	return rate;
}

static void end(struct flow *flow, enum flow_state state, const char *failure)
{
	flow->state = state;
	flow->failure = failure;
	flow->end_ns = queue_of(flow)->now;
	event_schedule(queue_of(flow), &flow->timer, EVENT_NEVER);
}

void flow_check_data(struct flow *flow)
{
	if (flow->state == FLOW_FAILED)
		return;
	if (destination(flow)->corrupted ||
	    (flow->state == FLOW_FINISHED && flow_delivered(flow) != flow->spec.size))
		end(flow, FLOW_FAILED, "the data that arrived is not what was sent");
}

static void post_more(struct flow *flow)
{
	for (; flow->unposted && flow->outstanding < flow->spec.depth; flow->outstanding++) {
		uint32_t length = min_u64(flow->unposted, flow->spec.message);

		sim_qp_post_send(&flow->requester, &flow->responder, flow->spec.opcode, length);
		flow->unposted -= length;
	}
	if (!flow->outstanding)
		end(flow, FLOW_FINISHED, NULL);
}

static bool goes_on(struct flow *flow, const struct rnic_cqe *cqe)
{
	if (flow->state == FLOW_RUNNING && cqe->status != RNIC_WC_SUCCESS)
		end(flow, FLOW_FAILED, cqe->status == RNIC_WC_RETRY_EXC_ERR ?
		    "transport retry counter exceeded" : "a request completed with an error");
	return flow->state == FLOW_RUNNING;
}

static void complete_send(struct sim_qp *qp, const struct rnic_cqe *cqe)
{
	struct flow *flow = container_of(qp, struct flow, requester);

	flow->outstanding--;
	if (goes_on(flow, cqe))
		post_more(flow);
}

static void complete_receive(struct sim_qp *qp, const struct rnic_cqe *cqe)
{
	struct flow *flow = container_of(qp, struct flow, responder);

	if (goes_on(flow, cqe))
		sim_qp_post_receive(qp, flow->spec.message);
}

static void start_or_stop(struct event *timer)
{
	struct flow *flow = container_of(timer, struct flow, timer);

	if (flow->state == FLOW_WAITING) {
		flow->state = FLOW_RUNNING;
		event_schedule(queue_of(flow), timer, flow->spec.stop_ns);
		for (uint32_t i = 0; i < receives(flow); i++)
			sim_qp_post_receive(&flow->responder, flow->spec.message);
		post_more(flow);
	} else {
		end(flow, FLOW_STOPPED, NULL);
		sim_qp_reset(&flow->requester);
		sim_qp_reset(&flow->responder);
	}
	node_run(flow->spec.to);
	node_run(flow->spec.from);
}

void flow_reserve(const struct flow *flow)
{
	requesting_node(flow)->completions += flow->spec.depth;
	responding_node(flow)->completions += receives(flow);
}

void flow_connect(struct flow *flow)
{
	const struct flow_spec *spec = &flow->spec;
	struct rnic_qp_attr attr = {
		.timeout = spec->timeout,
		.retry_count = spec->retries,
		.rnr_retry = RNR_RETRY_FOREVER,
		.min_rnr_timer = RNR_WAIT_10_US,
		.max_rd_atomic = NIC_MAX_RD_ATOMIC,
		.max_dest_rd_atomic = NIC_MAX_RD_ATOMIC,
		.av.flow_label = htole32(spec->label),
		.av.traffic_class = spec->dscp << DSCP_SHIFT,
	};

	flow->requester.complete = complete_send;
	flow->responder.complete = complete_receive;
	sim_qp_create(&requesting_node(flow)->host, &flow->requester, spec->depth, 0,
		      spec->message);
	sim_qp_create(&responding_node(flow)->host, &flow->responder, 0, receives(flow),
		      spec->message);
	sim_qp_connect(&flow->requester, &flow->responder, attr);
	sim_qp_connect(&flow->responder, &flow->requester, attr);

	flow->unposted = spec->size;
	event_init(&flow->timer, start_or_stop);
	event_schedule(queue_of(flow), &flow->timer, spec->start_ns);
}
