// SPDX-License-Identifier: GPL-2.0-or-later
/* The RC requester and completer, against a scripted responder. */
#include "harness/dcb.h"

#define MTU		PATH_MTU
#define ACK_INTERVAL	32
#define RNR_CODE	14
#define RNR_WAIT_NS	1280000

static void post_flagged(struct drv_qp *qp, uint8_t opcode, size_t offset, size_t len,
			 uint8_t flags)
{
	struct send_entry entry = drv_request(qp, opcode, offset, len);

	entry.wqe.flags |= flags;
	drv_post_entry(qp, &entry);
}

/* Posts a request on the start of the region, and discards the packets that it makes. */
static void start(struct drv_qp *qp, uint8_t opcode, size_t len)
{
	drv_post(qp, opcode, 0, len);
	rig_settle();
	link_clear_log(&near->host.out);
}

/* The timer must fire exactly then: it doubles after each of the first two retries. */
static void await_timeout(uint64_t timeout, int retries)
{
	uint64_t fired = drv_counter(near, RNIC_CNT_ACK_TIMEOUT);

	rig_wait((timeout << (retries < 2 ? retries : 2)) - 1);
	assert_counter(near, ACK_TIMEOUT, fired);
	assert_silence(near);
	rig_wait(1);
	assert_counter(near, ACK_TIMEOUT, fired + 1);
}

static void assert_failed(struct drv_qp *qp, uint32_t index, uint8_t status)
{
	assert_sent(qp, index, status);
	while (++index != qp->sq->producer)
		assert_sent(qp, index, RNIC_WC_FLUSH_ERR);
	assert_state(qp, RNIC_QPS_ERR);
	assert_counter(near, REQ_CQE_ERROR, 1);
	assert_int_not_equal(near->host.traces[NIC_TRACE_QP_ERROR], 0);
	rig_wait(LONG_WAIT_NS);
	assert_silence(near);
	assert_no_event(near->async_eq);
}

static const struct segment_row {
	const char *name;
	uint8_t opcode, first, last, only;
} segment_rows[] = {
	{ "SEND", RNIC_WQE_SEND, SEND_FIRST, SEND_LAST, SEND_ONLY },
	{ "SEND with immediate", RNIC_WQE_SEND_IMM, SEND_FIRST, SEND_LAST_IMM, SEND_ONLY_IMM },
	{ "WRITE", RNIC_WQE_WRITE, WRITE_FIRST, WRITE_LAST, WRITE_ONLY },
	{ "WRITE with immediate", RNIC_WQE_WRITE_IMM, WRITE_FIRST, WRITE_LAST_IMM, WRITE_ONLY_IMM },
};

TEST(segments)
{
	const struct segment_row *row = *state;
	struct drv_qp *qp = peer_qp();
	const struct roce *first;

	post_flagged(qp, row->opcode, 7, 2 * MTU + 1, RNIC_WQE_SOLICITED);
	drv_post(qp, row->opcode, 9, MTU);
	first = assert_data(qp, row->first, 0, 7, MTU);
	assert_false(first->solicited);
	if (row->first == WRITE_FIRST) {
		assert_int_equal(first->addr, PEER_ADDR + 7);
		assert_int_equal(first->rkey, PEER_RKEY);
		assert_int_equal(first->dma_len, 2 * MTU + 1);
	}
	assert_false(assert_data(qp, row->first + 1, 1, 7 + MTU, MTU)->solicited);
	assert_int_equal(assert_data(qp, row->last, 2, 7 + 2 * MTU, 1)->solicited,
			 row->opcode != RNIC_WQE_WRITE);
	assert_false(assert_data(qp, row->only, 3, 9, MTU)->solicited);
	assert_silence(near);
}

TEST(an_ack_covers_exactly_what_is_before_it)
{
	struct drv_qp *qp = peer_qp();

	start(qp, RNIC_WQE_SEND, 8);
	start(qp, RNIC_WQE_WRITE, 8);
	start(qp, RNIC_WQE_SEND, 2 * MTU);
	/* Stale, never sent, and reserved syndromes. */
	peer_ack(qp, ACK_PLAIN, -1);
	peer_ack(qp, NAK_ACCESS, -1);
	peer_ack(qp, NAK_SEQUENCE, -1);
	peer_ack(qp, ACK_PLAIN, 4);
	peer_ack(qp, NAK_ACCESS, 4);
	peer_ack(qp, 0x40, 3);
	peer_ack(qp, 0x7f, 3);
	peer_ack(qp, 0x80, 3);
	assert_no_completion(qp);
	assert_silence(near);

	peer_ack(qp, ACK_PLAIN, 2);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_sent(qp, 1, RNIC_WC_SUCCESS);
	assert_no_completion(qp);
	/* Some hardware always says that it has no credit. */
	peer_ack(qp, 0, 3);
	assert_sent(qp, 2, RNIC_WC_SUCCESS);
	drv_post(qp, RNIC_WQE_SEND, 0, 2 * MTU);
	assert_packet(qp, SEND_FIRST, 4);
	assert_packet(qp, SEND_LAST, 5);
}

TEST(sends_without_waiting_and_asks_for_acks_on_the_way)
{
	const struct sent_frame *frame;
	struct drv_qp *qp;
	int sent = 0;

	near->attr.log_mtu = RNIC_MIN_LOG_MTU;
	near->shape.region_size = 8192 << RNIC_MIN_LOG_MTU;
	near->shape.region_layout.levels = 2;
	qp = peer_qp();
	drv_post(qp, RNIC_WQE_WRITE, 0, qp->mr->len);
	rig_settle();
	for (; (frame = link_read_log(&near->host.out)); sent++)
		assert_int_equal(frame->roce.ack_request, (sent + 1) % ACK_INTERVAL == 0);
	assert_int_equal(sent, 8192);
}

/* Exactly @count packets from @psn on, of which the last asks for an ACK. */
static void assert_burst(struct drv_qp *qp, int psn, int count)
{
	for (int i = psn; i < psn + count - 1; i++)
		assert_packet(qp, i ? WRITE_MIDDLE : WRITE_FIRST, i);
	assert_true(assert_packet(qp, WRITE_MIDDLE, psn + count - 1)->ack_request);
	assert_silence(near);
}

TEST(probes_with_one_packet_after_a_timeout_then_doubles)
{
	struct drv_qp *qp = peer_qp();
	int psn = 1;

	start(qp, RNIC_WQE_WRITE, 40 * MTU);
	peer_ack(qp, ACK_PLAIN, 0);
	await_timeout(ACK_TIMEOUT_NS, 0);
	for (int count = 1; count <= 16; count *= 2) {
		assert_burst(qp, psn, count);
		psn += count;
		peer_ack(qp, ACK_PLAIN, psn - 1);
	}
}

TEST(sends_a_slow_peer_128_packets_at_once)
{
	struct drv_qp *qp;

	rnic_card_set_slow_peer(near->host.card, true);
	qp = peer_qp();
	for (int i = 0; i < 200; i++)
		start(qp, RNIC_WQE_WRITE, 0);
	peer_ack(qp, ACK_PLAIN, 9);
	for (int psn = 128; psn < 138; psn++)
		assert_packet(qp, WRITE_ONLY, psn);
	assert_silence(near);
}

TEST(halves_what_is_in_flight_at_each_loss_down_to_16)
{
	static const int windows[] = { 100, 50, 25, 16, 16 };
	struct drv_qp *qp = peer_qp();

	for (int i = 0; i < 2 * windows[0]; i++)
		start(qp, RNIC_WQE_WRITE, 0);
	for (size_t i = 0; i < COUNT_OF(windows); i++) {
		peer_ack(qp, NAK_SEQUENCE, 0);
		for (int psn = 0; psn < windows[i]; psn++)
			assert_packet(qp, WRITE_ONLY, psn);
		assert_silence(near);
	}
}

TEST(goes_back_to_a_sequence_nak)
{
	struct drv_qp *qp = peer_qp();

	start(qp, RNIC_WQE_SEND, 8);
	start(qp, RNIC_WQE_WRITE, 3 * MTU);
	start(qp, RNIC_WQE_SEND, 9);
	peer_ack(qp, NAK_SEQUENCE, 2);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_no_completion(qp);
	assert_data(qp, WRITE_MIDDLE, 2, MTU, MTU);
	assert_data(qp, WRITE_LAST, 3, 2 * MTU, MTU);
	assert_data(qp, SEND_ONLY, 4, 0, 9);
	assert_silence(near);
	assert_counter(near, PACKET_SEQ_ERR, 1);
	assert_counter(near, RETRANSMITTED, 3);
	assert_int_not_equal(near->host.traces[NIC_TRACE_RETRY], 0);
}

TEST(takes_an_ack_from_beyond_the_resend_point)
{
	struct drv_qp *qp = peer_qp();

	for (int i = 0; i < 3; i++)
		start(qp, RNIC_WQE_WRITE, 2 * MTU);
	near->host.out.capacity = 0;
	peer_ack(qp, NAK_SEQUENCE, 0);
	assert_int_equal(drv_query(qp).sq_psn, (NEAR_FIRST_PSN + 6) & RNIC_PSN_MASK);
	peer_ack(qp, ACK_PLAIN, 4);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_sent(qp, 1, RNIC_WC_SUCCESS);
	near->host.out.capacity = 8;
	assert_data(qp, WRITE_LAST, 5, MTU, MTU);
	assert_silence(near);
}

TEST(resends_its_own_copy_of_an_entry)
{
	struct drv_qp *qp = peer_qp();
	struct send_entry entry = drv_request(qp, RNIC_WQE_SEND, 0, 0);

	drv_make_inline(&entry, qp->mr->data, 100);
	drv_post_entry(qp, &entry);
	start(qp, RNIC_WQE_WRITE, 8);
	memset(qp->sq->data, 0xff, 2 * sizeof(entry));
	peer_ack(qp, NAK_SEQUENCE, 0);
	assert_data(qp, SEND_ONLY, 0, 0, 100);
	assert_data(qp, WRITE_ONLY, 1, 0, 8);
}

static const struct retry_row {
	const char *name;
	uint8_t timeout, retries;
} retry_rows[] = {
	{ "no retry", 14, 0 }, { "shortest", 1, 3 }, { "longest", 31, 1 }, { "7 is finite", 10, 7 },
};

static struct drv_qp *retrying_qp(const struct retry_row *row)
{
	struct drv_qp *qp;

	near->attr.timeout = row->timeout;
	near->attr.retry_count = row->retries;
	qp = peer_qp();
	start(qp, RNIC_WQE_SEND, 2 * MTU);
	return qp;
}

TEST(times_out_until_retries_run_out)
{
	const struct retry_row *row = *state;
	struct drv_qp *qp = retrying_qp(row);

	for (int i = 0; i < row->retries; i++) {
		await_timeout(4096ULL << row->timeout, i);
		assert_data(qp, SEND_FIRST, 0, 0, MTU);
		assert_no_completion(qp);
	}
	await_timeout(4096ULL << row->timeout, row->retries);
	assert_failed(qp, 0, RNIC_WC_RETRY_EXC_ERR);
	assert_counter(near, REQ_RETRY_EXCEEDED, 1);
}

TEST(spends_retries_on_sequence_naks)
{
	const struct retry_row *row = *state;
	struct drv_qp *qp = retrying_qp(row);

	for (int i = 0; i < row->retries; i++) {
		peer_ack(qp, NAK_SEQUENCE, 0);
		assert_packet(qp, SEND_FIRST, 0);
		assert_packet(qp, SEND_LAST, 1);
	}
	peer_ack(qp, NAK_SEQUENCE, 0);
	assert_failed(qp, 0, RNIC_WC_RETRY_EXC_ERR);
}

TEST(progress_restarts_the_timer_and_reloads_retries)
{
	struct drv_qp *qp;

	near->attr.retry_count = 1;
	qp = peer_qp();
	start(qp, RNIC_WQE_WRITE, 6 * MTU);
	for (int psn = 1; psn < 5; psn++) {
		rig_wait(ACK_TIMEOUT_NS / 2);
		peer_ack(qp, ACK_PLAIN, psn - 1);
		link_clear_log(&near->host.out);
		await_timeout(ACK_TIMEOUT_NS, 0);
		assert_data(qp, WRITE_MIDDLE, psn, psn * MTU, MTU);
		link_clear_log(&near->host.out);
	}
	peer_ack(qp, ACK_PLAIN, 5);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	rig_wait(LONG_WAIT_NS);
	assert_counter(near, ACK_TIMEOUT, 4);
}

TEST(new_requests_do_not_put_off_the_timeout)
{
	struct drv_qp *qp = peer_qp();

	start(qp, RNIC_WQE_SEND, 8);
	rig_wait(ACK_TIMEOUT_NS / 2);
	start(qp, RNIC_WQE_SEND, 8);
	await_timeout(ACK_TIMEOUT_NS / 2, 0);
}

TEST(timeout_0_waits_for_ever)
{
	struct drv_qp *qp = retrying_qp(&(struct retry_row){ .timeout = 0 });

	rig_wait(4 * (4096ULL << 31));
	assert_silence(near);
	assert_no_completion(qp);
}

TEST(each_qp_has_its_own_timer)
{
	static const uint8_t timeouts[] = { 20, 5, 17, 2, 14, 8, 23, 11 };
	struct drv_qp *qps[COUNT_OF(timeouts)];
	uint64_t began = rig_now();

	for (size_t i = 0; i < COUNT_OF(qps); i++)
		qps[i] = retrying_qp(&(struct retry_row){ .timeout = timeouts[i] });
	for (uint8_t due = 2; due <= 23; due += 3) {
		rig_wait(began + 4 * (4096ULL << due) - rig_now());
		for (size_t i = 0; i < COUNT_OF(qps); i++)
			assert_state(qps[i], timeouts[i] <= due ? RNIC_QPS_ERR : RNIC_QPS_RTS);
	}
}

TEST(waits_as_each_rnr_code_says_and_for_ever_at_7)
{
	static const uint32_t microseconds[32] = {
		655360, 10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1280, 1920,
		2560, 3840, 5120, 7680, 10240, 15360, 20480, 30720, 40960, 61440, 81920, 122880,
		163840, 245760, 327680, 491520,
	};
	struct drv_qp *qp;

	near->attr.rnr_retry = 7;
	near->attr.retry_count = 0;
	qp = peer_qp();
	start(qp, RNIC_WQE_SEND, 8);
	for (size_t code = 0; code < COUNT_OF(microseconds); code++) {
		peer_ack(qp, NAK_RNR | code, 0);
		rig_wait(1000ULL * microseconds[code] - 1);
		assert_silence(near);
		rig_wait(1);
		assert_data(qp, SEND_ONLY, 0, 0, 8);
	}
	peer_ack(qp, ACK_PLAIN, 0);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_counter(near, RNR_NAK, COUNT_OF(microseconds));
}

static const struct retry_row rnr_rows[] = { { "none", 0, 0 }, { "one", 0, 1 }, { "six", 14, 6 } };

TEST(spends_and_reloads_rnr_retries)
{
	const struct retry_row *row = *state;
	struct drv_qp *qp;

	near->attr.timeout = row->timeout;
	near->attr.rnr_retry = row->retries;
	qp = peer_qp();
	start(qp, RNIC_WQE_SEND, 8);
	start(qp, RNIC_WQE_SEND, 8);
	for (int psn = 0; psn < 2; psn++) {
		for (int i = 0; i < row->retries; i++) {
			peer_ack(qp, NAK_RNR | RNR_CODE, psn);
			rig_wait(RNR_WAIT_NS);
			for (int resent = psn; resent < 2; resent++)
				assert_packet(qp, SEND_ONLY, resent);
		}
	}
	peer_ack(qp, NAK_RNR | RNR_CODE, 1);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_failed(qp, 1, RNIC_WC_RNR_RETRY_EXC_ERR);
	assert_counter(near, REQ_RNR_RETRY_EXCEEDED, 1);
}

/* Soft-RoCE follows an RNR NAK with a sequence NAK. */
TEST(nothing_cuts_an_rnr_wait_short)
{
	struct drv_qp *qp;

	near->attr.retry_count = 0;
	near->attr.rnr_retry = 1;
	qp = peer_qp();
	start(qp, RNIC_WQE_WRITE_IMM, 2 * MTU);
	start(qp, RNIC_WQE_SEND, 8);
	peer_ack(qp, NAK_RNR | RNR_CODE, 1);
	peer_ack(qp, NAK_SEQUENCE, 1);
	peer_ack(qp, NAK_RNR | RNR_CODE, 1);
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	rig_wait(RNR_WAIT_NS - 1);
	assert_silence(near);
	rig_wait(1);
	assert_data(qp, WRITE_LAST_IMM, 1, MTU, MTU);
	assert_packet(qp, SEND_ONLY, 2);
	assert_packet(qp, SEND_ONLY, 3);
	assert_no_completion(qp);
}

TEST(an_rnr_nak_restores_the_retry_count)
{
	struct drv_qp *qp = retrying_qp(&(struct retry_row){ .timeout = 14, .retries = 1 });

	for (int i = 0; i < 3; i++) {
		await_timeout(ACK_TIMEOUT_NS, 0);
		peer_ack(qp, NAK_RNR | RNR_CODE, 0);
		rig_wait(RNR_WAIT_NS);
		link_clear_log(&near->host.out);
	}
	assert_no_completion(qp);
}

static const struct nak_row {
	const char *name;
	uint8_t opcode, syndrome, status;
} nak_rows[] = {
	{ "invalid request", RNIC_WQE_SEND, NAK_INVALID, RNIC_WC_REM_INV_REQ_ERR },
	{ "access error", RNIC_WQE_WRITE, NAK_ACCESS, RNIC_WC_REM_ACCESS_ERR },
	{ "access error on a READ", RNIC_WQE_READ, NAK_ACCESS, RNIC_WC_REM_ACCESS_ERR },
	{ "operational error", RNIC_WQE_SEND, NAK_OPERATION, RNIC_WC_REM_OP_ERR },
};

TEST(fails_the_request_that_a_nak_names)
{
	const struct nak_row *row = *state;
	struct drv_qp *qp = peer_qp();
	struct send_entry unsignalled = drv_request(qp, row->opcode, 0, 2 * MTU);

	unsignalled.wqe.flags = 0;
	drv_post_recv(qp, 0, 8);
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	drv_post_entry(qp, &unsignalled);
	start(qp, RNIC_WQE_SEND, 8);
	peer_ack(qp, row->syndrome, row->opcode == RNIC_WQE_READ ? 1 : 2);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_failed(qp, 1, row->status);
	assert_received(qp, 0, RNIC_WC_FLUSH_ERR);
	assert_counter(near, REQ_INVALID_REQUEST, row->syndrome == NAK_INVALID);
	assert_counter(near, REQ_REMOTE_ACCESS, row->syndrome == NAK_ACCESS);
}

TEST(a_read_takes_a_psn_for_each_response)
{
	struct drv_qp *qp = peer_qp();

	drv_post(qp, RNIC_WQE_SEND, 0x8000, 8);
	drv_post(qp, RNIC_WQE_READ, 5, 2 * MTU + 1);
	drv_post(qp, RNIC_WQE_SEND, 0x8000, 8);
	assert_packet(qp, SEND_ONLY, 0);
	assert_read_request(qp, 1, 5, 2 * MTU + 1);
	assert_packet(qp, SEND_ONLY, 4);

	peer_send(qp, READ_FIRST, 1, 0, MTU);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	/* Neither a repeated response nor a stale ACK disturbs it. */
	peer_send(qp, READ_FIRST, 1, 99, MTU);
	peer_ack(qp, ACK_PLAIN, 0);
	peer_send(qp, READ_MIDDLE, 2, MTU, MTU);
	assert_no_completion(qp);
	peer_send(qp, READ_LAST, 3, 2 * MTU, 1);
	assert_sent(qp, 1, RNIC_WC_SUCCESS);
	assert_no_completion(qp);
	assert_landed(qp->mr, 5, peer_data(0), 2 * MTU + 1);
	assert_silence(near);
}

TEST(keeps_to_its_read_depth)
{
	struct drv_qp *qp;

	near->attr.max_rd_atomic = 3;
	qp = peer_qp();
	for (int i = 0; i < 6; i++)
		drv_post(qp, RNIC_WQE_READ, 0, 8);
	for (int psn = 0; psn < 6; psn++) {
		if (psn >= 3) {
			assert_silence(near);
			peer_send(qp, READ_ONLY, psn - 3, 0, 8);
		}
		assert_read_request(qp, psn, 0, 8);
	}
}

TEST(a_fence_waits_for_reads_alone)
{
	struct drv_qp *qp = peer_qp();

	start(qp, RNIC_WQE_READ, 8);
	start(qp, RNIC_WQE_READ, 8);
	start(qp, RNIC_WQE_WRITE, 8);
	post_flagged(qp, RNIC_WQE_SEND, 0, 8, RNIC_WQE_FENCE);
	peer_send(qp, READ_ONLY, 0, 0, 8);
	assert_silence(near);
	peer_send(qp, READ_ONLY, 1, 0, 8);
	assert_packet(qp, SEND_ONLY, 3);
}

/* Soft-RoCE resumes with a MIDDLE or LAST, and hardware with a FIRST or ONLY. */
static const struct resume_row {
	const char *name;
	int lost;
	bool by_timeout;
	uint8_t resumes_with;
} resume_rows[] = {
	{ "the start", 0, false, READ_FIRST },
	{ "a hole, with FIRST", 1, false, READ_FIRST },
	{ "a hole, with MIDDLE", 1, false, READ_MIDDLE },
	{ "silence, with FIRST", 2, true, READ_FIRST },
	{ "the end, with ONLY", 3, true, READ_ONLY },
	{ "the end, with LAST", 3, true, READ_LAST },
};

static void respond(struct drv_qp *qp, int psn, uint8_t opcode)
{
	if (!opcode)
		opcode = psn == 0 ? READ_FIRST : psn == 3 ? READ_LAST : READ_MIDDLE;
	peer_send(qp, opcode, psn, psn * MTU, psn == 3 ? 10 : MTU);
}

TEST(resumes_a_read_after)
{
	const struct resume_row *row = *state;
	const size_t len = 3 * MTU + 10;
	struct drv_qp *qp;

	near->attr.retry_count = 1;
	near->attr.max_rd_atomic = 1;
	qp = peer_qp();
	start(qp, RNIC_WQE_READ, len);
	for (int psn = 0; psn < (row->by_timeout ? row->lost : 4); psn++)
		if (psn != row->lost)
			respond(qp, psn, 0);
	if (row->by_timeout)
		await_timeout(ACK_TIMEOUT_NS, 0);
	assert_read_request(qp, row->lost, row->lost * MTU, len - row->lost * MTU);
	assert_silence(near);
	assert_counter(near, IMPLIED_NAK, !row->by_timeout);

	for (int psn = row->lost; psn < 4; psn++)
		respond(qp, psn, psn == row->lost ? row->resumes_with : 0);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_landed(qp->mr, 0, peer_data(0), len);
}

static const struct implied_row {
	const char *name;
	uint8_t opcode, syndrome;
	int psn;
} implied_rows[] = {
	{ "an ACK of a later request", ACKNOWLEDGE, ACK_PLAIN, 2 },
	{ "an ACK of the READ itself", ACKNOWLEDGE, ACK_PLAIN, 1 },
	{ "a later sequence NAK", ACKNOWLEDGE, NAK_SEQUENCE, 3 },
	{ "a later READ's response", READ_ONLY, ACK_PLAIN, 3 },
};

TEST(asks_again_for_a_read_passed_by)
{
	const struct implied_row *row = *state;
	struct drv_qp *qp = peer_qp();
	struct roce answer = peer_packet(qp, row->opcode, row->psn, 0,
					 row->opcode == READ_ONLY ? 8 : 0);

	for (int i = 0; i < 4; i++)
		start(qp, i % 2 ? RNIC_WQE_READ : RNIC_WQE_SEND, 8);
	answer.syndrome = row->syndrome;
	peer_send_packet(&answer);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_no_completion(qp);
	assert_image(qp->mr);
	assert_read_request(qp, 1, 0, 8);
	assert_packet(qp, SEND_ONLY, 2);
	assert_read_request(qp, 3, 0, 8);
	assert_silence(near);
}

static const struct response_row {
	const char *name;
	size_t asked, given;
	uint8_t request, response, status;
} response_rows[] = {
	{ "too short", 100, 99, RNIC_WQE_READ, READ_ONLY, RNIC_WC_LOC_LEN_ERR },
	{ "too long", 100, 101, RNIC_WQE_READ, READ_ONLY, RNIC_WC_LOC_LEN_ERR },
	{ "a short FIRST", 2 * MTU, MTU - 4, RNIC_WQE_READ, READ_FIRST, RNIC_WC_LOC_LEN_ERR },
	{ "more to come", MTU, MTU, RNIC_WQE_READ, READ_FIRST, RNIC_WC_LOC_LEN_ERR },
	{ "ending early", 2 * MTU, MTU, RNIC_WQE_READ, READ_ONLY, RNIC_WC_LOC_LEN_ERR },
	{ "data for a SEND", 100, 100, RNIC_WQE_SEND, READ_ONLY, RNIC_WC_BAD_RESP_ERR },
	{ "LAST for the only packet", MTU, MTU, RNIC_WQE_READ, READ_LAST, RNIC_WC_BAD_RESP_ERR },
	{ "MIDDLE at the start", 3 * MTU, MTU, RNIC_WQE_READ, READ_MIDDLE, RNIC_WC_BAD_RESP_ERR },
};

TEST(fails_on_a_response)
{
	const struct response_row *row = *state;
	struct drv_qp *qp = peer_qp();

	start(qp, row->request, row->asked);
	peer_send(qp, row->response, 0, 0, row->given);
	assert_failed(qp, 0, row->status);
	assert_image(qp->mr);
}

TEST(checks_the_local_key_for_each_response)
{
	struct drv_qp *qp = peer_qp();

	start(qp, RNIC_WQE_READ, 2 * MTU);
	peer_send(qp, READ_FIRST, 0, 0, MTU);
	drv_destroy_mr(near, qp->mr);
	peer_send(qp, READ_LAST, 1, MTU, MTU);
	assert_failed(qp, 0, RNIC_WC_LOC_PROT_ERR);
	assert_landed(qp->mr, 0, peer_data(0), MTU);
}

TEST(checks_the_local_key_for_each_resend)
{
	struct drv_qp *qp = peer_qp();

	start(qp, RNIC_WQE_SEND, 2 * MTU);
	drv_destroy_mr(near, qp->mr);
	peer_ack(qp, NAK_SEQUENCE, 1);
	assert_failed(qp, 0, RNIC_WC_LOC_PROT_ERR);
}

TEST(goes_on_doubling_its_wait_for_a_slow_peer)
{
	struct drv_qp *qp;

	rnic_card_set_slow_peer(near->host.card, true);
	near->attr.retry_count = 7;
	qp = peer_qp();
	start(qp, RNIC_WQE_SEND, 8);
	for (int retry = 0; retry < 7; retry++) {
		await_timeout(ACK_TIMEOUT_NS << retry, 0);
		assert_packet(qp, SEND_ONLY, 0);
	}
}

TEST(waits_longer_by_the_time_scale)
{
	const uint64_t scale = 100;
	struct drv_qp *qp = peer_qp();

	dcb_set_line(near, 25000, scale, false);
	start(qp, RNIC_WQE_SEND, 8);
	for (int retry = 0; retry < 3; retry++) {
		await_timeout(ACK_TIMEOUT_NS * scale, 0);
		assert_packet(qp, SEND_ONLY, 0);
	}
	peer_ack(qp, NAK_RNR | RNR_CODE, 0);
	rig_wait(RNR_WAIT_NS * scale - 1);
	assert_silence(near);
	rig_wait(1);
	assert_packet(qp, SEND_ONLY, 0);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(segments, segment_rows),
		CASE(an_ack_covers_exactly_what_is_before_it),
		CASE(sends_without_waiting_and_asks_for_acks_on_the_way),
		CASE(probes_with_one_packet_after_a_timeout_then_doubles),
		CASE(sends_a_slow_peer_128_packets_at_once),
		CASE(halves_what_is_in_flight_at_each_loss_down_to_16),
		CASE(goes_back_to_a_sequence_nak),
		CASE(takes_an_ack_from_beyond_the_resend_point),
		CASE(resends_its_own_copy_of_an_entry),
		TABLE(times_out_until_retries_run_out, retry_rows),
		TABLE(spends_retries_on_sequence_naks, retry_rows),
		CASE(progress_restarts_the_timer_and_reloads_retries),
		CASE(new_requests_do_not_put_off_the_timeout),
		CASE(timeout_0_waits_for_ever),
		CASE(each_qp_has_its_own_timer),
		CASE(waits_as_each_rnr_code_says_and_for_ever_at_7),
		TABLE(spends_and_reloads_rnr_retries, rnr_rows),
		CASE(nothing_cuts_an_rnr_wait_short),
		CASE(an_rnr_nak_restores_the_retry_count),
		TABLE(fails_the_request_that_a_nak_names, nak_rows),
		CASE(a_read_takes_a_psn_for_each_response),
		CASE(keeps_to_its_read_depth),
		CASE(a_fence_waits_for_reads_alone),
		TABLE(resumes_a_read_after, resume_rows),
		TABLE(asks_again_for_a_read_passed_by, implied_rows),
		TABLE(fails_on_a_response, response_rows),
		CASE(checks_the_local_key_for_each_response),
		CASE(checks_the_local_key_for_each_resend),
		CASE(goes_on_doubling_its_wait_for_a_slow_peer),
		CASE(waits_longer_by_the_time_scale),
	};

	return cases_run("rc_requester", cases, COUNT_OF(cases));
}
