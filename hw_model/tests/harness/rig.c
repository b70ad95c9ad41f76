// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs two nodes in virtual time. */
#include "rig.h"

#define START_NS	1000000000ULL
#define MAX_STEPS	1000000

static struct node nodes[2];
static uint64_t clock_ns;

struct node *const near = &nodes[0], *const far = &nodes[1];

int rig_start(void **state)
{
	(void)state;
	clock_ns = START_NS;
	drv_probe(near, &clock_ns, 1);
	drv_probe(far, &clock_ns, 2);
	near->attr.sq_psn = NEAR_FIRST_PSN;
	near->attr.rq_psn = FAR_FIRST_PSN;
	far->attr.sq_psn = FAR_FIRST_PSN;
	far->attr.rq_psn = NEAR_FIRST_PSN;
	return 0;
}

int rig_stop(void **state)
{
	unsigned long strays = near->host.memory.strays + far->host.memory.strays;

	(void)state;
	host_stop(&near->host);
	host_stop(&far->host);
	assert_int_equal(strays, 0);
	return 0;
}

uint64_t rig_now(void)
{
	return clock_ns;
}

static bool step_toward(struct host *from, struct host *to)
{
	bool busy = host_step(from);
	struct sent_frame *frame;

	while ((frame = link_arrival(&from->out))) {
		host_receive(to, frame->bytes, frame->len);
		free(frame);
		busy = true;
	}
	return busy;
}

bool rig_step(void)
{
	bool busy = step_toward(&near->host, &far->host);

	return step_toward(&far->host, &near->host) || busy;
}

void rig_settle(void)
{
	for (unsigned int steps = 0; rig_step(); steps++)
		require(steps < MAX_STEPS);
}

void rig_wait(uint64_t ns)
{
	uint64_t end = clock_ns + ns;

	rig_settle();
	while (clock_ns < end) {
		clock_ns = end;
		for (size_t i = 0; i < COUNT_OF(nodes); i++)
			if (nodes[i].host.deadline < clock_ns)
				clock_ns = nodes[i].host.deadline;
		rig_settle();
	}
}

void rig_use_gid(enum drv_gid index)
{
	near->attr.av.sgid_index = index;
	far->attr.av.sgid_index = index;
}

void rig_use_mtu(uint8_t log_mtu)
{
	near->attr.log_mtu = log_mtu;
	far->attr.log_mtu = log_mtu;
}

static void connect_to(struct drv_qp *qp, const struct drv_qp *peer)
{
	drv_aim(qp, peer->node, peer->qpn);
	qp->attr.rq_psn = peer->attr.sq_psn;
	qp->remote_addr = peer->mr->addr;
	qp->rkey = peer->mr->key;
	if (qp->type == RNIC_QP_XRC_INITIATOR)
		qp->remote_srqn = peer->rq->id;
	drv_raise(qp, RNIC_QPS_RTS);
}

struct pair rig_connect(struct drv_qp *a, struct drv_qp *b)
{
	connect_to(a, b);
	connect_to(b, a);
	return (struct pair){ a, b };
}

struct pair rig_pair(uint8_t type)
{
	uint8_t other = type == RNIC_QP_XRC_INITIATOR ? RNIC_QP_XRC_TARGET : type;

	return rig_connect(drv_create_qp(near, type), drv_create_qp(far, other));
}
