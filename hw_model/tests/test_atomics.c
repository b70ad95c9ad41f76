// SPDX-License-Identifier: GPL-2.0-or-later
/* Compare-and-swap, fetch-and-add, ATOMIC WRITE and FLUSH, against a scripted peer. */
#include "harness/peer.h"

static void set_word(struct drv_mr *mr, uint64_t value)
{
	memcpy(mr->data + DRV_WORD, &value, sizeof(value));
	memcpy(mr->image + DRV_WORD, &value, sizeof(value));
}

static void assert_word(struct drv_mr *mr, size_t offset, uint64_t value)
{
	assert_landed(mr, offset, (const uint8_t *)&value, sizeof(value));
}

static void assert_original(const struct drv_qp *qp, int psn, uint64_t value)
{
	const struct roce *reply = assert_data(qp, ATOMIC_ACKNOWLEDGE, psn, 0, 0);

	assert_int_equal(reply->syndrome, ACK_PLAIN);
	assert_int_equal(reply->msn, psn + 1);
	assert_int_equal(reply->original, value);
}

/* A good request for the first aligned word. */
static struct roce word_packet(const struct drv_qp *qp, uint8_t opcode, int psn)
{
	return peer_packet(qp, opcode, psn, DRV_WORD,
			   opcode == CMP_SWAP || opcode == FETCH_ADD ? 0 : RNIC_ATOMIC_SIZE);
}

static void deliver(const struct drv_qp *qp, uint8_t opcode, int psn)
{
	struct roce packet = word_packet(qp, opcode, psn);

	peer_deliver(&packet);
}

static const struct result_row {
	const char *name;
	uint8_t opcode;
	uint64_t before, after;
} result_rows[] = {
	{ "a match", CMP_SWAP, DRV_COMPARE, DRV_SWAP_ADD },
	{ "a mismatch", CMP_SWAP, DRV_COMPARE ^ 1ULL << 63, DRV_COMPARE ^ 1ULL << 63 },
	{ "a carry", FETCH_ADD, 0xffffffff, 0x8102030505060707 },
	{ "a wrap", FETCH_ADD, 1ULL << 63, 0x0102030405060708 },
};

TEST(executes_once)
{
	const struct result_row *row = *state;
	struct drv_qp *qp = peer_qp();

	set_word(qp->mr, row->before);
	deliver(qp, row->opcode, 0);
	assert_original(qp, 0, row->before);
	assert_word(qp->mr, DRV_WORD, row->after);

	set_word(qp->mr, DRV_COMPARE);
	deliver(qp, row->opcode, 0);
	assert_original(qp, 0, row->before);
	assert_image(qp->mr);
	assert_silence(near);
	assert_no_completion(qp);
	assert_counter(near, RX_ATOMIC_REQUESTS, 1);
	assert_counter(near, DUPLICATE_REQUEST, 1);
}

static const struct kept_row {
	const char *name;
	uint8_t first_depth, depth;	/* the second holds after ten requests */
	int kept;
} kept_rows[] = {
	{ "a small depth", 1, 1, 16 },
	{ "an odd depth", 33, 33, 64 },
	{ "the greatest depth", 128, 128, 128 },
	{ "a depth that grows", 4, 32, 32 },
	{ "a depth that shrinks", 32, 4, 32 },
};

TEST(keeps_as_many_results_as_can_be_outstanding)
{
	const struct kept_row *row = *state;
	const int kept = row->kept;
	struct drv_qp *qp;

	near->attr.max_dest_rd_atomic = row->first_depth;
	qp = peer_qp();
	set_word(qp->mr, 0);
	for (int psn = 0; psn <= kept; psn++) {
		if (psn == 10) {
			qp->attr.max_dest_rd_atomic = row->depth;
			assert_false(drv_modify(qp, RNIC_QPS_RTS, RNIC_QP_SET_MAX_DEST_RD_ATOMIC));
		}
		deliver(qp, FETCH_ADD, psn);
		assert_original(qp, psn, psn * DRV_SWAP_ADD);
	}
	for (int psn = kept; psn >= 0; psn--)
		deliver(qp, FETCH_ADD, psn);
	for (int psn = 1; psn <= kept; psn++)
		assert_original(qp, psn, psn * DRV_SWAP_ADD);
	assert_silence(near);
	assert_word(qp->mr, DRV_WORD, (kept + 1) * DRV_SWAP_ADD);
}

TEST(drops_a_duplicate_of_another_kind)
{
	struct drv_qp *qp = peer_qp();

	deliver(qp, READ_REQUEST, 0);
	assert_data(qp, READ_ONLY, 0, DRV_WORD, 8);
	deliver(qp, FETCH_ADD, 0);
	deliver(qp, ATOMIC_WRITE, 0);
	assert_silence(near);
	assert_image(qp->mr);
	assert_state(qp, RNIC_QPS_RTS);
}

TEST(writes_a_word_once_and_in_one_piece)
{
	struct drv_qp *qp = peer_qp();

	near->host.memory.recording = true;
	deliver(qp, ATOMIC_WRITE, 0);
	assert_int_equal(assert_data(qp, READ_ONLY, 0, 0, 0)->msn, 1);
	assert_landed(qp->mr, DRV_WORD, peer_data(DRV_WORD), 8);
	assert_int_equal(near->host.memory.written.count, 1);

	set_word(qp->mr, 0);
	deliver(qp, ATOMIC_WRITE, 0);
	assert_data(qp, READ_ONLY, 0, 0, 0);
	assert_image(qp->mr);
}

TEST(answers_a_flush_and_its_duplicate)
{
	struct drv_qp *qp = peer_qp();
	struct roce whole = peer_packet(qp, FLUSH, 1, 0, 0);

	peer_send(qp, FLUSH, 0, 0, qp->mr->len);
	assert_data(qp, READ_ONLY, 0, 0, 0);
	/* The range means nothing when the whole region is named. */
	whole.feth |= RNIC_FLUSH_REGION << 4;
	whole.addr = 1;
	whole.dma_len = UINT32_MAX;
	for (int i = 0; i < 2; i++) {
		peer_send_packet(&whole);
		assert_int_equal(assert_data(qp, READ_ONLY, 1, 0, 0)->msn, 2);
	}
	assert_silence(near);
	assert_image(qp->mr);

	whole.psn = (whole.psn + 1) & RNIC_PSN_MASK;
	whole.rkey ^= 1;
	peer_send_packet(&whole);
	assert_access_nak(qp, 2);
}

TEST(atomics_share_the_depth_with_reads_but_not_flushes)
{
	static const uint8_t requests[] = {
		FETCH_ADD, READ_REQUEST, FLUSH, ATOMIC_WRITE, CMP_SWAP, FETCH_ADD,
	};
	struct drv_qp *qp = peer_qp();

	for (int psn = 0; psn < (int)COUNT_OF(requests); psn++)
		deliver(qp, requests[psn], psn);
	assert_packet(qp, ATOMIC_ACKNOWLEDGE, 0);
	for (int psn = 1; psn <= 3; psn++)
		assert_packet(qp, READ_ONLY, psn);
	assert_packet(qp, ATOMIC_ACKNOWLEDGE, 4);
	assert_nak_and_event(qp, NAK_INVALID, 5, RNIC_EVENT_QP_ACCESS_ERROR);
	assert_landed(qp->mr, DRV_WORD, peer_data(DRV_WORD), 8);
}

TEST(loses_a_flush_that_it_has_no_room_to_answer)
{
	const int kept = near->info.max_rd_atomic;
	struct drv_qp *qp = peer_qp();

	for (int psn = 0; psn <= kept; psn++)
		deliver(qp, FLUSH, psn);
	for (int psn = 0; psn < kept; psn++)
		assert_packet(qp, READ_ONLY, psn);
	assert_silence(near);
	deliver(qp, FLUSH, kept);
	assert_packet(qp, READ_ONLY, kept);
}

#define BAD(opcode, field, value, syndrome, event) \
	{ #opcode " " #field " " #value, opcode, POKE(roce, field, value), NAK_##syndrome, \
	  RNIC_EVENT_QP_##event }

static const struct bad_row {
	const char *name;
	uint8_t opcode;
	struct poke poke;
	uint8_t syndrome, event;
} bad_rows[] = {
	BAD(FETCH_ADD, addr, 4, INVALID, ACCESS_ERROR),
	BAD(FETCH_ADD, addr, 8, ACCESS, ACCESS_ERROR),
	BAD(FETCH_ADD, len, 4, INVALID, ACCESS_ERROR),
	BAD(CMP_SWAP, rkey, 0, ACCESS, ACCESS_ERROR),
	BAD(ATOMIC_WRITE, addr, 4, INVALID, ACCESS_ERROR),
	BAD(ATOMIC_WRITE, addr, 8, ACCESS, ACCESS_ERROR),
	BAD(ATOMIC_WRITE, len, 4, INVALID, ACCESS_ERROR),
	BAD(ATOMIC_WRITE, dma_len, 16, INVALID, ACCESS_ERROR),
	BAD(FLUSH, len, 4, INVALID, ACCESS_ERROR),
	BAD(FLUSH, dma_len, 0x10000, ACCESS, ACCESS_ERROR),
	BAD(FLUSH, feth, 0x00, INVALID, ACCESS_ERROR),
	BAD(FLUSH, feth, 0x05, INVALID, ACCESS_ERROR),
	BAD(FLUSH, feth, 0x21, INVALID, ACCESS_ERROR),
	BAD(FLUSH, feth, RNIC_FLUSH_PERSISTENT, INVALID, REQUEST_ERROR),
};

TEST(refuses)
{
	const struct bad_row *row = *state;
	struct drv_qp *qp = peer_qp();
	struct roce packet = word_packet(qp, row->opcode, 0);

	poke_apply(&row->poke, &packet);
	peer_send_packet(&packet);
	assert_nak_and_event(qp, row->syndrome, 0, row->event);
	assert_image(qp->mr);
}

TEST(no_region_is_persistent)
{
	struct roce packet;
	struct drv_qp *qp;

	near->attr.access |= RNIC_ACCESS_FLUSH_PERSISTENT;
	qp = peer_qp();
	packet = word_packet(qp, FLUSH, 0);
	packet.feth = RNIC_FLUSH_PERSISTENT;
	peer_send_packet(&packet);
	assert_access_nak(qp, 0);
}

TEST(a_bus_error_is_fatal)
{
	for (unsigned int fault = FAULT_READ; fault <= FAULT_WRITE; fault++) {
		struct drv_qp *qp = peer_qp();

		memory_fault(&near->host.memory, qp->mr->data, qp->mr->len, fault);
		deliver(qp, FETCH_ADD, 0);
		assert_nak_and_event(qp, NAK_OPERATION, 0, RNIC_EVENT_QP_FATAL);
		assert_image(qp->mr);
	}
}

static const struct kind_row {
	const char *name;
	uint8_t request, opcode, reply;
	uint32_t right;
} kind_rows[] = {
	{ "CMP_SWAP", RNIC_WQE_CMP_SWAP, CMP_SWAP, ATOMIC_ACKNOWLEDGE, RNIC_ACCESS_REMOTE_ATOMIC },
	{ "FETCH_ADD", RNIC_WQE_FETCH_ADD, FETCH_ADD, ATOMIC_ACKNOWLEDGE,
	  RNIC_ACCESS_REMOTE_ATOMIC },
	{ "ATOMIC WRITE", RNIC_WQE_ATOMIC_WRITE, ATOMIC_WRITE, READ_ONLY,
	  RNIC_ACCESS_REMOTE_WRITE },
	{ "FLUSH", RNIC_WQE_FLUSH, FLUSH, READ_ONLY, RNIC_ACCESS_FLUSH_GLOBAL },
};

TEST(needs_its_right_on_the_qp_and_the_region)
{
	const struct kind_row *row = *state;
	struct drv_qp *qp = peer_qp();

	qp->mr = drv_create_mr(near, 64, DRV_PD, RNIC_ACCESS_LOCAL_WRITE | row->right);
	deliver(qp, row->opcode, 0);
	assert_packet(qp, row->reply, 0);
	qp->mr = drv_create_mr(near, 64, DRV_PD, DRV_ALL_ACCESS & ~row->right);
	deliver(qp, row->opcode, 1);
	assert_access_nak(qp, 1);
	assert_image(qp->mr);

	near->attr.access &= ~row->right;
	qp = peer_qp();
	deliver(qp, row->opcode, 0);
	assert_nak_and_event(qp, NAK_INVALID, 0, RNIC_EVENT_QP_REQUEST_ERROR);
	assert_image(qp->mr);
}

static void assert_request(const struct drv_qp *qp, uint8_t opcode, int psn)
{
	const bool atomic = opcode == CMP_SWAP || opcode == FETCH_ADD;
	const struct roce *packet = assert_data(qp, opcode, psn, 16,
						opcode == ATOMIC_WRITE ? 8 : 0);

	assert_int_equal(packet->addr, PEER_ADDR + 16);
	assert_int_equal(packet->rkey, PEER_RKEY);
	assert_int_equal(packet->dma_len, atomic ? 0 : 8);
	assert_int_equal(packet->swap_add, atomic ? DRV_SWAP_ADD : 0);
	assert_int_equal(packet->compare, opcode == CMP_SWAP ? DRV_COMPARE : 0);
	assert_int_equal(packet->feth, opcode == FLUSH ? RNIC_FLUSH_GLOBAL : 0);
}

TEST(asks_again_until_the_reply_comes)
{
	const struct kind_row *row = *state;
	struct drv_qp *qp = peer_qp();

	drv_post(qp, row->request, 16, 8);
	drv_post(qp, RNIC_WQE_WRITE, 0, 8);
	assert_request(qp, row->opcode, 0);
	assert_packet(qp, WRITE_ONLY, 1);

	peer_ack(qp, ACK_PLAIN, 1);
	assert_counter(near, IMPLIED_NAK, 1);
	assert_request(qp, row->opcode, 0);
	assert_packet(qp, WRITE_ONLY, 1);
	rig_wait(2 * ACK_TIMEOUT_NS);
	assert_request(qp, row->opcode, 0);
	assert_no_completion(qp);

	peer_send(qp, row->reply, 0, 0, 0);
	assert_int_equal(assert_sent(qp, 0, RNIC_WC_SUCCESS).opcode, row->request);
	if (row->reply == ATOMIC_ACKNOWLEDGE)
		assert_word(qp->mr, 16, PEER_ORIGINAL);
	assert_image(qp->mr);
	peer_send(qp, row->reply, 0, 0, 0);
	assert_no_completion(qp);
}

TEST(counts_against_the_depth_and_holds_a_fence)
{
	const struct kind_row *row = *state;
	struct send_entry fenced;
	struct drv_qp *qp;

	near->attr.max_rd_atomic = 1;
	qp = peer_qp();
	fenced = drv_request(qp, RNIC_WQE_SEND, 0, 8);
	fenced.wqe.flags |= RNIC_WQE_FENCE;
	drv_post(qp, row->request, 16, 8);
	drv_post(qp, row->request, 16, 8);
	drv_post_entry(qp, &fenced);
	for (int psn = 0; psn < 2; psn++) {
		assert_request(qp, row->opcode, psn);
		assert_silence(near);
		peer_send(qp, row->reply, psn, 0, 0);
	}
	assert_packet(qp, SEND_ONLY, 2);
}

TEST(fails_on_a_wrong_reply)
{
	const struct kind_row *row = *state;
	struct drv_qp *qp = peer_qp();

	drv_post(qp, row->request, 16, 8);
	peer_send(qp, row->reply == READ_ONLY ? ATOMIC_ACKNOWLEDGE : READ_ONLY, 0, 0, 0);
	assert_sent(qp, 0, RNIC_WC_BAD_RESP_ERR);
	assert_image(qp->mr);

	qp = peer_qp();
	drv_post(qp, row->request, 16, 8);
	peer_send(qp, row->reply, 0, 0, 8);
	assert_sent(qp, 0, RNIC_WC_LOC_LEN_ERR);
	assert_image(qp->mr);
}

TEST(sends_the_scope_of_a_flush_and_an_inline_word)
{
	struct drv_qp *qp = peer_qp();
	struct send_entry flush = drv_request(qp, RNIC_WQE_FLUSH, 0, 0);
	struct send_entry write = drv_request(qp, RNIC_WQE_ATOMIC_WRITE, 16, 0);

	flush.wqe.rdma.flush_type = RNIC_FLUSH_PERSISTENT;
	flush.wqe.rdma.flush_scope = RNIC_FLUSH_REGION;
	drv_make_inline(&write, qp->mr->data + 16, 8);
	drv_post_entry(qp, &flush);
	drv_post_entry(qp, &write);
	assert_int_equal(assert_packet(qp, FLUSH, 0)->feth, 0x12);
	assert_request(qp, ATOMIC_WRITE, 1);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(executes_once, result_rows),
		TABLE(keeps_as_many_results_as_can_be_outstanding, kept_rows),
		CASE(drops_a_duplicate_of_another_kind),
		CASE(writes_a_word_once_and_in_one_piece),
		CASE(answers_a_flush_and_its_duplicate),
		CASE(atomics_share_the_depth_with_reads_but_not_flushes),
		CASE(loses_a_flush_that_it_has_no_room_to_answer),
		TABLE(refuses, bad_rows),
		CASE(no_region_is_persistent),
		CASE(a_bus_error_is_fatal),
		TABLE(needs_its_right_on_the_qp_and_the_region, kind_rows),
		TABLE(asks_again_until_the_reply_comes, kind_rows),
		TABLE(counts_against_the_depth_and_holds_a_fence, kind_rows),
		TABLE(fails_on_a_wrong_reply, kind_rows),
		CASE(sends_the_scope_of_a_flush_and_an_inline_word),
	};

	return cases_run("atomics", cases, COUNT_OF(cases));
}
