// SPDX-License-Identifier: GPL-2.0-or-later
/* Unreliable connections. */
#include "harness/peer.h"

static struct drv_qp *uc_qp(void)
{
	return peer_qp_in(RNIC_QP_UC, RNIC_QPS_RTS);
}

TEST(completes_once_sent_and_never_resends)
{
	struct drv_qp *qp = uc_qp();

	drv_post(qp, RNIC_WQE_SEND_IMM, 0, 2 * PATH_MTU + 1);
	drv_post(qp, RNIC_WQE_WRITE, 7, 9);
	assert_false(assert_data(qp, SEND_FIRST, 0, 0, PATH_MTU)->ack_request);
	assert_data(qp, SEND_MIDDLE, 1, PATH_MTU, PATH_MTU);
	assert_int_equal(assert_data(qp, SEND_LAST_IMM, 2, 2 * PATH_MTU, 1)->imm, DRV_IMM);
	assert_int_equal(assert_data(qp, WRITE_ONLY, 3, 7, 9)->addr, PEER_ADDR + 7);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_sent(qp, 1, RNIC_WC_SUCCESS);
	rig_wait(LONG_WAIT_NS);
	assert_silence(near);
	assert_state(qp, RNIC_QPS_RTS);
}

TEST(moves_more_than_a_window_without_an_answer)
{
	const size_t len = 300 * 256 + 3;
	struct pair pair;

	rig_use_mtu(8);
	near->shape.region_size = len;
	far->shape.region_size = len;
	pair = rig_pair(RNIC_QP_UC);
	drv_post_recv(pair.b, 0, 0);
	drv_post(pair.a, RNIC_WQE_WRITE_IMM, 0, len);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_int_equal(assert_received(pair.b, 0, RNIC_WC_SUCCESS).byte_len, len);
	assert_landed(pair.b->mr, 0, pair.a->mr->image, len);
	assert_pair_works(pair);
	assert_silence(far);
}

#define END	0xff

/* Packets that spoil a message, each full-sized. */
static const struct loss_row {
	const char *name;
	struct { uint8_t opcode, psn; } packets[4];
	unsigned int gaps;
} loss_rows[] = {
	{ "no FIRST", { { SEND_MIDDLE, 1 }, { SEND_LAST, 2 }, { END, 3 } }, 1 },
	{ "no MIDDLE", { { SEND_FIRST, 0 }, { SEND_LAST, 2 }, { END, 3 } }, 1 },
	{ "no LAST", { { SEND_FIRST, 0 }, { SEND_MIDDLE, 1 }, { END, 3 } }, 1 },
	{ "a repeated MIDDLE", { { SEND_FIRST, 0 }, { SEND_MIDDLE, 1 }, { SEND_MIDDLE, 1 },
				 { END, 2 } }, 1 },
	{ "a message cut short", { { SEND_FIRST, 0 }, { END, 1 } }, 0 },
	{ "a change of kind", { { SEND_FIRST, 0 }, { WRITE_MIDDLE, 1 }, { SEND_LAST, 2 },
				{ END, 3 } }, 0 },
	{ "a READ", { { SEND_FIRST, 0 }, { READ_REQUEST, 1 }, { SEND_LAST, 2 }, { END, 3 } }, 0 },
};

TEST(restarts_in_the_same_receive_after)
{
	const struct loss_row *row = *state;
	struct drv_qp *qp = uc_qp();
	size_t i;

	drv_post_recv(qp, 0, 4 * PATH_MTU);
	drv_post_recv(qp, 0x8000, 4 * PATH_MTU);
	for (i = 0; row->packets[i].opcode != END; i++)
		peer_send(qp, row->packets[i].opcode, row->packets[i].psn, 0x4000, PATH_MTU);
	assert_no_completion(qp);

	peer_send(qp, SEND_FIRST, row->packets[i].psn, 0, PATH_MTU);
	peer_send(qp, SEND_LAST, row->packets[i].psn + 1, PATH_MTU, PATH_MTU);
	assert_int_equal(assert_received(qp, 0, RNIC_WC_SUCCESS).byte_len, 2 * PATH_MTU);
	assert_landed(qp->mr, 0, peer_data(0), 2 * PATH_MTU);
	assert_counter(near, OUT_OF_SEQUENCE, row->gaps);
	assert_silence(near);
}

static const struct drop_row {
	const char *name;
	uint8_t opcode;
	struct poke poke;
	enum rnic_counter counter;
} drop_rows[] = {
	{ "too long a SEND", SEND_ONLY, POKE(roce, len, 101), RNIC_CNT_RESP_LOCAL_LENGTH },
	{ "a bad key", WRITE_ONLY_IMM, POKE(roce, rkey, 0), RNIC_CNT_RESP_REMOTE_ACCESS },
	{ "a wrong length", WRITE_ONLY, POKE(roce, dma_len, 99), RNIC_CNT_RESP_INVALID_REQUEST },
	{ "an RC opcode", SEND_ONLY, POKE(roce, opcode, SEND_ONLY), RNIC_CNT_RX_BAD_QP },
};

TEST(drops_in_silence)
{
	const struct drop_row *row = *state;
	struct drv_qp *qp = uc_qp();
	struct roce packet = peer_packet(qp, row->opcode, 0, 0, 100);

	drv_post_recv(qp, 0, 100);
	poke_apply(&row->poke, &packet);
	peer_send_packet(&packet);
	assert_int_equal(drv_counter(near, row->counter), 1);
	assert_image(qp->mr);
	peer_send(qp, SEND_ONLY, 1, 0, 100);
	assert_received(qp, 0, RNIC_WC_SUCCESS);
	assert_no_event(near->async_eq);
	assert_silence(near);
}

TEST(drops_all_of_a_message_that_found_no_receive)
{
	struct drv_qp *qp = uc_qp();

	peer_send(qp, SEND_FIRST, 0, 0, PATH_MTU);
	drv_post_recv(qp, 0, 2 * PATH_MTU);
	peer_send(qp, SEND_LAST, 1, 0, 8);
	assert_no_completion(qp);
	assert_image(qp->mr);
	assert_counter(near, OUT_OF_BUFFER, 1);
	assert_counter(near, OUT_OF_SEQUENCE, 0);
	assert_silence(near);
}

TEST(fails_on_a_receive_that_it_cannot_write)
{
	struct drv_qp *qp = uc_qp();

	drv_post_recv(qp, qp->mr->len, 8);
	peer_send(qp, SEND_ONLY, 0, 0, 8);
	assert_received(qp, 0, RNIC_WC_LOC_PROT_ERR);
	assert_state(qp, RNIC_QPS_ERR);
	assert_silence(near);
}

TEST(recovers_from_sqe_in_mid_message)
{
	struct pair pair = rig_pair(RNIC_QP_UC);

	memory_fault(&near->host.memory, pair.a->mr->data + 2 * PATH_MTU, 1, FAULT_READ);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 3 * PATH_MTU);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
	assert_sent(pair.a, 0, RNIC_WC_LOC_PROT_ERR);
	assert_sent(pair.a, 1, RNIC_WC_FLUSH_ERR);
	assert_landed(pair.b->mr, 0, pair.a->mr->image, 2 * PATH_MTU);
	assert_pair_works((struct pair){ pair.b, pair.a });
	assert_state(pair.a, RNIC_QPS_SQE);

	assert_int_equal(drv_modify(pair.a, RNIC_QPS_RTS, RNIC_QP_SET_STATE), RNIC_CMD_OK);
	assert_pair_works(pair);
	assert_counter(near, TX_FRAMES, 3);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(completes_once_sent_and_never_resends),
		CASE(moves_more_than_a_window_without_an_answer),
		TABLE(restarts_in_the_same_receive_after, loss_rows),
		TABLE(drops_in_silence, drop_rows),
		CASE(drops_all_of_a_message_that_found_no_receive),
		CASE(fails_on_a_receive_that_it_cannot_write),
		CASE(recovers_from_sqe_in_mid_message),
	};

	return cases_run("uc", cases, COUNT_OF(cases));
}
