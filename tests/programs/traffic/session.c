// SPDX-License-Identifier: GPL-2.0-only
/* Creates the verbs objects and connects them to the peer's. */
#include <stdlib.h>
#include <unistd.h>

#include "check.h"
#include "traffic.h"

static enum ibv_mtu choose_mtu(const struct session *session)
{
	if (!session->options->mtu)
		return session->port.mtu;
	for (enum ibv_mtu mtu = IBV_MTU_256; mtu <= IBV_MTU_4096; mtu++)
		if (mtu_bytes(mtu) == session->options->mtu)
			return mtu;
	FAIL("%u is not a path MTU", session->options->mtu);
}

static struct ibv_qp *create_qp(const struct session *session)
{
	const struct options *options = session->options;
	struct ibv_qp_init_attr init = {
		.qp_type = options->datagrams ? IBV_QPT_UD : IBV_QPT_RC,
		.send_cq = session->cq,
		.recv_cq = session->cq,
		.cap = {
			.max_send_wr = plan_messages_per_qp(options),
			.max_recv_wr = plan_messages_per_qp(options),
			.max_send_sge = options->sges,
			.max_recv_sge = options->sges + options->datagrams,
			.max_inline_data = MAX_INLINE,
		},
	};
	struct ibv_qp *qp = ibv_create_qp(session->port.pd, &init);

	CHECK(qp);
	return qp;
}

static void connect_qps(struct session *session)
{
	const struct options *options = session->options;
	struct ibv_qp_attr path = port_path(&session->port, &session->peer.gid, 0);
	uint32_t *qpns = allocate(options->qps, sizeof(*qpns));

	session->qps = allocate(options->qps, sizeof(struct ibv_qp *));
	session->peer_qpns = allocate(options->qps, sizeof(*qpns));
	for (size_t i = 0; i < options->qps; i++) {
		session->qps[i] = create_qp(session);
		qpns[i] = session->qps[i]->qp_num;
	}
	channel_swap(session->channel, qpns, session->peer_qpns, options->qps * sizeof(*qpns));
	free(qpns);

	path.path_mtu = session->mtu;
	if (options->ack_timeout)
		path.timeout = options->ack_timeout;
	for (size_t i = 0; i < options->qps; i++) {
		path.dest_qp_num = session->peer_qpns[i];
		qp_bring_up(session->qps[i], path, IBV_QPS_RTS);
	}
	if (options->datagrams) {
		session->ah = ibv_create_ah(session->port.pd, &path.ah_attr);
		CHECK(session->ah);
	}
}

void session_open(struct session *session, const struct options *options)
{
	size_t messages = plan_messages_per_qp(options) * options->qps;
	int channel = channel_open(options->server, TCP_PORT);
	struct port *port = &session->port;
	struct greeting greeting;

	*session = (struct session){ .options = options, .channel = channel };
	port_open(port);
	session->mtu = choose_mtu(session);
	session->cq = ibv_create_cq(port->context, (int)(2 * messages), NULL,
				    ibv_create_comp_channel(port->context), 0);
	CHECK(session->cq);
	session->requester_arena = port_register(port, plan_arena_bytes(options),
						 IBV_ACCESS_LOCAL_WRITE);
	session->responder_arena = port_register(port, plan_arena_bytes(options), FULL_ACCESS);
	session->headers = port_register(port, messages * GRH_BYTES, IBV_ACCESS_LOCAL_WRITE);

	greeting = (struct greeting){
		.gid = port->gid,
		.addr = (uintptr_t)session->responder_arena->addr,
		.rkey = session->responder_arena->rkey,
	};
	channel_swap(session->channel, &greeting, &session->peer, sizeof(greeting));
	connect_qps(session);
}

void session_close(struct session *session)
{
	struct ibv_comp_channel *events = session->cq->channel;

	for (size_t i = 0; i < session->options->qps; i++)
		CHECK_OK(ibv_destroy_qp(session->qps[i]));
	if (session->ah)
		CHECK_OK(ibv_destroy_ah(session->ah));
	CHECK_OK(ibv_dereg_mr(session->headers));
	CHECK_OK(ibv_dereg_mr(session->responder_arena));
	CHECK_OK(ibv_dereg_mr(session->requester_arena));
	CHECK_OK(ibv_destroy_cq(session->cq));
	CHECK_OK(ibv_destroy_comp_channel(events));
	CHECK_OK(ibv_dealloc_pd(session->port.pd));
	CHECK_OK(ibv_close_device(session->port.context));
	close(session->channel);
	free(session->peer_qpns);
	free(session->qps);
}

/* Waits for the peer, and tells whether both sides are @fine. */
bool session_barrier(const struct session *session, bool fine)
{
	uint8_t mine = fine, theirs;

	channel_swap(session->channel, &mine, &theirs, sizeof(mine));
	return mine && theirs;
}
