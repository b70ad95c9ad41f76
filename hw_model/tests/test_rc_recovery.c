// SPDX-License-Identifier: GPL-2.0-or-later
/* Two NICs on a faulty cable. */
#include "harness/peer.h"
#include "harness/workload.h"

/* Impairs frames of one opcode, once each, after letting some pass. */
struct opcode_fault {
	uint8_t opcode;
	enum link_action action;
	unsigned int skip, left;
};

static enum link_action impair_opcode(const struct sent_frame *frame, void *context)
{
	struct opcode_fault *fault = context;

	if (frame->roce.opcode != fault->opcode || !fault->left)
		return FRAME_PASS;
	if (fault->skip) {
		fault->skip--;
		return FRAME_PASS;
	}
	fault->left--;
	return fault->action;
}

static void impair_both_ways(link_filter_fn *filter, void *context)
{
	struct test_link *const links[] = { &near->host.out, &far->host.out };

	for (size_t i = 0; i < COUNT_OF(links); i++) {
		links[i]->filter = filter;
		links[i]->context = context;
	}
}

static const struct target_row {
	const char *name;
	uint8_t request, opcode;
	unsigned int skip;
	bool needs_timeout;	/* if it is lost, since nothing follows it */
} target_rows[] = {
	{ "SEND FIRST", RNIC_WQE_SEND, SEND_FIRST, 0, false },
	{ "SEND MIDDLE", RNIC_WQE_SEND, SEND_MIDDLE, 2, false },
	{ "SEND LAST", RNIC_WQE_SEND, SEND_LAST, 0, true },
	{ "the ACK of a SEND", RNIC_WQE_SEND, ACKNOWLEDGE, 0, true },
	{ "WRITE FIRST", RNIC_WQE_WRITE_IMM, WRITE_FIRST, 0, false },
	{ "WRITE MIDDLE", RNIC_WQE_WRITE_IMM, WRITE_MIDDLE, 2, false },
	{ "WRITE LAST", RNIC_WQE_WRITE_IMM, WRITE_LAST_IMM, 0, true },
	{ "the ACK of a WRITE", RNIC_WQE_WRITE_IMM, ACKNOWLEDGE, 0, true },
	{ "READ request", RNIC_WQE_READ, READ_REQUEST, 0, true },
	{ "READ FIRST", RNIC_WQE_READ, READ_FIRST, 0, false },
	{ "READ MIDDLE", RNIC_WQE_READ, READ_MIDDLE, 2, false },
	{ "READ LAST", RNIC_WQE_READ, READ_LAST, 0, true },
};

TEST(recovers_from_each_impairment_of)
{
	static const enum link_action actions[] = {
		FRAME_DROP, FRAME_CORRUPT, FRAME_DUPLICATE, FRAME_HOLD,
	};
	const size_t head = 2500, len = 7001;
	const struct target_row *row = *state;
	const bool read = row->request == RNIC_WQE_READ;

	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		struct opcode_fault fault = { row->opcode, actions[i], row->skip, 1 };
		uint64_t timeouts = drv_counter(near, RNIC_CNT_ACK_TIMEOUT);
		struct pair pair = rig_pair(RNIC_QP_RC);
		struct send_entry entry = drv_request(pair.a, row->request, 0, head);

		impair_both_ways(impair_opcode, &fault);
		entry.wqe.num_sge = 2;
		entry.sge[1] = drv_sge(pair.a->mr, 0x8000, len - head);
		drv_post_recv(pair.b, 0, len);
		drv_post_recv(pair.b, 0, len);
		drv_post_entry(pair.a, &entry);
		rig_wait(LONG_WAIT_NS);
		assert_int_equal(fault.left, 0);
		assert_counter(near, ACK_TIMEOUT,
			       timeouts + (row->needs_timeout && actions[i] != FRAME_DUPLICATE));

		assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
		if (read) {
			memcpy(pair.a->mr->image, pair.b->mr->image, head);
			assert_landed(pair.a->mr, 0x8000, pair.b->mr->image + head, len - head);
		} else {
			assert_int_equal(assert_received(pair.b, 0, RNIC_WC_SUCCESS).byte_len, len);
			memcpy(pair.b->mr->image, pair.a->mr->image, head);
			assert_landed(pair.b->mr, head, pair.a->mr->image + 0x8000, len - head);
		}
		assert_no_completion(pair.a);
		assert_no_completion(pair.b);
	}
	assert_counter(frame_is_response(row->opcode) ? near : far, RX_BAD_ICRC, 1);
}

TEST(retransmits_on_many_qps)
{
	const struct target_row *row = *state;
	struct opcode_fault fault = { row->opcode, FRAME_DROP, row->skip, 5 };

	impair_both_ways(impair_opcode, &fault);
	workload_run(&(struct workload){
		.seed = row->opcode, .pairs = 6, .requests = 12, .max_len = 16000,
	});
	assert_int_equal(fault.left, 0);
}

TEST(a_late_receive_ends_the_rnr_naks)
{
	struct pair pair;

	near->attr.rnr_retry = 7;
	pair = rig_pair(RNIC_QP_RC);
	drv_post(pair.a, RNIC_WQE_SEND, 0, 5000);
	rig_wait(ACK_TIMEOUT_NS * 5);
	assert_no_completion(pair.a);
	drv_post_recv(pair.b, 0, 5000);
	rig_wait(ACK_TIMEOUT_NS);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_landed(pair.b->mr, 0, pair.a->mr->image, 5000);
	assert_counter(near, RNR_NAK, drv_counter(far, RNIC_CNT_OUT_OF_BUFFER));
	assert_counter(near, ACK_TIMEOUT, 0);
}

static void set_link(struct node *node, bool good)
{
	host_set_link(&node->host, good);
}

static void set_gid(struct node *node, bool good)
{
	drv_set_gid(node, GID_IPV4, good ? &node->gids[GID_IPV4] : &(struct rnic_gid_entry){ 0 });
}

static void set_mtu(struct node *node, bool good)
{
	host_write(&node->host, RNIC_REG_PORT_MTU, good ? DRV_PORT_MTU : PATH_MTU);
}

static const struct outage_row {
	const char *name;
	void (*set)(struct node *node, bool good);
	bool at_sender;
	enum rnic_counter counter;
} outage_rows[] = {
	{ "no link", set_link, true, RNIC_CNT_TX_PORT_DOWN },
	{ "no link at the peer", set_link, false, RNIC_CNT_RX_PORT_DOWN },
	{ "no source GID", set_gid, true, RNIC_CNT_TX_NO_PATH },
	{ "no GID at the peer", set_gid, false, RNIC_CNT_RX_FILTERED },
	{ "a small port MTU", set_mtu, true, RNIC_CNT_TX_NO_PATH },
	{ "a small port MTU at the peer", set_mtu, false, RNIC_CNT_RX_BAD_LENGTH },
};

TEST(outlasts_a_short_spell_of)
{
	const struct outage_row *row = *state;
	struct node *node = row->at_sender ? near : far;
	struct pair pair = rig_pair(RNIC_QP_RC);

	row->set(node, false);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, PATH_MTU);
	assert_no_completion(pair.a);
	assert_int_equal(drv_counter(node, row->counter), 1);
	row->set(node, true);
	rig_wait(4 * ACK_TIMEOUT_NS);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_landed(pair.b->mr, 0, pair.a->mr->image, PATH_MTU);

	row->set(node, false);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, PATH_MTU);
	rig_wait(LONG_WAIT_NS);
	assert_sent(pair.a, 1, RNIC_WC_RETRY_EXC_ERR);
	assert_int_equal(drv_counter(node, row->counter), 2 + pair.a->attr.retry_count);
	assert_state(pair.b, RNIC_QPS_RTS);
}

struct channel {
	uint64_t seed;
	unsigned int per_mille;		/* of each fault */
};

static enum link_action random_action(const struct sent_frame *frame __attribute__((unused)),
				      void *context)
{
	struct channel *channel = context;
	uint32_t draw = seeded_below(&channel->seed, 1000);

	return draw < 4 * channel->per_mille ? FRAME_DROP + draw % 4 : FRAME_PASS;
}

static const struct random_row {
	const char *name;
	unsigned int per_mille, budget, capacity;
	struct workload workload;
} random_rows[] = {
	{ "no faults", 0, 64, 64, { 1, 12, 100, 10000, true } },
	{ "no faults, a frame at a time", 0, 1, 1, { 2, 6, 100, 10000, true } },
	{ "1% of each", 10, 64, 64, { 3, 16, 150, 10000, false } },
	{ "1% of each, with loopback", 10, 7, 3, { 4, 9, 150, 10000, true } },
	{ "1% of each, long messages", 10, 32, 16, { 5, 4, 40, 80000, false } },
	{ "1% of each, one pair", 10, 5, 64, { 6, 1, 2000, 3000, false } },
	{ "3% of each, short messages", 30, 3, 8, { 7, 16, 300, 1500, false } },
};

TEST(keeps_every_byte_under)
{
	const struct random_row *row = *state;
	struct channel channel = { row->workload.seed, row->per_mille };
	struct node *const nodes[] = { near, far };

	for (size_t i = 0; i < COUNT_OF(nodes); i++) {
		nodes[i]->host.budget = row->budget;
		nodes[i]->host.out.capacity = row->capacity;
	}
	impair_both_ways(random_action, &channel);
	workload_run(&row->workload);

	assert_int_not_equal(drv_counter(near, RNIC_CNT_RNR_NAK), 0);
	assert_int_equal(drv_counter(near, RNIC_CNT_PACKET_SEQ_ERR) > 0, row->per_mille > 0);
	assert_int_equal(drv_counter(near, RNIC_CNT_IMPLIED_NAK) > 0, row->per_mille > 0);
	assert_int_equal(drv_counter(near, RNIC_CNT_ACK_TIMEOUT) > 0, row->per_mille > 0);
	assert_int_equal(drv_counter(far, RNIC_CNT_DUPLICATE_REQUEST) > 0, row->per_mille > 0);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(recovers_from_each_impairment_of, target_rows),
		TABLE(retransmits_on_many_qps, target_rows),
		CASE(a_late_receive_ends_the_rnr_naks),
		TABLE(outlasts_a_short_spell_of, outage_rows),
		TABLE(keeps_every_byte_under, random_rows),
	};

	return cases_run("rc_recovery", cases, COUNT_OF(cases));
}
