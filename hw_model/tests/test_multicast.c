// SPDX-License-Identifier: GPL-2.0-or-later
/* Multicast groups. */
#include "harness/peer.h"

#define LEN	50

struct group {
	uint8_t gid[16], mac[6];
};

static const struct group ipv4_group = {
	{ [10] = 0xff, 0xff, 239, 1, 2, 3 }, { 0x01, 0x00, 0x5e, 1, 2, 3 }
};

static const struct group ipv6_group = {
	{ 0xff, 0x0e, [13] = 1, 2, 3 }, { 0x33, 0x33, 0, 1, 2, 3 }
};

static uint8_t change(uint16_t opcode, const struct drv_qp *qp, const struct group *group)
{
	struct rnic_cmd_group in = { .qpn = qp->qpn };

	memcpy(in.gid, group->gid, sizeof(in.gid));
	return drv_status(qp->node, opcode, &in, sizeof(in));
}

static void attach(const struct drv_qp *qp, const struct group *group)
{
	assert_int_equal(change(RNIC_CMD_ATTACH_GROUP, qp, group), RNIC_CMD_OK);
}

/* Attached, with two receives posted. */
static struct drv_qp *member(struct node *node, const struct group *group)
{
	struct drv_qp *qp = drv_create_qp(node, RNIC_QP_UD);

	drv_raise(qp, RNIC_QPS_RTS);
	attach(qp, group);
	drv_post_recv(qp, 0, RNIC_GRH_SIZE + LEN);
	drv_post_recv(qp, 0, RNIC_GRH_SIZE + LEN);
	return qp;
}

static struct roce group_packet(const struct drv_qp *qp, const struct group *group)
{
	struct roce packet = peer_packet(qp, DATAGRAM, 0, 0, LEN);

	packet.dest_qpn = RNIC_MULTICAST_QPN;
	memcpy(packet.dgid, group->gid, sizeof(packet.dgid));
	memcpy(packet.dmac, group->mac, sizeof(packet.dmac));
	return packet;
}

static const struct network_row {
	const char *name;
	enum drv_gid gid;
	const struct group *group;
	uint8_t network;
} network_rows[] = {
	{ "IPv4", GID_IPV4, &ipv4_group, RNIC_NETWORK_IPV4 },
	{ "IPv6", GID_IPV6, &ipv6_group, RNIC_NETWORK_IPV6 },
	{ "v1", GID_V1, &ipv6_group, RNIC_NETWORK_ROCE_V1 },
	{ "IPv4 on a VLAN", GID_IPV4_VLAN, &ipv4_group, RNIC_NETWORK_IPV4 },
	{ "v1 on a VLAN", GID_V1_VLAN, &ipv6_group, RNIC_NETWORK_ROCE_V1 },
};

TEST(one_frame_reaches_each_member_once_on_both_nics)
{
	const struct network_row *row = *state;
	struct drv_qp *members[] = {
		member(near, row->group), member(near, row->group),
		member(far, row->group), member(far, row->group),
	};
	struct drv_qp *qp = members[0];
	const struct group *another = row->group == &ipv4_group ? &ipv6_group : &ipv4_group;
	struct drv_qp *outsider = member(far, another);
	const struct roce *packet;

	attach(members[2], row->group);
	qp->attr.dest_qpn = RNIC_MULTICAST_QPN;
	qp->attr.av.sgid_index = row->gid;
	memcpy(qp->attr.av.dgid, row->group->gid, sizeof(row->group->gid));
	memcpy(qp->attr.av.dmac, row->group->mac, sizeof(row->group->mac));
	assert_runs(qp, drv_request(qp, RNIC_WQE_SEND, 1000, LEN), RNIC_WC_SUCCESS);
	packet = assert_data(qp, DATAGRAM, 0, 1000, LEN);
	assert_memory_equal(packet->dgid, row->group->gid, sizeof(packet->dgid));
	assert_memory_equal(packet->dmac, row->group->mac, sizeof(packet->dmac));
	assert_silence(near);

	for (size_t i = 0; i < COUNT_OF(members); i++) {
		struct rnic_cqe cqe = assert_received(members[i], 0, RNIC_WC_SUCCESS);

		assert_int_equal(cqe.network, row->network);
		assert_int_equal(cqe.src_qpn, qp->qpn);
		assert_int_equal(cqe.vlan_tci, row->gid >= GID_IPV4_VLAN ? DRV_VLAN : 0);
		assert_memory_equal(members[i]->mr->data + RNIC_GRH_SIZE, packet->payload, LEN);
		assert_no_completion(members[i]);
	}
	assert_no_completion(outsider);

	host_set_link(&near->host, false);
	assert_runs(qp, drv_request(qp, RNIC_WQE_SEND, 1000, LEN), RNIC_WC_SUCCESS);
	assert_received(members[1], 1, RNIC_WC_SUCCESS);
	assert_no_completion(members[2]);
}

static const struct drop_row {
	const char *name;
	struct poke poke;
	enum rnic_counter counter;
} drop_rows[] = {
	{ "another group", POKE(roce, dgid[15], 4), RNIC_CNT_RX_FILTERED },
	{ "a unicast MAC", POKE(roce, dmac[0], 2), RNIC_CNT_RX_FILTERED },
	{ "a VLAN without a GID", POKE(roce, tagged, true), RNIC_CNT_RX_FILTERED },
	{ "one QP's number", POKE(roce, dest_qpn, 0x100), RNIC_CNT_RX_BAD_QP },
	{ "an RC opcode", POKE(roce, opcode, SEND_ONLY), RNIC_CNT_RX_BAD_QP },
	{ "another Q_Key", POKE(roce, qkey, 1), RNIC_CNT_RX_BAD_QKEY },
};

TEST(drops)
{
	const struct drop_row *row = *state;
	struct drv_qp *qp = member(near, &ipv4_group);
	const struct roce good = group_packet(qp, &ipv4_group);
	struct roce bad = good;

	poke_apply(&row->poke, &bad);
	peer_send_packet(&bad);
	assert_int_equal(drv_counter(near, row->counter), 1);
	assert_no_completion(qp);
	peer_send_packet(&good);
	assert_received(qp, 0, RNIC_WC_SUCCESS);
}

TEST(a_member_leaves_by_detaching_or_being_destroyed)
{
	struct drv_qp *detached = member(near, &ipv4_group), *gone = member(near, &ipv4_group);
	struct drv_qp *failed = member(near, &ipv4_group), *last = member(near, &ipv4_group), *heir;
	const struct roce packet = group_packet(last, &ipv4_group);

	attach(detached, &ipv4_group);
	assert_int_equal(change(RNIC_CMD_DETACH_GROUP, detached, &ipv4_group), RNIC_CMD_OK);
	assert_int_equal(change(RNIC_CMD_DETACH_GROUP, detached, &ipv4_group), RNIC_CMD_NO_OBJECT);
	drv_destroy(near, RNIC_CMD_DESTROY_QP, gone->qpn);
	near->shape.qpn = gone->qpn;
	heir = member(near, &ipv6_group);
	drv_enter(failed, RNIC_QPS_ERR);

	peer_send_packet(&packet);
	assert_received(last, 0, RNIC_WC_SUCCESS);
	assert_no_completion(detached);
	assert_no_completion(heir);

	drv_destroy(near, RNIC_CMD_DESTROY_QP, failed->qpn);
	drv_destroy(near, RNIC_CMD_DESTROY_QP, last->qpn);
	peer_send_packet(&packet);
	assert_counter(near, RX_FILTERED, 1);
}

TEST(attaches_only_a_ud_qp_to_a_multicast_gid)
{
	struct drv_qp *qp = member(near, &ipv4_group);
	struct rnic_cmd_group in = { .qpn = qp->qpn, .reserved = 1 };
	struct group unicast = ipv4_group;

	unicast.gid[12] = 240;
	assert_int_equal(change(RNIC_CMD_ATTACH_GROUP, qp, &unicast), RNIC_CMD_BAD_PARAM);
	assert_int_equal(change(RNIC_CMD_DETACH_GROUP, qp, &ipv6_group), RNIC_CMD_NO_OBJECT);
	assert_int_equal(change(RNIC_CMD_ATTACH_GROUP, peer_qp(), &ipv4_group), RNIC_CMD_BAD_PARAM);
	memcpy(in.gid, ipv4_group.gid, sizeof(in.gid));
	assert_int_equal(drv_status(near, RNIC_CMD_ATTACH_GROUP, &in, sizeof(in)),
			 RNIC_CMD_BAD_PARAM);
	assert_int_equal(drv_status(near, RNIC_CMD_DETACH_GROUP, &in, sizeof(in)),
			 RNIC_CMD_BAD_PARAM);
	drv_destroy(near, RNIC_CMD_DESTROY_QP, qp->qpn);
	assert_int_equal(change(RNIC_CMD_ATTACH_GROUP, qp, &ipv4_group), RNIC_CMD_NO_OBJECT);
}

TEST(holds_to_its_limit_on_groups)
{
	struct drv_qp *qp = member(near, &ipv4_group);
	struct group group = ipv6_group;

	for (uint16_t i = 1; i <= near->info.max_groups; i++) {
		frame_put(group.gid + 2, 2, i);
		assert_int_equal(change(RNIC_CMD_ATTACH_GROUP, qp, &group),
				 i < near->info.max_groups ? RNIC_CMD_OK : RNIC_CMD_NO_MEMORY);
	}
	assert_int_equal(change(RNIC_CMD_DETACH_GROUP, qp, &ipv4_group), RNIC_CMD_OK);
	attach(qp, &group);
}

TEST(holds_to_its_limit_on_members)
{
	struct drv_qp *last = NULL, *extra;
	struct roce packet;

	near->shape.region_size = RNIC_GRH_SIZE + LEN;
	for (uint16_t i = 0; i < near->info.max_group_qps; i++)
		last = member(near, &ipv4_group);
	require(last);
	extra = member(near, &ipv6_group);
	assert_int_equal(change(RNIC_CMD_ATTACH_GROUP, extra, &ipv4_group), RNIC_CMD_NO_MEMORY);
	attach(last, &ipv4_group);
	packet = group_packet(last, &ipv4_group);
	peer_send_packet(&packet);
	assert_received(last, 0, RNIC_WC_SUCCESS);
	assert_no_completion(extra);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(one_frame_reaches_each_member_once_on_both_nics, network_rows),
		TABLE(drops, drop_rows),
		CASE(a_member_leaves_by_detaching_or_being_destroyed),
		CASE(attaches_only_a_ud_qp_to_a_multicast_gid),
		CASE(holds_to_its_limit_on_groups),
		CASE(holds_to_its_limit_on_members),
	};

	return cases_run("multicast", cases, COUNT_OF(cases));
}
