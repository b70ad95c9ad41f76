// SPDX-License-Identifier: GPL-2.0-only
/* What the cases build on: pairs of QPs, requests, and expectations. */
#include <limits.h>
#include <sched.h>
#include <stdio.h>

#include "cases.h"

struct ibv_cq *new_cq(int entries, struct ibv_comp_channel *channel)
{
	struct ibv_cq *cq;

	if (!channel)
		channel = ibv_create_comp_channel(port.context);
	CHECK(channel);
	cq = ibv_create_cq(port.context, entries, NULL, channel, 0);
	CHECK(cq);
	return cq;
}

struct ibv_qp_init_attr usual_init_attr(enum ibv_qp_type type, struct ibv_cq *cq)
{
	return (struct ibv_qp_init_attr){
		.qp_type = type,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = {
			.max_send_wr = QUEUE_DEPTH,
			.max_recv_wr = QUEUE_DEPTH,
			.max_send_sge = 2,
			.max_recv_sge = 2,
			.max_inline_data = MESSAGE_BYTES,
		},
	};
}

struct end new_end(enum ibv_qp_type type, struct ibv_cq *cq)
{
	struct end end = { .cq = cq ? cq : new_cq(4 * QUEUE_DEPTH, NULL) };
	struct ibv_qp_init_attr init = usual_init_attr(type, end.cq);

	end.qp = ibv_create_qp(port.pd, &init);
	CHECK(end.qp);
	end.cap = init.cap;
	end.mr = port_register(&port, BUFFER_BYTES, FULL_ACCESS);
	end.buffer = end.mr->addr;
	return end;
}

struct ibv_qp_attr path_to(const struct end *peer)
{
	return port_path(&port, &port.gid, peer->qp->qp_num);
}

struct pair new_pair(enum ibv_qp_type type)
{
	struct pair pair = { .a = new_end(type, NULL), .b = new_end(type, NULL) };

	random_fill(pair.a.buffer, BUFFER_BYTES, pair.a.qp->qp_num);
	if (type == IBV_QPT_UD) {
		struct ibv_qp_attr path = path_to(&pair.b);

		pair.ah = ibv_create_ah(port.pd, &path.ah_attr);
		CHECK(pair.ah);
	}
	return pair;
}

void connect_pair(const struct pair *pair)
{
	qp_bring_up(pair->a.qp, path_to(&pair->b), IBV_QPS_RTS);
	qp_bring_up(pair->b.qp, path_to(&pair->a), IBV_QPS_RTS);
}

struct pair connected_pair(enum ibv_qp_type type)
{
	struct pair pair = new_pair(type);

	connect_pair(&pair);
	return pair;
}

struct request new_request(const struct pair *pair, enum ibv_wr_opcode opcode, uint32_t length)
{
	struct request request = {
		.wr = { .opcode = opcode, .send_flags = IBV_SEND_SIGNALED, .num_sge = 1 },
		.sge = { (uintptr_t)pair->a.buffer, length, pair->a.mr->lkey },
	};

	if (pair->ah) {
		request.wr.wr.ud.ah = pair->ah;
		request.wr.wr.ud.remote_qpn = pair->b.qp->qp_num;
		request.wr.wr.ud.remote_qkey = TEST_QKEY;
	} else {
		request.wr.wr.rdma.remote_addr = (uintptr_t)pair->b.buffer;
		request.wr.wr.rdma.rkey = pair->b.mr->rkey;
	}
	return request;
}

/* Returns the errno, having checked that bad_wr is set exactly when there is one. */
int try_post(const struct end *end, struct request *request)
{
	struct ibv_send_wr *bad = NULL;
	int err;

	request->wr.sg_list = &request->sge;
	err = ibv_post_send(end->qp, &request->wr, &bad);
	CHECK(bad == (err ? &request->wr : NULL));
	return err;
}

void post(const struct pair *pair, enum ibv_wr_opcode opcode, uint64_t wr_id)
{
	struct request request = new_request(pair, opcode, MESSAGE_BYTES);

	request.wr.wr_id = wr_id;
	CHECK_OK(try_post(&pair->a, &request));
}

int try_receive(const struct end *end, struct ibv_sge sge, uint64_t wr_id)
{
	struct ibv_recv_wr *bad = NULL, wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1 };
	int err = ibv_post_recv(end->qp, &wr, &bad);

	CHECK(bad == (err ? &wr : NULL));
	return err;
}

struct ibv_sge whole_buffer(const struct end *end)
{
	return (struct ibv_sge){ (uintptr_t)end->buffer, BUFFER_BYTES, end->mr->lkey };
}

void post_receive(const struct end *end, uint64_t wr_id)
{
	CHECK_OK(try_receive(end, whole_buffer(end), wr_id));
}

struct ibv_wc expect_at(const char *file, int line, const struct end *end, uint64_t wr_id,
			enum ibv_wc_status status)
{
	struct ibv_wc wc = cq_wait(end->cq);

	if (wc.status != status || wc.wr_id != wr_id || wc.qp_num != end->qp->qp_num)
		fail_at(file, line, "QP %u, request %lu: %s; expected QP %u, request %lu: %s",
			wc.qp_num, wc.wr_id, ibv_wc_status_str(wc.status),
			end->qp->qp_num, wr_id, ibv_wc_status_str(status));
	return wc;
}

bool cq_is_empty(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	return ibv_poll_cq(cq, 1, &wc) == 0;
}

void expect_event(enum ibv_event_type type, const void *object)
{
	struct ibv_async_event event;

	wait_readable(port.context->async_fd, ibv_event_type_str(type));
	CHECK_OK(ibv_get_async_event(port.context, &event));
	if (event.event_type != type)
		FAIL("event: %s; expected: %s", ibv_event_type_str(event.event_type),
		     ibv_event_type_str(type));
	CHECK(object == (type == IBV_EVENT_CQ_ERR ? (void *)event.element.cq : event.element.qp));
	ibv_ack_async_event(&event);
}

void expect_working(const struct pair *pair)
{
	size_t header = pair->ah ? GRH_BYTES : 0;

	post_receive(&pair->b, 1001);
	post(pair, IBV_WR_SEND, 1002);
	CHECK_EQ(EXPECT(&pair->b, 1001, IBV_WC_SUCCESS).byte_len, header + MESSAGE_BYTES);
	EXPECT(&pair->a, 1002, IBV_WC_SUCCESS);
	CHECK(!memcmp(pair->b.buffer + header, pair->a.buffer, MESSAGE_BYTES));
	memset(pair->b.buffer, GUARD, header + MESSAGE_BYTES);
}

uint64_t read_counter(const char *name)
{
	char path[PATH_MAX], text[32];
	FILE *file;

	snprintf(path, sizeof(path), "%s/ports/%d/hw_counters/%s",
		 port.context->device->ibdev_path, PORT_NUMBER, name);
	file = fopen(path, "r");
	if (!file || !fgets(text, sizeof(text), file))
		FAIL("%s: %m", path);
	fclose(file);
	text[strcspn(text, "\n")] = '\0';
	return parse_number(text);
}

void await_counter(const char *name, uint64_t at_least)
{
	while (read_counter(name) < at_least)
		sched_yield();
}
