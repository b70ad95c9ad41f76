// SPDX-License-Identifier: GPL-2.0-only
/*
 * WRITEs over any number of QPs, beside idle ones. Unlike perftest's, all QPs use one
 * buffer, so that the cost of many QPs is not mixed with that of much memory.
 */
#include "guest.h"

/* Of each send queue, and what one QP alone keeps outstanding. */
#define DEPTH		32
#define LEAST_WINDOW	2

struct stream {
	struct port port;
	struct ibv_cq *cq;
	struct ibv_mr *buffer;
	struct ibv_qp **qps;
	size_t active, count;
	struct target {
		union ibv_gid gid;
		uint64_t address, key;
	} peer;
};

static void create_qps(struct stream *stream)
{
	double start = seconds();

	for (size_t i = 0; i < stream->count; i++) {
		struct ibv_qp_init_attr attr = {
			.send_cq = stream->cq,
			.recv_cq = stream->cq,
			.cap = { .max_send_wr = DEPTH, .max_recv_wr = 1, .max_send_sge = 1 },
			.qp_type = IBV_QPT_RC,
			.sq_sig_all = 1,
		};

		stream->qps[i] = ibv_create_qp(stream->port.pd, &attr);
		CHECK(stream->qps[i]);
	}
	report("create_ms", (seconds() - start) * 1000);
}

static void connect_qps(struct stream *stream, int channel)
{
	struct target mine = {
		stream->port.gid, (uintptr_t)stream->buffer->addr, stream->buffer->rkey
	};
	uint32_t *qpns = allocate(stream->count, sizeof(*qpns));
	double start;

	for (size_t i = 0; i < stream->count; i++)
		qpns[i] = stream->qps[i]->qp_num;
	channel_swap(channel, &mine, &stream->peer, sizeof(mine));
	channel_swap(channel, qpns, qpns, stream->count * sizeof(*qpns));

	start = seconds();
	for (size_t i = 0; i < stream->count; i++)
		qp_bring_up(stream->qps[i], port_path(&stream->port, &stream->peer.gid, qpns[i]),
			    IBV_QPS_RTS);
	report("connect_ms", (seconds() - start) * 1000);
	free(qpns);
}

static void destroy_qps(struct stream *stream)
{
	double start = seconds();

	for (size_t i = 0; i < stream->count; i++)
		CHECK_OK(ibv_destroy_qp(stream->qps[i]));
	report("destroy_ms", (seconds() - start) * 1000);
}

static void post(const struct stream *stream, size_t index)
{
	struct ibv_sge sge = { (uintptr_t)stream->buffer->addr, MESSAGE, stream->buffer->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = index,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.wr.rdma = { stream->peer.address, stream->peer.key },
	};

	CHECK_OK(ibv_post_send(stream->qps[index], &wr, &bad));
}

static struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int polled;

	if (cq->channel)
		return cq_wait(cq);
	while (!(polled = ibv_poll_cq(cq, 1, &wc)))
		;
	CHECK_EQ(polled, 1);
	return wc;
}

/* Returns the bytes written. */
static double write_for(const struct stream *stream, double duration)
{
	size_t window = stream->active == 1 ? DEPTH : LEAST_WINDOW, posted, completed;
	double end = seconds() + duration;
	bool more = true;

	for (posted = 0; posted < window * stream->active; posted++)
		post(stream, posted % stream->active);
	for (completed = 0; completed < posted; completed++) {
		struct ibv_wc wc = next_completion(stream->cq);

		CHECK_EQ(wc.status, IBV_WC_SUCCESS);
		/* An emulated clock is slow to read. */
		if (completed % DEPTH == 0)
			more = seconds() < end;
		if (more) {
			post(stream, wc.wr_id);
			posted++;
		}
	}
	return (double)completed * MESSAGE;
}

static void run(const struct job *job, bool events)
{
	struct stream stream = {
		.active = job->numbers[1], .count = job->numbers[1] + job->numbers[2]
	};
	struct ibv_comp_channel *channel = NULL;
	struct meter meter;

	CHECK(stream.active);
	port_open(&stream.port);
	if (events) {
		channel = ibv_create_comp_channel(stream.port.context);
		CHECK(channel);
	}
	stream.cq = ibv_create_cq(stream.port.context, DEPTH + LEAST_WINDOW * stream.active, NULL,
				  channel, 0);
	CHECK(stream.cq);
	stream.buffer = port_register(&stream.port, MESSAGE, FULL_ACCESS);
	stream.qps = allocate(stream.count, sizeof(struct ibv_qp *));
	create_qps(&stream);
	connect_qps(&stream, job->channel);

	meter = meter_start(job);
	meter_stop(job, meter, job->client ? write_for(&stream, job->numbers[0] / 1000.0) : 0);
	destroy_qps(&stream);
	free(stream.qps);
}

void stream_polling(const struct job *job)
{
	run(job, false);
}

void stream_with_events(const struct job *job)
{
	run(job, true);
}
