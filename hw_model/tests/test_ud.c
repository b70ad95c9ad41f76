// SPDX-License-Identifier: GPL-2.0-or-later
/* Datagrams, and QP 1. */
#include "harness/peer.h"

#include <endian.h>

#define GSI_QKEY	0x80010000
#define MAD_SIZE	256

static struct drv_qp *ud_qp(void)
{
	return peer_qp_in(RNIC_QP_UD, RNIC_QPS_RTS);
}

static const struct network_row {
	const char *name;
	enum drv_gid gid;
	uint8_t network;
	size_t ip, header;
} network_rows[] = {
	{ "IPv4", GID_IPV4, RNIC_NETWORK_IPV4, 14, 20 },
	{ "IPv6", GID_IPV6, RNIC_NETWORK_IPV6, 14, 40 },
	{ "v1", GID_V1, RNIC_NETWORK_ROCE_V1, 14, 40 },
	{ "IPv4 on a VLAN", GID_IPV4_VLAN, RNIC_NETWORK_IPV4, 18, 20 },
	{ "IPv6 on a VLAN", GID_IPV6_VLAN, RNIC_NETWORK_IPV6, 18, 40 },
	{ "v1 on a VLAN", GID_V1_VLAN, RNIC_NETWORK_ROCE_V1, 18, 40 },
};

TEST(delivers_header_and_sender)
{
	static const size_t lens[] = { 0, 1, 333, 4096 };
	const struct network_row *row = *state;
	const bool tagged = row->gid >= GID_IPV4_VLAN;
	struct pair pair;

	near->attr.av = (struct rnic_av){
		.flow_label = 7, .traffic_class = 104, .hop_limit = 3, .sl = 6,
	};
	rig_use_gid(row->gid);
	pair = rig_pair(RNIC_QP_UD);
	for (uint32_t i = 0; i < COUNT_OF(lens); i++) {
		const bool with_imm = i % 2;
		uint8_t *image = pair.b->mr->image + 1;
		struct rnic_cqe cqe;

		drv_post_recv(pair.b, 1, RNIC_GRH_SIZE + lens[i]);
		drv_post(pair.a, with_imm ? RNIC_WQE_SEND_IMM : RNIC_WQE_SEND, i, lens[i]);
		assert_sent(pair.a, i, RNIC_WC_SUCCESS);
		cqe = assert_received(pair.b, i, RNIC_WC_SUCCESS);
		assert_int_equal(cqe.opcode, RNIC_CQE_RECV);
		assert_int_equal(cqe.byte_len, RNIC_GRH_SIZE + lens[i]);
		assert_int_equal(cqe.flags, RNIC_CQE_WITH_GRH | (with_imm ? RNIC_CQE_WITH_IMM : 0) |
					    (tagged ? RNIC_CQE_WITH_VLAN : 0));
		assert_int_equal(be32toh(cqe.imm), with_imm ? DRV_IMM : 0);
		assert_int_equal(cqe.network, row->network);
		assert_int_equal(cqe.src_qpn, pair.a->qpn);
		assert_int_equal(cqe.vlan_tci, tagged ? 6 << 13 | DRV_VLAN : 0);
		assert_memory_equal(cqe.smac, near->mac, sizeof(cqe.smac));

		memset(image, 0, RNIC_GRH_SIZE);
		memcpy(image + RNIC_GRH_SIZE - row->header, assert_frame(near)->bytes + row->ip,
		       row->header);
		assert_landed(pair.b->mr, 1 + RNIC_GRH_SIZE, pair.a->mr->image + i, lens[i]);
	}
	assert_silence(far);
}

TEST(loops_back)
{
	const struct network_row *row = *state;

	rig_use_gid(row->gid);
	assert_pair_works(rig_connect(drv_create_qp(near, RNIC_QP_UD),
				      drv_create_qp(near, RNIC_QP_UD)));
	assert_silence(near);
}

TEST(takes_each_address_from_its_entry)
{
	struct drv_qp *qp = ud_qp();

	for (int gid = 0; gid < DRV_GIDS; gid++) {
		struct send_entry entry;
		const struct roce *packet;

		qp->attr.av.sgid_index = gid;
		qp->attr.av.hop_limit = 10 + gid;
		drv_aim(qp, far, PEER_QPN - gid);
		entry = drv_request(qp, RNIC_WQE_SEND, 0, 0);
		drv_make_inline(&entry, qp->mr->data + gid, 50);
		entry.wqe.flags = RNIC_WQE_INLINE | (gid % 2 ? RNIC_WQE_SOLICITED : 0);
		/* With its top bit set, the Q_Key stands for the QP's own. */
		entry.wqe.ud.qkey = gid % 2 ? 0x80000001 : 0x7fffffff;
		drv_post_entry(qp, &entry);

		packet = assert_data(qp, DATAGRAM, gid, gid, 50);
		assert_memory_equal(packet->sgid, near->gids[gid].gid, sizeof(packet->sgid));
		assert_memory_equal(packet->dgid, far->gids[gid].gid, sizeof(packet->dgid));
		assert_int_equal(packet->hop_limit, 10 + gid);
		assert_int_equal(packet->source_qpn, qp->qpn);
		assert_int_equal(packet->qkey, gid % 2 ? qp->attr.qkey : 0x7fffffff);
		assert_int_equal(packet->solicited, gid % 2);
	}
	rig_wait(LONG_WAIT_NS);
	assert_silence(near);
	assert_no_completion(qp);
}

TEST(scatters_the_header_apart_and_writes_the_last_byte_last)
{
	struct drv_qp *qp = ud_qp();
	struct recv_entry receive = drv_receive(qp, 5000, RNIC_GRH_SIZE - 3);
	struct roce packet = peer_packet(qp, DATAGRAM, 77, 0, 100);

	receive.wqe.num_sge = 2;
	receive.sge[1] = drv_sge(qp->mr, 0, 200);
	drv_post_recv_entry(qp, &receive);
	bm_arm_cq(qp->recv_cq, true);
	near->host.memory.recording = true;
	/* Soft-RoCE asks for acknowledgements of datagrams. */
	packet.ack_request = true;
	packet.solicited = true;
	peer_send_packet(&packet);
	assert_int_equal(assert_received(qp, 0, RNIC_WC_SUCCESS).src_qpn, PEER_QPN);
	assert_event(near->completion_eq, RNIC_EVENT_COMPLETION, qp->recv_cq->id);
	assert_memory_equal(qp->mr->data, near->gids[GID_IPV4].gid + 13, 3);
	assert_memory_equal(qp->mr->data + 3, peer_data(0), 100);
	assert_last_byte_last(near, qp->mr->data, 103);
	assert_silence(near);
}

static const struct drop_row {
	const char *name;
	struct poke poke;
	enum rnic_counter counter;
} drop_rows[] = {
	{ "another Q_Key", POKE(roce, qkey, 0x91223344), RNIC_CNT_RX_BAD_QKEY },
	{ "another P_Key", POKE(roce, pkey, 0x8001), RNIC_CNT_RX_BAD_PKEY },
	{ "an RC opcode", POKE(roce, opcode, SEND_ONLY), RNIC_CNT_RX_BAD_QP },
	{ "an unknown opcode", POKE(roce, opcode, DATAGRAM - 1), RNIC_CNT_RX_BAD_QP },
	{ "more than the receive holds", POKE(roce, len, 101), RNIC_CNT_RESP_LOCAL_LENGTH },
};

TEST(drops_and_keeps_the_receive)
{
	const struct drop_row *row = *state;
	struct drv_qp *qp = ud_qp();
	struct roce packet = peer_packet(qp, DATAGRAM, 0, 0, 100);

	drv_post_recv(qp, 0, RNIC_GRH_SIZE + 100);
	poke_apply(&row->poke, &packet);
	peer_send_packet(&packet);
	assert_int_equal(drv_counter(near, row->counter), 1);
	assert_no_completion(qp);
	assert_image(qp->mr);
	peer_send(qp, DATAGRAM, 0, 0, 100);
	assert_received(qp, 0, RNIC_WC_SUCCESS);
	assert_silence(near);
}

TEST(drops_without_a_receive)
{
	struct pair pair = rig_pair(RNIC_QP_UD);

	drv_post(pair.a, RNIC_WQE_SEND, 0, 8);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_counter(far, OUT_OF_BUFFER, 1);
	assert_silence(far);
	assert_pair_works(pair);
}

static const struct mtu_row {
	const char *name;
	uint32_t port_mtu, largest;
} mtu_rows[] = {
	{ "352", 352, 256 }, { "1500", 1500, 1024 }, { "4191", 4191, 2048 }, { "4192", 4192, 4096 },
	{ "9000", 9000, 4096 },
};

TEST(fails_above_the_path_mtu_and_recovers_from_sqe)
{
	const struct mtu_row *row = *state;
	struct pair pair = rig_pair(RNIC_QP_UD);

	host_write(&near->host, RNIC_REG_PORT_MTU, row->port_mtu);
	drv_post(pair.a, RNIC_WQE_SEND, 0, row->largest);
	drv_post(pair.a, RNIC_WQE_SEND, 0, row->largest + 1);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_sent(pair.a, 1, RNIC_WC_LOC_LEN_ERR);
	drv_post(pair.a, RNIC_WQE_SEND, 0, 8);
	assert_sent(pair.a, 2, RNIC_WC_FLUSH_ERR);
	assert_counter(near, TX_FRAMES, 1);

	assert_pair_works((struct pair){ pair.b, pair.a });
	assert_state(pair.a, RNIC_QPS_SQE);
	assert_int_equal(drv_modify(pair.a, RNIC_QPS_RTS, RNIC_QP_SET_STATE), RNIC_CMD_OK);
	assert_pair_works(pair);
}

TEST(completes_a_datagram_that_cannot_be_sent)
{
	struct drv_qp *qp = ud_qp();

	host_set_link(&near->host, false);
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_counter(near, TX_PORT_DOWN, 1);

	host_set_link(&near->host, true);
	drv_set_gid(near, GID_IPV4, &(struct rnic_gid_entry){ .type = RNIC_GID_NONE });
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	assert_sent(qp, 1, RNIC_WC_SUCCESS);
	assert_counter(near, TX_NO_PATH, 1);
	assert_silence(near);
}

TEST(waits_for_room_in_the_cable)
{
	struct drv_qp *qp = ud_qp();

	near->host.out.capacity = 0;
	while (qp->sq->producer < qp->sq->entries)
		drv_post(qp, RNIC_WQE_SEND, qp->sq->producer, 8);
	assert_no_completion(qp);
	near->host.out.capacity = 1;
	for (uint32_t i = 0; i < qp->sq->entries; i++) {
		assert_data(qp, DATAGRAM, (int)i, i, 8);
		assert_sent(qp, i, RNIC_WC_SUCCESS);
	}
}

TEST(qp_1_exchanges_management_datagrams)
{
	struct drv_qp *qp;

	near->shape.qpn = RNIC_GSI_QPN;
	near->shape.flags = RNIC_QP_PRIVILEGED;
	near->attr.qkey = GSI_QKEY;
	qp = ud_qp();
	drv_aim(qp, far, RNIC_GSI_QPN);
	drv_post(qp, RNIC_WQE_SEND, 0, MAD_SIZE);
	assert_int_equal(assert_data(qp, DATAGRAM, 0, 0, MAD_SIZE)->qkey, GSI_QKEY);

	drv_post_recv(qp, 0, RNIC_GRH_SIZE + MAD_SIZE);
	peer_send(qp, DATAGRAM, 0, 0, MAD_SIZE);
	assert_int_equal(assert_received(qp, 0, RNIC_WC_SUCCESS).byte_len,
			 RNIC_GRH_SIZE + MAD_SIZE);
	assert_memory_equal(qp->mr->data + RNIC_GRH_SIZE, peer_data(0), MAD_SIZE);
}

TEST(a_datagram_qp_fails_if_its_entry_is_behind_a_table_out_of_reach)
{
	struct pair pair = rig_pair(RNIC_QP_UD);

	drv_hide_table(pair.a->sq);
	drv_post(pair.a, RNIC_WQE_SEND, 0, 8);
	assert_sent(pair.a, 0, RNIC_WC_LOC_QP_OP_ERR);
	assert_state(pair.a, RNIC_QPS_SQE);
	assert_silence(near);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(delivers_header_and_sender, network_rows),
		TABLE(loops_back, network_rows),
		CASE(takes_each_address_from_its_entry),
		CASE(scatters_the_header_apart_and_writes_the_last_byte_last),
		TABLE(drops_and_keeps_the_receive, drop_rows),
		CASE(drops_without_a_receive),
		TABLE(fails_above_the_path_mtu_and_recovers_from_sqe, mtu_rows),
		CASE(completes_a_datagram_that_cannot_be_sent),
		CASE(waits_for_room_in_the_cable),
		CASE(qp_1_exchanges_management_datagrams),
		CASE(a_datagram_qp_fails_if_its_entry_is_behind_a_table_out_of_reach),
	};

	return cases_run("ud", cases, COUNT_OF(cases));
}
