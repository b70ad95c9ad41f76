// SPDX-License-Identifier: GPL-2.0-only
/* Requests made with the ibv_wr_* functions. */
#include "peers.h"

#define PIECE	40UL
#define LONG	5000UL

static void expect_immediate(const struct link *link, uint64_t wr_id, uint32_t value, size_t length)
{
	struct ibv_wc wc = EXPECT(&link->b, wr_id, IBV_WC_SUCCESS);

	CHECK(wc.wc_flags & IBV_WC_WITH_IMM);
	CHECK_EQ(wc.imm_data, value);
	CHECK_EQ(wc.byte_len, length);
}

/* Four requests, each with its data in another form, together copy the start of the buffer. */
static void copy_in_one_batch(enum ibv_qp_type type)
{
	struct link link = new_link(type);
	const struct end *a = &link.a;
	/* Soft-RoCE takes each SGE of a list to be as long as the first. */
	struct ibv_sge sges[] = { part_of(a->mr, 0, LONG / 2), part_of(a->mr, LONG / 2, LONG / 2) };
	struct ibv_data_buf pieces[] = {
		{ a->buffer + LONG, 3 }, { a->buffer + LONG + 3, PIECE - 3 },
	};
	struct ibv_qp_ex *batch;

	CHECK_OK(try_receive(&link.b, part_of(link.b.mr, 0, 0), 1));
	CHECK_OK(try_receive(&link.b, part_of(link.b.mr, LONG + PIECE, PIECE), 2));
	CHECK_OK(try_receive(&link.b, part_of(link.b.mr, LONG + 2 * PIECE, LONG), 3));
	meet();

	batch = start_batch(a, 0);
	ibv_wr_rdma_write(batch, link.peer.rkey, link.peer.addr);
	ibv_wr_set_sge_list(batch, ARRAY_SIZE(sges), sges);
	batch->wr_id++;
	batch->wr_flags |= IBV_SEND_INLINE;
	ibv_wr_rdma_write_imm(batch, link.peer.rkey, link.peer.addr + LONG, 0x11223344);
	/* Soft-RoCE sends a list of inline data as no bytes. */
	if (on_soft_roce())
		ibv_wr_set_inline_data(batch, pieces[0].addr, PIECE);
	else
		ibv_wr_set_inline_data_list(batch, ARRAY_SIZE(pieces), pieces);
	batch->wr_id++;
	ibv_wr_send(batch);
	ibv_wr_set_inline_data(batch, a->buffer + LONG + PIECE, PIECE);
	batch->wr_id++;
	batch->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send_imm(batch, 0x55667788);
	set_data(batch, part_of(a->mr, LONG + 2 * PIECE, LONG));
	CHECK_OK(ibv_wr_complete(batch));

	for (uint64_t wr_id = 0; wr_id < 4; wr_id++)
		EXPECT(a, wr_id, IBV_WC_SUCCESS);
	expect_immediate(&link, 1, 0x11223344, PIECE);
	CHECK_EQ(EXPECT(&link.b, 2, IBV_WC_SUCCESS).byte_len, PIECE);
	expect_immediate(&link, 3, 0x55667788, LONG);
	expect_arrived(&link, 0, 2 * (LONG + PIECE));
}

PEER_CASE(builders_send_and_write_on_rc_and_uc)
{
	copy_in_one_batch(IBV_QPT_RC);
	copy_in_one_batch(IBV_QPT_UC);
}

PEER_CASE(builders_send_datagrams)
{
	struct link link = new_link(IBV_QPT_UD);
	struct ibv_qp_attr path = path_to_peer(&link.peer.gid, 0);
	struct ibv_ah *ah = ibv_create_ah(port.pd, &path.ah_attr);
	struct ibv_qp_ex *batch;

	CHECK(ah);
	post_receive(&link.b, 1);
	meet();
	batch = start_batch(&link.a, 0);
	ibv_wr_send_imm(batch, 0x11223344);
	ibv_wr_set_ud_addr(batch, ah, link.peer.b_qpn, TEST_QKEY);
	set_data(batch, part_of(link.a.mr, 0, MESSAGE_BYTES));
	CHECK_OK(ibv_wr_complete(batch));

	EXPECT(&link.a, 0, IBV_WC_SUCCESS);
	expect_immediate(&link, 1, 0x11223344, GRH_BYTES + MESSAGE_BYTES);
	memset(link.b.buffer, GUARD, GRH_BYTES);
	expect_arrived(&link, GRH_BYTES, MESSAGE_BYTES);
}

PEER_CASE(builders_use_a_window_from_bind_to_invalidate)
{
	struct link link = new_link(IBV_QPT_RC);
	struct ibv_mw_bind_info info = window_on(link.b.mr, 0, PIECE, WINDOW_RIGHTS);
	struct ibv_mw *window = new_window(IBV_MW_TYPE_2);
	uint32_t first = ibv_inc_rkey(window->rkey), second = ibv_inc_rkey(first), key;
	struct ibv_qp_ex *batch = start_batch(&link.b, 0);
	const size_t word = sizeof(uint64_t);

	ibv_wr_bind_mw(batch, window, first, &info);
	ibv_wr_local_inv(batch, first);
	CHECK_OK(ibv_wr_complete(batch));
	CHECK_EQ(EXPECT(&link.b, 0, IBV_WC_SUCCESS).opcode, IBV_WC_BIND_MW);
	CHECK_EQ(EXPECT(&link.b, 0, IBV_WC_SUCCESS).opcode, IBV_WC_LOCAL_INV);
	window->rkey = first;
	ibv_wr_bind_mw(start_batch(&link.b, 0), window, second, &info);
	CHECK_OK(ibv_wr_complete(batch));
	EXPECT(&link.b, 0, IBV_WC_SUCCESS);
	memset(link.b.buffer, 0, word);
	CHECK_OK(try_receive(&link.b, part_of(link.b.mr, PIECE, PIECE), 1));
	key = swap_number(second);

	batch = start_batch(&link.a, 0);
	batch->wr_flags = 0;
	ibv_wr_atomic_fetch_add(batch, key, link.peer.addr, 5);
	set_data(batch, part_of(link.a.mr, PIECE, word));
	ibv_wr_atomic_cmp_swp(batch, key, link.peer.addr, 5, 9);
	set_data(batch, part_of(link.a.mr, PIECE + word, word));
	ibv_wr_rdma_read(batch, key, link.peer.addr);
	set_data(batch, part_of(link.a.mr, PIECE + 2 * word, word));
	batch->wr_flags = IBV_SEND_SIGNALED | IBV_SEND_FENCE;
	ibv_wr_send_inv(batch, key);
	set_data(batch, part_of(link.a.mr, 0, PIECE));
	CHECK_OK(ibv_wr_complete(batch));

	CHECK_EQ(EXPECT(&link.a, 0, IBV_WC_SUCCESS).opcode, IBV_WC_SEND);
	CHECK(!memcmp(link.a.buffer + PIECE, (uint64_t[]){ 0, 5, 9 }, 3 * word));
	CHECK_EQ(EXPECT(&link.b, 1, IBV_WC_SUCCESS).invalidated_rkey, second);
	memset(link.b.buffer, GUARD, word);
	expect_arrived(&link, PIECE, PIECE);
}
