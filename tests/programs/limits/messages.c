// SPDX-License-Identifier: GPL-2.0-only
/* The widest and the longest requests. */
#include <sys/mman.h>
#include <unistd.h>

#include "extended.h"

#define SGES		16
#define INLINE_BYTES	256

CASE(a_request_has_16_sges_or_256_inline_bytes)
{
	struct ibv_qp_init_attr_ex init = extended_init_attr(IBV_QPT_RC, new_cq(4, NULL));
	struct ibv_sge gather[SGES], scatter[SGES];
	struct ibv_recv_wr *bad_receive, receive = { .sg_list = scatter, .num_sge = SGES };
	struct ibv_send_wr *bad_send, send = {
		.sg_list = gather, .num_sge = SGES, .opcode = IBV_WR_SEND,
	};
	struct pair pair;

	init.cap = (struct ibv_qp_cap){ 4, 4, SGES, SGES, INLINE_BYTES };
	pair = join_ends(extended_end(init), extended_end(init));
	for (int inlined = 0; inlined < 2; inlined++) {
		size_t piece = inlined ? INLINE_BYTES / SGES : 901;

		/* Gathered backwards, and scattered with gaps. */
		for (size_t i = 0; i < SGES; i++) {
			gather[i] = part_of(pair.a.mr, (SGES - i) * piece, piece);
			scatter[i] = part_of(pair.b.mr, i * (piece + 1), piece);
			if (inlined)
				gather[i].lkey = 0;
		}
		memset(pair.b.buffer, GUARD, BUFFER_BYTES);
		send.send_flags = inlined ? IBV_SEND_INLINE : 0;
		CHECK_OK(ibv_post_recv(pair.b.qp, &receive, &bad_receive));
		CHECK_OK(ibv_post_send(pair.a.qp, &send, &bad_send));
		CHECK_EQ(EXPECT(&pair.b, 0, IBV_WC_SUCCESS).byte_len, SGES * piece);
		for (size_t i = 0; i < SGES; i++) {
			const uint8_t *got = pair.b.buffer + i * (piece + 1);

			CHECK(!memcmp(got, pair.a.buffer + (SGES - i) * piece, piece));
			CHECK_EQ(got[piece], GUARD);
		}
	}
}

/*
 * The guest has less memory than a message, so each region is a row of tiles that map
 * one small file. In the source, each tile starts a page further into it. In the sink,
 * some tiles have their own part of the file and are checked; the others share one.
 */
#define MESSAGE		(2048 * MIB)
#define TILE		MIB
#define TILES		(MESSAGE / TILE)
#define CHECKED_EVERY	89	/* divides TILES - 1, so the last is among them */

static size_t source_offset(size_t tile)
{
	return tile * PAGE_BYTES;
}

static size_t sink_offset(size_t tile)
{
	return tile % CHECKED_EVERY ? 0 : (1 + tile / CHECKED_EVERY) * TILE;
}

static struct ibv_mr *tiled_region(size_t (*offset_of)(size_t tile))
{
	uint8_t *base = mmap(NULL, MESSAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int file = memfd_create("tiles", 0);
	struct ibv_mr *mr;

	CHECK(base != MAP_FAILED && file >= 0);
	CHECK_OK(ftruncate(file, offset_of(TILES - 1) + TILE));
	for (size_t tile = 0; tile < TILES; tile++)
		CHECK(mmap(base + tile * TILE, TILE, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED | MAP_POPULATE, file,
			   offset_of(tile)) != MAP_FAILED);
	mr = ibv_reg_mr(port.pd, base, MESSAGE, FULL_ACCESS);
	CHECK(mr);
	return mr;
}

static void expect_copied(const struct ibv_mr *sink, const struct ibv_mr *source)
{
	for (size_t at = 0; at < MESSAGE; at += CHECKED_EVERY * TILE) {
		CHECK(!memcmp((uint8_t *)sink->addr + at, (uint8_t *)source->addr + at, TILE));
		memset((uint8_t *)sink->addr + at, GUARD, TILE);
	}
}

CASE(a_message_has_2_gib)
{
	struct ibv_mr *source = tiled_region(source_offset), *sink = tiled_region(sink_offset);
	struct ibv_sge from = part_of(source, 0, MESSAGE), to = part_of(sink, 0, MESSAGE);
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct ibv_port_attr attr;

	CHECK_OK(ibv_query_port(port.context, PORT_NUMBER, &attr));
	CHECK_EQ(attr.max_msg_sz, MESSAGE);
	for (size_t tile = 0; tile < TILES; tile += TILE / PAGE_BYTES - 1)
		random_fill((uint8_t *)source->addr + tile * TILE, TILE, tile);

	CHECK_OK(transfer(&pair.a, IBV_WR_RDMA_WRITE, from, to.addr, sink->rkey));
	expect_copied(sink, source);
	CHECK_OK(transfer(&pair.a, IBV_WR_RDMA_READ, to, from.addr, source->rkey));
	expect_copied(sink, source);
	CHECK_OK(try_receive(&pair.b, to, 0));
	CHECK_OK(transfer(&pair.a, IBV_WR_SEND, from, 0, 0));
	CHECK_EQ(EXPECT(&pair.b, 0, IBV_WC_SUCCESS).byte_len, MESSAGE);
	expect_copied(sink, source);
}
