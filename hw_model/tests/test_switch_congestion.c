// SPDX-License-Identifier: GPL-2.0-or-later
/* The switch's buffer, PFC, watchdog, ETS and ECN. Links run at 25 Gb/s unless a case says. */
#include <stdio.h>

#include "harness/net.h"
#include "roce_nic/dcb.h"

#define PAYLOAD		4096
#define FRAME		(PAYLOAD + 62)
#define COMPUTED	0	/* in place of a headroom */
#define LOSSLESS	ONE_SWITCH "set s * pfc=3\n"
#define AT_ONCE		"set s * pause_reaction_ns=0\n"

static void change_number(const char *prefix, uint64_t number)
{
	char text[64];

	(void)snprintf(text, sizeof(text), "%s%llu", prefix, (unsigned long long)number);
	net_change(text);
}

static void incast(unsigned int priority)
{
	net_flow(1, 0, priority, PAYLOAD, 1000);
	net_flow(2, 0, priority, PAYLOAD, 1000);
	net_run(4 * MS);
}

TEST(a_port_sends_at_its_speed)
{
	net_start(ONE_SWITCH "set s 0 speed_mbps=10000");
	net_flow(1, 0, 0, PAYLOAD, ENDLESS);
	net_run(MS);
	/* 10,000,000 bits, at (FRAME + 24) * 8 each. */
	assert_in_range(stations[0].frames[0], 297, 299);
}

static const struct loss {
	const char *name, *plan;
	unsigned int priority, port;
	bool ignores_pauses;
	enum switch_drop cause;
} losses[] = {
	{ "no PFC", ONE_SWITCH, 3, 0, false, SWITCH_DROP_QUEUE_FULL },
	{ "PFC on another priority", LOSSLESS, 0, 0, false, SWITCH_DROP_QUEUE_FULL },
	{ "a small buffer", ONE_SWITCH "set s * buffer=50000", 3, 0, false,
	  SWITCH_DROP_BUFFER_FULL },
	{ "a sender without PFC", LOSSLESS, 3, 1, true, SWITCH_DROP_HEADROOM },
};

TEST(an_incast_loses_frames)
{
	const struct loss *row = *state;

	net_start(row->plan);
	stations[1].ignores_pauses = row->ignores_pauses;
	stations[2].ignores_pauses = row->ignores_pauses;
	incast(row->priority);
	assert_true(net_counters(0, row->port, row->priority).drops[row->cause] > 0);
	assert_int_equal(stations[0].frames[row->priority] + net_drops(), 2000);
	assert_non_null(strstr(net_last_trace, switch_drop_names[row->cause]));
}

static const struct threshold {
	const char *name, *change;
	uint64_t xoff;
} thresholds[] = {
	{ "fixed", "set s * xoff=100000", 100000 },
	/* Each of two ports gets x = 4 * (400000 - 2x) / 8. */
	{ "dynamic", "set s * buffer=400000 beta=4", 100000 },
	{ "above the buffer", "set s * buffer=200000 xoff=1000000", 100000 },
};

TEST(pfc_keeps_an_incast_whole)
{
	const struct threshold *row = *state;
	struct switch_counters in;

	net_start(LOSSLESS);
	net_change(row->change);
	incast(3);
	in = net_counters(0, 1, 3);
	assert_int_equal(stations[0].frames[3], 2000);
	assert_in_range(net_counters(0, 0, 3).queue_peak, 2 * row->xoff - 4 * FRAME,
			2 * row->xoff + 8 * FRAME);
	assert_true(in.tx_pauses > 0 && in.tx_pause_ns > 0);
	assert_int_equal(in.tx_pauses, stations[1].pauses[3]);
	assert_int_equal(stations[1].pauses[0], 0);
	assert_int_equal(in.ingress_bytes + in.headroom_bytes, 0);
}

/* Station 1 fills a stopped queue, while frames towards it hold up the pause. */
static void overrun(uint64_t phase_ns, uint64_t headroom)
{
	net_start(LOSSLESS "set s * speed_mbps=100000 delay_ns=5000 mtu=4140 xoff=50000");
	if (headroom != COMPUTED)
		change_number("set s * headroom=", headroom);
	net_flow(2, 1, 0, PAYLOAD, 200);
	net_run(phase_ns);
	net_flow(1, 0, 3, PAYLOAD, ENDLESS);
	net_run_paused(0, 3, MS);
}

TEST(the_computed_headroom_suffices_and_less_does_not)
{
	/* The cable both ways, the forwarding, and 394 quanta for the sender to react. */
	const uint64_t computed = rnic_headroom(4140, 125000 + 6250 + 25213);
	uint64_t worst = 0;

	for (uint64_t phase = 0; phase < 340; phase += 20) {
		overrun(phase, COMPUTED);
		assert_int_equal(net_drops(), 0);
		assert_int_equal(switch_read_memory(net_switch(0)).headroom, 4 * computed);
		worst = max_u64(worst, net_counters(0, 1, 3).headroom_peak);

		overrun(phase, computed - 3 * FRAME);
		assert_true(net_counters(0, 1, 3).drops[SWITCH_DROP_HEADROOM] > 0);
	}
	assert_in_range(worst, computed - 2 * FRAME, computed);
}

static const struct reaction {
	const char *name, *plan;
	uint64_t ns;
} reactions[] = {
	{ "80 quanta at 25G", LOSSLESS, 1638 },
	{ "905 at 400G", LOSSLESS "set s * speed_mbps=400000", 1158 },
	{ "as long at 800G", LOSSLESS "set s * speed_mbps=800000", 1158 },
	{ "as set", LOSSLESS "set s * pause_reaction_ns=9000", 9000 },
};

/* What is injected has had its 500 ns of forwarding, and so has a pause. */
TEST(a_pause_and_its_end_take_the_reaction_time)
{
	const struct reaction *row = *state;
	struct roce packet = net_packet(1, 0, 3, 0);

	net_start(row->plan);
	net_pause(0, 3, 0xffff);
	net_run(row->ns - 500 - 30);
	net_inject(1, &packet);
	net_run(30);
	net_inject(1, &packet);
	net_run(100);
	net_pause(0, 3, 0);
	net_run(row->ns - 500 - 1);
	assert_int_equal(net_counters(0, 0, 3).tx_frames, 1);
	net_run(1);
	assert_int_equal(net_counters(0, 0, 3).tx_frames, 2);
}

TEST(the_peak_of_memory_counts_headroom_too)
{
	struct switch_memory memory;

	net_start(LOSSLESS "set s * buffer=20000 headroom=30000");
	stations[1].ignores_pauses = true;
	net_flow(1, 0, 3, PAYLOAD, 50);
	net_run_paused(0, 3, 200 * US);
	net_run(10 * MS);
	memory = switch_read_memory(net_switch(0));
	assert_int_equal(memory.buffer + memory.headroom, 20000 + 4 * 30000);
	assert_int_equal(memory.peak, (20000 / FRAME + 30000 / FRAME) * FRAME);
	assert_int_equal(memory.bytes, 0);
	switch_clear_counters(net_switch(0));
	assert_int_equal(switch_read_memory(net_switch(0)).peak, 0);
}

TEST(a_pause_stops_only_its_priority_for_its_time)
{
	net_start(LOSSLESS AT_ONCE);
	net_pause(0, 3, 10000);
	net_pause(0, 0, 10000);
	net_flow(1, 0, 3, 64, 1);
	net_flow(1, 0, 0, 64, 1);
	net_run(204 * US);
	assert_int_equal(stations[0].frames[0], 1);
	assert_int_equal(stations[0].frames[3], 0);
	net_run(US);
	assert_int_equal(stations[0].frames[3], 1);
	assert_int_equal(net_counters(0, 0, 3).rx_pause_ns, 204800);
	assert_int_equal(net_counters(0, 0, 0).rx_pauses_ignored, 1);

	switch_clear_counters(net_switch(0));
	assert_int_equal(net_counters(0, 0, 3).rx_pause_ns + net_counters(0, 0, 3).queue_peak, 0);
}

TEST(a_pause_can_be_made_to_outlast_lost_time)
{
	net_start(LOSSLESS AT_ONCE);
	net_pause(0, 3, 10000);
	net_flow(1, 0, 3, 64, 1);
	net_run(100 * US);
	switch_prolong_pauses(net_switch(0), 0, MS);
	net_run(MS + 104 * US);
	assert_int_equal(stations[0].frames[3], 0);
	net_run(US);
	assert_int_equal(stations[0].frames[3], 1);
}

TEST(turning_pfc_off_frees_both_sides)
{
	net_start(LOSSLESS);
	net_flow(1, 0, 3, PAYLOAD, 200);
	net_run_paused(0, 3, MS);
	assert_true(stations[1].unsent[3] > 0);
	net_change("set s * pfc=none");
	net_run(400 * US);
	assert_int_equal(stations[0].frames[3], 200);
}

static const struct action {
	const char *name, *change;
	uint64_t delivered;
} actions[] = {
	{ "drop", "set s * watchdog=drop", 0 },
	{ "ignore", "set s * watchdog=ignore", 200 },
};

TEST(the_watchdog_ends_a_storm_and_restores_pfc)
{
	const struct action *row = *state;

	net_start(LOSSLESS "set s * watchdog_detect_us=1000 watchdog_restore_us=2000");
	net_change(row->change);
	net_flow(1, 0, 3, PAYLOAD, 200);
	net_run_paused(0, 3, 980 * US);
	assert_int_equal(net_counters(0, 0, 3).watchdog_storms, 0);
	net_run_paused(0, 3, 3 * MS);
	assert_int_equal(net_counters(0, 0, 3).watchdog_storms, 1);
	assert_int_equal(stations[0].frames[3], row->delivered);
	assert_int_equal(net_counters(0, 0, 3).drops[SWITCH_DROP_WATCHDOG], 200 - row->delivered);

	net_run(1960 * US);
	assert_int_equal(net_counters(0, 0, 3).watchdog_restores, 0);
	net_run(40 * US);
	assert_int_equal(net_counters(0, 0, 3).watchdog_restores, 1);
	net_flow(1, 0, 3, PAYLOAD, 1);
	net_run_paused(0, 3, 100 * US);
	assert_int_equal(net_counters(0, 0, 3).queue_bytes, FRAME);
}

/* Here the longest pause lasts 1342 ms. */
TEST(a_time_scale_makes_no_storm_of_one_pause)
{
	net_start(LOSSLESS "fabric time_scale=1000\n"
		  "set s * watchdog=drop watchdog_restore_us=100000 dcbx=off");
	net_pause(0, 3, 0xffff);
	net_run(1300 * MS);
	assert_int_equal(net_counters(0, 0, 3).watchdog_storms, 0);
	for (int i = 0; i < 4; i++) {
		net_pause(0, 3, 0xffff);
		net_run(700 * MS);
	}
	assert_int_equal(net_counters(0, 0, 3).watchdog_storms, 1);
	assert_int_equal(net_counters(0, 0, 3).watchdog_restores, 0);
	net_run(700 * MS);
	assert_int_equal(net_counters(0, 0, 3).watchdog_restores, 1);
}

TEST(ets_shares_by_weight_behind_strict_classes)
{
	static const unsigned int weights[] = { 10, 30, 60 }, payloads[] = { 4096, 256, 1024 };
	uint64_t wire[3], total = 0;

	net_start(ONE_SWITCH "set s 0 weight:1=10 weight:2=30 weight:3=60");
	for (unsigned int i = 0; i < 3; i++)
		net_flow(i + 1, 0, i + 1, payloads[i], ENDLESS);
	net_run(2 * MS);
	for (unsigned int i = 0; i < 3; i++) {
		wire[i] = stations[0].bytes[i + 1] + 24 * stations[0].frames[i + 1];
		total += wire[i];
	}
	for (unsigned int i = 0; i < 3; i++)
		assert_in_range(1000 * wire[i] / total, 10 * weights[i] - 20, 10 * weights[i] + 20);

	net_flow(1, 0, 6, 64, 1);
	net_run(5 * US);
	assert_int_equal(stations[0].frames[6], 1);
}

static const struct marking {
	const char *name;
	unsigned int depth;	/* in frames of 126 bytes */
	uint8_t ecn;
	uint64_t least, most;	/* marks in 4000 frames */
} markings[] = {
	{ "at Kmin", 10, 2, 0, 0 },
	{ "a quarter of the way", 20, 2, 340, 460 },
	{ "at Kmax", 50, 1, 1500, 1700 },
	{ "above Kmax", 51, 2, 4000, 4000 },
	{ "not capable", 51, 0, 0, 0 },
};

TEST(marks_follow_the_depth)
{
	const struct marking *row = *state;
	struct roce filler = net_packet(1, 0, 3, 64), packet = filler;

	net_start(ONE_SWITCH "set s * ecn=3 ecn_kmin=1260 ecn_kmax=6300 ecn_pmax=0.4");
	filler.traffic_class = 0;
	packet.traffic_class = row->ecn;
	for (unsigned int i = 0; i < 4000; i++) {
		for (unsigned int j = 0; j < row->depth; j++)
			net_inject(1, &filler);
		net_inject(1, &packet);
		net_run(10 * US);
	}
	assert_in_range(net_counters(0, 0, 3).ecn_marks, row->least, row->most);
}

TEST(a_mark_keeps_the_checksums_and_spares_other_copies)
{
	struct roce packet = net_packet(1, 0, 3, 64), got;

	net_start(ONE_SWITCH "set s 0 ecn=3 ecn_kmin=0 ecn_kmax=0");
	memset(packet.dmac, 0xff, sizeof(packet.dmac));
	for (unsigned int i = 0; i < 1024; i++) {
		/* IPv4 with all sorts of checksum, and then IPv6. */
		packet.sgid[14] = i;
		packet.sgid[0] = i < 1000 ? 0 : 0xfd;
		packet.dgid[0] = packet.sgid[0];
		packet.traffic_class = 26 << 2 | (1 + i / 256 % 2);
		net_inject(1, &packet);
		net_inject(1, &packet);
		net_run(US);
		assert_true(frame_parse(stations[0].last.data, stations[0].last.len, &got));
		assert_int_equal(got.traffic_class, 26 << 2 | 3);
		assert_true(frame_parse(stations[2].last.data, stations[2].last.len, &got));
		assert_int_equal(got.traffic_class, packet.traffic_class);
	}
}

TEST(marking_at_dequeue_judges_what_is_behind)
{
	struct roce packet = net_packet(1, 0, 3, 64), got;

	net_start(ONE_SWITCH "set s 0 ecn=3 ecn_kmin=0 ecn_kmax=0 ecn_at=dequeue");
	net_inject(1, &packet);
	net_inject(1, &packet);
	net_run(US);
	assert_int_equal(net_counters(0, 0, 3).ecn_marks, 1);
	assert_true(frame_parse(stations[0].last.data, stations[0].last.len, &got));
	assert_int_equal(got.traffic_class, 2);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(a_port_sends_at_its_speed),
		TABLE(an_incast_loses_frames, losses),
		TABLE(pfc_keeps_an_incast_whole, thresholds),
		CASE(the_computed_headroom_suffices_and_less_does_not),
		TABLE(a_pause_and_its_end_take_the_reaction_time, reactions),
		CASE(the_peak_of_memory_counts_headroom_too),
		CASE(a_pause_stops_only_its_priority_for_its_time),
		CASE(a_pause_can_be_made_to_outlast_lost_time),
		CASE(turning_pfc_off_frees_both_sides),
		TABLE(the_watchdog_ends_a_storm_and_restores_pfc, actions),
		CASE(a_time_scale_makes_no_storm_of_one_pause),
		CASE(ets_shares_by_weight_behind_strict_classes),
		TABLE(marks_follow_the_depth, markings),
		CASE(a_mark_keeps_the_checksums_and_spares_other_copies),
		CASE(marking_at_dequeue_judges_what_is_behind),
	};

	return cases_run("switch_congestion", cases, COUNT_OF(cases));
}
