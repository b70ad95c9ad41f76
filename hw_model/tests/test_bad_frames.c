// SPDX-License-Identifier: GPL-2.0-or-later
/* What a NIC drops and counts, what it must still accept, and the ICRC. */
#include "harness/peer.h"

/* Offsets in an untagged frame. */
#define IP	14
#define UDP4	(IP + 20)
#define BTH4	(UDP4 + 8)
#define UDP6	(IP + 40)
#define BTH6	(UDP6 + 8)

#define LEN	21

static uint8_t frame[FRAME_ROOM];

static struct drv_qp *qp_on(enum drv_gid gid)
{
	rig_use_gid(gid);
	return peer_qp();
}

static size_t build_write(const struct drv_qp *qp, int psn, size_t len)
{
	struct roce packet = peer_packet(qp, WRITE_ONLY, psn, 0, len);

	return frame_build(&packet, frame);
}

static uint64_t drops(void)
{
	static const enum rnic_counter counters[] = {
		RNIC_CNT_RX_BAD_LENGTH, RNIC_CNT_RX_FILTERED, RNIC_CNT_ETH_RX_NO_BUFFER,
		RNIC_CNT_RX_BAD_ICRC, RNIC_CNT_RX_MALFORMED, RNIC_CNT_RX_BAD_PKEY,
		RNIC_CNT_RX_BAD_QKEY, RNIC_CNT_RX_BAD_QP,
	};
	uint64_t sum = 0;

	for (size_t i = 0; i < COUNT_OF(counters); i++)
		sum += drv_counter(near, counters[i]);
	return sum;
}

static void assert_dropped(size_t len)
{
	unsigned long accesses = near->host.memory.accesses;
	uint64_t before = drops();

	host_receive(&near->host, frame, len);
	assert_silence(near);
	assert_int_equal(drops(), before + 1);
	assert_int_equal(near->host.memory.accesses, accesses);
}

static void assert_accepted(struct drv_qp *qp, int psn, size_t frame_len, size_t len)
{
	host_receive(&near->host, frame, frame_len);
	assert_answer(qp, ACK_PLAIN, psn);
	assert_landed(qp->mr, 0, peer_data(0), len);
}

static const struct network_row {
	const char *name;
	enum drv_gid gid;
	size_t ip, bth;
} network_rows[] = {
	{ "IPv4", GID_IPV4, IP, BTH4 },
	{ "IPv6", GID_IPV6, IP, BTH6 },
	{ "IPv4 on a VLAN", GID_IPV4_VLAN, IP + 4, BTH4 + 4 },
	{ "IPv6 on a VLAN", GID_IPV6_VLAN, IP + 4, BTH6 + 4 },
};

TEST(drops_every_truncation)
{
	const struct network_row *row = *state;
	struct drv_qp *qp = qp_on(row->gid);
	size_t len = build_write(qp, 0, LEN);

	for (size_t cut = 0; cut < len; cut++)
		assert_dropped(cut);
	assert_accepted(qp, 0, len, LEN);
}

/* Its lengths and ICRC are right, but the headers that its opcode needs are cut short. */
TEST(drops_every_packet_too_short_for_its_opcode)
{
	const struct network_row *row = *state;
	const size_t headers = 12 + 16 + 4;
	struct drv_qp *qp = qp_on(row->gid);
	const bool ipv4 = row->bth - row->ip == 28;

	for (size_t kept = 0; kept < headers; kept++) {
		struct roce packet = peer_packet(qp, WRITE_ONLY_IMM, 0, 0, 0);
		size_t len = row->bth + kept + 4;

		frame_build(&packet, frame);
		frame_put(frame + row->ip + (ipv4 ? 2 : 4), 2, len - row->ip - (ipv4 ? 0 : 40));
		frame_put(frame + row->bth - 4, 2, 8 + kept + 4);
		frame_seal(frame, len);
		assert_dropped(len);
	}
	assert_counter(near, RX_MALFORMED, headers);
}

TEST(drops_every_flipped_bit_that_the_icrc_covers)
{
	const struct network_row *row = *state;
	struct drv_qp *qp = qp_on(row->gid);
	size_t len = build_write(qp, 0, LEN);

	for (size_t bit = 8 * row->bth; bit < 8 * len; bit++) {
		if (bit / 8 == row->bth + 4)
			continue;
		frame[bit / 8] ^= 1 << bit % 8;
		assert_dropped(len);
		frame[bit / 8] ^= 1 << bit % 8;
	}
	/* A flip in the first two bytes may show first as a bad opcode, pad or version. */
	assert_in_range(drv_counter(near, RNIC_CNT_RX_BAD_ICRC), 8 * (len - row->bth - 3),
			8 * (len - row->bth - 1));
	assert_int_not_equal(near->host.traces[NIC_TRACE_DROP], 0);
	assert_accepted(qp, 0, len, LEN);
}

TEST(keeps_the_icrc_across_a_router)
{
	const struct network_row *row = *state;
	struct drv_qp *qp = qp_on(row->gid);
	struct roce packet = peer_packet(qp, WRITE_ONLY, 0, 0, LEN);
	size_t len = frame_build(&packet, frame);
	uint64_t icrc = frame_get(frame + len - 4, 4);

	/* Every bit but the one that would make it a congestion mark, and draw a CNP. */
	packet.traffic_class = 0xfd;
	packet.hop_limit = 1;
	packet.flow_label = 0xabcde;
	packet.congestion = 0xd0;
	packet.udp_checksum = 0x1234;
	packet.tci |= 0xf000;
	packet.smac[0] ^= 0x40;
	frame_build(&packet, frame);
	frame_put(frame + len - 4, 4, icrc);
	assert_accepted(qp, 0, len, LEN);
}

TEST(agrees_on_the_icrc_over_every_pad)
{
	const struct network_row *row = *state;
	struct drv_qp *qp = qp_on(row->gid);

	for (int len = 1; len <= 7; len++) {
		assert_accepted(qp, len - 1, build_write(qp, len - 1, len), len);
		/* The link checks the pad and the ICRC of all that is sent. */
		drv_post(qp, RNIC_WQE_SEND, 0, len);
		assert_data(qp, SEND_ONLY, len - 1, 0, len);
	}
}

TEST(ignores_ethernet_padding)
{
	const struct network_row *row = *state;
	struct drv_qp *qp = qp_on(row->gid);

	memset(frame, 0xee, sizeof(frame));
	assert_accepted(qp, 0, build_write(qp, 0, LEN) + 6, LEN);
}

#define DROPPED(counter)	RNIC_CNT_RX_##counter
#define ACCEPTED		RNIC_COUNTERS

/* Adds to a big-endian field, after which the frame is sealed again. */
static const struct edit_row {
	const char *name;
	enum drv_gid gid;
	size_t offset, bytes;
	int64_t add;
	enum rnic_counter counter;
} edit_rows[] = {
	{ "IPv4 length too long", GID_IPV4, IP + 2, 2, 4, DROPPED(MALFORMED) },
	{ "IPv4 length too short", GID_IPV4, IP + 2, 2, -4, DROPPED(MALFORMED) },
	{ "IPv4 length within the header", GID_IPV4, IP + 2, 2, -80, DROPPED(MALFORMED) },
	{ "IPv6 length too long", GID_IPV6, IP + 4, 2, 0x8000, DROPPED(MALFORMED) },
	{ "IPv6 length too short", GID_IPV6, IP + 4, 2, -4, DROPPED(MALFORMED) },
	{ "UDP length too long", GID_IPV4, UDP4 + 4, 2, 4, DROPPED(MALFORMED) },
	{ "UDP length too short", GID_IPV6, UDP6 + 4, 2, -4, DROPPED(MALFORMED) },
	{ "transport version", GID_IPV4, BTH4 + 1, 1, 1, DROPPED(MALFORMED) },
	{ "another P_Key", GID_IPV4, BTH4 + 2, 2, -1, DROPPED(BAD_PKEY) },
	{ "P_Key 0", GID_IPV6, BTH6 + 2, 2, 1, DROPPED(BAD_PKEY) },
	{ "no such QP", GID_IPV4, BTH4 + 5, 3, 1, DROPPED(BAD_QP) },
	{ "QP beyond the limit", GID_IPV4, BTH4 + 5, 3, 0xff0000, DROPPED(BAD_QP) },
	{ "QP 0", GID_IPV4, BTH4 + 5, 3, -0x100, DROPPED(BAD_QP) },
	{ "a datagram for an RC QP", GID_IPV4, BTH4, 1, DATAGRAM - WRITE_ONLY, DROPPED(BAD_QP) },
	{ "a UC packet", GID_IPV4, BTH4, 1, 0x20, DROPPED(BAD_QP) },
	{ "another IPv4 source", GID_IPV4, IP + 15, 1, 1, DROPPED(BAD_QP) },
	{ "another IPv6 source", GID_IPV6, IP + 8, 1, 1, DROPPED(BAD_QP) },
	{ "the limited P_Key", GID_IPV4, BTH4 + 2, 2, -0x8000, ACCEPTED },
	{ "a low source port", GID_IPV4, UDP4, 2, 69 - 0xc123, ACCEPTED },
	{ "MigReq", GID_IPV4, BTH4 + 1, 1, 0x40, ACCEPTED },
	{ "an IPv4 id", GID_IPV4, IP + 4, 2, 0x718c, ACCEPTED },
};

TEST(judges)
{
	const struct edit_row *row = *state;
	struct drv_qp *qp = qp_on(row->gid);
	size_t len = build_write(qp, 0, LEN);
	uint8_t *field = frame + row->offset;

	frame_put(field, row->bytes, frame_get(field, row->bytes) + row->add);
	frame_seal(frame, len);
	if (row->counter != ACCEPTED) {
		assert_dropped(len);
		assert_int_equal(drv_counter(near, row->counter), 1);
		assert_int_equal(near->host.traces[NIC_TRACE_DROP], 1);
		build_write(qp, 0, LEN);
	}
	assert_accepted(qp, 0, len, LEN);
}

TEST(drops_a_bad_ipv4_checksum)
{
	size_t len = build_write(peer_qp(), 0, LEN);

	frame[IP + 10] ^= 1;
	assert_dropped(len);
}

TEST(drops_a_pad_longer_than_the_payload)
{
	size_t len = build_write(peer_qp(), 0, 0);

	frame[BTH4 + 1] |= 0x10;
	frame_seal(frame, len);
	assert_dropped(len);
	assert_counter(near, RX_MALFORMED, 1);
}

TEST(drops_a_packet_for_another_of_its_addresses)
{
	struct drv_qp *qp = peer_qp();
	struct roce packet = peer_packet(qp, WRITE_ONLY, 0, 0, LEN);

	packet.tagged = true;
	packet.tci = DRV_VLAN;
	memcpy(packet.dgid, near->gids[GID_IPV4_VLAN].gid, sizeof(packet.dgid));
	assert_dropped(frame_build(&packet, frame));
	assert_counter(near, RX_BAD_QP, 1);
}

TEST(drops_a_packet_in_the_other_roce_version)
{
	for (int v1 = 0; v1 < 2; v1++) {
		struct roce packet;
		struct drv_qp *qp;

		rig_use_gid(v1 ? GID_V1 : GID_IPV4);
		qp = peer_qp();
		packet = peer_packet(qp, WRITE_ONLY, 0, 0, 8);
		packet.v1 = !v1;
		peer_send_packet(&packet);
		assert_counter(near, RX_BAD_QP, v1 + 1);
		assert_silence(near);
		packet.v1 = v1;
		peer_send_packet(&packet);
		assert_int_equal(assert_answer(qp, ACK_PLAIN, 0)->v1, v1);
	}
}

TEST(drops_a_packet_above_the_port_mtu)
{
	struct drv_qp *qp = peer_qp();

	host_write(&near->host, RNIC_REG_PORT_MTU, PATH_MTU);
	assert_dropped(build_write(qp, 0, PATH_MTU));
	assert_counter(near, RX_BAD_LENGTH, 1);
}

/* Seeded edits reach past the ICRC, since each frame is sealed afterwards. */
TEST(survives_random_headers)
{
	struct pair bystanders = rig_pair(RNIC_QP_RC);
	struct rnic_cqe cqe;
	uint64_t seed = 1;
	struct drv_qp *qp;

	near->shape.pd++;
	qp = peer_qp();
	for (int i = 0; i < 5000; i++) {
		struct roce packet = peer_packet(qp, seeded_below(&seed, ACKNOWLEDGE + 4),
						 (int)seeded_below(&seed, 3), 0,
						 seeded_below(&seed, 2) ? PATH_MTU : 8);
		size_t len = frame_build(&packet, frame);

		if (i % 4 == 0) {
			drv_enter(qp, RNIC_QPS_RESET);
			drv_raise(qp, RNIC_QPS_RTS);
			drv_post_recv(qp, 0, 2 * PATH_MTU);
			drv_post(qp, i % 8 ? RNIC_WQE_READ : RNIC_WQE_SEND, 0, 2 * PATH_MTU);
		}
		frame[IP + seeded_below(&seed, 60)] ^= seeded_below(&seed, 256);
		frame_seal(frame, len);
		host_receive(&near->host, frame, len);
		rig_settle();
		while (bm_poll(qp->send_cq, &cqe) || bm_poll(qp->recv_cq, &cqe))
			assert_int_equal(cqe.qpn, qp->qpn);
		link_clear_log(&near->host.out);
	}
	near->host.out.filter = NULL;
	assert_image(bystanders.a->mr);
	assert_pair_works(bystanders);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(drops_every_truncation, network_rows),
		TABLE(drops_every_packet_too_short_for_its_opcode, network_rows),
		TABLE(drops_every_flipped_bit_that_the_icrc_covers, network_rows),
		TABLE(keeps_the_icrc_across_a_router, network_rows),
		TABLE(agrees_on_the_icrc_over_every_pad, network_rows),
		TABLE(ignores_ethernet_padding, network_rows),
		TABLE(judges, edit_rows),
		CASE(drops_a_bad_ipv4_checksum),
		CASE(drops_a_pad_longer_than_the_payload),
		CASE(drops_a_packet_for_another_of_its_addresses),
		CASE(drops_a_packet_in_the_other_roce_version),
		CASE(drops_a_packet_above_the_port_mtu),
		CASE(survives_random_headers),
	};

	return cases_run("bad_frames", cases, COUNT_OF(cases));
}
