// SPDX-License-Identifier: GPL-2.0-only
/* Runs one round: posts both plans, then checks each completion and all memory. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "pattern.h"
#include "traffic.h"

/* Marks a receive's wr_id. The rest is the message's index in its plan. */
#define RECEIVE_ID (1ULL << 63)

struct round {
	const struct session *session;
	const struct plan *mine;
	const struct plan *theirs;
	uint8_t *requester_arena;
	uint8_t *responder_arena;
	/* For each QP, the first message that no completion has covered. */
	size_t *next_request;
	size_t *next_receive;
	size_t awaited;
};

static uint8_t *header_of(const struct round *round, size_t index)
{
	return (uint8_t *)round->session->headers->addr + index * GRH_BYTES;
}

static void post_receive(const struct round *round, size_t index)
{
	const struct message *message = &round->theirs->messages[index];
	const struct session *session = round->session;
	struct ibv_sge sges[MAX_PIECES];
	struct ibv_recv_wr *bad, wr = { .wr_id = RECEIVE_ID | index, .sg_list = sges };

	if (session->options->datagrams)
		sges[wr.num_sge++] = (struct ibv_sge){
			(uintptr_t)header_of(round, index), GRH_BYTES, session->headers->lkey
		};
	if (is_send(message) && message->length) {
		wr.num_sge += layout_to_sges(&message->responder, session->responder_arena,
					     sges + wr.num_sge);
		/* Room that the message must leave alone. */
		sges[wr.num_sge - 1].length += index % GAP_BYTES;
	}
	CHECK_OK(ibv_post_recv(session->qps[index / round->theirs->per_qp], &wr, &bad));
}

static void prepare(struct round *round)
{
	for (size_t i = 0; i < round->theirs->count; i++) {
		const struct message *message = &round->theirs->messages[i];

		if (message->opcode == IBV_WR_RDMA_READ)
			layout_fill(&message->responder, round->responder_arena, message->data);
		if (takes_receive(message)) {
			post_receive(round, i);
			round->awaited++;
		}
	}
	for (size_t i = 0; i < round->mine->count; i++) {
		const struct message *message = &round->mine->messages[i];

		if (message->opcode != IBV_WR_RDMA_READ && !(message->flags & IBV_SEND_FENCE))
			layout_fill(&message->requester, round->requester_arena, message->data);
		round->awaited += !!(message->flags & IBV_SEND_SIGNALED);
	}
}

static void build_request(const struct round *round, size_t index, struct ibv_send_wr *wr)
{
	const struct message *message = &round->mine->messages[index];
	const struct session *session = round->session;

	wr->wr_id = index;
	wr->opcode = message->opcode;
	wr->send_flags = message->flags;
	wr->imm_data = htonl(message->immediate);
	wr->num_sge = layout_to_sges(&message->requester, session->requester_arena, wr->sg_list);
	for (int i = 0; i < wr->num_sge && (message->flags & IBV_SEND_INLINE); i++)
		wr->sg_list[i].lkey = 0;

	if (session->options->datagrams) {
		wr->wr.ud.ah = session->ah;
		wr->wr.ud.remote_qpn = session->peer_qpns[index / round->mine->per_qp];
		wr->wr.ud.remote_qkey = TEST_QKEY;
	} else if (message->length) {
		/* An empty request goes with key 0 and address 0. */
		wr->wr.rdma.remote_addr = session->peer.addr + message->responder.pieces[0].offset;
		wr->wr.rdma.rkey = session->peer.rkey;
	}
}

/* Posts a QP's messages as one chain. */
static void post_requests(const struct round *round, size_t qp)
{
	size_t count = round->mine->per_qp;
	const struct message *messages = &round->mine->messages[qp * count];
	struct ibv_sge *sges = allocate(count * MAX_PIECES, sizeof(*sges));
	struct ibv_send_wr *bad, *wrs = allocate(count, sizeof(*wrs));

	for (size_t i = 0; i < count; i++) {
		wrs[i].sg_list = &sges[i * MAX_PIECES];
		wrs[i].next = i + 1 < count ? &wrs[i + 1] : NULL;
		build_request(round, qp * count + i, &wrs[i]);
	}
	CHECK_OK(ibv_post_send(round->session->qps[qp], wrs, &bad));

	/* Inline data belongs to the caller again at once. */
	for (size_t i = 0; i < count; i++)
		if (messages[i].flags & IBV_SEND_INLINE)
			layout_erase(&messages[i].requester, round->requester_arena);
	free(wrs);
	free(sges);
}

static bool is_signalled(const struct message *message)
{
	return message->flags & IBV_SEND_SIGNALED;
}

/* Returns the message of @wc, which must be the next on its QP that @completes. */
static const struct message *claim(const struct round *round, const struct ibv_wc *wc,
				   const struct plan *plan, size_t *next,
				   bool (*completes)(const struct message *))
{
	size_t index = wc->wr_id & ~RECEIVE_ID;
	size_t qp, expected;

	CHECK(index < plan->count);
	qp = index / plan->per_qp;
	CHECK_EQ(wc->qp_num, round->session->qps[qp]->qp_num);

	expected = qp * plan->per_qp + next[qp];
	while (expected < index && !completes(&plan->messages[expected]))
		expected++;
	CHECK_EQ(index, expected);
	CHECK(completes(&plan->messages[index]));
	next[qp] = index % plan->per_qp + 1;
	return &plan->messages[index];
}

static void check_request(const struct round *round, const struct ibv_wc *wc)
{
	const struct message *message = claim(round, wc, round->mine, round->next_request,
					      is_signalled);

	if (message->opcode == IBV_WR_RDMA_READ) {
		CHECK_EQ(wc->opcode, IBV_WC_RDMA_READ);
		CHECK_EQ(wc->byte_len, message->length);
		layout_check(&message->requester, round->requester_arena, message->data, true);
	} else {
		CHECK_EQ(wc->opcode, is_send(message) ? IBV_WC_SEND : IBV_WC_RDMA_WRITE);
	}
}

/* The header must be good enough for libibverbs to find the way back. */
static void check_sender(const struct round *round, struct ibv_wc *wc)
{
	const struct session *session = round->session;
	size_t index = wc->wr_id & ~RECEIVE_ID;
	struct ibv_ah_attr back;

	CHECK(wc->wc_flags & IBV_WC_GRH);
	CHECK_EQ(wc->src_qp, session->peer_qpns[index / round->theirs->per_qp]);
	CHECK_OK(ibv_init_ah_from_wc(session->port.context, PORT_NUMBER, wc,
				     (struct ibv_grh *)header_of(round, index), &back));
	CHECK(!memcmp(back.grh.dgid.raw, session->peer.gid.raw, sizeof(back.grh.dgid.raw)));
}

static void check_receive(const struct round *round, struct ibv_wc *wc)
{
	const struct message *message = claim(round, wc, round->theirs, round->next_receive,
					      takes_receive);
	bool datagram = round->session->options->datagrams;

	CHECK_EQ(wc->opcode, is_send(message) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
	CHECK_EQ(wc->byte_len, message->length + (datagram ? GRH_BYTES : 0));
	CHECK_EQ(!!(wc->wc_flags & IBV_WC_WITH_IMM), message->opcode != IBV_WR_SEND);
	if (message->opcode != IBV_WR_SEND)
		CHECK_EQ(ntohl(wc->imm_data), message->immediate);
	layout_check(&message->responder, round->responder_arena, message->data, true);
	if (datagram)
		check_sender(round, wc);
}

static enum ibv_wc_status await_completions(struct round *round)
{
	for (; round->awaited; round->awaited--) {
		struct ibv_wc wc = cq_wait(round->session->cq);

		if (wc.status != IBV_WC_SUCCESS) {
			/* Said at once, since a peer that goes on waiting holds up the summary. */
			fprintf(stderr, "QP %u: %s\n", wc.qp_num, ibv_wc_status_str(wc.status));
			return wc.status;
		}
		if (wc.wr_id & RECEIVE_ID)
			check_receive(round, &wc);
		else
			check_request(round, &wc);
	}
	return IBV_WC_SUCCESS;
}

/* Checks every message where it lies, erases it, and then finds the arenas as new. */
static void check_memory(const struct round *round, bool complete)
{
	const struct session *session = round->session;

	for (size_t i = 0; i < round->theirs->count; i++) {
		const struct message *message = &round->theirs->messages[i];

		layout_check(&message->responder, round->responder_arena, message->data, complete);
		layout_erase(&message->responder, round->responder_arena);
	}
	for (size_t i = 0; i < round->mine->count; i++) {
		const struct message *message = &round->mine->messages[i];

		if (message->flags & (IBV_SEND_INLINE | IBV_SEND_FENCE))
			continue;
		layout_check(&message->requester, round->requester_arena, message->data, complete);
		layout_erase(&message->requester, round->requester_arena);
	}
	CHECK(is_guard(round->responder_arena, session->responder_arena->length));
	CHECK(is_guard(round->requester_arena, session->requester_arena->length));
}

/* Returns the first bad status on this side. Wrong data ends the program even then. */
enum ibv_wc_status round_run(const struct session *session, const struct plan *mine,
			     const struct plan *theirs, bool *both_fine)
{
	struct round round = {
		.session = session,
		.mine = mine,
		.theirs = theirs,
		.requester_arena = session->requester_arena->addr,
		.responder_arena = session->responder_arena->addr,
		.next_request = allocate(session->options->qps, sizeof(size_t)),
		.next_receive = allocate(session->options->qps, sizeof(size_t)),
	};
	enum ibv_wc_status status;
	struct ibv_wc extra;

	prepare(&round);
	session_barrier(session, true);
	for (size_t qp = 0; mine->count && qp < session->options->qps; qp++)
		post_requests(&round, qp);
	status = await_completions(&round);
	*both_fine = session_barrier(session, status == IBV_WC_SUCCESS);

	if (*both_fine) {
		CHECK_EQ(ibv_poll_cq(session->cq, 1, &extra), 0);
	} else {
		/* What is still in flight must not land while it is being checked. */
		for (size_t qp = 0; qp < session->options->qps; qp++)
			qp_set_state(session->qps[qp], IBV_QPS_ERR);
		session_barrier(session, true);
	}
	check_memory(&round, *both_fine);
	free(round.next_receive);
	free(round.next_request);
	return status;
}
