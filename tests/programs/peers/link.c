// SPDX-License-Identifier: GPL-2.0-only
/* Connects QPs to the peer's, and checks what passes between them. */
#include <stdlib.h>

#include "channel.h"
#include "peers.h"

#define TCP_PORT	"18601"
#define ACK_TIMEOUT	16	/* 268 ms, which each lost last packet costs */
#define SLOW_TIMEOUT	18	/* 1 s, where either end's protocol runs on the emulated CPU */
#define IMMEDIATE	0x01020304

static int channel = -1;
static bool either_is_soft;

bool on_soft_roce(void)
{
	return !strcmp(setting("ROCE_NIC"), "rxe");
}

void find_peer(void)
{
	if (!getenv("ROCE_ALONE"))
		channel = channel_open(getenv("ROCE_SERVER"), TCP_PORT);
	either_is_soft = swap_number(on_soft_roce()) || on_soft_roce();
}

void swap_with_peer(const void *mine, void *theirs, size_t length)
{
	if (channel < 0)
		memcpy(theirs, mine, length);
	else
		channel_swap(channel, mine, theirs, length);
}

uint64_t swap_number(uint64_t mine)
{
	uint64_t theirs;

	swap_with_peer(&mine, &theirs, sizeof(mine));
	return theirs;
}

void meet(void)
{
	swap_number(0);
}

struct ibv_qp_attr path_to_peer(const union ibv_gid *gid, uint32_t qpn)
{
	struct ibv_qp_attr path = port_path(&port, gid, qpn);

	path.qp_access_flags = QP_RIGHTS;
	path.timeout = either_is_soft ? SLOW_TIMEOUT : ACK_TIMEOUT;
	return path;
}

static void fill_as(uint8_t *buffer, const struct card *owner)
{
	random_fill(buffer, BUFFER_BYTES, owner->gid.global.interface_id ^ owner->a_qpn);
}

struct link link_ends(struct end a, struct end b)
{
	struct card card = {
		port.gid, (uintptr_t)b.buffer, b.mr->rkey, a.qp->qp_num, b.qp->qp_num,
	};
	struct link link = { .a = a, .b = b, .incoming = allocate(BUFFER_BYTES, 1) };

	swap_with_peer(&card, &link.peer, sizeof(card));
	fill_as(a.buffer, &card);
	fill_as(link.incoming, &link.peer);
	qp_bring_up(a.qp, path_to_peer(&link.peer.gid, link.peer.b_qpn), IBV_QPS_RTS);
	qp_bring_up(b.qp, path_to_peer(&link.peer.gid, link.peer.a_qpn), IBV_QPS_RTS);
	meet();
	return link;
}

struct link new_link(enum ibv_qp_type type)
{
	return link_ends(usual_end(type), usual_end(type));
}

struct request link_request(const struct link *link, enum ibv_wr_opcode opcode, uint32_t length)
{
	struct pair ours = { .a = link->a, .b = link->b };
	struct request request = new_request(&ours, opcode, length);

	request.wr.imm_data = IMMEDIATE;
	request.wr.wr.rdma.remote_addr = link->peer.addr;
	request.wr.wr.rdma.rkey = link->peer.rkey;
	return request;
}

struct request atomic_request(const struct link *link, enum ibv_wr_opcode opcode,
			      uint64_t compare_add, uint64_t swap)
{
	struct request request = link_request(link, opcode, sizeof(uint64_t));

	request.wr.wr.atomic.remote_addr = link->peer.addr;
	request.wr.wr.atomic.rkey = link->peer.rkey;
	request.wr.wr.atomic.compare_add = compare_add;
	request.wr.wr.atomic.swap = swap;
	return request;
}

struct ibv_wc run_request(const struct link *link, struct request request)
{
	CHECK_OK(try_post(&link->a, &request));
	return EXPECT(&link->a, request.wr.wr_id, IBV_WC_SUCCESS);
}

void expect_arrived(const struct link *link, size_t offset, size_t length)
{
	uint8_t *start = link->b.buffer + offset;

	CHECK(!memcmp(start, link->incoming, length));
	memset(start, GUARD, length);
	CHECK(is_guard(link->b.buffer, BUFFER_BYTES));
}

void exchange(const struct link *link, enum ibv_wr_opcode opcode, uint32_t length)
{
	bool sends = opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
	bool immediate = opcode == IBV_WR_SEND_WITH_IMM || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
	struct ibv_wc wc;

	if (link->b.qp->srq)
		CHECK_OK(try_srq_receive(link->b.qp->srq, whole_buffer(&link->b), length));
	else
		post_receive(&link->b, length);
	meet();
	CHECK_EQ(run_request(link, link_request(link, opcode, length)).opcode,
		 sends ? IBV_WC_SEND : IBV_WC_RDMA_WRITE);

	/* Only a later message shows that an unacknowledged WRITE has arrived. */
	if (opcode == IBV_WR_RDMA_WRITE)
		run_request(link, link_request(link, IBV_WR_SEND, 0));
	wc = EXPECT(&link->b, length, IBV_WC_SUCCESS);
	CHECK_EQ(wc.byte_len, opcode == IBV_WR_RDMA_WRITE ? 0 : length);
	CHECK_EQ(wc.opcode, immediate && !sends ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
	CHECK_EQ(wc.wc_flags & IBV_WC_WITH_IMM, immediate ? IBV_WC_WITH_IMM : 0);
	CHECK(!immediate || wc.imm_data == IMMEDIATE);
	expect_arrived(link, 0, length);
}

void expect_refusal(const struct link *link, enum ibv_wc_status status)
{
	EXPECT(&link->a, 0, status);
	meet();
	/* Soft-RoCE raises no event. */
	if (!on_soft_roce())
		expect_event(IBV_EVENT_QP_ACCESS_ERR, link->b.qp);
	CHECK(is_guard(link->b.buffer, BUFFER_BYTES));
}
