// SPDX-License-Identifier: GPL-2.0-or-later
/* Counter sets, a QP's dump, and the lines that explain failures. */
#include "harness/dcb.h"

#define SET	5
#define ABSENT	77

static uint8_t bind(const struct drv_qp *qp, uint32_t set)
{
	struct rnic_cmd_bind_counters in = { .qpn = qp->qpn, .set = set };

	return drv_status(near, RNIC_CMD_BIND_COUNTERS, &in, sizeof(in));
}

static uint64_t counted(enum rnic_counter counter)
{
	struct rnic_cmd_query_counters in = { .set = SET, .first = counter - 1 };
	const struct rnic_cmd_slot *slot = drv_command(near, RNIC_CMD_QUERY_COUNTERS, &in,
						       sizeof(in));
	struct rnic_counter_values out;

	assert_int_equal(slot->status, RNIC_CMD_OK);
	memcpy(&out, slot->data, sizeof(out));
	return out.values[1];
}

TEST(a_set_counts_for_its_qps_while_they_are_bound)
{
	struct drv_qp *qps[] = { peer_qp(), peer_qp(), peer_qp() };

	assert_int_equal(bind(qps[0], SET), RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_object_status(near, RNIC_CMD_CREATE_COUNTERS, SET), 0);
	assert_int_equal(bind(qps[0], SET), RNIC_CMD_OK);
	assert_int_equal(bind(qps[1], SET), RNIC_CMD_OK);
	for (size_t i = 0; i < COUNT_OF(qps); i++) {
		peer_send(qps[i], WRITE_ONLY, 0, 0, 8);
		peer_send(qps[i], WRITE_ONLY, 2, 0, 8);
	}
	assert_int_equal(bind(qps[0], RNIC_NO_COUNTER_SET), RNIC_CMD_OK);
	peer_send(qps[0], WRITE_ONLY, 0, 0, 8);

	assert_int_equal(counted(RNIC_CNT_RX_WRITE_REQUESTS), 2);
	assert_int_equal(counted(RNIC_CNT_OUT_OF_SEQUENCE), 2);
	assert_int_equal(counted(RNIC_CNT_DUPLICATE_REQUEST), 0);
	assert_int_equal(counted(RNIC_CNT_ROCE_RX_PACKETS), 4);
	assert_int_equal(counted(RNIC_CNT_ROCE_TX_PACKETS), 4);
	assert_int_equal(counted(RNIC_CNT_FIRST_PRIORITY), 0);
	assert_counter(near, OUT_OF_SEQUENCE, 1);
	assert_counter(near, ROCE_RX_PACKETS, 3);

	assert_int_equal(drv_object_status(near, RNIC_CMD_DESTROY_COUNTERS, SET), RNIC_CMD_IN_USE);
	drv_destroy(near, RNIC_CMD_DESTROY_QP, qps[1]->qpn);
	drv_destroy(near, RNIC_CMD_DESTROY_COUNTERS, SET);
}

TEST(a_dump_shows_where_a_qp_is_stuck)
{
	struct rnic_qp_dump dump;
	struct drv_qp *qp;

	near->attr.av.sl = 3;
	qp = peer_qp();
	drv_post_recv(qp, 0, 8);
	drv_post(qp, RNIC_WQE_WRITE, 0, 8);
	drv_post(qp, RNIC_WQE_WRITE, 0, 3 * PATH_MTU);
	peer_ack(qp, ACK_PLAIN, 1);
	dcb_set(near, RNIC_REG_PAUSE, 1 << 3);
	peer_pause(1 << 3, LONGEST_PAUSE);
	drv_post(qp, RNIC_WQE_WRITE, 0, 8);

	memcpy(&dump, drv_object_command(near, RNIC_CMD_DUMP_QP, qp->qpn)->data, sizeof(dump));
	assert_memory_equal(&dump, (&(struct rnic_qp_dump){
		.state = RNIC_QPS_RTS, .priority = 3, .flags = RNIC_DUMP_PAUSED,
		.sq_posted = 3, .sq_fetched = 2, .sq_completed = 1, .rq_posted = 1,
		.unacked_psn = 0, .next_psn = 2, .expected_psn = FAR_FIRST_PSN,
		.window = 1 << 23, .rate_kbps = 800000000,
	}), sizeof(dump));
}

static void assert_explained(struct node *node, const char *part)
{
	assert_traced(node, NIC_TRACE_QP_ERROR, part);
	assert_int_equal(node->host.traces[NIC_TRACE_QP_ERROR], 1);
}

TEST(explains_a_path_mtu_that_differs)
{
	struct pair pair;

	near->attr.log_mtu = 12;
	pair = rig_pair(RNIC_QP_RC);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8192);
	assert_explained(far, "QP 512: refused a 4096-byte write-first packet at PSN 0xfffffe: the QP's path MTU is 1024");
	assert_explained(near, "refused send entry 0, of 8192 bytes: its opcode, length or");
}

TEST(explains_a_write_out_of_its_region)
{
	struct drv_qp *qp = peer_qp();

	peer_write(qp, 0, qp->mr->key, qp->mr->addr + qp->mr->len - 56, 64);
	assert_explained(near, "reach 8 bytes past the end of their region, which has 65536");
	qp = peer_qp();
	peer_write(qp, 0, qp->mr->key, qp->mr->addr - 3, 64);
	assert_traced(near, NIC_TRACE_QP_ERROR, "begin 3 bytes before the start of their region");
}

TEST(explains_a_receive_that_is_too_small)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	drv_post_recv(pair.b, 0, 1500);
	drv_post(pair.a, RNIC_WQE_SEND, 0, 2000);
	assert_explained(far, "the message has 2000 bytes so far, and its receive only 1500");
}

TEST(explains_a_wrong_local_key)
{
	struct drv_qp *qp = peer_qp();
	struct send_entry entry = drv_request(qp, RNIC_WQE_SEND, 0, 8);

	entry.sge[0].lkey = 0x1234;
	drv_post_entry(qp, &entry);
	assert_explained(near, "with key 0x1234: no valid region or window has that key");
}

TEST(explains_a_peer_without_the_gid)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	drv_set_gid(far, GID_IPV4, &(struct rnic_gid_entry){});
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
	rig_wait(LONG_WAIT_NS);
	assert_explained(near, "6 retries are used up after an ACK timeout at PSN 0xfffffe to QP 512");
	assert_explained(near, "the peer has never answered, so it may have no such GID or QP");
}

static const struct silence_row {
	const char *name;
	bool at_far;
	const char *cause;
} silence_rows[] = {
	{ "module out", false, "the link is down, since the module is out" },
	{ "fatal", true, "the peer has stopped answering" },
};

TEST(explains_a_silence_after)
{
	const struct silence_row *row = *state;
	struct pair pair = rig_pair(RNIC_QP_RC);

	assert_pair_works(pair);
	host_inject(&(row->at_far ? far : near)->host, row->name);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
	rig_wait(LONG_WAIT_NS);
	assert_explained(near, row->cause);
}

TEST(explains_a_packet_that_no_qp_takes)
{
	struct drv_qp *qp = peer_qp_in(RNIC_QP_RC, RNIC_QPS_INIT);

	peer_send(qp, SEND_ONLY, 0, 0, 8);
	assert_traced(near, NIC_TRACE_DROP, "for QP 256: the QP is in INIT, not yet RTR");
	drv_raise(qp, RNIC_QPS_RTS);
	qp->attr.av.dgid[15] = 77;
	peer_send(qp, SEND_ONLY, 0, 0, 8);
	assert_traced(near, NIC_TRACE_DROP, ".77 for QP 256: the QP is connected to ");
}

TEST(retries_used_up_during_a_pause_say_so)
{
	struct drv_qp *qp;

	near->attr.timeout = 1;
	near->attr.av.sl = 3;
	dcb_set(near, RNIC_REG_PAUSE, 1 << 3);
	dcb_set_line(near, 1000, 1, false);
	qp = peer_qp();
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	assert_packet(qp, SEND_ONLY, 0);
	peer_pause(1 << 3, LONGEST_PAUSE);
	rig_wait(MS);
	assert_sent(qp, 0, RNIC_WC_RETRY_EXC_ERR);
	assert_traced(near, NIC_TRACE_QP_ERROR, "priority 3 is paused");
	assert_silence(near);
}

TEST(diagnosis_refuses_what_is_not_there)
{
	struct rnic_cmd_query_counters query = { .set = ABSENT };
	struct nic_rate rate;

	assert_false(rnic_card_query_rate(near->host.card, ABSENT, &rate));
	assert_int_equal(drv_object_status(near, RNIC_CMD_DUMP_QP, ABSENT), RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_object_status(near, RNIC_CMD_DESTROY_COUNTERS, ABSENT),
			 RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_status(near, RNIC_CMD_QUERY_COUNTERS, &query, sizeof(query)),
			 RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_object_status(near, RNIC_CMD_CREATE_COUNTERS, ABSENT), RNIC_CMD_OK);
	query.first = RNIC_CNT_FIRST_PRIORITY;
	assert_int_equal(drv_status(near, RNIC_CMD_QUERY_COUNTERS, &query, sizeof(query)),
			 RNIC_CMD_BAD_PARAM);
}

static const struct refused_row {
	const char *name;
	uint8_t opcode;
	uint32_t len;
	const char *said;
} refused_rows[] = {
	{ "READ", RNIC_WQE_READ, 64, "refused a 64-byte read-request packet" },
	{ "atomic", RNIC_WQE_FETCH_ADD, 8, "refused a 8-byte fetch-add packet" },
	{ "FLUSH", RNIC_WQE_FLUSH, 64, "refused a 64-byte flush packet" },
};

TEST(explains_at_both_ends_an_address_out_of_range_for)
{
	const struct refused_row *row = *state;
	struct pair pair = rig_pair(RNIC_QP_RC);
	struct send_entry entry = drv_request(pair.a, row->opcode, DRV_WORD, row->len);

	entry.wqe.rdma.addr += pair.b->mr->len;
	drv_post_entry(pair.a, &entry);
	assert_explained(far, row->said);
	assert_explained(far, "past the end of their region");
	assert_explained(near, row->len == 8 ? "of 8 bytes" : "of 64 bytes");
	assert_explained(near, "is out of range for key");
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(a_set_counts_for_its_qps_while_they_are_bound),
		CASE(a_dump_shows_where_a_qp_is_stuck),
		CASE(explains_a_path_mtu_that_differs),
		CASE(explains_a_write_out_of_its_region),
		CASE(explains_a_receive_that_is_too_small),
		CASE(explains_a_wrong_local_key),
		CASE(explains_a_peer_without_the_gid),
		TABLE(explains_a_silence_after, silence_rows),
		CASE(explains_a_packet_that_no_qp_takes),
		CASE(retries_used_up_during_a_pause_say_so),
		CASE(diagnosis_refuses_what_is_not_there),
		TABLE(explains_at_both_ends_an_address_out_of_range_for, refused_rows),
	};

	return cases_run("diagnosis", cases, COUNT_OF(cases));
}
