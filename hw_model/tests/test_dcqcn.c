// SPDX-License-Identifier: GPL-2.0-or-later
/* ECN, CNPs, and the reaction point against the equations of the DCQCN paper. */
#include "harness/dcb.h"

#define ECT		2
#define CE		3
#define LINE_MBPS	40000
#define LINE_KBPS	(LINE_MBPS * 1000ULL)
#define PERIOD_NS	(55 * US)
#define INTERVAL_NS	(50 * US)

#define set_cc(name, value)	dcb_set(near, RNIC_REG_CC(RNIC_CC_##name), value)

static const uint8_t zeros[16];

static void peer_cnp(const struct drv_qp *qp)
{
	struct roce packet = peer_packet(qp, SEND_ONLY, 0, 0, sizeof(zeros));

	packet.opcode = CNP;
	packet.payload = zeros;
	packet.traffic_class = 48 << 2 | CE;
	peer_deliver(&packet);
	rig_settle();
}

static void peer_mark(const struct drv_qp *qp, int psn, uint8_t ecn)
{
	struct roce packet = peer_packet(qp, WRITE_ONLY, psn, 0, 0);

	packet.ack_request = false;
	packet.traffic_class = 26 << 2 | ecn;
	peer_send_packet(&packet);
}

static struct nic_rate rate_of(const struct drv_qp *qp)
{
	struct nic_rate rate;

	require(rnic_card_query_rate(near->host.card, qp->qpn, &rate));
	return rate;
}

static const struct ecn_row {
	const char *name;
	uint8_t type;
	enum drv_gid gid;
	uint32_t reacting;
	uint8_t asked, sent;
} ecn_rows[] = {
	{ "RC", RNIC_QP_RC, GID_IPV4, 1 << 5, 104, 104 | ECT },
	{ "UC on IPv6", RNIC_QP_UC, GID_IPV6, 1 << 5, 104, 104 | ECT },
	{ "never CE", RNIC_QP_RC, GID_IPV4, 1 << 5, 104 | CE, 104 | ECT },
	{ "another priority", RNIC_QP_RC, GID_IPV4, 1 << 4, 104 | ECT, 104 },
	{ "UD", RNIC_QP_UD, GID_IPV4, 1 << 5, 104 | ECT, 104 },
	{ "v1", RNIC_QP_RC, GID_V1, 1 << 5, 105, 105 },
};

TEST(is_ecn_capable_just_where_it_reacts)
{
	const struct ecn_row *row = *state;
	bool reacts = row->sent & ECT;
	struct drv_qp *qp;

	set_cc(RP_PRIORITIES, row->reacting);
	rig_use_gid(row->gid);
	near->attr.av.traffic_class = row->asked;
	near->attr.av.sl = 5;
	qp = peer_qp_in(row->type, RNIC_QPS_RTS);
	drv_post(qp, RNIC_WQE_SEND, 0, 10);
	assert_int_equal(assert_frame(near)->roce.traffic_class, row->sent);

	peer_cnp(qp);
	assert_counter(near, CNP_HANDLED, reacts);
	assert_counter(near, CNP_IGNORED, !reacts);
	assert_int_equal(rate_of(qp).current_kbps, reacts ? 400000000 : 800000000);
	assert_silence(near);
}

TEST(a_cnp_looks_as_hardware_sends_it)
{
	struct drv_qp *qp = peer_qp();
	const struct sent_frame *sent;

	dcb_set(near, RNIC_REG_ROCE_V2_PRIORITY, 3);
	peer_mark(qp, 0, ECT);
	assert_silence(near);
	peer_mark(qp, 1, CE);
	sent = assert_frame(near);
	assert_int_equal(sent->len, 74);
	assert_int_equal(sent->roce.opcode, CNP);
	assert_int_equal(sent->roce.traffic_class, 0xc2);
	assert_int_equal(sent->roce.congestion, 0x40);
	assert_false(sent->roce.migrated);
	assert_int_equal(sent->roce.dest_qpn, PEER_QPN);
	assert_int_equal(sent->roce.psn, 0);
	assert_int_equal(sent->roce.len, sizeof(zeros));
	assert_memory_equal(sent->roce.payload, zeros, sizeof(zeros));
	assert_priority_counter(near, 6, TX_FRAMES, 1);
}

TEST(a_cnp_has_its_own_class_and_passes_a_pause)
{
	const struct roce *packet;
	struct drv_qp *qp;

	rig_use_gid(GID_IPV6_VLAN);
	qp = peer_qp();
	set_cc(CNP_DSCP, 46);
	set_cc(CNP_PRIORITY, 7);
	dcb_set(near, RNIC_REG_PAUSE, 0x7f);
	peer_pause(0x7f, LONGEST_PAUSE);
	peer_mark(qp, 0, CE);
	packet = &assert_frame(near)->roce;
	assert_int_equal(packet->traffic_class >> 2, 46);
	assert_int_equal(packet->tci, 7 << 13 | DRV_VLAN);
}

static const struct scale_row {
	const char *name;
	uint32_t time_scale;
} scale_rows[] = { { "in real time", 1 }, { "at a time scale", 50 } };

TEST(sends_one_cnp_for_each_interval_with_a_mark)
{
	uint64_t scale = ((const struct scale_row *)*state)->time_scale;
	struct drv_qp *qp = peer_qp(), *other = peer_qp();

	dcb_set_line(near, LINE_MBPS, scale, false);
	for (int psn = 0; psn < 3; psn++)
		peer_mark(qp, psn, CE);
	assert_counter(near, CNP_SENT, 1);
	peer_mark(other, 0, CE);
	rig_wait(INTERVAL_NS * scale - 1);
	assert_counter(near, CNP_SENT, 2);
	rig_wait(1);
	assert_counter(near, CNP_SENT, 3);
	rig_wait(10 * INTERVAL_NS * scale);
	assert_counter(near, CNP_SENT, 3);
	peer_mark(qp, 3, CE);
	assert_counter(near, CNP_SENT, 4);
	assert_counter(near, ECN_MARKED, 5);
}

TEST(notifies_only_on_its_priorities)
{
	struct drv_qp *qp = peer_qp();

	set_cc(NP_PRIORITIES, 1 << 3);
	peer_mark(qp, 0, CE);
	assert_counter(near, CNP_SENT, 0);
	dcb_set(near, RNIC_REG_DSCP_PRIORITY(26), 3);
	peer_mark(qp, 1, CE);
	assert_counter(near, CNP_SENT, 1);
	assert_counter(near, ECN_MARKED, 2);
}

TEST(takes_no_cnp_from_a_stranger)
{
	struct drv_qp *qp = peer_qp();

	qp->attr.av.dgid[15] ^= 0x40;
	peer_cnp(qp);
	assert_counter(near, RX_BAD_QP, 1);
	assert_counter(near, CNP_HANDLED, 0);
}

/* The paper's state machine in real numbers, in Mb/s and a microsecond at a time. */
struct paper {
	double current, target, alpha;
	unsigned int timer_count, byte_count, quiet_us;
	uint64_t bytes;
	unsigned int phases[3];
};

static void paper_increase(struct paper *p)
{
	static const double steps[] = { 0, 40, 400 };
	bool fast = p->timer_count < 5 && p->byte_count < 5;
	unsigned int phase = fast ? 0 : p->timer_count > 5 && p->byte_count > 5 ? 2 : 1;

	p->phases[phase] += p->target < LINE_MBPS;
	p->target = p->target + steps[phase] < LINE_MBPS ? p->target + steps[phase] : LINE_MBPS;
	p->current = (p->target + p->current) / 2;
}

static void paper_cnp(struct paper *p)
{
	p->target = p->current;
	p->current *= 1 - p->alpha / 2;
	p->alpha = (1 - 1 / 256.0) * p->alpha + 1 / 256.0;
	p->timer_count = 0;
	p->byte_count = 0;
	p->quiet_us = 0;
	p->bytes = 0;
}

static void paper_microsecond(struct paper *p)
{
	if (++p->quiet_us % 55)
		return;
	p->alpha *= 1 - 1 / 256.0;
	p->timer_count++;
	paper_increase(p);
}

static void paper_sent(struct paper *p, uint64_t bytes, uint64_t limit)
{
	p->bytes += bytes;
	if (p->bytes < limit)
		return;
	p->bytes -= limit;
	p->byte_count++;
	paper_increase(p);
}

TEST(follows_the_equations)
{
	struct paper paper = { .current = LINE_MBPS, .target = LINE_MBPS, .alpha = 1 };
	uint64_t scale = ((const struct scale_row *)*state)->time_scale, seed = 7;
	const uint32_t byte_limit = 20000;
	struct drv_qp *qp = flood_qp(0, 10);

	dcb_set_line(near, LINE_MBPS, scale, false);
	set_cc(INCREASE_BYTES, byte_limit);
	for (unsigned int us = 0; us < 30000; us++) {
		uint64_t bytes = drv_counter(near, RNIC_CNT_TX_BYTES);
		struct nic_rate rate;
		struct rnic_cqe cqe;

		if (us < 2 || !seeded_below(&seed, 500)) {
			peer_cnp(qp);
			paper_cnp(&paper);
		}
		if (us % 4 == 0 && (!us || bm_poll(qp->send_cq, &cqe)))
			drv_post(qp, RNIC_WQE_WRITE, 0, PATH_MTU);
		rig_wait(US * scale - 1);
		paper_sent(&paper, drv_counter(near, RNIC_CNT_TX_BYTES) - bytes, byte_limit);
		rig_wait(1);
		paper_microsecond(&paper);

		rate = rate_of(qp);
		assert_near(rate.current_kbps, (uint64_t)(paper.current * 1000), 50);
		assert_near(rate.target_kbps, (uint64_t)(paper.target * 1000), 50);
		assert_near((uint64_t)(rate.alpha * 1e9), (uint64_t)(paper.alpha * 1e9), 1);
	}
	for (size_t phase = 0; phase < COUNT_OF(paper.phases); phase++)
		assert_true(paper.phases[phase] > 20);
}

TEST(stops_at_its_floor_and_returns_to_the_line_rate)
{
	struct drv_qp *qp = peer_qp();

	dcb_set_line(near, LINE_MBPS, 1, false);
	for (int i = 0; i < 40; i++)
		peer_cnp(qp);
	assert_int_equal(rate_of(qp).current_kbps, 100000);
	rig_wait(1100 * PERIOD_NS);
	assert_int_equal(rate_of(qp).current_kbps, LINE_KBPS);
	assert_int_equal(near->host.deadline, NIC_NEVER);
}

TEST(follows_a_link_that_gets_faster)
{
	struct drv_qp *qp = flood_qp(0, 10);

	dcb_set_line(near, LINE_MBPS / 4, 1, false);
	peer_cnp(qp);
	rig_wait(100 * PERIOD_NS);
	dcb_set_line(near, LINE_MBPS, 1, false);
	drv_post(qp, RNIC_WQE_WRITE, 0, 8);
	rig_wait(1000 * PERIOD_NS);
	assert_int_equal(rate_of(qp).current_kbps, LINE_KBPS);
}

TEST(without_the_clamp_keeps_its_target_over_cuts_in_a_row)
{
	struct drv_qp *qp = peer_qp();

	dcb_set_line(near, LINE_MBPS, 1, false);
	set_cc(CLAMP_TARGET, 0);
	peer_cnp(qp);
	peer_cnp(qp);
	assert_int_equal(rate_of(qp).target_kbps, LINE_KBPS);
	rig_wait(PERIOD_NS);
	peer_cnp(qp);
	assert_int_equal(rate_of(qp).target_kbps, LINE_KBPS * 5 / 8);
}

/* Holds @qp at a quarter of the line. */
static void slow_down(struct drv_qp *qp)
{
	dcb_set_line(near, LINE_MBPS, 1, true);
	set_cc(INCREASE_PERIOD, RNIC_CC_MAX_PERIOD);
	peer_cnp(qp);
	peer_cnp(qp);
}

TEST(sends_at_its_rate_and_leaves_the_rest_to_others)
{
	struct drv_qp *qps[] = { flood_qp(1, 10), flood_qp(0, 12) };

	slow_down(qps[0]);
	flood_for(qps, COUNT_OF(qps), MS);
	assert_near(wire_bits(1), LINE_KBPS / 4, LINE_KBPS / 400);
	assert_near(wire_bits(0), LINE_KBPS * 3 / 4, LINE_KBPS / 400);
}

TEST(requests_and_replies_share_the_rate)
{
	struct drv_qp *qp = peer_qp();
	const struct sent_frame *sent;
	unsigned int replies = 0, requests = 0;

	slow_down(qp);
	drv_post(qp, RNIC_WQE_WRITE, 0, qp->mr->len);
	peer_send(qp, READ_REQUEST, 0, 0, qp->mr->len);
	/* 40 packets' time at 10 Gb/s */
	rig_wait(40 * (PATH_MTU + 58 + WIRE_OVERHEAD) * 8 / 10);
	while ((sent = link_read_log(&near->host.out)))
		*(frame_is_response(sent->roce.opcode) ? &replies : &requests) += 1;
	assert_in_range(requests, 20, 22);
	assert_in_range(replies, 20, 22);
}

TEST(a_reset_qp_starts_afresh)
{
	struct drv_qp *qp = peer_qp();

	slow_down(qp);
	drv_post(qp, RNIC_WQE_WRITE, 0, qp->mr->len);
	peer_mark(qp, 0, CE);
	peer_mark(qp, 1, CE);
	drv_enter(qp, RNIC_QPS_RESET);
	link_clear_log(&near->host.out);
	rig_wait(2000 * MS);
	assert_silence(near);
	assert_int_equal(rate_of(qp).current_kbps, LINE_KBPS);
}

static const struct speed_row {
	const char *name;
	uint32_t mbps, step_setting, floor_setting;
	uint32_t step_kbps, floor_kbps;
} speed_rows[] = {
	{ "100M", 100, 0, 0, 100, 250 },
	{ "40G", 40000, 0, 0, 40000, 100000 },
	{ "400G", 400000, 0, 0, 400000, 100000 },
	{ "400G with its own settings", 400000, 5, 2, 5000, 2000 },
};

TEST(has_steps_and_a_floor_that_suit)
{
	const struct speed_row *row = *state;
	struct drv_qp *qp = peer_qp();

	dcb_set_line(near, row->mbps, 1, false);
	if (row->step_setting) {
		set_cc(ADDITIVE_STEP, row->step_setting);
		set_cc(MIN_RATE, row->floor_setting);
	}
	for (int i = 0; i < 40; i++)
		peer_cnp(qp);
	assert_int_equal(rate_of(qp).target_kbps, row->floor_kbps);
	rig_wait(5 * PERIOD_NS);
	assert_int_equal(rate_of(qp).target_kbps, row->floor_kbps + row->step_kbps);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(is_ecn_capable_just_where_it_reacts, ecn_rows),
		CASE(a_cnp_looks_as_hardware_sends_it),
		CASE(a_cnp_has_its_own_class_and_passes_a_pause),
		TABLE(sends_one_cnp_for_each_interval_with_a_mark, scale_rows),
		CASE(notifies_only_on_its_priorities),
		CASE(takes_no_cnp_from_a_stranger),
		TABLE(follows_the_equations, scale_rows),
		CASE(stops_at_its_floor_and_returns_to_the_line_rate),
		CASE(follows_a_link_that_gets_faster),
		CASE(without_the_clamp_keeps_its_target_over_cuts_in_a_row),
		CASE(sends_at_its_rate_and_leaves_the_rest_to_others),
		CASE(requests_and_replies_share_the_rate),
		CASE(a_reset_qp_starts_afresh),
		TABLE(has_steps_and_a_floor_that_suit, speed_rows),
	};

	return cases_run("dcqcn", cases, COUNT_OF(cases));
}
