// SPDX-License-Identifier: GPL-2.0-or-later
/* Nodes with two interfaces in a bond: LACP, static groups, and failing over between switches. */
#include "harness/linux.h"
#include "harness/net.h"

/* Stations 0 and 1 are the bond, with the address of the first. 2 and 3 are another node. */
#define TWO_NODES	ONE_SWITCH "fabric interfaces=2\n"
#define TWO_TORS	"fabric interfaces=2\nswitch a 3\nswitch b 3\nlink a 2 b 2\n" \
			"host 02:00:00:00:00:00 a 0\nhost 02:00:00:00:00:01 b 0\n" \
			"host 02:00:00:00:00:02 a 1\nhost 02:00:00:00:00:03 b 1\n"
#define FLOWS		64
#define SECOND		(1000 * MS)

static uint8_t told(unsigned int station, size_t which)
{
	return stations[station].last_lacpdu.data[which + LACP_STATE];
}

/* The switch answers at most three times a second. */
static void speak(unsigned int station, uint8_t state)
{
	const struct net_frame *heard = &stations[station].last_lacpdu;
	uint8_t frame[LACPDU_LEN];

	net_inject_raw(station, frame, linux_lacpdu(frame, 0, station, LACP_ACTIVE | state,
						    heard->len ? heard->data : NULL));
	net_run(334 * MS);
}

static void join(unsigned int station, uint8_t rate)
{
	speak(station, rate | LACP_AGGREGATES | LACP_DEFAULTED);
	speak(station, rate | LACP_WORKING);
}

static void forget_frames(void)
{
	for (unsigned int i = 0; i < NET_STATIONS; i++)
		stations[i].frames[0] = 0;
}

/* Sends flows to the bond's address, all of which must arrive. Returns how many station 1 got. */
static uint64_t second_share(void)
{
	struct roce packet = net_packet(2, 0, 0, 64);

	forget_frames();
	for (unsigned int flow = 0; flow < FLOWS; flow++, packet.source_port++)
		net_inject(2, &packet);
	net_run(MS);
	assert_int_equal(stations[0].frames[0] + stations[1].frames[0], FLOWS);
	return stations[1].frames[0];
}

/* Returns how many copies the bond got. */
static uint64_t broadcast(unsigned int from, unsigned int source)
{
	struct roce packet = net_packet(source, 0, 0, 64);

	forget_frames();
	memset(packet.dmac, 0xff, sizeof(packet.dmac));
	net_inject(from, &packet);
	net_run(MS);
	assert_int_equal(stations[3].frames[0], 1);
	return stations[0].frames[0] + stations[1].frames[0];
}

static void expect_group(void)
{
	assert_in_range(second_share(), FLOWS / 4, FLOWS * 3 / 4);
	assert_int_equal(broadcast(2, 2), 1);
	assert_int_equal(broadcast(1, 0), 0);
	assert_int_equal(broadcast(0, 0), 0);
	assert_int_equal(switch_read_lag(net_switch(0), 1).count, 2);
}

static void expect_no_group(void)
{
	assert_int_equal(broadcast(2, 2), 2);
	assert_int_equal(broadcast(0, 0), 1);
	assert_int_equal(second_share(), 0);
	assert_int_equal(switch_read_lag(net_switch(0), 1).count, 0);
}

TEST(the_switch_answers_a_bond_and_never_speaks_first)
{
	uint8_t first[LACPDU_LEN], expected[LACPDU_LEN] = {
		1, 0x80, 0xc2, 0, 0, 2, 2, 'S', 'W', 0, 0, 1, 0x88, 9, 1, 1,
		1, 20, 0x80, 0, 2, 'S', 'W', 0, 0xff, 0xff, 0, 1, 0x80, 0, 0, 2, 0x0c, 0, 0, 0,
		2, 20, [56] = 3, 16,
	};

	net_start(TWO_NODES);
	net_run(100 * SECOND);
	assert_int_equal(stations[1].lacpdus, 0);
	expect_no_group();

	speak(1, LACP_AGGREGATES | LACP_DEFAULTED);
	linux_lacpdu(first, 0, 1, LACP_ACTIVE | LACP_AGGREGATES | LACP_DEFAULTED, NULL);
	memcpy(expected + LACP_PARTNER, first + LACP_ACTOR, LACP_INFO_LEN);
	assert_int_equal(stations[1].last_lacpdu.len, LACPDU_LEN);
	assert_memory_equal(stations[1].last_lacpdu.data, expected, LACPDU_LEN);
	speak(1, LACP_WORKING);
	assert_int_equal(told(1, LACP_ACTOR), LACP_WORKING);
	assert_int_equal(stations[0].lacpdus + stations[2].lacpdus, 0);
}

static size_t from_hex(uint8_t *bytes, const char *hex)
{
	size_t len = strlen(hex) / 2;

	for (size_t i = 0; i < len; i++)
		bytes[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	return len;
}

/* Recorded from Linux 6.12 and this switch: the port joins, starts again, and is released. */
TEST(the_frames_of_a_real_bond_get_their_answers)
{
	static const char head[] =
		"0180c2000002020000000000880901010114ffff020000000000001500ff0001";
	static const struct {
		const char *rest;
		uint8_t answer;
	} recorded[] = {
		{ "c50000000214ffff000000000000000100ff00010200000003100000", 0x0c },
		{ "3d0000000214800002535700ffff0001800000010c00000003100000", 0x3c },
		{ "450000000214ffff000000000000000100ff00010000000003100000", 0x0c },
		{ "0d0000000214800002535700ffff0001800000010c00000003100000", 0x1c },
		{ "3d0000000214800002535700ffff0001800000011c00000003100000", 0x3c },
		{ "010000000214800002535700ffff0001800000013c00000003100000", 0x0c },
	};
	uint8_t frame[LACPDU_LEN] = {};
	size_t head_len = from_hex(frame, head);

	net_start(TWO_NODES);
	for (size_t i = 0; i < COUNT_OF(recorded); i++) {
		from_hex(frame + head_len, recorded[i].rest);
		net_inject_raw(0, frame, sizeof(frame));
		net_run(SECOND);
		assert_int_equal(stations[0].lacpdus, i + 1);
		assert_int_equal(told(0, LACP_ACTOR), recorded[i].answer);
		assert_memory_equal(stations[0].last_lacpdu.data + LACP_PARTNER, frame + LACP_ACTOR,
				    LACP_INFO_LEN);
	}
	assert_int_equal(switch_read_lag(net_switch(0), 0).count, 0);
}

TEST(a_port_gets_its_share_only_while_the_bond_collects_there)
{
	net_start(TWO_NODES);
	join(0, 0);
	speak(1, LACP_AGGREGATES | LACP_DEFAULTED);
	assert_int_equal(second_share(), 0);
	speak(1, LACP_AGGREGATES | LACP_IN_SYNC);
	assert_int_equal(second_share(), 0);
	speak(1, LACP_WORKING);
	expect_group();
	speak(0, LACP_AGGREGATES);
	assert_int_equal(second_share(), FLOWS);
}

TEST(a_partner_that_has_our_end_wrong_is_not_in_sync)
{
	net_start(TWO_NODES);
	join(0, 0);
	stations[1].last_lacpdu = stations[0].last_lacpdu;
	speak(1, LACP_WORKING);
	assert_false(told(1, LACP_ACTOR) & LACP_DISTRIBUTES);
	assert_int_equal(second_share(), 0);
}

TEST(a_pulled_cable_loses_no_flow_and_has_to_join_again)
{
	net_start(TWO_NODES);
	join(0, 0);
	join(1, 0);
	net_change("cable s 0 down");
	assert_int_equal(second_share(), FLOWS);
	assert_int_equal(broadcast(2, 2), 1);
	net_change("cable s 0 up");
	assert_int_equal(second_share(), FLOWS);
	assert_true(told(0, LACP_ACTOR) & LACP_EXPIRED);
	speak(0, LACP_WORKING);
	expect_group();
	assert_int_equal(net_drops(), 0);
}

TEST(lacpdus_come_at_the_bonds_rate_until_it_falls_silent)
{
	net_start(TWO_NODES);
	join(0, 0);
	join(1, LACP_FAST);
	stations[0].lacpdus = 0;
	stations[1].lacpdus = 0;
	net_run(80 * SECOND);
	assert_int_equal(stations[0].lacpdus, 2);
	assert_int_equal(stations[1].lacpdus, 80);
	expect_group();
	net_run(11 * SECOND);
	assert_true(told(1, LACP_ACTOR) & LACP_DEFAULTED);
	expect_no_group();
}

/* That is what Linux says last when it releases a port. */
TEST(a_port_that_no_longer_aggregates_leaves_at_once)
{
	net_start(TWO_NODES);
	join(0, 0);
	join(1, 0);
	speak(1, LACP_WORKING & ~LACP_AGGREGATES);
	expect_no_group();
}

TEST(another_node_cannot_join_by_the_same_words)
{
	net_start(TWO_NODES);
	join(0, 0);
	join(3, 0);
	assert_int_equal(second_share(), 0);
	assert_int_equal(stations[3].frames[0], 0);
}

TEST(a_bad_lacpdu_counts_as_malformed)
{
	uint8_t frame[LACPDU_LEN];

	net_start(TWO_NODES);
	linux_lacpdu(frame, 0, 0, LACP_ACTIVE | LACP_AGGREGATES, NULL);
	net_inject_raw(0, frame, 60);
	frame[LACP_ACTOR - 1]++;
	net_inject_raw(0, frame, sizeof(frame));
	net_run(SECOND);
	assert_int_equal(net_counters(0, 0, 0).drops[SWITCH_DROP_MALFORMED], 2);
	assert_int_equal(stations[0].lacpdus, 0);
}

TEST(a_static_group_needs_no_lacp)
{
	net_start(TWO_NODES "set s 0-1 lag=1");
	expect_group();
	speak(0, LACP_AGGREGATES);
	assert_int_equal(stations[0].lacpdus, 0);
	net_change("cable s 0 down");
	assert_int_equal(second_share(), FLOWS);
	net_change("cable s 0 up");
	expect_group();
	net_change("set s * lag=0");
	expect_no_group();
}

TEST(an_active_backup_bond_takes_its_address_to_the_other_switch)
{
	net_start(TWO_TORS);
	assert_int_equal(second_share(), 0);
	net_change("cable a 0 down");
	broadcast(1, 0);
	assert_int_equal(second_share(), FLOWS);
	net_change("cable a 0 up");
	assert_int_equal(second_share(), FLOWS);
	broadcast(0, 0);
	assert_int_equal(second_share(), 0);
	/* Another node cannot take it. */
	broadcast(2, 0);
	assert_int_equal(second_share(), 0);
}

TEST(an_lacp_bond_turns_to_the_other_switch)
{
	net_start(TWO_TORS);
	join(0, 0);
	speak(1, LACP_AGGREGATES | LACP_DEFAULTED);
	assert_int_equal(second_share(), 0);
	net_change("cable a 0 down");
	speak(1, LACP_WORKING);
	assert_int_equal(second_share(), FLOWS);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(the_switch_answers_a_bond_and_never_speaks_first),
		CASE(the_frames_of_a_real_bond_get_their_answers),
		CASE(a_port_gets_its_share_only_while_the_bond_collects_there),
		CASE(a_partner_that_has_our_end_wrong_is_not_in_sync),
		CASE(a_pulled_cable_loses_no_flow_and_has_to_join_again),
		CASE(lacpdus_come_at_the_bonds_rate_until_it_falls_silent),
		CASE(a_port_that_no_longer_aggregates_leaves_at_once),
		CASE(another_node_cannot_join_by_the_same_words),
		CASE(a_bad_lacpdu_counts_as_malformed),
		CASE(a_static_group_needs_no_lacp),
		CASE(an_active_backup_bond_takes_its_address_to_the_other_switch),
		CASE(an_lacp_bond_turns_to_the_other_switch),
	};

	return cases_run("switch_lag", cases, COUNT_OF(cases));
}
