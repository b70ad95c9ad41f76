// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the switch sends frames, what it tells its neighbours, and the plans that it refuses. */
#include "harness/net.h"

/* Stations 0 and 1 on one leaf, and 2 on the other. */
#define LEAF_SPINE	"switch a 4\nswitch b 4\nswitch x 2\nswitch y 2\n" \
			"link a 2 x 0\nlink a 3 y 0\nlink b 2 x 1\nlink b 3 y 1\n" \
			"host 02:00:00:00:00:00 a 0\nhost 02:00:00:00:00:01 a 1\n" \
			"host 02:00:00:00:00:02 b 0\n"
#define STRANGER	0x40

/* Returns the mask of the stations that got it, each at most once. */
static unsigned int reach(unsigned int from, struct roce packet)
{
	unsigned int mask = 0;

	for (unsigned int i = 0; i < NET_STATIONS; i++)
		stations[i].frames[0] = 0;
	net_inject(from, &packet);
	net_run(10 * US);
	for (unsigned int i = 0; i < NET_STATIONS; i++) {
		assert_in_range(stations[i].frames[0], 0, 1);
		mask |= stations[i].frames[0] << i;
	}
	return mask;
}

static struct roce between(unsigned int source, unsigned int destination)
{
	return net_packet(source, destination, 0, 64);
}

TEST(addresses_are_learned_move_and_age)
{
	net_start(ONE_SWITCH "set s * mac_age_ms=5");
	assert_int_equal(reach(0, between(0, STRANGER)), 0xe);
	assert_int_equal(reach(2, between(STRANGER, 0)), 0x1);
	assert_int_equal(reach(0, between(0, STRANGER)), 0x4);
	reach(3, between(STRANGER, 0));
	assert_int_equal(reach(0, between(0, STRANGER)), 0x8);
	assert_int_equal(reach(3, between(3, STRANGER)), 0);
	net_run(5 * MS);
	assert_int_equal(reach(0, between(0, STRANGER)), 0xe);
}

TEST(a_full_table_learns_only_in_place_of_the_aged)
{
	net_start(ONE_SWITCH "set s * mac_table=1 mac_age_ms=5");
	reach(1, between(STRANGER, 0));
	reach(2, between(STRANGER + 1, 0));
	assert_int_equal(reach(0, between(0, STRANGER)), 0x2);
	assert_int_equal(reach(0, between(0, STRANGER + 1)), 0xe);
	net_run(5 * MS);
	reach(2, between(STRANGER + 1, 0));
	assert_int_equal(reach(0, between(0, STRANGER + 1)), 0x4);
}

TEST(ports_hold_to_their_vlans_mtu_and_state)
{
	struct roce tagged = between(0, STRANGER);

	net_start(ONE_SWITCH "set s 1 vlans=0,7-9\nset s 2 vlans=0 mtu=107\nset s 3 enabled=off");
	tagged.tci = 8;
	assert_int_equal(reach(0, tagged), 0x2);
	assert_int_equal(net_drops(), 0);
	assert_int_equal(reach(2, tagged), 0);
	assert_int_equal(net_counters(0, 2, 0).drops[SWITCH_DROP_VLAN], 1);
	assert_int_equal(reach(0, between(0, 2)), 0);
	assert_string_equal(net_last_trace, "switch s port 2 priority 0: mtu: "
			    "a frame of 126 bytes, with an MTU of 107");
	assert_int_equal(reach(0, between(0, 3)), 0);
	assert_int_equal(net_counters(0, 3, 0).drops[SWITCH_DROP_LINK_DOWN], 1);
	net_change("set s 2-3 mtu=108 enabled=on");
	assert_int_equal(reach(0, between(0, STRANGER)), 0xe);
}

TEST(a_lost_link_empties_its_queue_and_frees_its_senders)
{
	net_start(ONE_SWITCH "set s * pfc=3");
	net_flow(1, 0, 3, 4096, 200);
	net_run_paused(0, 3, MS);
	net_set_link(0, 0, false);
	net_run(MS);
	assert_int_equal(net_counters(0, 0, 3).drops[SWITCH_DROP_LINK_DOWN], 200);
}

static const struct trust_row {
	const char *name, *change;
	unsigned int priority;
} trusts[] = {
	{ "DSCP first", "set s * trust=dscp-pcp", 3 },
	{ "PCP first", "set s * trust=pcp-dscp", 4 },
	{ "an unmapped DSCP", "set s * trust=dscp dscp_priority=none", 1 },
	{ "RoCE", "set s * trust=none roce_priority=6", 6 },
};

TEST(trust_decides_the_priority)
{
	const struct trust_row *row = *state;
	struct roce packet = net_packet(0, 1, 5, 64);

	net_start(ONE_SWITCH "set s * dscp_priority:26=3 pcp_priority:5=4 default_priority=1");
	net_change(row->change);
	packet.traffic_class = 26 << 2;
	reach(0, packet);
	assert_int_equal(net_counters(0, 1, row->priority).tx_bytes, 126);
}

/* Returns a bit for each of 64 flows: whether it takes the second spine. */
static uint64_t spread(void)
{
	struct roce packet = between(0, 2);
	uint64_t flows = 0;

	for (unsigned int i = 0; i < 64; i++, packet.source_port++) {
		switch_clear_counters(net_switch(0));
		assert_int_equal(reach(0, packet), 0x4);
		flows |= net_counters(0, 3, 0).tx_frames << i;
	}
	return flows;
}

TEST(ecmp_spreads_flows_by_the_seed_and_avoids_a_dead_link)
{
	uint64_t first;

	net_start(LEAF_SPINE);
	first = spread();
	assert_in_range(__builtin_popcountll(first), 20, 44);
	assert_int_equal(spread(), first);
	net_start(LEAF_SPINE "fabric seed=1");
	assert_int_not_equal(spread(), first);
	net_set_link(0, 2, false);
	assert_int_equal(spread(), UINT64_MAX);
	net_start(LEAF_SPINE "route a 02:00:00:00:00:02 2");
	assert_int_equal(spread(), 0);
}

static struct roce broadcast(unsigned int source)
{
	struct roce packet = between(source, 0);

	memset(packet.dmac, 0xff, sizeof(packet.dmac));
	return packet;
}

/* How many of 16 flows from station 0 reach station 2. */
static unsigned int delivered(void)
{
	struct roce packet = between(0, 2);
	unsigned int count = 0;

	for (unsigned int i = 0; i < 16; i++, packet.source_port++)
		count += reach(0, packet) == 0x4;
	return count;
}

TEST(routes_and_the_tree_go_round_a_distant_failure_and_come_back)
{
	uint64_t usual;

	net_start(LEAF_SPINE);
	usual = spread();
	reach(2, broadcast(STRANGER));
	net_change("set x 1 enabled=off");
	assert_false(switch_port_up(net_switch(1), 2));
	net_run(49 * MS);
	assert_in_range(delivered(), 1, 15);
	assert_int_equal(reach(0, broadcast(0)), 0x2);
	net_run(MS);
	assert_int_equal(spread(), UINT64_MAX);
	assert_int_equal(reach(0, broadcast(0)), 0x6);
	assert_int_equal(reach(0, between(0, STRANGER)), 0x6);

	net_change("set x * enabled=on convergence_us=1000\nset b * convergence_us=2000");
	net_run(MS);
	assert_int_equal(spread(), UINT64_MAX);
	net_run(MS);
	assert_int_equal(spread(), usual);
	assert_int_equal(reach(0, broadcast(0)), 0x6);
}

static const struct detour {
	const char *name, *plan, *change;
} detours[] = {
	{ "shut from the start", LEAF_SPINE "set x 1 enabled=off", NULL },
	{ "a given route's own link", LEAF_SPINE "route a 02:00:00:00:00:02 2",
	  "set x 0 enabled=off" },
	{ "beyond a given route", LEAF_SPINE "route a 02:00:00:00:00:02 2", "set x 1 enabled=off" },
	{ "a whole switch", LEAF_SPINE, "set x * enabled=off" },
	{ "a longer way", "switch a 4\nswitch b 3\nswitch c 2\nlink a 2 b 1\nlink a 3 c 0\n"
	  "link c 1 b 2\nhost 02:00:00:00:00:00 a 0\nhost 02:00:00:00:00:01 a 1\n"
	  "host 02:00:00:00:00:02 b 0\n", "set a 2 enabled=off" },
};

TEST(every_flow_finds_the_path_that_is_left)
{
	const struct detour *row = *state;

	net_start(row->plan);
	if (row->change) {
		net_change(row->change);
		net_run(50 * MS);
	}
	assert_int_equal(delivered(), 16);
	assert_int_equal(reach(2, between(2, 0)), 0x1);
	assert_int_equal(reach(2, broadcast(2)), 0x3);
	assert_int_equal(net_drops(), 0);
}

TEST(a_host_that_is_cut_off_is_not_flooded_for)
{
	net_start(LEAF_SPINE "set b 2-3 enabled=off");
	assert_int_equal(reach(0, between(0, 2)), 0);
	assert_int_equal(net_counters(0, 0, 0).rx_drops[SWITCH_DROP_NO_ROUTE], 1);
	assert_non_null(strstr(net_last_trace, "is cut off"));
}

TEST(floods_and_strangers_follow_the_tree)
{
	struct roce packet = between(STRANGER, 0);

	net_start(LEAF_SPINE);
	for (unsigned int i = 0; i < 16; i++, packet.source_port++) {
		assert_int_equal(reach(2, packet), 0x1);
		assert_int_equal(reach(0, between(0, STRANGER)), 0x6);
	}
	memset(packet.dmac, 0xff, sizeof(packet.dmac));
	assert_int_equal(reach(2, packet), 0x3);
	assert_int_equal(reach(0, between(0, STRANGER)), 0x4);
	assert_int_equal(net_drops(), 0);

	net_start(ONE_SWITCH "route s default 3");
	assert_int_equal(reach(0, between(0, STRANGER)), 0x8);
}

TEST(dcbx_tells_the_settings_and_link_local_frames_go_no_further)
{
	static const uint8_t tlvs[] = {
		0xfe, 25, 0, 0x80, 0xc2, 9, 0, 0x00, 0x01, 0x00, 0x00,
		40, 60, 0, 0, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0,
		0xfe, 25, 0, 0x80, 0xc2, 10, 0, 0x00, 0x01, 0x00, 0x00,
		40, 60, 0, 0, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0,
		0xfe, 6, 0, 0x80, 0xc2, 11, 8, 0x08,
		0xfe, 14, 0, 0x80, 0xc2, 12, 0, 0x61, 0x89, 0x15, 0x63, 0x12, 0xb7, 0x65, 0, 26,
		0, 0,
	};
	const struct net_frame *advert = &stations[0].last_advert;

	net_start(ONE_SWITCH "set s 1 dcbx=off");
	assert_int_equal(stations[0].adverts, 1);
	net_change("set s 0 pfc=3 traffic_class=0 traffic_class:3=1 weight:0=40 weight:1=60\n"
		   "set s 0 roce_priority=3 dscp_priority:26=3");
	net_run(MS);
	assert_memory_equal(advert->data, "\x01\x80\xc2\0\0\x0e", 6);
	assert_memory_equal(advert->data + advert->len - sizeof(tlvs), tlvs, sizeof(tlvs));

	net_run(35000 * MS);
	assert_int_equal(stations[0].adverts, 1 + 5 + 1);
	net_inject_raw(0, advert->data, advert->len);
	net_run(MS);
	assert_int_equal(stations[0].adverts, 8);
	assert_int_equal(stations[1].adverts, 0);
}

TEST(random_frames_leave_the_buffer_empty)
{
	static const uint16_t types[] = { 0x0800, 0x86dd, 0x8100, 0x8808, 0x88cc, 0x8915 };
	uint64_t seed = 1;

	net_start(LEAF_SPINE "set * * pfc=0-3 ecn=all ecn_kmin=0 ecn_kmax=0 mac_table=16");
	for (unsigned int i = 0; i < 20000; i++) {
		size_t len = 1 + seeded_below(&seed, i % 64 ? 80 : 10000);
		uint8_t *frame = malloc(len);

		require(frame);
		seeded_fill(frame, len, i);
		if (len >= 14) {
			frame_put(frame + 12, 2, types[seeded_below(&seed, COUNT_OF(types))]);
			if (i % 2)
				frame_put(frame, 6, 0x020000000002);
		}
		net_inject_raw(0, frame, len);
		free(frame);
		net_run(i % 16 ? 0 : US);
	}
	net_run(10 * MS);
	assert_true(stations[2].frames[0] > 0);
	assert_true(net_counters(0, 0, 0).drops[SWITCH_DROP_MALFORMED] > 0);
	for (unsigned int priority = 0; priority < 8; priority++)
		assert_int_equal(net_counters(0, 0, priority).ingress_bytes, 0);
}

/* The tree leaves out the link from a to c. */
#define TRIANGLE \
	"switch b 2\nswitch a 2\nswitch c 2\nlink b 0 a 0\nlink b 1 c 0\nlink a 1 c 1\n"

static const struct bad_plan {
	const char *says, *text;
	unsigned int line;
} bad_plans[] = {
	{ "needs a switch", "# nothing\r\n", 0 },
	{ "a line starts with", "\nbridge s 1", 2 },
	{ "a name has", "switch s\" 1", 1 },
	{ "1 to 4096 ports", "switch s 4097", 1 },
	{ "switch s already", "switch s 1\nswitch s 1", 2 },
	{ "should end before '2'", "switch s 1 2", 1 },
	{ "seed takes", "fabric seed=18446744073709551616", 1 },
	{ "belongs on a set line", "fabric mtu=1500", 1 },
	{ "no key 'pcf'", ONE_SWITCH "set s * pcf=3", 6 },
	{ "no switch 't'", ONE_SWITCH "set t * pfc=3", 6 },
	{ "ports 0 to 3", ONE_SWITCH "set s 2-4 pfc=3", 6 },
	{ "a list of 0 to 7", ONE_SWITCH "set s * pfc=3,8", 6 },
	{ "indexes from 0 to 7", ONE_SWITCH "set s * xoff:8=1", 6 },
	{ "takes no index", ONE_SWITCH "set s * mtu:0=1500", 6 },
	{ "68 to 9194", ONE_SWITCH "set s * mtu", 6 },
	{ "0 to 1 with", ONE_SWITCH "set s * ecn_pmax=1.01", 6 },
	{ "one of off, drop, ignore", ONE_SWITCH "set s * watchdog=on", 6 },
	{ "whole switch", ONE_SWITCH "set s 1 buffer=20000", 6 },
	{ "sum to 100", ONE_SWITCH "set s 2 weight:0=99", 0 },
	{ "above ecn_kmax", ONE_SWITCH "set s 2 ecn_kmax:1=10", 0 },
	{ "is in use", ONE_SWITCH "host 02:00:00:00:00:09 s 0", 6 },
	{ "an address looks like", "switch s 1\nhost 02:00:00:00:0 s 0", 2 },
	{ "group address", "switch s 1\nhost 03:00:00:00:00:00 s 0", 2 },
	{ "joins two switches", "switch s 2\nlink s 0 s 1", 2 },
	{ "both ends", LEAF_SPINE "set x 0 speed_mbps=100", 0 },
	{ "flood=on makes a loop", LEAF_SPINE "set * * flood=on", 0 },
	{ "leads into a loop", LEAF_SPINE "route x 02:00:00:00:00:02 0", 0 },
	{ "of switch a leads into a loop", TRIANGLE "route a default 0\nroute c default 1", 0 },
};

TEST(default_routes_may_meet_at_a_switch_that_floods)
{
	struct plan_error error;
	struct plan *plan = plan_parse(TRIANGLE "route a default 0\nroute c default 0", &error);

	assert_non_null(plan);
	plan_free(plan);
}

TEST(a_bad_plan_is_refused)
{
	const struct bad_plan *row = *state;
	struct plan_error error;

	assert_null(plan_parse(row->text, &error));
	assert_non_null(strstr(error.text, row->says));
	assert_int_equal(error.line, row->line);
}

TEST(a_bad_change_changes_nothing)
{
	static const char *const changes[] = {
		"set s * pfc=3 buffer=20000\nset s 0 weight:0=1",
		"set s * pfc=3 buffer=20000 speed_mbps=1",
		"set s * pfc=3 buffer=20000\nswitch t 1",
	};
	struct plan_error error;
	struct plan *plan = plan_parse(ONE_SWITCH, &error);

	require(plan);
	for (size_t i = 0; i < COUNT_OF(changes); i++) {
		assert_false(plan_change(plan, changes[i], &error));
		assert_int_equal(plan->switches[0].ports[1].settings.pfc, 0);
		assert_int_equal(plan->switches[0].settings.buffer, 12000000);
	}
	plan_free(plan);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(addresses_are_learned_move_and_age),
		CASE(a_full_table_learns_only_in_place_of_the_aged),
		CASE(ports_hold_to_their_vlans_mtu_and_state),
		CASE(a_lost_link_empties_its_queue_and_frees_its_senders),
		TABLE(trust_decides_the_priority, trusts),
		CASE(ecmp_spreads_flows_by_the_seed_and_avoids_a_dead_link),
		CASE(routes_and_the_tree_go_round_a_distant_failure_and_come_back),
		TABLE(every_flow_finds_the_path_that_is_left, detours),
		CASE(a_host_that_is_cut_off_is_not_flooded_for),
		CASE(floods_and_strangers_follow_the_tree),
		CASE(dcbx_tells_the_settings_and_link_local_frames_go_no_further),
		CASE(random_frames_leave_the_buffer_empty),
		TABLE(a_bad_plan_is_refused, bad_plans),
		CASE(default_routes_may_meet_at_a_switch_that_floods),
		CASE(a_bad_change_changes_nothing),
	};

	return cases_run("switch_forwarding", cases, COUNT_OF(cases));
}
