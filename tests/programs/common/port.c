// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "check.h"
#include "pattern.h"
#include "port.h"

const char *setting(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		FAIL("%s is not set", name);
	return value;
}

static struct ibv_context *open_device(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;

	CHECK(devices);
	for (struct ibv_device **device = devices; *device && !context; device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			context = ibv_open_device(*device);
	if (!context)
		FAIL("cannot open the RDMA device %s", name);
	ibv_free_device_list(devices);
	return context;
}

void port_open(struct port *port)
{
	struct ibv_device_attr_ex device;
	struct ibv_port_attr attr;

	port->context = open_device(setting("ROCE_DEV"));
	port->gid_index = (int)parse_number(setting("ROCE_GID"));
	port->pd = ibv_alloc_pd(port->context);
	CHECK(port->pd);
	CHECK_OK(ibv_query_device_ex(port->context, NULL, &device));
	port->limits = device.orig_attr;
	port->flush_right = device.device_cap_flags_ex & IB_UVERBS_DEVICE_FLUSH_GLOBAL ?
			    IBV_ACCESS_FLUSH_GLOBAL : 0;
	CHECK_OK(ibv_query_gid(port->context, PORT_NUMBER, port->gid_index, &port->gid));
	CHECK_OK(ibv_query_port(port->context, PORT_NUMBER, &attr));
	port->mtu = attr.active_mtu;
}

/* Returns a new region, filled with GUARD. */
struct ibv_mr *port_register(const struct port *port, size_t length, int access)
{
	void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	struct ibv_mr *mr;

	CHECK(memory != MAP_FAILED);
	memset(memory, GUARD, length);
	mr = ibv_reg_mr(port->pd, memory, length, access);
	CHECK(mr);
	return mr;
}

struct ibv_qp_attr port_path(const struct port *port, const union ibv_gid *gid, uint32_t qpn)
{
	return (struct ibv_qp_attr){
		.port_num = PORT_NUMBER,
		.qp_access_flags = REMOTE_ACCESS,
		.qkey = TEST_QKEY,
		.path_mtu = port->mtu,
		.dest_qp_num = qpn,
		.rq_psn = FIRST_PSN,
		.sq_psn = FIRST_PSN,
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 14,	/* 1.28 ms */
		.timeout = 17,		/* 0.5 s: eight of them outlast a stalled peer */
		.retry_cnt = 7,
		.rnr_retry = RETRY_FOREVER,
		.ah_attr = {
			.is_global = 1,
			.port_num = PORT_NUMBER,
			.grh = { .dgid = *gid, .sgid_index = port->gid_index, .hop_limit = 64 },
		},
	};
}

void qp_bring_up(struct ibv_qp *qp, struct ibv_qp_attr path, enum ibv_qp_state last)
{
	static const struct {
		enum ibv_qp_state state;
		int rc_mask;
		int ud_mask;
	} steps[] = {
		{ IBV_QPS_INIT, RC_INIT_MASK,
		  IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY },
		{ IBV_QPS_RTR, RC_RTR_MASK, IBV_QP_STATE },
		{ IBV_QPS_RTS, RC_RTS_MASK, IBV_QP_STATE | IBV_QP_SQ_PSN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps) && steps[i].state <= last; i++) {
		int mask = qp->qp_type == IBV_QPT_UD ? steps[i].ud_mask : steps[i].rc_mask;

		if (qp->qp_type == IBV_QPT_UC)
			mask &= ~RELIABILITY_MASK;
		path.qp_state = steps[i].state;
		CHECK_OK(ibv_modify_qp(qp, &path, mask));
	}
}

void qp_set_state(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	CHECK_OK(ibv_modify_qp(qp, &attr, IBV_QP_STATE));
}

struct ibv_qp_attr qp_query(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	CHECK_OK(ibv_query_qp(qp, &attr, IBV_QP_STATE | IBV_QP_CAP | IBV_QP_SQ_PSN, &init));
	return attr;
}

void wait_readable(int fd, const char *what)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	if (poll(&request, 1, PATIENCE_MS) != 1)
		FAIL("gave up waiting for %s", what);
}

struct ibv_cq *channel_wait(struct ibv_comp_channel *channel)
{
	struct ibv_cq *cq;
	void *context;

	wait_readable(channel->fd, "a completion event");
	CHECK_OK(ibv_get_cq_event(channel, &cq, &context));
	ibv_ack_cq_events(cq, 1);
	return cq;
}

struct ibv_wc cq_spin(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int polled;

	do
		polled = ibv_poll_cq(cq, 1, &wc);
	while (!polled);
	CHECK_EQ(polled, 1);
	return wc;
}

struct ibv_wc cq_wait(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int polled;

	for (int armed = 0; !(polled = ibv_poll_cq(cq, 1, &wc)); armed = !armed) {
		if (armed)
			channel_wait(cq->channel);
		else
			CHECK_OK(ibv_req_notify_cq(cq, 0));
	}
	CHECK_EQ(polled, 1);
	return wc;
}
