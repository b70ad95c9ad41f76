// SPDX-License-Identifier: GPL-2.0-or-later
/* Which priority a frame gets, and what share of the line a priority gets. */
#include "harness/dcb.h"

#define TOS		(26 << 2)
#define SL		5
#define UNTAGGED	(-1)
#define BOTH		(RNIC_TRUST_DSCP | RNIC_TRUST_PCP)
#define LINE_MBPS	10000
#define RUN_NS		(4 * MS)

static const struct rule_row {
	const char *name;
	enum drv_gid gid;
	uint32_t trust, reg, value;
	unsigned int sent, received;
	int pcp;
} rule_rows[] = {
	{ "SL alone", GID_IPV4, BOTH, RNIC_REG_DSCP_PRIORITY(25), 3, SL, 0, UNTAGGED },
	{ "default", GID_IPV4, BOTH, RNIC_REG_DEFAULT_PRIORITY, 1, SL, 1, UNTAGGED },
	{ "SL in a tag", GID_IPV4_VLAN, BOTH, RNIC_REG_DSCP_PRIORITY(25), 3, SL, SL, SL },
	{ "PCP map", GID_V1_VLAN, BOTH, RNIC_REG_PCP_PRIORITY(SL), 2, 2, 2, SL },
	{ "PCP untrusted", GID_V1_VLAN, RNIC_TRUST_DSCP, RNIC_REG_PCP_PRIORITY(SL), 2, SL, 0, SL },
	{ "DSCP, IPv4", GID_IPV4, BOTH, RNIC_REG_DSCP_PRIORITY(26), 3, 3, 3, UNTAGGED },
	{ "DSCP, IPv6", GID_IPV6, BOTH, RNIC_REG_DSCP_PRIORITY(26), 3, 3, 3, UNTAGGED },
	{ "DSCP into a tag", GID_IPV6_VLAN, BOTH, RNIC_REG_DSCP_PRIORITY(26), 3, 3, 3, 3 },
	{ "v1 has no DSCP", GID_V1, BOTH, RNIC_REG_DSCP_PRIORITY(26), 3, SL, 0, UNTAGGED },
	{ "DSCP untrusted", GID_IPV4, RNIC_TRUST_PCP, RNIC_REG_DSCP_PRIORITY(26), 3, SL, 0,
	  UNTAGGED },
	{ "PCP first", GID_IPV4_VLAN, BOTH | RNIC_TRUST_PCP_FIRST, RNIC_REG_DSCP_PRIORITY(26), 3,
	  SL, SL, SL },
	{ "PCP first, no tag", GID_IPV4, BOTH | RNIC_TRUST_PCP_FIRST, RNIC_REG_DSCP_PRIORITY(26), 3,
	  3, 3, UNTAGGED },
	{ "v2 entry, IPv4", GID_IPV4, BOTH, RNIC_REG_ROCE_V2_PRIORITY, 4, 4, 4, UNTAGGED },
	{ "v2 entry, IPv6", GID_IPV6, BOTH, RNIC_REG_ROCE_V2_PRIORITY, 4, 4, 4, UNTAGGED },
	{ "v1 entry", GID_V1, BOTH, RNIC_REG_ROCE_V1_PRIORITY, 4, 4, 4, UNTAGGED },
	{ "v1 entry into a tag", GID_V1_VLAN, BOTH, RNIC_REG_ROCE_V1_PRIORITY, 4, 4, 4, 4 },
	{ "v1 entry, v2 packet", GID_IPV4, BOTH, RNIC_REG_ROCE_V1_PRIORITY, 4, SL, 0, UNTAGGED },
};

/* The QP exists before the rule does, and must follow it. */
TEST(chooses_a_priority_by)
{
	const struct rule_row *row = *state;
	const struct roce *packet;
	struct pair pair;

	rig_use_gid(row->gid);
	near->attr.av.traffic_class = TOS;
	near->attr.av.sl = SL;
	pair = rig_pair(RNIC_QP_RC);
	for (struct node *node = near; node <= far; node++) {
		dcb_set(node, RNIC_REG_TRUST, row->trust);
		dcb_set(node, row->reg, row->value);
	}
	dcb_set(near, RNIC_REG_PAUSE, 0xff);
	peer_pause(0xff, LONGEST_PAUSE);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 100);
	assert_silence(near);
	peer_pause(1 << row->sent, 0);

	packet = assert_packet(pair.a, WRITE_ONLY, 0);
	assert_int_equal(packet->tagged ? packet->tci >> 13 : UNTAGGED, row->pcp);
	assert_priority_counter(near, row->sent, TX_FRAMES, 1);
	assert_priority_counter(far, row->received, RX_FRAMES, 1);
	assert_priority_counter(far, row->received, RX_BYTES,
				drv_counter(far, RNIC_CNT_ROCE_RX_BYTES));
}

TEST(a_waiting_qp_moves_with_the_rules)
{
	struct drv_qp *qp;

	near->attr.av.traffic_class = TOS;
	qp = peer_qp();
	dcb_set(near, RNIC_REG_PAUSE, 1);
	peer_pause(1, LONGEST_PAUSE);
	drv_post(qp, RNIC_WQE_WRITE, 0, 100);
	assert_silence(near);
	dcb_set(near, RNIC_REG_DSCP_PRIORITY(26), 3);
	assert_packet(qp, WRITE_ONLY, 0);
}

/* In thousandths of what the line carries in RUN_NS. */
static uint64_t share_of(unsigned int priority)
{
	return wire_bits(priority) * 1000 / (LINE_MBPS * RUN_NS / 1000);
}

static const struct line_row {
	const char *name;
	uint32_t mbps, time_scale;
	uint8_t log_mtu;
} line_rows[] = {
	{ "10G", 10000, 1, 10 },
	{ "100G in small frames", 100000, 1, 8 },
	{ "800G at a time scale", 800000, 100, 12 },
};

TEST(keeps_to_the_line_rate)
{
	const struct line_row *row = *state;
	uint64_t bits = row->mbps * (MS / 1000) / row->time_scale;
	struct drv_qp *qp = flood_qp(0, row->log_mtu);

	dcb_set_line(near, row->mbps, row->time_scale, true);
	flood_for(&qp, 1, MS);
	assert_in_range(wire_bits(0), bits, bits + 8 * ((1ULL << row->log_mtu) + 100));
}

#define ETS(weight)	(RNIC_SHARE_ETS | (weight))

/* Priorities 0 to 2 send, in frames of three sizes. */
static const struct share_row {
	const char *name;
	uint32_t classes[4];
	uint32_t max_mbps[3];
	uint64_t percent[3];
} share_rows[] = {
	{ "strict", { 0 }, { 0 }, { 0, 0, 100 } },
	{ "10:30:60", { ETS(10), ETS(30), ETS(60) }, { 0 }, { 10, 30, 60 } },
	{ "90:9:1", { ETS(90), ETS(9), ETS(1) }, { 0 }, { 90, 9, 1 } },
	{ "an idle class", { ETS(10), ETS(15), ETS(25), ETS(50) }, { 0 }, { 20, 30, 50 } },
	{ "weight 0", { ETS(40), ETS(60), ETS(0) }, { 0 }, { 40, 60, 0 } },
	{ "weight 0 gets the rest", { ETS(40), ETS(60), ETS(0) }, { 1000, 2000 }, { 10, 20, 70 } },
	{ "strict before ETS", { 0, ETS(50), ETS(50) }, { 0 }, { 100, 0, 0 } },
	{ "strict with a limit", { 0, ETS(25), ETS(75) }, { 2000 }, { 20, 20, 60 } },
	{ "ETS with a limit", { ETS(20), ETS(20), ETS(60) }, { 0, 0, 1000 }, { 45, 45, 10 } },
};

static void flood_three(uint64_t ns)
{
	struct drv_qp *qps[] = { flood_qp(0, 8), flood_qp(1, 12), flood_qp(2, 10) };

	dcb_set_line(near, LINE_MBPS, 1, true);
	flood_for(qps, COUNT_OF(qps), ns);
}

static void assert_share(unsigned int priority, uint64_t percent)
{
	assert_in_range(share_of(priority), percent ? 10 * percent - 5 : 0, 10 * percent + 5);
}

TEST(shares_the_line)
{
	const struct share_row *row = *state;

	for (unsigned int class = 0; class < COUNT_OF(row->classes); class++)
		host_write(&near->host, RNIC_REG_CLASS_SHARE(class), row->classes[class]);
	for (unsigned int class = 0; class < COUNT_OF(row->max_mbps); class++)
		dcb_set(near, RNIC_REG_CLASS_MAX_RATE(class), row->max_mbps[class] * 1000);
	flood_three(RUN_NS);
	for (unsigned int priority = 0; priority < COUNT_OF(row->percent); priority++)
		assert_share(priority, row->percent[priority]);
}

TEST(the_priorities_of_a_class_take_turns)
{
	uint64_t frames;

	dcb_set(near, RNIC_REG_PRIORITY_CLASS(0), 2);
	flood_three(MS);
	frames = drv_counter(near, RNIC_CNT_PRIORITY(0, RNIC_PRIO_TX_FRAMES));
	assert_true(frames > 100);
	assert_near(drv_counter(near, RNIC_CNT_PRIORITY(2, RNIC_PRIO_TX_FRAMES)), frames, 1);
	assert_priority_counter(near, 1, TX_FRAMES, 0);
}

TEST(a_paused_class_saves_nothing_up)
{
	struct drv_qp *qps[] = { flood_qp(0, 10), flood_qp(1, 10) };

	dcb_set_line(near, LINE_MBPS, 1, true);
	host_write(&near->host, RNIC_REG_CLASS_SHARE(0), ETS(50));
	host_write(&near->host, RNIC_REG_CLASS_SHARE(1), ETS(50));
	dcb_set(near, RNIC_REG_PAUSE, 1);
	/* Half the run, at 51.2 ns a quantum. */
	peer_pause(1, RUN_NS / 2 * 10 / 512);
	flood_for(qps, COUNT_OF(qps), RUN_NS);
	assert_share(0, 25);
	assert_share(1, 75);
}

TEST(a_maximum_rate_holds_on_a_line_with_none)
{
	struct drv_qp *qp = flood_qp(4, 10);

	dcb_set(near, RNIC_REG_CLASS_MAX_RATE(4), LINE_MBPS * 1000 / 4);
	flood_for(&qp, 1, RUN_NS);
	assert_share(4, 25);
}

TEST(lifting_a_rate_ends_its_wait)
{
	struct drv_qp *qp = flood_qp(0, 10);

	dcb_set(near, RNIC_REG_CLASS_MAX_RATE(0), 1);
	drv_post(qp, RNIC_WQE_WRITE, 0, 3 * PATH_MTU);
	assert_priority_counter(near, 0, TX_FRAMES, 1);
	dcb_set(near, RNIC_REG_CLASS_MAX_RATE(0), 0);
	assert_priority_counter(near, 0, TX_FRAMES, 3);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(chooses_a_priority_by, rule_rows),
		CASE(a_waiting_qp_moves_with_the_rules),
		TABLE(keeps_to_the_line_rate, line_rows),
		TABLE(shares_the_line, share_rows),
		CASE(the_priorities_of_a_class_take_turns),
		CASE(a_paused_class_saves_nothing_up),
		CASE(a_maximum_rate_holds_on_a_line_with_none),
		CASE(lifting_a_rate_ends_its_wait),
	};

	return cases_run("priorities", cases, COUNT_OF(cases));
}
