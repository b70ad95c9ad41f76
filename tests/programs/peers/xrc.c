// SPDX-License-Identifier: GPL-2.0-only
/* One XRC connection that reaches two processes, and outlives the one that made its target. */
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "channel.h"
#include "peers.h"

#define LENGTH	5000UL
#define ADDEND	0x0102030405060708ULL

/* What each process of a node has for receiving. */
struct receiver {
	struct ibv_xrcd *xrcd;
	struct ibv_srq *srq;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct address {
		union ibv_gid gid;
		uint64_t addr;
		uint32_t rkey;
		uint32_t srqn;
		uint32_t qpn;	/* the target for the maker; the initiator for the other process */
	} address;
};

struct shared {
	int domain_file;
	int sockets[2];
};

static struct receiver open_receiver(int domain_file)
{
	struct receiver receiver = {
		.xrcd = open_xrcd(domain_file),
		.cq = new_cq(QUEUE_DEPTH, NULL),
		.mr = port_register(&port, BUFFER_BYTES, REGION_RIGHTS),
	};

	receiver.srq = new_xrc_srq(receiver.xrcd, receiver.cq);
	receiver.address = (struct address){
		.gid = port.gid, .addr = (uintptr_t)receiver.mr->addr, .rkey = receiver.mr->rkey,
		.srqn = srq_number(receiver.srq),
	};
	memset(receiver.mr->addr, 0, sizeof(uint64_t));
	CHECK_OK(try_srq_receive(receiver.srq, part_of(receiver.mr, 2 * LENGTH, LENGTH), 1));
	return receiver;
}

/* A WRITE and a READ, an atomic, then a SEND, with data that is particular to the receiver. */
static void deliver(const struct end *end, const struct address *to)
{
	struct request write = {
		.wr = { .opcode = IBV_WR_RDMA_WRITE, .num_sge = 1, .qp_type.xrc = { to->srqn },
			.wr.rdma = { to->addr + LENGTH, to->rkey } },
		.sge = part_of(end->mr, LENGTH, LENGTH),
	};
	struct ibv_qp_ex *batch;

	random_fill(end->buffer + LENGTH, 2 * LENGTH, to->srqn);
	CHECK_OK(try_post(end, &write));
	batch = start_batch(end, 0);
	ibv_wr_rdma_read(batch, to->rkey, to->addr + LENGTH);
	ibv_wr_set_xrc_srqn(batch, to->srqn);
	set_data(batch, part_of(end->mr, 0, LENGTH));
	CHECK_OK(ibv_wr_complete(batch));
	EXPECT(end, 0, IBV_WC_SUCCESS);
	CHECK(!memcmp(end->buffer, end->buffer + LENGTH, LENGTH));

	batch = start_batch(end, 1);
	ibv_wr_atomic_fetch_add(batch, to->rkey, to->addr, ADDEND);
	ibv_wr_set_xrc_srqn(batch, to->srqn);
	set_data(batch, part_of(end->mr, 0, sizeof(uint64_t)));
	ibv_wr_send(batch);
	ibv_wr_set_xrc_srqn(batch, to->srqn);
	set_data(batch, part_of(end->mr, 2 * LENGTH, LENGTH));
	CHECK_OK(ibv_wr_complete(batch));
	CHECK_EQ(EXPECT(end, 1, IBV_WC_SUCCESS).opcode, IBV_WC_FETCH_ADD);
	CHECK_EQ(EXPECT(end, 1, IBV_WC_SUCCESS).opcode, IBV_WC_SEND);
	CHECK_EQ(word_at(end->buffer, 0), 0);
}

static void expect_delivery(const struct receiver *receiver, uint32_t target)
{
	struct ibv_wc wc = cq_wait(receiver->cq);
	uint8_t expected[2 * LENGTH];

	CHECK_OK(wc.status);
	CHECK_EQ(wc.wr_id, 1);
	CHECK_EQ(wc.qp_num, target);
	CHECK_EQ(wc.byte_len, LENGTH);
	random_fill(expected, sizeof(expected), receiver->address.srqn);
	CHECK(!memcmp((uint8_t *)receiver->mr->addr + LENGTH, expected, sizeof(expected)));
	CHECK_EQ(word_at(receiver->mr->addr, 0), ADDEND);
	CHECK(cq_is_empty(receiver->cq));
}

/* Has its own context and PD, and frees nothing. */
static void make_target(void *argument)
{
	const struct shared *shared = argument;
	struct address initiator;
	struct ibv_qp *target;
	struct receiver receiver;

	port_open(&port);
	receiver = open_receiver(shared->domain_file);
	target = new_xrc_target(receiver.xrcd);
	receiver.address.qpn = target->qp_num;
	channel_swap(shared->sockets[1], &receiver.address, &initiator, sizeof(initiator));
	qp_bring_up(target, path_to_peer(&initiator.gid, initiator.qpn), IBV_QPS_RTR);
	channel_swap(shared->sockets[1], &receiver.address, &initiator, sizeof(initiator));
	expect_event(IBV_EVENT_COMM_EST, target);
	expect_delivery(&receiver, target->qp_num);
}

static struct ibv_qp *open_target(struct ibv_xrcd *xrcd, uint32_t qpn)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
		.qp_num = qpn,
		.xrcd = xrcd,
		.qp_type = IBV_QPT_XRC_RECV,
	};

	return ibv_open_qp(port.context, &attr);
}

PEER_CASE(an_xrc_target_is_shared_by_two_processes)
{
	struct shared shared = { .domain_file = memfd_create("xrcd", 0) };
	struct address maker, their_maker, their_opener;
	struct ibv_qp *target;
	struct end initiator;
	struct receiver receiver;
	pid_t process;

	CHECK(shared.domain_file >= 0);
	CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, shared.sockets));
	process = start_process(make_target, &shared);
	close(shared.sockets[1]);
	receiver = open_receiver(shared.domain_file);
	initiator = usual_end(IBV_QPT_XRC_SEND);
	receiver.address.qpn = initiator.qp->qp_num;
	swap_with_peer(&receiver.address, &their_opener, sizeof(their_opener));
	/* The second round tells that the target is ready. */
	for (int round = 0; round < 2; round++)
		channel_swap(shared.sockets[0], &their_opener, &maker, sizeof(maker));

	CHECK(!open_target(open_xrcd(-1), maker.qpn));
	target = open_target(receiver.xrcd, maker.qpn);
	CHECK(target);
	CHECK_EQ(qp_query(target).qp_state, IBV_QPS_RTR);
	swap_with_peer(&maker, &their_maker, sizeof(maker));
	qp_bring_up(initiator.qp, path_to_peer(&their_maker.gid, their_maker.qpn), IBV_QPS_RTS);

	deliver(&initiator, &their_maker);
	expect_clean_exit(process);
	CHECK(cq_is_empty(receiver.cq));
	meet();
	deliver(&initiator, &their_opener);
	expect_delivery(&receiver, maker.qpn);
	meet();

	CHECK_OK(ibv_destroy_qp(target));
	CHECK(!open_target(receiver.xrcd, maker.qpn));
}
