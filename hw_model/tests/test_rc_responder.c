// SPDX-License-Identifier: GPL-2.0-or-later
/* The RC responder, against a scripted requester. */
#include "harness/peer.h"

#define MTU		PATH_MTU
#define HALF_SPACE	(1 << 23)

/* Hands over a packet without letting the NIC run. */
static void deliver(struct drv_qp *qp, uint8_t opcode, int psn, size_t offset, size_t len)
{
	struct roce packet = peer_packet(qp, opcode, psn, offset, len);

	peer_deliver(&packet);
}

static void begin_write(struct drv_qp *qp, int psn, size_t total)
{
	struct roce packet = peer_packet(qp, WRITE_FIRST, psn, 0, MTU);

	packet.dma_len = total;
	peer_send_packet(&packet);
}

TEST(acknowledges_on_request_and_counts_messages)
{
	struct drv_qp *qp = peer_qp();
	struct roce middle = peer_packet(qp, WRITE_MIDDLE, 1, MTU, MTU);
	struct roce quiet = peer_packet(qp, WRITE_ONLY, 3, 0, 8);

	begin_write(qp, 0, 2 * MTU + 1);
	assert_silence(near);
	middle.ack_request = true;
	peer_send_packet(&middle);
	assert_int_equal(assert_answer(qp, ACK_PLAIN, 1)->msn, 0);
	peer_send(qp, WRITE_LAST, 2, 2 * MTU, 1);
	assert_int_equal(assert_answer(qp, ACK_PLAIN, 2)->msn, 1);
	quiet.ack_request = false;
	peer_send_packet(&quiet);
	assert_silence(near);
	peer_send(qp, READ_REQUEST, 4, 0, 0);
	assert_int_equal(assert_data(qp, READ_ONLY, 4, 0, 0)->msn, 3);
	assert_landed(qp->mr, 0, peer_data(0), 2 * MTU + 1);
}

TEST(coalesces_acks)
{
	struct drv_qp *qp = peer_qp();

	for (int psn = 0; psn < 10; psn++)
		deliver(qp, WRITE_ONLY, psn, 8 * psn, 8);
	assert_int_equal(assert_answer(qp, ACK_PLAIN, 9)->msn, 10);
	assert_landed(qp->mr, 0, peer_data(0), 80);
}

TEST(no_ack_overtakes_read_data)
{
	struct drv_qp *qp = peer_qp();

	deliver(qp, READ_REQUEST, 0, 5, 2 * MTU + 3);
	deliver(qp, READ_REQUEST, 3, 9, MTU);
	deliver(qp, WRITE_ONLY, 4, 0x8000, 8);
	assert_int_equal(assert_data(qp, READ_FIRST, 0, 5, MTU)->syndrome, ACK_PLAIN);
	assert_data(qp, READ_MIDDLE, 1, 5 + MTU, MTU);
	assert_data(qp, READ_LAST, 2, 5 + 2 * MTU, 3);
	assert_data(qp, READ_ONLY, 3, 9, MTU);
	assert_int_equal(assert_answer(qp, ACK_PLAIN, 4)->msn, 3);
	assert_counter(near, RX_READ_REQUESTS, 2);
}

/* Soft-RoCE fails on a stale ACK between responses, and takes one on a READ's PSN for its data. */
TEST(keeps_acks_away_from_reads)
{
	struct drv_qp *qp = peer_qp();
	const struct sent_frame *frame;

	peer_send(qp, WRITE_ONLY, 0, 0x8000, 8);
	assert_answer(qp, ACK_PLAIN, 0);
	deliver(qp, READ_REQUEST, 1, 0, 3 * MTU);
	assert_true(rnic_card_run(near->host.card, 1));
	deliver(qp, WRITE_ONLY, 0, 0x8000, 8);
	for (int i = 0; i < 3; i++)
		assert_data(qp, READ_FIRST + i, 1 + i, i * MTU, MTU);

	peer_send(qp, WRITE_ONLY, 0, 0x8000, 8);
	frame = assert_frame(near);
	do
		assert_int_equal(frame->roce.psn, FAR_FIRST_PSN);
	while ((frame = link_read_log(&near->host.out)));
}

TEST(naks_a_gap_once)
{
	struct drv_qp *qp = peer_qp();

	for (int expected = 0; expected < 2; expected++) {
		peer_send(qp, WRITE_ONLY, expected + (expected ? HALF_SPACE - 1 : 1), 100, 8);
		assert_answer(qp, NAK_SEQUENCE, expected);
		peer_send(qp, WRITE_ONLY, expected + 2, 100, 8);
		peer_send(qp, READ_REQUEST, expected + 3, 100, 8);
		assert_silence(near);
		peer_send(qp, WRITE_ONLY, expected, 0, 8);
		assert_answer(qp, ACK_PLAIN, expected);
	}
	assert_landed(qp->mr, 0, peer_data(0), 8);
	assert_counter(near, OUT_OF_SEQUENCE, 2);
}

TEST(a_gap_filled_in_time_ends_with_an_ack)
{
	struct drv_qp *qp = peer_qp();

	deliver(qp, WRITE_ONLY, 1, 0, 8);
	deliver(qp, WRITE_ONLY, 0, 0, 8);
	deliver(qp, WRITE_ONLY, 1, 0, 8);
	assert_answer(qp, ACK_PLAIN, 1);
}

TEST(a_duplicate_does_not_displace_a_nak)
{
	struct drv_qp *qp = peer_qp();

	deliver(qp, WRITE_ONLY, 0, 0, 8);
	deliver(qp, WRITE_ONLY, 2, 0, 8);
	deliver(qp, WRITE_ONLY, 0, 0, 8);
	assert_answer(qp, NAK_SEQUENCE, 1);
}

TEST(acknowledges_a_duplicate_without_executing_it)
{
	static const struct { uint8_t opcode; int psn; } repeats[] = {
		{ SEND_ONLY, 0 }, { WRITE_ONLY_IMM, 1 }, { SEND_MIDDLE, 0 },
		{ WRITE_ONLY, 2 - HALF_SPACE },
	};
	struct drv_qp *qp = peer_qp();

	for (int i = 0; i < 3; i++)
		drv_post_recv(qp, 0, MTU);
	deliver(qp, SEND_ONLY, 0, 0, 8);
	deliver(qp, WRITE_ONLY_IMM, 1, 8, 8);
	assert_answer(qp, ACK_PLAIN, 1);
	for (size_t i = 0; i < COUNT_OF(repeats); i++) {
		peer_send(qp, repeats[i].opcode, repeats[i].psn, 100, MTU);
		assert_int_equal(assert_answer(qp, ACK_PLAIN, 1)->msn, 2);
	}
	assert_received(qp, 0, RNIC_WC_SUCCESS);
	assert_received(qp, 1, RNIC_WC_SUCCESS);
	assert_no_completion(qp);
	assert_landed(qp->mr, 0, peer_data(0), 16);
	assert_counter(near, DUPLICATE_REQUEST, COUNT_OF(repeats));
}

static struct drv_qp *qp_after_read(void)
{
	struct drv_qp *qp = peer_qp();

	peer_send(qp, READ_REQUEST, 0, 100, 3 * MTU);
	link_clear_log(&near->host.out);
	return qp;
}

TEST(answers_a_duplicate_read_from_memory)
{
	struct drv_qp *qp = qp_after_read();

	peer_send(qp, WRITE_ONLY, 3, 100 + 2 * MTU, 8);
	assert_landed(qp->mr, 100 + 2 * MTU, peer_data(100 + 2 * MTU), 8);
	assert_answer(qp, ACK_PLAIN, 3);
	peer_send(qp, READ_REQUEST, 1, 100 + MTU, 2 * MTU);
	assert_data(qp, READ_FIRST, 1, 100 + MTU, MTU);
	assert_data(qp, READ_LAST, 2, 100 + 2 * MTU, MTU);
	peer_send(qp, READ_REQUEST, 2, 100 + 2 * MTU, MTU);
	assert_data(qp, READ_ONLY, 2, 100 + 2 * MTU, MTU);
	peer_send(qp, WRITE_ONLY, 4, 0, 0);
	assert_int_equal(assert_answer(qp, ACK_PLAIN, 4)->msn, 3);
	assert_counter(near, DUPLICATE_REQUEST, 2);
}

TEST(a_duplicate_read_takes_over_from_its_original)
{
	struct drv_qp *qp = peer_qp();

	deliver(qp, READ_REQUEST, 0, 0, 8 * MTU);
	rnic_card_run(near->host.card, 4);
	link_clear_log(&near->host.out);
	deliver(qp, READ_REQUEST, 1, MTU, 7 * MTU);
	for (int psn = 1; psn < 8; psn++)
		assert_data(qp, psn == 1 ? READ_FIRST : psn == 7 ? READ_LAST : READ_MIDDLE, psn,
			    psn * MTU, MTU);
	assert_silence(near);
}

static const struct stray_row {
	const char *name;
	int psn;
	size_t offset, len;
	uint32_t key_flip;
} stray_rows[] = {
	{ "no such READ", -1, 100, MTU, 0 },
	{ "before the original", 0, 99, MTU, 0 },
	{ "past the original", 1, 100 + MTU, 2 * MTU + 1, 0 },
	{ "past the original's PSNs", 2, 100, 3 * MTU, 0 },
	{ "another key", 0, 100, 3 * MTU, 1 },
};

TEST(drops_a_duplicate_read)
{
	const struct stray_row *row = *state;
	struct drv_qp *qp = qp_after_read();
	struct roce packet = peer_packet(qp, READ_REQUEST, row->psn, row->offset, row->len);

	packet.rkey ^= row->key_flip;
	peer_send_packet(&packet);
	assert_silence(near);
	assert_state(qp, RNIC_QPS_RTS);
}

TEST(a_duplicate_read_needs_its_key_still)
{
	struct drv_qp *qp = qp_after_read();
	unsigned long accesses;

	drv_destroy_mr(near, qp->mr);
	accesses = near->host.memory.accesses;
	peer_send(qp, READ_REQUEST, 0, 100, 3 * MTU);
	assert_silence(near);
	assert_int_equal(near->host.memory.accesses, accesses);
}

TEST(remembers_as_many_reads_as_its_depth)
{
	const int depth = near->info.max_rd_atomic;
	struct drv_qp *qp;

	near->attr.max_dest_rd_atomic = depth;
	qp = peer_qp();
	for (int psn = 0; psn < 3 * depth; psn++) {
		peer_send(qp, READ_REQUEST, psn, psn, 8);
		assert_data(qp, READ_ONLY, psn, psn, 8);
	}
	for (int psn = 2 * depth; psn < 3 * depth; psn++)
		deliver(qp, READ_REQUEST, psn, psn, 8);
	for (int psn = 2 * depth; psn < 3 * depth; psn++)
		assert_data(qp, READ_ONLY, psn, psn, 8);
}

/* The requester has its data after all, and so goes on while the repeats still wait. */
TEST(new_reads_displace_repeats_that_nobody_waits_for)
{
	const int depth = near->info.max_rd_atomic;
	struct drv_qp *qp;

	near->attr.max_dest_rd_atomic = depth;
	qp = peer_qp();
	for (int psn = 0; psn < depth; psn++)
		peer_send(qp, READ_REQUEST, psn, psn, 8);
	link_clear_log(&near->host.out);
	for (int psn = 0; psn < depth + 2; psn++)
		deliver(qp, READ_REQUEST, psn, psn, 8);
	for (int psn = 2; psn < depth + 2; psn++)
		assert_data(qp, READ_ONLY, psn, psn, 8);
	assert_silence(near);
}

static const struct unready_row {
	const char *name;
	uint8_t opcode;
	int psn;
} unready_rows[] = {
	{ "SEND", SEND_ONLY, 0 },
	{ "WRITE with immediate", WRITE_ONLY_IMM, 0 },
	{ "the end of a WRITE with immediate", WRITE_LAST_IMM, 1 },
};

TEST(is_not_ready_for)
{
	const struct unready_row *row = *state;
	const size_t before = row->psn * MTU;
	struct drv_qp *qp = peer_qp();

	if (row->psn)
		begin_write(qp, 0, before + 8);
	for (int i = 0; i < 2; i++) {
		peer_send(qp, row->opcode, row->psn, before, 8);
		assert_answer(qp, NAK_RNR | qp->attr.min_rnr_timer, row->psn);
		peer_send(qp, WRITE_ONLY, row->psn + 1, 0x8000, 8);
		assert_silence(near);
	}
	drv_post_recv(qp, 0, 8);
	peer_send(qp, row->opcode, row->psn, before, 8);
	assert_int_equal(assert_answer(qp, ACK_PLAIN, row->psn)->msn, 1);
	assert_int_equal(assert_received(qp, 0, RNIC_WC_SUCCESS).byte_len, before + 8);
	assert_landed(qp->mr, 0, peer_data(0), before + 8);
	assert_counter(near, OUT_OF_BUFFER, 2);
}

/* The failure shows on the receive in use, if any, and else in an event. */
static void assert_broken(struct drv_qp *qp, uint8_t status, uint8_t event)
{
	assert_received(qp, 0, status);
	if (event)
		assert_event(near->async_eq, event, qp->qpn);
	assert_no_event(near->async_eq);
	assert_no_completion(qp);
	assert_state(qp, RNIC_QPS_ERR);
	assert_counter(near, RESP_CQE_ERROR, !event);
	assert_int_not_equal(near->host.traces[NIC_TRACE_QP_ERROR], 0);
}

#define NOTHING		0xff
#define ON_RECEIVE	RNIC_WC_REM_INV_REQ_ERR, 0
#define REQUEST_EVENT	RNIC_WC_FLUSH_ERR, RNIC_EVENT_QP_REQUEST_ERROR
#define ACCESS_EVENT	RNIC_WC_FLUSH_ERR, RNIC_EVENT_QP_ACCESS_ERROR

/* After a FIRST, if any, of a message of 2 MTUs and 8 bytes. */
static const struct invalid_row {
	const char *name;
	uint8_t first, opcode;
	uint32_t len, dma_len;
	uint8_t status, event;
} invalid_rows[] = {
	{ "MIDDLE without FIRST", NOTHING, SEND_MIDDLE, MTU, 0, REQUEST_EVENT },
	{ "LAST without FIRST", NOTHING, WRITE_LAST, 8, 0, REQUEST_EVENT },
	{ "FIRST twice", SEND_FIRST, SEND_FIRST, MTU, 0, ON_RECEIVE },
	{ "WRITE within SEND", SEND_FIRST, WRITE_MIDDLE, MTU, 0, ON_RECEIVE },
	{ "SEND within WRITE", WRITE_FIRST, SEND_LAST, 8, 0, REQUEST_EVENT },
	{ "READ within WRITE", WRITE_FIRST, READ_REQUEST, 0, 8, REQUEST_EVENT },
	{ "unknown opcode", NOTHING, 0x1f, 8, 0, REQUEST_EVENT },
	{ "unknown opcode within SEND", SEND_FIRST, 0x1f, 8, 0, ON_RECEIVE },
	{ "short SEND MIDDLE", SEND_FIRST, SEND_MIDDLE, MTU - 4, 0, ON_RECEIVE },
	{ "long SEND LAST", SEND_FIRST, SEND_LAST, MTU + 1, 0, ON_RECEIVE },
	{ "empty SEND LAST", SEND_FIRST, SEND_LAST, 0, 0, ON_RECEIVE },
	{ "short WRITE FIRST", NOTHING, WRITE_FIRST, MTU - 1, 2 * MTU, ACCESS_EVENT },
	{ "WRITE FIRST past its length", NOTHING, WRITE_FIRST, MTU, 8, ACCESS_EVENT },
	{ "WRITE above the MTU", NOTHING, WRITE_ONLY, MTU + 4, MTU + 4, ACCESS_EVENT },
	{ "WRITE past its length", NOTHING, WRITE_ONLY, 9, 8, ACCESS_EVENT },
	{ "WRITE with data but no length", NOTHING, WRITE_ONLY, 8, 0, ACCESS_EVENT },
	{ "WRITE short of its length", NOTHING, WRITE_ONLY, 7, 8, ACCESS_EVENT },
	{ "WRITE ends early", WRITE_FIRST, WRITE_LAST, 8, 0, ACCESS_EVENT },
	{ "WRITE above 2 GiB", NOTHING, WRITE_FIRST, MTU, RNIC_MAX_MESSAGE + 1, ACCESS_EVENT },
	{ "READ above 2 GiB", NOTHING, READ_REQUEST, 0, RNIC_MAX_MESSAGE + 1, ACCESS_EVENT },
};

TEST(naks_as_invalid)
{
	const struct invalid_row *row = *state;
	const int psn = row->first != NOTHING;
	struct drv_qp *qp = peer_qp();
	struct roce packet = peer_packet(qp, row->opcode, psn, 0, row->len);

	drv_post_recv(qp, 0, 4 * MTU);
	if (row->first == WRITE_FIRST)
		begin_write(qp, 0, 2 * MTU + 8);
	if (row->first == SEND_FIRST)
		peer_send(qp, SEND_FIRST, 0, 0, MTU);
	packet.dma_len = row->dma_len;
	peer_send_packet(&packet);
	assert_answer(qp, NAK_INVALID, psn);
	assert_broken(qp, row->status, row->event);
	assert_landed(qp->mr, 0, peer_data(0), psn * MTU);
	assert_counter(near, RESP_INVALID_REQUEST, 1);
}

static const struct disabled_row {
	const char *name;
	uint8_t opcode;
	uint32_t access;
} disabled_rows[] = {
	{ "WRITE", WRITE_ONLY, RNIC_ACCESS_REMOTE_READ },
	{ "READ", READ_REQUEST, RNIC_ACCESS_REMOTE_WRITE },
};

TEST(naks_what_the_qp_does_not_allow)
{
	const struct disabled_row *row = *state;
	struct drv_qp *qp;

	near->attr.access = row->access;
	qp = peer_qp();
	drv_post_recv(qp, 0, 8);
	peer_send(qp, row->opcode, 0, 0, 8);
	assert_answer(qp, NAK_INVALID, 0);
	assert_broken(qp, REQUEST_EVENT);
	assert_image(qp->mr);
}

static const struct depth_row {
	const char *name;
	uint8_t agreed, depth;
} depth_rows[] = {
	{ "0", 0, 0 }, { "1", 1, 1 }, { "4", 4, 4 }, { "16", 16, 16 },
	{ "5, which Soft-RoCE rounds up", 5, 8 },
};

TEST(naks_reads_beyond_a_depth_of)
{
	const struct depth_row *row = *state;
	struct drv_qp *qp;

	near->attr.max_dest_rd_atomic = row->agreed;
	qp = peer_qp();
	drv_post_recv(qp, 0, 8);
	for (int psn = 0; psn <= row->depth; psn++)
		deliver(qp, READ_REQUEST, psn, 0, 8);
	for (int psn = 0; psn < row->depth; psn++)
		assert_data(qp, READ_ONLY, psn, 0, 8);
	assert_answer(qp, NAK_INVALID, row->depth);
	assert_broken(qp, ACCESS_EVENT);
}

TEST(naks_a_send_larger_than_its_receive)
{
	struct drv_qp *qp = peer_qp();

	drv_post_recv(qp, 0, MTU + 7);
	peer_send(qp, SEND_FIRST, 0, 0, MTU);
	peer_send(qp, SEND_LAST, 1, MTU, 8);
	assert_answer(qp, NAK_INVALID, 1);
	assert_broken(qp, RNIC_WC_LOC_LEN_ERR, 0);
	assert_landed(qp->mr, 0, peer_data(0), MTU);
	assert_counter(near, RESP_LOCAL_LENGTH, 1);
}

TEST(a_bad_key_with_immediate_fails_the_receive)
{
	struct drv_qp *qp = peer_qp();

	drv_post_recv(qp, 0, 8);
	drv_destroy_mr(near, qp->mr);
	peer_send(qp, WRITE_ONLY_IMM, 0, 0, 8);
	assert_answer(qp, NAK_ACCESS, 0);
	assert_broken(qp, RNIC_WC_LOC_ACCESS_ERR, 0);
}

TEST(a_bad_key_with_immediate_comes_before_rnr)
{
	struct drv_qp *qp = peer_qp();

	drv_destroy_mr(near, qp->mr);
	peer_send(qp, WRITE_ONLY_IMM, 0, 0, 8);
	assert_answer(qp, NAK_ACCESS, 0);
	assert_event(near->async_eq, RNIC_EVENT_QP_ACCESS_ERROR, qp->qpn);
}

TEST(destroying_a_region_stops_a_write)
{
	struct drv_qp *qp = peer_qp();

	drv_post_recv(qp, 0, 8);
	begin_write(qp, 0, 3 * MTU);
	drv_destroy_mr(near, qp->mr);
	peer_send(qp, WRITE_MIDDLE, 1, MTU, MTU);
	assert_answer(qp, NAK_ACCESS, 1);
	assert_broken(qp, ACCESS_EVENT);
	assert_landed(qp->mr, 0, peer_data(0), MTU);
}

TEST(destroying_a_region_stops_a_read)
{
	struct drv_qp *qp = peer_qp();

	drv_post_recv(qp, 0, 8);
	near->host.out.filter = NULL;
	near->host.out.capacity = 1;
	near->host.out.stalled = true;
	peer_send(qp, READ_REQUEST, 0, 0, 3 * MTU);
	assert_data(qp, READ_FIRST, 0, 0, MTU);
	drv_destroy_mr(near, qp->mr);
	near->host.out.stalled = false;
	assert_answer(qp, NAK_ACCESS, 1);
	assert_broken(qp, ACCESS_EVENT);
}

static const struct fault_row {
	const char *name;
	uint8_t opcode, status, event;
} fault_rows[] = {
	{ "SEND", SEND_ONLY, RNIC_WC_LOC_PROT_ERR, 0 },
	{ "WRITE", WRITE_ONLY, RNIC_WC_FLUSH_ERR, RNIC_EVENT_QP_FATAL },
	{ "READ", READ_REQUEST, RNIC_WC_FLUSH_ERR, RNIC_EVENT_QP_FATAL },
};

TEST(naks_a_dma_fault_in)
{
	const struct fault_row *row = *state;
	struct drv_qp *qp = peer_qp();

	drv_post_recv(qp, 0, 8);
	memory_fault(&near->host.memory, qp->mr->data, 1, FAULT_READ | FAULT_WRITE);
	peer_send(qp, row->opcode, 0, 0, 8);
	assert_answer(qp, NAK_OPERATION, 0);
	assert_broken(qp, row->status, row->event);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(acknowledges_on_request_and_counts_messages),
		CASE(coalesces_acks),
		CASE(no_ack_overtakes_read_data),
		CASE(keeps_acks_away_from_reads),
		CASE(naks_a_gap_once),
		CASE(a_gap_filled_in_time_ends_with_an_ack),
		CASE(a_duplicate_does_not_displace_a_nak),
		CASE(acknowledges_a_duplicate_without_executing_it),
		CASE(answers_a_duplicate_read_from_memory),
		CASE(a_duplicate_read_takes_over_from_its_original),
		TABLE(drops_a_duplicate_read, stray_rows),
		CASE(a_duplicate_read_needs_its_key_still),
		CASE(remembers_as_many_reads_as_its_depth),
		CASE(new_reads_displace_repeats_that_nobody_waits_for),
		TABLE(is_not_ready_for, unready_rows),
		TABLE(naks_as_invalid, invalid_rows),
		TABLE(naks_what_the_qp_does_not_allow, disabled_rows),
		TABLE(naks_reads_beyond_a_depth_of, depth_rows),
		CASE(naks_a_send_larger_than_its_receive),
		CASE(a_bad_key_with_immediate_fails_the_receive),
		CASE(a_bad_key_with_immediate_comes_before_rnr),
		CASE(destroying_a_region_stops_a_write),
		CASE(destroying_a_region_stops_a_read),
		TABLE(naks_a_dma_fault_in, fault_rows),
	};

	return cases_run("rc_responder", cases, COUNT_OF(cases));
}
