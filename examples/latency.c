// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints the distribution of round-trip times, as the NIC's own clock sees them.
 *
 *	latency		echoes one client's messages
 *	latency HOST	measures against that server
 *
 * A sample runs from a reading of the clock just before the post to the timestamp in the echo's
 * completion, so the time that this program takes to notice the completion is no part of it.
 */
#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>

#define PORT	"7471"
#define SAMPLES	250
#define BAR	50

struct link {
	struct rdma_cm_id *id;
	struct ibv_cq_ex *cq;
	struct ibv_mr *mr;
	uint64_t inbox;
	bool timestamps;
};

static void must(bool ok, const char *what)
{
	if (!ok)
		err(1, "cannot %s", what);
}

static void post_receive(struct link *link)
{
	must(!rdma_post_recv(link->id, NULL, &link->inbox, sizeof(link->inbox), link->mr),
	     "post a receive");
}

static void post_send(struct link *link, uint64_t value)
{
	must(!rdma_post_send(link->id, NULL, &value, sizeof(value), NULL,
			     IBV_SEND_INLINE | IBV_SEND_SIGNALED), "post a send");
}

static void create_queues(struct link *link)
{
	struct ibv_cq_init_attr_ex cq = {
		.cqe = 2,
		.wc_flags = link->timestamps ? IBV_WC_EX_WITH_COMPLETION_TIMESTAMP : 0,
	};
	struct ibv_qp_init_attr qp = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1,
			 .max_inline_data = sizeof(link->inbox) },
	};

	link->cq = ibv_create_cq_ex(link->id->verbs, &cq);
	must(link->cq, "create an extended CQ");
	qp.send_cq = ibv_cq_ex_to_cq(link->cq);
	qp.recv_cq = qp.send_cq;
	must(!rdma_create_qp(link->id, NULL, &qp), "create a QP");
	link->mr = rdma_reg_msgs(link->id, &link->inbox, sizeof(link->inbox));
	must(link->mr, "register memory");
	post_receive(link);
}

/* Waits for @count completions, and returns the timestamp of the receive among them. */
static uint64_t complete(struct link *link, int count)
{
	struct ibv_poll_cq_attr attr = { 0 };
	struct ibv_cq_ex *cq = link->cq;
	uint64_t received = 0;

	while (count--) {
		while ((errno = ibv_start_poll(cq, &attr)) == ENOENT)
			;
		must(!errno, "poll the CQ");
		if (cq->status)
			errx(1, "a request failed: %s", ibv_wc_status_str(cq->status));
		if (link->timestamps && ibv_wc_read_opcode(cq) == IBV_WC_RECV)
			received = ibv_wc_read_completion_ts(cq);
		ibv_end_poll(cq);
	}
	return received;
}

static void echo(struct rdma_cm_id *listener)
{
	struct link link = { 0 };

	must(!rdma_listen(listener, 1) && !rdma_get_request(listener, &link.id), "listen");
	create_queues(&link);
	must(!rdma_accept(link.id, NULL), "accept");
	complete(&link, 1);
	for (int i = 0; i < SAMPLES; i++) {
		uint64_t value = link.inbox;

		post_receive(&link);
		post_send(&link, value);
		/* The echo's own completion, and the next message if there is one. */
		complete(&link, i + 1 < SAMPLES ? 2 : 1);
	}
	rdma_disconnect(link.id);
}

static uint64_t read_clock(struct ibv_context *context)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	errno = ibv_query_rt_values_ex(context, &values);
	must(!errno, "read the device's clock");
	return values.raw_clock.tv_sec * 1000000000ULL + values.raw_clock.tv_nsec;
}

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* Each row of the histogram is twice as wide as the one before. */
static void report(double *us)
{
	unsigned long limit = 1;

	qsort(us, SAMPLES, sizeof(*us), ascending);
	printf("%d round trips, in us: min %.1f, median %.1f, 90%% %.1f, 99%% %.1f, max %.1f\n",
	       SAMPLES, us[0], us[SAMPLES / 2], us[SAMPLES * 90 / 100], us[SAMPLES * 99 / 100],
	       us[SAMPLES - 1]);
	for (int next = 0; next < SAMPLES; limit *= 2) {
		int first = next;

		while (next < SAMPLES && us[next] < (double)limit)
			next++;
		if (!next)
			continue;
		printf("below %7lu us %5d ", limit, next - first);
		for (int mark = 0; mark * SAMPLES < (next - first) * BAR; mark++)
			putchar('#');
		putchar('\n');
	}
}

static void measure(struct rdma_cm_id *id)
{
	struct link link = { .id = id, .timestamps = true };
	struct ibv_device_attr_ex device;
	double us[SAMPLES];

	errno = ibv_query_device_ex(id->verbs, NULL, &device);
	must(!errno, "query the device");
	if (!device.completion_timestamp_mask || !device.hca_core_clock)
		errx(1, "%s has no completion timestamps", ibv_get_device_name(id->verbs->device));
	create_queues(&link);
	must(!rdma_connect(id, NULL), "connect; is the server running?");
	for (int i = 0; i < SAMPLES; i++) {
		uint64_t mask = device.completion_timestamp_mask;
		uint64_t start = read_clock(id->verbs), ticks;

		post_send(&link, start);
		ticks = (complete(&link, 2) - start) & mask;
		if (link.inbox != start)
			errx(1, "echo %d differs from what was sent", i);
		if (ticks > ((read_clock(id->verbs) - start) & mask))
			errx(1, "timestamp %d does not lie between the post and the poll", i);
		/* hca_core_clock is in kHz. */
		us[i] = (double)ticks * 1000 / (double)device.hca_core_clock;
		post_receive(&link);
	}
	report(us);
	rdma_disconnect(id);
}

int main(int argc, char **argv)
{
	const char *host = argc > 1 ? argv[1] : NULL;
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_TCP };
	struct rdma_addrinfo *address;
	struct rdma_cm_id *id;

	if (argc > 2 || (host && host[0] == '-'))
		errx(2, "give the server's host name, or nothing to be the server");
	hints.ai_flags = host ? 0 : RAI_PASSIVE;
	if (rdma_getaddrinfo(host, PORT, &hints, &address))
		errx(1, "cannot find the address of %s", host ? host : "this host");
	must(!rdma_create_ep(&id, address, NULL, NULL), "reach that address through an RDMA port");
	rdma_freeaddrinfo(address);
	if (host)
		measure(id);
	else
		echo(id);
	return 0;
}
