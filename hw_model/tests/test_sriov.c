// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of one card: what each has for itself, the PF's commands, resets and faults. */
#include "harness/dcb.h"
#include "host/fault_parse.h"

#define BIG	(16 * PATH_MTU)

static struct pair pair_of(struct node *a, struct node *b)
{
	return rig_connect(drv_create_qp(a, RNIC_QP_RC), drv_create_qp(b, RNIC_QP_RC));
}

static uint32_t status_of(struct node *node)
{
	return host_read(&node->host, RNIC_REG_STATUS);
}

static uint32_t link_of(struct node *node)
{
	return host_read(&node->host, RNIC_REG_PORT_STATUS);
}

TEST(a_card_without_vfs_has_no_commands_for_them)
{
	struct rnic_cmd_set_vf in = { .settings.flags = RNIC_VF_ACTIVE };

	assert_false(near->info.caps & RNIC_CAP_SRIOV);
	assert_null(rnic_card_vf(near->host.card, 0));
	assert_int_equal(drv_status(near, RNIC_CMD_SET_VF, &in, sizeof(in)), RNIC_CMD_BAD_OPCODE);
	assert_int_equal(drv_object_status(near, RNIC_CMD_QUERY_VF, 0), RNIC_CMD_BAD_OPCODE);
}

TEST(a_vf_reports_its_own_address_and_quota)
{
	rig_share();
	assert_true(near_pf->info.caps & RNIC_CAP_SRIOV);
	assert_int_equal(near->info.caps, near_pf->info.caps & ~RNIC_CAP_SRIOV);
	assert_memory_equal(near->info.mac, near->mac, 6);
	assert_int_equal(host_read(&near->host, RNIC_REG_VF_MAC_LO), 0x33221102);
	assert_int_equal(host_read(&near->host, RNIC_REG_VF_MAC_HI), 0x0144);
	assert_int_equal(host_read(&near->host, RNIC_REG_VF_PORT_MTU), DRV_PORT_MTU);
	assert_int_equal(near->info.max_qp, near_pf->info.max_qp / 16);
	assert_int_equal(near->info.max_mr, near_pf->info.max_mr / 16);
}

TEST(the_card_chooses_addresses_that_differ)
{
	struct rnic_vf_settings given[3];

	rig_share();
	for (uint32_t vf = 0; vf < COUNT_OF(given); vf++) {
		struct rnic_cmd_set_vf in = { .vf = vf, .settings.flags = RNIC_VF_ACTIVE };

		memcpy(&given[vf], drv_command(near_pf, RNIC_CMD_SET_VF, &in, sizeof(in))->data,
		       sizeof(given[vf]));
		assert_int_equal(given[vf].mac[0] & 3, 2);
		assert_memory_not_equal(given[vf].mac, near_pf->mac, 6);
		for (uint32_t other = 0; other < vf; other++)
			assert_memory_not_equal(given[vf].mac, given[other].mac, 6);
	}
}

static const struct setting_row {
	const char *name;
	struct poke poke;
} setting_rows[] = {
	{ "no such VF", POKE(rnic_cmd_set_vf, vf, HOST_FUNCTIONS - 1) },
	{ "reserved", POKE(rnic_cmd_set_vf, reserved, 1) },
	{ "multicast", POKE(rnic_cmd_set_vf, settings.mac[0], 3) },
	{ "VLAN", POKE(rnic_cmd_set_vf, settings.vlan, 4095) },
	{ "QoS", POKE(rnic_cmd_set_vf, settings.qos, 8) },
	{ "rate", POKE(rnic_cmd_set_vf, settings.max_rate, RNIC_VF_MAX_RATE + 1) },
	{ "link", POKE(rnic_cmd_set_vf, settings.link, 3) },
	{ "flag", POKE(rnic_cmd_set_vf, settings.flags, 0x81) },
	{ "settings of an inactive VF", POKE(rnic_cmd_set_vf, settings.flags, 0) },
};

TEST(an_impossible_setting_is_refused)
{
	struct rnic_cmd_set_vf in = { .settings = rig_vf_settings(near) };

	rig_share();
	poke_apply(&((const struct setting_row *)*state)->poke, &in);
	assert_int_equal(drv_status(near_pf, RNIC_CMD_SET_VF, &in, sizeof(in)), RNIC_CMD_BAD_PARAM);
	assert_pair_works(pair_of(near, far));
}

TEST(a_vf_cannot_pass_its_quota)
{
	struct rnic_cmd_create_mr key = { .type = RNIC_MR_FAST };
	struct rnic_cmd_create_qp qp = { .type = RNIC_QP_XRC_TARGET };
	struct rnic_cmd_create_srq srq = { .type = RNIC_SRQ_BASIC };
	struct rnic_cmd_create_cq cq = {};

	rig_share();
	cq.ring = drv_ring_alloc(near, 0, 2, RNIC_CQE_LOG_STRIDE, 64)->desc;
	srq.ring = drv_ring_alloc(near, 0, 2, RNIC_RECV_MIN_LOG_STRIDE, 0)->desc;
	for (uint32_t within = 0; within <= 1; within++) {
		uint8_t status = within ? RNIC_CMD_OK : RNIC_CMD_BAD_PARAM;

		key.key = (near->info.max_mr - within) << RNIC_KEY_INDEX_SHIFT;
		qp.qpn = near->info.max_qp - within;
		cq.cqn = near->info.max_cq - within;
		srq.srqn = near->info.max_srq - within;
		assert_int_equal(drv_status(near, RNIC_CMD_CREATE_MR, &key, sizeof(key)), status);
		assert_int_equal(drv_status(near, RNIC_CMD_CREATE_QP, &qp, sizeof(qp)), status);
		assert_int_equal(drv_status(near, RNIC_CMD_CREATE_CQ, &cq, sizeof(cq)), status);
		assert_int_equal(drv_status(near, RNIC_CMD_CREATE_SRQ, &srq, sizeof(srq)), status);
		assert_int_equal(drv_object_status(near, RNIC_CMD_CREATE_COUNTERS,
						   near->info.max_counter_sets - within), status);
	}
}

TEST(a_vf_cannot_run_the_pfs_commands)
{
	struct rnic_cmd_set_vf in = { .vf = 1 };

	rig_share();
	assert_int_equal(drv_status(near, RNIC_CMD_SET_VF, &in, sizeof(in)), RNIC_CMD_BAD_OPCODE);
	assert_int_equal(drv_object_status(near, RNIC_CMD_QUERY_VF, 1), RNIC_CMD_BAD_OPCODE);
	assert_int_equal(drv_status(near, RNIC_CMD_READ_MODULE, NULL, 0), RNIC_CMD_BAD_OPCODE);
	assert_traced(near, NIC_TRACE_GUEST_ERROR, "VF 0: command 0x2 refused");
}

TEST(no_write_of_a_vf_changes_a_register_of_the_pf)
{
	static uint32_t before[RNIC_REGS_SIZE / 4];
	static const uint32_t values[] = { 1, 1000, 25000, RNIC_PORT_LOOPBACK, RNIC_PORT_NO_FEC };

	rig_share();
	for (uint32_t i = 0; i < COUNT_OF(before); i++)
		before[i] = host_read(&near_pf->host, 4 * i);
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		for (uint32_t reg = RNIC_REG_SCRATCH; reg < RNIC_REG_DCB_END; reg += 4)
			host_write(&near->host, reg, values[i]);
		host_write(&near->host, RNIC_REG_DCB_COMMIT, 1);
	}
	/* Nor has it staged anything. */
	assert_int_equal(dcb_commit(near_pf), RNIC_DCB_OK);
	for (uint32_t i = 0; i < COUNT_OF(before); i++)
		assert_int_equal(host_read(&near_pf->host, 4 * i), before[i]);
}

TEST(numbers_and_keys_mean_nothing_in_another_function)
{
	struct pair theirs, ours;

	rig_share();
	theirs = pair_of(near_vf1, far);
	ours = pair_of(far, near);
	ours.a->rkey = theirs.a->mr->key;
	drv_post(ours.a, RNIC_WQE_WRITE, 0, 100);
	assert_sent(ours.a, 0, RNIC_WC_REM_ACCESS_ERR);
	assert_traced(near, NIC_TRACE_QP_ERROR, "VF 0: QP ");
	assert_image(theirs.a->mr);

	assert_int_equal(drv_object_status(near, RNIC_CMD_DESTROY_QP, theirs.a->qpn),
			 RNIC_CMD_NO_OBJECT);
	host_doorbell(&near->host, DRV_DOORBELL_PAGE, RNIC_DB_SEND,
		      rnic_doorbell(theirs.a->qpn, 1));
	assert_counter(near, BAD_DOORBELL, 1);
	assert_counter(near_vf1, BAD_DOORBELL, 0);
	assert_pair_works(theirs);
}

TEST(a_vf_counts_only_its_own_traffic)
{
	rig_share();
	assert_pair_works(pair_of(near_vf1, far));
	for (unsigned int counter = 0; counter < RNIC_COUNTERS; counter++)
		assert_int_equal(drv_counter(near, counter), 0);
	assert_counter(near_vf1, TX_FRAMES, 1);
	assert_counter(near_vf1, RX_FRAMES, 1);
	assert_counter(near_pf, TX_FRAMES, 1);
	assert_counter(near_pf, ROCE_TX_PACKETS, 0);
}

/* Leaves a WRITE half sent. */
static struct pair start_write(struct node *node)
{
	struct pair pair = pair_of(node, far);

	near->host.out.stalled = true;
	near->host.out.capacity += 2;
	drv_post(pair.a, RNIC_WQE_WRITE, 0, BIG);
	rig_settle();
	return pair;
}

static void assert_write_ends(struct pair pair)
{
	near->host.out.stalled = false;
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_landed(pair.b->mr, 0, pair.a->mr->data, BIG);
}

static const struct mishap_row {
	const char *name;
	const char *fault;
	uint32_t reg, value;
	uint32_t status;
} mishap_rows[] = {
	{ "function-level reset", .status = RNIC_STATUS_READY },
	{ "reset by register", NULL, RNIC_REG_CONTROL, RNIC_CONTROL_RESET, RNIC_STATUS_READY },
	{ "bad command ring", NULL, RNIC_REG_CMDQ_PRODUCER, 1000, RNIC_STATUS_FATAL },
	{ "injected", "vf 0 fatal", .status = RNIC_STATUS_FATAL },
};

TEST(a_vf_stops_alone)
{
	const struct mishap_row *row = *state;
	struct pair own, sibling, pf;

	rig_share();
	near->host.out.capacity = 0;
	own = start_write(near);
	sibling = start_write(near_vf1);
	pf = start_write(near_pf);
	if (row->fault)
		host_inject(&near->host, row->fault);
	else if (row->reg)
		host_write(&near->host, row->reg, row->value);
	else
		host_reset(&near->host);
	assert_int_equal(status_of(near), row->status);
	assert_write_ends(sibling);
	assert_write_ends(pf);
	rig_wait(LONG_WAIT_NS);
	assert_no_completion(own.a);

	/* It has kept the address that the PF gave it. */
	drv_bring_up(near);
	assert_pair_works(pair_of(near, far));
}

TEST(vfs_wait_for_their_settings_after_the_pfs_reset)
{
	unsigned int interrupts;

	rig_share();
	near->host.out.capacity = 0;
	start_write(near);
	interrupts = near->host.interrupts[RNIC_CONTROL_VECTOR];
	drv_bring_up(near_pf);
	assert_interrupts(near, RNIC_CONTROL_VECTOR, interrupts + 1);
	assert_int_equal(status_of(near), RNIC_STATUS_WAITING);
	host_reset(&near->host);
	drv_enable_commands(near);
	assert_int_equal(status_of(near), RNIC_STATUS_WAITING);
	assert_int_equal(host_read(&near->host, RNIC_REG_CMDQ_CONTROL), 0);

	near->host.out.stalled = false;
	rig_set_vf(near, rig_vf_settings(near));
	drv_bring_up(near);
	assert_pair_works(pair_of(near, far));
	assert_int_equal(status_of(near_vf1), RNIC_STATUS_WAITING);
}

TEST(the_pfs_failure_stops_the_vfs)
{
	struct pair pair;

	rig_share();
	pair = pair_of(near, near_vf1);
	host_inject(&near->host, "fatal");
	assert_int_equal(status_of(near), RNIC_STATUS_WAITING);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 100);
	assert_image(pair.b->mr);
}

TEST(a_vf_is_removed_under_traffic)
{
	struct pair gone, sibling;
	unsigned long accesses;

	rig_share();
	near->host.out.capacity = 0;
	gone = start_write(near);
	sibling = start_write(near_vf1);
	rig_set_vf(near, (struct rnic_vf_settings){});
	accesses = near->host.memory.accesses;
	drv_post(gone.b, RNIC_WQE_WRITE, 0, BIG);
	assert_write_ends(sibling);
	rig_wait(LONG_WAIT_NS);
	assert_sent(gone.b, 0, RNIC_WC_RETRY_EXC_ERR);
	assert_int_equal(near->host.memory.accesses, accesses);
}

TEST(a_vfs_link_follows_the_port_unless_the_pf_decides)
{
	struct rnic_vf_settings settings = rig_vf_settings(near);

	rig_share();
	assert_int_equal(link_of(near), RNIC_PORT_LINK_UP);
	host_set_link(&near->host, false);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
	assert_int_equal(link_of(near), RNIC_LINK_NO_SIGNAL << RNIC_PORT_FAULT_SHIFT);
	host_set_link(&near->host, true);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);

	host_write(&near_pf->host, RNIC_REG_PORT_CONTROL, 0);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
	assert_int_equal(link_of(near), RNIC_LINK_PF_DOWN << RNIC_PORT_FAULT_SHIFT);

	settings.link = RNIC_VF_LINK_UP;
	rig_set_vf(near, settings);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
	assert_int_equal(link_of(near), RNIC_PORT_LINK_UP);
	memcpy(settings.mac, near_vf1->mac, 6);
	rig_set_vf(near_vf1, settings);
	assert_pair_works(pair_of(near, near_vf1));
}

TEST(a_disabled_link_passes_nothing)
{
	struct rnic_vf_settings settings = rig_vf_settings(near);
	struct pair pair;

	rig_share();
	pair = pair_of(near, far);
	settings.link = RNIC_VF_LINK_DOWN;
	rig_set_vf(near, settings);
	assert_int_equal(link_of(near), RNIC_LINK_FORCED_DOWN << RNIC_PORT_FAULT_SHIFT);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 100);
	drv_post(pair.b, RNIC_WQE_WRITE, 0, 100);
	assert_silence(near);
	assert_image(pair.a->mr);
	rig_wait(LONG_WAIT_NS);
	assert_traced(near, NIC_TRACE_QP_ERROR, "the PF has disabled its link");
}

TEST(a_command_waits_for_one_of_each_other_vf_at_most)
{
	const struct rnic_cmd_slot *last = NULL, *other;

	rig_share();
	for (unsigned int i = 0; i < 1U << DRV_LOG_COMMANDS; i++)
		last = drv_command_slot(near, RNIC_CMD_QUERY_DEVICE, NULL, 0);
	host_write(&near->host, RNIC_REG_CMDQ_PRODUCER, near->device.command_index);
	other = drv_command_slot(near_vf1, RNIC_CMD_QUERY_DEVICE, NULL, 0);
	host_write(&near_vf1->host, RNIC_REG_CMDQ_PRODUCER, near_vf1->device.command_index);
	rnic_card_run(near->host.card, 2);
	require(other->done && !last->done);
	rig_settle();
	assert_true(last->done);
}

TEST(one_vfs_new_gid_holds_up_no_other)
{
	struct rnic_cmd_set_gid in = { .index = DRV_GIDS, .entry = near->gids[GID_V1] };
	struct pair pair;

	rig_share();
	for (int i = 0; i < 64; i++) {
		struct rnic_cmd_create_qp qp = { .qpn = 2 + i, .type = RNIC_QP_XRC_TARGET };

		drv_must(near, RNIC_CMD_CREATE_QP, &qp, sizeof(qp));
	}
	pair = pair_of(near_vf1, far);
	drv_command_slot(near, RNIC_CMD_SET_GID, &in, sizeof(in));
	host_write(&near->host, RNIC_REG_CMDQ_PRODUCER, near->device.command_index);
	rnic_card_run(near->host.card, 1);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
	rnic_card_run(near->host.card, 1);
	assert_int_equal(near->host.out.sent, 1);
}

static struct drv_qp *flood_from(struct node *node)
{
	struct drv_qp *qp = drv_create_qp(node, RNIC_QP_UC);

	drv_aim(qp, far, PEER_QPN);
	drv_raise(qp, RNIC_QPS_RTS);
	near->host.out.filter = link_drop_all;
	return qp;
}

static uint64_t bits_sent(struct node *node)
{
	return 8 * (drv_counter(node, RNIC_CNT_ROCE_TX_BYTES) +
		    WIRE_OVERHEAD * drv_counter(node, RNIC_CNT_ROCE_TX_PACKETS));
}

TEST(functions_share_the_line_evenly_whatever_their_qps)
{
	struct drv_qp *qps[8];

	rig_share();
	dcb_set_line(near, 10000, 1, true);
	for (size_t i = 0; i < COUNT_OF(qps); i++)
		qps[i] = flood_from(i == 0 ? near : i < 3 ? near_pf : near_vf1);
	flood_for(qps, COUNT_OF(qps), 3 * MS);
	assert_near(bits_sent(near), 10000000, 200000);
	assert_near(bits_sent(near_pf), 10000000, 200000);
	assert_near(bits_sent(near_vf1), 10000000, 200000);
}

TEST(a_vf_keeps_to_its_rate_and_leaves_the_rest)
{
	struct rnic_vf_settings settings = rig_vf_settings(near);
	struct drv_qp *qps[3];
	uint64_t before;

	rig_share();
	dcb_set_line(near, 10000, 1, true);
	settings.max_rate = 1000;
	rig_set_vf(near, settings);
	qps[0] = flood_from(near);
	near->attr.av.sl = 5;
	qps[1] = flood_from(near);
	qps[2] = flood_from(near_vf1);
	flood_for(qps, COUNT_OF(qps), 4 * MS);
	assert_near(bits_sent(near), 4000000, 100000);
	assert_near(bits_sent(near_vf1), 36000000, 200000);

	settings.max_rate = 0;
	rig_set_vf(near, settings);
	before = bits_sent(near);
	flood_for(qps, COUNT_OF(qps), MS);
	assert_true(bits_sent(near) - before > 5000000);
}

TEST(a_pause_holds_a_vfs_priority)
{
	struct pair pair;

	rig_share();
	dcb_set(near_pf, RNIC_REG_PAUSE, 1);
	pair = pair_of(near, far);
	peer_pause(1, LONGEST_PAUSE);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 100);
	assert_silence(near);
	peer_pause(1, 0);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
}

TEST(new_rules_reach_every_qp_of_a_vf_before_any_sends)
{
	struct drv_qp *first;

	rig_share();
	near->shape.region_size = RNIC_PAGE_SIZE;
	first = peer_qp();
	for (int i = 0; i < 50; i++)
		peer_qp();
	dcb_set(near_pf, RNIC_REG_PAUSE, 1 << 3);
	peer_pause(1 << 3, LONGEST_PAUSE);
	drv_post(first, RNIC_WQE_SEND, 0, 8);
	dcb_set(near_pf, RNIC_REG_ROCE_V2_PRIORITY, 3);
	assert_silence(near);
	peer_pause(1 << 3, 0);
	assert_packet(first, SEND_ONLY, 0);
}

static enum rnic_fault_result inject(const char *text)
{
	char complaint[RNIC_FAULT_COMPLAINT_SIZE];
	struct rnic_fault fault;

	require(rnic_fault_parse(text, &fault, complaint));
	return rnic_fault_inject(near->host.card, &fault);
}

TEST(a_fault_strikes_the_function_that_it_names)
{
	struct rnic_fault_state faults;
	const struct rnic_cmd_slot *slot;
	struct pair pair;

	rig_share();
	pair = pair_of(near, far);
	host_inject(&near->host, "vf 1 drop count=9");
	host_inject(&near->host, "vf 2 commands hang");
	assert_pair_works(pair);
	drv_post(pair_of(near_vf1, far).a, RNIC_WQE_WRITE, 0, 8);
	assert_traced(near, NIC_TRACE_DROP, "VF 1: ");
	assert_true(rnic_fault_query_vf(near->host.card, 1, &faults));
	assert_int_equal(faults.packets_struck, 1);

	slot = drv_command_slot(near_vf2, RNIC_CMD_QUERY_DEVICE, NULL, 0);
	drv_run_commands(near_vf2);
	assert_false(slot->done);
	host_inject(&near->host, "clear");
	rig_settle();
	assert_true(slot->done);

	assert_int_equal(inject("vf 0 link down"), RNIC_FAULT_NOT_FOR_VF);
	assert_int_equal(inject("vf 3 fatal"), RNIC_FAULT_NO_VF);
	rig_set_vf(near_vf2, (struct rnic_vf_settings){});
	assert_int_equal(inject("vf 2 fatal"), RNIC_FAULT_NO_VF);
	assert_false(rnic_fault_query_vf(near->host.card, 2, &faults));
}

TEST(a_snapshot_is_for_a_card_with_as_many_vfs)
{
	struct saved plain = host_save(&near->host), shared;

	rig_share();
	shared = host_save(&near->host);
	assert_int_equal(host_load(&near->host, plain), RNIC_SNAPSHOT_IMPOSSIBLE);
	assert_int_equal(host_load(&far->host, shared), RNIC_SNAPSHOT_IMPOSSIBLE);
	free(plain.bytes);
	free(shared.bytes);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(a_card_without_vfs_has_no_commands_for_them),
		CASE(a_vf_reports_its_own_address_and_quota),
		CASE(the_card_chooses_addresses_that_differ),
		TABLE(an_impossible_setting_is_refused, setting_rows),
		CASE(a_vf_cannot_pass_its_quota),
		CASE(a_vf_cannot_run_the_pfs_commands),
		CASE(no_write_of_a_vf_changes_a_register_of_the_pf),
		CASE(numbers_and_keys_mean_nothing_in_another_function),
		CASE(a_vf_counts_only_its_own_traffic),
		TABLE(a_vf_stops_alone, mishap_rows),
		CASE(vfs_wait_for_their_settings_after_the_pfs_reset),
		CASE(the_pfs_failure_stops_the_vfs),
		CASE(a_vf_is_removed_under_traffic),
		CASE(a_vfs_link_follows_the_port_unless_the_pf_decides),
		CASE(a_disabled_link_passes_nothing),
		CASE(a_command_waits_for_one_of_each_other_vf_at_most),
		CASE(one_vfs_new_gid_holds_up_no_other),
		CASE(functions_share_the_line_evenly_whatever_their_qps),
		CASE(a_vf_keeps_to_its_rate_and_leaves_the_rest),
		CASE(a_pause_holds_a_vfs_priority),
		CASE(new_rules_reach_every_qp_of_a_vf_before_any_sends),
		CASE(a_fault_strikes_the_function_that_it_names),
		CASE(a_snapshot_is_for_a_card_with_as_many_vfs),
	};

	return cases_run("sriov", cases, COUNT_OF(cases));
}
