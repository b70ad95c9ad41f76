// SPDX-License-Identifier: GPL-2.0-or-later
/* The switch between a card's functions and its wire, and what it forbids a VF. */
#include "harness/dcb.h"
#include "harness/ether.h"

#define LEN		100
#define PORT_VLAN	300
#define QOS		5
/* Where a frame went, as a mask. The functions have the bits of their hosts' numbers. */
#define PF		0x01
#define VF0		0x02
#define VF1		0x04
#define VF2		0x08
#define WIRE		0x10

static const uint8_t stranger[6] = { 0x02, 0, 0, 0, 0, 0x99 };
static const uint8_t everyone[6] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };
static const uint8_t group_mac[6] = { 0x01, 0x00, 0x5e, 1, 2, 3 };
static const uint8_t group_gid[16] = { [10] = 0xff, 0xff, 239, 1, 2, 3 };
static const uint8_t lldp[6] = { 0x01, 0x80, 0xc2, 0, 0, 0x0e };

static struct function {
	struct node *node;
	struct bm_ring *tx, *rx;
	uint8_t *buffer;
	const struct rnic_rx_desc *last;
} functions[HOST_FUNCTIONS];

static const struct sent_frame *on_wire;

static void set_filter(struct node *node, uint32_t index, const uint8_t *mac)
{
	host_write(&node->host, RNIC_REG_MAC_FILTER_LO(index),
		   __builtin_bswap32(frame_get(mac, 4)));
	host_write(&node->host, RNIC_REG_MAC_FILTER_HI(index),
		   RNIC_MAC_FILTER_VALID | mac[5] << 8 | mac[4]);
}

static void set_mode(struct node *node, uint32_t mode)
{
	host_write(&node->host, RNIC_REG_PORT_CONTROL, RNIC_PORT_ENABLE | mode);
}

static void start_function(struct node *node)
{
	struct function *function = &functions[node->host.number];
	struct memory *mem = &node->host.memory;
	struct rnic_rx_desc desc = { .size = FRAME_ROOM };

	function->node = node;
	function->tx = drv_create_eth(node, 0, RNIC_ETH_TX, TX_VECTOR, LOG_RING);
	function->rx = drv_create_eth(node, 1, RNIC_ETH_RX, RX_VECTOR, LOG_RING);
	function->buffer = memory_alloc(mem, FRAME_ROOM);
	desc.addr = memory_map(mem, function->buffer, FRAME_ROOM);
	while (function->rx->producer < function->rx->entries)
		memcpy(bm_ring_entry(function->rx, function->rx->producer++), &desc, sizeof(desc));
	host_write(&node->host, RNIC_REG_ETH_PRODUCER(1), function->rx->producer);
	set_filter(node, 0, node->mac);
}

static void start(void)
{
	rig_share();
	start_function(near_pf);
	start_function(near);
	start_function(near_vf1);
	start_function(near_vf2);
}

static void change(struct node *vf, uint8_t flags, uint16_t vlan, uint8_t qos)
{
	struct rnic_vf_settings settings = rig_vf_settings(vf);

	settings.flags = RNIC_VF_ACTIVE | flags;
	settings.vlan = vlan;
	settings.qos = qos;
	rig_set_vf(vf, settings);
}

static void address(const uint8_t *to, const uint8_t *from, uint16_t tci)
{
	make_frame(!!tci);
	memcpy(mempcpy(frame, to, 6), from, 6);
	if (tci)
		frame_put(frame + HEADER, 2, tci);
}

static unsigned int receivers(void)
{
	unsigned int mask;

	rig_settle();
	on_wire = link_read_log(&near->host.out);
	mask = on_wire ? WIRE : 0;
	for (unsigned int i = 0; i < HOST_FUNCTIONS; i++) {
		struct bm_ring *rx = functions[i].rx;
		const struct rnic_rx_desc *desc = bm_ring_entry(rx, rx->consumer);

		if (desc->status) {
			functions[i].last = desc;
			rx->consumer++;
			mask |= 1 << i;
		}
	}
	return mask;
}

/* Far stands for the wire. */
static unsigned int transmit(struct node *node, size_t len)
{
	struct bm_ring *tx = functions[node->host.number].tx;
	struct memory *mem = &node->host.memory;

	if (node == far) {
		host_receive(&near->host, frame, len);
		return receivers();
	}
	*(struct rnic_tx_desc *)bm_ring_entry(tx, tx->producer++) = (struct rnic_tx_desc){
		.addr = memory_map(mem, memcpy(memory_alloc(mem, len), frame, len), len),
		.length = len,
		.flags = RNIC_TX_LAST,
	};
	host_write(&node->host, RNIC_REG_ETH_PRODUCER(0), tx->producer);
	return receivers();
}

static unsigned int send_to(struct node *node, const uint8_t *to, uint16_t tci)
{
	address(to, node->mac, tci);
	return transmit(node, LEN);
}

static uint64_t stat_of(const struct node *vf, enum rnic_vf_stat stat)
{
	struct rnic_vf_stats stats;

	memcpy(&stats, drv_object_command(near_pf, RNIC_CMD_QUERY_VF, vf->host.number - 1)->data,
	       sizeof(stats));
	return stats.values[stat];
}

TEST(unicast_reaches_only_its_owner)
{
	start();
	for (unsigned int to = 0; to < HOST_FUNCTIONS; to++) {
		const uint8_t *mac = functions[to].node->mac;

		assert_int_equal(send_to(far, mac, 0), 1 << to);
		assert_int_equal(send_to(functions[to].node, far->mac, 0), WIRE);
		assert_memory_equal(on_wire->bytes, frame, LEN);
		for (unsigned int from = 0; from < HOST_FUNCTIONS; from++)
			assert_int_equal(send_to(functions[from].node, mac, 0),
					 from == to ? WIRE : 1 << to);
		assert_memory_equal(functions[to].buffer, mac, 6);
	}
	assert_int_equal(send_to(far, stranger, 0), 0);
	assert_counter(near_pf, RX_FILTERED, 1);
}

TEST(broadcast_and_multicast_reach_those_who_listen)
{
	start();
	assert_int_equal(send_to(far, everyone, 0), PF | VF0 | VF1 | VF2);
	assert_int_equal(send_to(near, everyone, 0), PF | VF1 | VF2 | WIRE);
	assert_int_equal(send_to(near_pf, everyone, 0), VF0 | VF1 | VF2 | WIRE);
	set_filter(near, 9, group_mac);
	set_mode(near_vf2, RNIC_PORT_ALLMULTI);
	assert_int_equal(send_to(far, group_mac, 0), VF0 | VF2);
	assert_int_equal(send_to(near, group_mac, 0), VF2 | WIRE);
	assert_counter(near_vf1, RX_FILTERED, 0);
	assert_counter(near_pf, RX_FILTERED, 0);
}

TEST(an_untrusted_vf_cannot_ask_for_more)
{
	start();
	set_mode(near, RNIC_PORT_PROMISC);
	set_filter(near, 1, near_vf1->mac);
	set_filter(near, 2, near_pf->mac);
	set_filter(near, 3, stranger);
	assert_int_equal(send_to(far, near_vf1->mac, 0), VF1);
	assert_int_equal(send_to(near_vf2, near_pf->mac, 0), PF);
	assert_int_equal(send_to(far, stranger, 0), 0);
	assert_int_equal(send_to(near_vf1, stranger, 0), WIRE);
	assert_int_equal(send_to(far, lldp, 0), 0);
}

TEST(a_trusted_vf_gets_what_no_other_owns)
{
	start();
	change(near, RNIC_VF_TRUSTED | RNIC_VF_SPOOF_CHECK, 0, 0);
	set_filter(near, 1, near_vf1->mac);
	set_filter(near, 2, stranger);
	assert_int_equal(send_to(far, near_vf1->mac, 0), VF1);
	assert_int_equal(send_to(near_vf1, stranger, 0), VF0);
	address(far->mac, stranger, 0);
	assert_int_equal(transmit(near, LEN), WIRE);
	address(far->mac, near_vf1->mac, 0);
	assert_int_equal(transmit(near, LEN), 0);

	set_mode(near, RNIC_PORT_PROMISC);
	assert_int_equal(send_to(far, far->mac, 0), VF0);
	assert_int_equal(send_to(near_vf1, far->mac, 0), WIRE);
	assert_int_equal(send_to(near, lldp, 0), WIRE);
}

TEST(a_bridge_on_the_pf_hears_the_vfs)
{
	start();
	set_mode(near_pf, RNIC_PORT_PROMISC);
	assert_int_equal(send_to(near, stranger, 0), PF | WIRE);
	assert_int_equal(send_to(far, stranger, 0), PF);
	assert_int_equal(send_to(near, near_vf1->mac, 0), VF1);
}

TEST(the_spoof_check_holds_a_vf_to_its_address)
{
	start();
	address(everyone, near_vf1->mac, 0);
	assert_int_equal(transmit(near, LEN), 0);
	assert_counter(near, TX_FORBIDDEN, 1);
	assert_traced(near, NIC_TRACE_DROP, "VF 0: outgoing frame from 02:11:22:33:44:04");
	change(near, 0, 0, 0);
	assert_int_equal(transmit(near, LEN), PF | VF1 | VF2 | WIRE);
}

TEST(a_gid_with_anothers_address_neither_sends_nor_hears)
{
	struct drv_qp *thief, *owner, *sender;

	start();
	drv_set_gid(near, GID_IPV4, &near_vf1->gids[GID_IPV4]);
	near->shape.qpn = near_vf1->shape.qpn;
	thief = drv_create_qp(near, RNIC_QP_UD);
	owner = drv_create_qp(near_vf1, RNIC_QP_UD);
	sender = drv_create_qp(far, RNIC_QP_UD);
	rig_connect(thief, sender);
	rig_connect(owner, sender);
	drv_post_recv(thief, 0, 1000);
	assert_pair_works((struct pair){ sender, owner });
	assert_no_completion(thief);

	drv_post(thief, RNIC_WQE_SEND, 0, 8);
	assert_silence(near);
	assert_counter(near, TX_FORBIDDEN, 1);

	/* What it sends to that address stays within it. */
	drv_post_recv(owner, 0, 1000);
	drv_aim(thief, near_vf1, owner->qpn);
	drv_post(thief, RNIC_WQE_SEND, 0, 8);
	assert_received(thief, 0, RNIC_WC_SUCCESS);
	assert_no_completion(owner);
}

TEST(no_vf_sends_a_pause_and_only_a_trusted_one_lldp)
{
	start();
	assert_int_equal(send_to(near, lldp, 0), 0);
	change(near, RNIC_VF_TRUSTED, 0, 0);
	pause_frame_fill(frame, near, 0xff, 0xff, LONGEST_PAUSE);
	assert_int_equal(transmit(near, PAUSE_FRAME_SIZE), 0);
	address(far->mac, near->mac, 7);
	frame_put(frame + HEADER + 2, 2, 0x8808);
	assert_int_equal(transmit(near, LEN), 0);
	assert_traced(near, NIC_TRACE_DROP, "may not send pause frames");
	assert_int_equal(send_to(near_pf, lldp, 0), WIRE);
}

TEST(the_card_keeps_a_vf_in_its_vlan)
{
	start();
	change(near, 0, PORT_VLAN, QOS);
	change(near_vf1, 0, PORT_VLAN, 0);
	change(near_vf2, 0, PORT_VLAN + 1, 0);
	set_mode(near, RNIC_PORT_VLAN_STRIP | RNIC_PORT_VLAN_FILTER);
	assert_int_equal(host_read(&near->host, RNIC_REG_VF_MODE), RNIC_VF_MODE_TAGGED);

	assert_int_equal(send_to(near, everyone, 0), PF | VF1 | WIRE);
	assert_int_equal(on_wire->len, LEN + TAG);
	assert_int_equal(frame_get(on_wire->bytes + 12, 4), 0x81000000 | QOS << 13 | PORT_VLAN);
	assert_memory_equal(on_wire->bytes + 12 + TAG, frame + 12, LEN - 12);
	assert_memory_equal(functions[2].buffer, frame, LEN);
	assert_priority_counter(near_pf, QOS, TX_FRAMES, 1);

	assert_int_equal(send_to(far, near->mac, PORT_VLAN), VF0);
	assert_int_equal(functions[1].last->length, LEN - TAG);
	assert_int_equal(functions[1].last->flags, RNIC_RX_LAST);
	assert_int_equal(send_to(far, near->mac, 0), 0);
	assert_int_equal(send_to(far, everyone, PORT_VLAN + 1), PF | VF2);
	assert_int_equal(send_to(near, near_vf2->mac, 0), WIRE);
	assert_int_equal(send_to(near, near_vf2->mac, PORT_VLAN + 1), 0);
}

TEST(the_longest_frame_has_room_for_the_tag)
{
	start();
	change(near, 0, PORT_VLAN, 0);
	host_write(&near_pf->host, RNIC_REG_PORT_MTU, NIC_MAX_MTU);
	host_write(&near->host, RNIC_REG_PORT_MTU, NIC_MAX_MTU);
	address(everyone, near->mac, 0);
	assert_int_equal(transmit(near, HEADER + NIC_MAX_MTU), PF | WIRE);
	address(everyone, near->mac, 1);
	frame_put(frame + HEADER + 2, 4, 0x88a80001);
	assert_int_equal(transmit(near, NIC_MAX_FRAME), 0);
}

TEST(each_function_has_an_mtu_within_the_ports)
{
	start();
	host_write(&near->host, RNIC_REG_PORT_MTU, 1000);
	host_write(&near_vf1->host, RNIC_REG_PORT_MTU, NIC_MAX_MTU);
	address(everyone, near_vf1->mac, 0);
	assert_int_equal(transmit(near_vf1, HEADER + 1001), PF | VF2 | WIRE);
	assert_counter(near, RX_BAD_LENGTH, 1);
	assert_int_equal(transmit(near_vf1, HEADER + DRV_PORT_MTU + 1), 0);
	address(everyone, near->mac, 0);
	assert_int_equal(transmit(near, HEADER + 1001), 0);
}

TEST(the_ports_rules_give_a_vfs_frames_their_priority)
{
	start();
	dcb_set(near_pf, RNIC_REG_DSCP_PRIORITY(26), 3);
	address(far->mac, near->mac, 0);
	frame_put(frame + 12, 4, 0x08004500 | 26 << 2);
	assert_int_equal(transmit(near, LEN), WIRE);
	assert_priority_counter(near_pf, 3, TX_FRAMES, 1);
}

TEST(a_header_in_two_buffers_does_not_hide_its_dscp)
{
	struct memory *mem;
	struct bm_ring *tx;
	uint64_t addr;

	start();
	dcb_set(near_pf, RNIC_REG_DSCP_PRIORITY(26), 3);
	address(far->mac, near->mac, 0);
	frame_put(frame + 12, 4, 0x08004500 | 26 << 2);
	tx = functions[near->host.number].tx;
	mem = &near->host.memory;
	addr = memory_map(mem, memcpy(memory_alloc(mem, LEN), frame, LEN), LEN);
	*(struct rnic_tx_desc *)bm_ring_entry(tx, tx->producer++) = (struct rnic_tx_desc){
		.addr = addr, .length = HEADER,
	};
	*(struct rnic_tx_desc *)bm_ring_entry(tx, tx->producer++) = (struct rnic_tx_desc){
		.addr = addr + HEADER, .length = LEN - HEADER, .flags = RNIC_TX_LAST,
	};
	host_write(&near->host, RNIC_REG_ETH_PRODUCER(0), tx->producer);
	assert_int_equal(receivers(), WIRE);
	assert_memory_equal(on_wire->bytes, frame, LEN);
	assert_priority_counter(near_pf, 3, TX_FRAMES, 1);
}

TEST(the_ports_loopback_is_the_pfs_alone)
{
	start();
	set_mode(near_pf, RNIC_PORT_LOOPBACK);
	assert_int_equal(send_to(near_pf, everyone, 0), PF);
	assert_int_equal(send_to(near, far->mac, 0), 0);
}

TEST(the_pf_reads_what_a_vf_cannot_clear)
{
	start();
	set_filter(near, 1, group_mac);
	send_to(far, near->mac, 0);
	send_to(far, everyone, 0);
	send_to(near_vf1, group_mac, 0);
	send_to(near, far->mac, 0);
	send_to(near, lldp, 0);
	drv_destroy(near, RNIC_CMD_DESTROY_ETH, 1);
	send_to(far, near->mac, 0);
	assert_int_equal(stat_of(near, RNIC_VF_RX_DROPPED), 1);
	host_reset(&near->host);
	send_to(far, near->mac, 0);

	assert_int_equal(stat_of(near, RNIC_VF_RX_FRAMES), 4);
	assert_int_equal(stat_of(near, RNIC_VF_RX_BYTES), 4 * LEN);
	assert_int_equal(stat_of(near, RNIC_VF_RX_BROADCAST), 1);
	assert_int_equal(stat_of(near, RNIC_VF_RX_MULTICAST), 1);
	assert_int_equal(stat_of(near, RNIC_VF_RX_DROPPED), 2);
	assert_int_equal(stat_of(near, RNIC_VF_TX_FRAMES), 1);
	assert_int_equal(stat_of(near, RNIC_VF_TX_BYTES), LEN);
	assert_int_equal(stat_of(near, RNIC_VF_TX_DROPPED), 1);
}

static void assert_transfers(struct drv_qp *a, struct drv_qp *b)
{
	struct pair pair = rig_connect(a, b);

	assert_pair_works(pair);
	assert_runs(a, drv_request(a, RNIC_WQE_READ, 0, 5 * PATH_MTU), RNIC_WC_SUCCESS);
	assert_landed(a->mr, 0, b->mr->data, 5 * PATH_MTU);
}

TEST(rdma_between_functions_stays_off_the_wire)
{
	start();
	for (unsigned int from = 0; from < HOST_FUNCTIONS; from++)
		for (unsigned int to = 0; to < HOST_FUNCTIONS; to++)
			assert_transfers(drv_create_qp(functions[from].node, RNIC_QP_RC),
					 drv_create_qp(functions[to].node, RNIC_QP_RC));
	assert_int_equal(receivers(), 0);
}

/* The VF's untagged GID meets far's tagged one. */
TEST(rdma_crosses_the_cards_vlan)
{
	struct rnic_gid_entry tagged = far->gids[GID_IPV4];

	start();
	change(near, RNIC_VF_SPOOF_CHECK, PORT_VLAN, QOS);
	change(near_vf1, RNIC_VF_SPOOF_CHECK, PORT_VLAN, 0);
	tagged.vlan = PORT_VLAN;
	drv_set_gid(far, GID_IPV4, &tagged);
	assert_transfers(drv_create_qp(near, RNIC_QP_RC), drv_create_qp(far, RNIC_QP_RC));
	assert_int_equal(assert_frame(near)->roce.tci, QOS << 13 | PORT_VLAN);
	assert_priority_counter(near_pf, QOS, TX_FRAMES, 2);
	assert_transfers(drv_create_qp(near, RNIC_QP_RC), drv_create_qp(near_vf1, RNIC_QP_RC));
	assert_transfers(drv_create_qp(near, RNIC_QP_RC), drv_create_qp(near, RNIC_QP_RC));
}

static struct drv_qp *member(struct node *node)
{
	struct drv_qp *qp = drv_create_qp(node, RNIC_QP_UD);
	struct rnic_cmd_group in = { .qpn = qp->qpn };

	memcpy(in.gid, group_gid, sizeof(in.gid));
	memcpy(qp->attr.av.dgid, group_gid, sizeof(group_gid));
	memcpy(qp->attr.av.dmac, group_mac, sizeof(group_mac));
	qp->attr.dest_qpn = RNIC_MULTICAST_QPN;
	drv_raise(qp, RNIC_QPS_RTS);
	drv_must(node, RNIC_CMD_ATTACH_GROUP, &in, sizeof(in));
	for (int i = 0; i < 8; i++)
		drv_post_recv(qp, 0, RNIC_GRH_SIZE + LEN);
	return qp;
}

static void assert_all_hear_all(struct drv_qp *const *qps, size_t count)
{
	for (size_t from = 0; from < count; from++) {
		drv_post(qps[from], RNIC_WQE_SEND, 0, LEN);
		for (size_t to = 0; to < count; to++) {
			struct rnic_cqe cqe = assert_received(qps[to], from, RNIC_WC_SUCCESS);

			assert_int_equal(cqe.src_qpn, qps[from]->qpn);
			assert_false(cqe.flags & RNIC_CQE_WITH_VLAN);
			assert_null(bm_ring_take(qps[to]->recv_cq));
		}
	}
}

TEST(a_datagram_reaches_each_member_once)
{
	start();
	assert_all_hear_all((struct drv_qp *[]){ member(near), member(near_pf), member(near_vf1),
						 member(far) }, 4);
	assert_counter(near_vf2, RX_FRAMES, 0);
}

TEST(a_datagram_stays_in_the_cards_vlan)
{
	struct drv_qp *outsider;

	start();
	change(near, 0, PORT_VLAN, 0);
	change(near_vf1, 0, PORT_VLAN, 0);
	outsider = member(near_vf2);
	assert_all_hear_all((struct drv_qp *[]){ member(near), member(near_vf1) }, 2);
	assert_no_completion(outsider);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(unicast_reaches_only_its_owner),
		CASE(broadcast_and_multicast_reach_those_who_listen),
		CASE(an_untrusted_vf_cannot_ask_for_more),
		CASE(a_trusted_vf_gets_what_no_other_owns),
		CASE(a_bridge_on_the_pf_hears_the_vfs),
		CASE(the_spoof_check_holds_a_vf_to_its_address),
		CASE(a_gid_with_anothers_address_neither_sends_nor_hears),
		CASE(no_vf_sends_a_pause_and_only_a_trusted_one_lldp),
		CASE(the_card_keeps_a_vf_in_its_vlan),
		CASE(the_longest_frame_has_room_for_the_tag),
		CASE(each_function_has_an_mtu_within_the_ports),
		CASE(the_ports_rules_give_a_vfs_frames_their_priority),
		CASE(a_header_in_two_buffers_does_not_hide_its_dscp),
		CASE(the_ports_loopback_is_the_pfs_alone),
		CASE(the_pf_reads_what_a_vf_cannot_clear),
		CASE(rdma_between_functions_stays_off_the_wire),
		CASE(rdma_crosses_the_cards_vlan),
		CASE(a_datagram_reaches_each_member_once),
		CASE(a_datagram_stays_in_the_cards_vlan),
	};

	return cases_run("eswitch", cases, COUNT_OF(cases));
}
