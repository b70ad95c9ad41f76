// SPDX-License-Identifier: GPL-2.0-or-later
/* Switches as routers: the gateway, forwarding between subnets, ICMP, and failures. */
#include <stdio.h>

#include "harness/linux.h"
#include "harness/net.h"

/* Stations 0 and 1 on one leaf, and 2 and 3 on the other. */
#define ROUTED		"fabric routed=on\nswitch a 4\nswitch b 4\nswitch x 2\nswitch y 2\n" \
			"link a 2 x 0\nlink a 3 y 0\nlink b 2 x 1\nlink b 3 y 1\n" \
			"address a 10.0.0.254/24\naddress a fd00::fe/64\n" \
			"address b 10.0.1.254/24\naddress b fd01::fe/64\n" \
			"address x 10.9.9.2/32\naddress x fd09::2/128\n" \
			"address y 10.9.9.3/32\naddress y fd09::3/128\n" \
			"host 02:00:00:00:00:00 a 0 10.0.0.1 fd00::1\n" \
			"host 02:00:00:00:00:01 a 1 10.0.0.2 fd00::2\n" \
			"host 02:00:00:00:00:02 b 0 10.0.1.3 fd01::3\n" \
			"host 02:00:00:00:00:03 b 1 10.0.1.4 fd01::4\n"
/* Without the gateways' own questions */
#define QUIET		ROUTED "fabric static_neighbours=on\n"
#define VIA_X		"route a 02:00:00:00:00:02 2\n"
#define SPINE_X		2
#define STRANGER	STATION_MAC(0x40)

/* ICMP's numbers are a type and a code. */
static const struct version {
	const char *name;
	const char *hosts[NET_STATIONS], *gateways[2], *spine, *stranger, *nowhere, *link_local;
	size_t header, source_at, hops_at;
	uint16_t echo_reply, no_route, no_host, no_port, too_big, expired;
} versions[] = {
	{ "IPv4", { "10.0.0.1", "10.0.0.2", "10.0.1.3", "10.0.1.4" }, { "10.0.0.254", "10.0.1.254" },
	  "10.9.9.2", "10.0.1.77", "10.5.0.1", "169.254.0.1", 20, 26, 22,
	  0x0000, 0x0300, 0x0301, 0x0303, 0x0304, 0x0b00 },
	{ "IPv6", { "fd00::1", "fd00::2", "fd01::3", "fd01::4" }, { "fd00::fe", "fd01::fe" },
	  "fd09::2", "fd01::77", "fd05::1", "fe80::1", 40, 22, 21,
	  0x8100, 0x0100, 0x0103, 0x0104, 0x0200, 0x0300 },
};

static const struct version *ip = versions;
static uint8_t sent[FRAME_ROOM];

static void start(const struct version *version, const char *plan)
{
	ip = version;
	net_start(plan);
}

/* Returns the mask of the stations that got anything. */
static unsigned int send_frame(unsigned int from, size_t len)
{
	unsigned int mask = 0;

	for (unsigned int i = 0; i < NET_STATIONS; i++)
		stations[i].frames[0] = 0;
	net_inject_raw(from, sent, len);
	net_run(50 * US);
	for (unsigned int i = 0; i < NET_STATIONS; i++)
		mask |= !!stations[i].frames[0] << i;
	return mask;
}

static struct ends via_gateway(unsigned int from, const char *to)
{
	return (struct ends){ STATION_MAC(from), ROUTER_MAC(from / 2), ip->hosts[from], to };
}

static unsigned int ping(const char *to, uint8_t hop_limit, size_t size)
{
	return send_frame(0, linux_ping(sent, via_gateway(0, to), hop_limit, size));
}

static struct roce packet_for(unsigned int from, const char *to, size_t payload)
{
	struct roce packet = net_packet(from, 0, 0, payload);

	packet.tagged = false;
	frame_put(packet.dmac, 6, ROUTER_MAC(from / 2));
	linux_gid(packet.sgid, ip->hosts[from]);
	linux_gid(packet.dgid, to);
	return packet;
}

static unsigned int send_packet(unsigned int from, struct roce packet)
{
	return send_frame(from, frame_build(&packet, sent));
}

static void expect_address(const uint8_t *at, const char *address)
{
	uint8_t gid[16];
	size_t skipped = linux_gid(gid, address) ? 12 : 0;

	assert_memory_equal(at, gid + skipped, sizeof(gid) - skipped);
}

/* Checks station 0's last frame, and returns its ICMP message. */
static const uint8_t *expect_icmp(uint16_t kind, const char *from)
{
	const uint8_t *frame = stations[0].last.data, *message = frame + 14 + ip->header;

	assert_int_equal(frame_get(frame, 6), STATION_MAC(0));
	assert_int_equal(frame_get(frame + 6, 6), ROUTER_MAC(0));
	expect_address(frame + ip->source_at, from);
	expect_address(frame + ip->source_at + (ip->header == 20 ? 4 : 16), ip->hosts[0]);
	assert_int_equal(frame_get(message, 2), kind);
	assert_int_equal(linux_icmp_sum(frame), 0xffff);
	assert_true(ip->header != 20 || frame_sum(frame + 14, 20) == 0xffff);
	return message;
}

static uint64_t drops(unsigned int sw, unsigned int port, enum switch_drop cause)
{
	return net_counters(sw, port, 0).drops[cause];
}

TEST(the_gateway_answers_for_its_own_address_alone)
{
	const struct version *version = *state;
	struct ends ends = { STATION_MAC(0), BROADCAST_MAC, version->hosts[0], version->gateways[0] };
	uint8_t expected[FRAME_ROOM];
	size_t len;

	start(version, ROUTED);
	assert_int_equal(send_frame(0, linux_ask(sent, ends)), 0x3);
	len = linux_answer(expected, (struct ends){
		ROUTER_MAC(0), STATION_MAC(0), ends.destination, ends.source });
	if (ip->header == 40) {
		/* It says that it is a router, too. */
		assert_int_equal(expect_icmp(0x8800, ends.destination)[4], 0xe0);
		memcpy(expected + 56, stations[0].last.data + 56, 3);
	}
	assert_memory_equal(stations[0].last.data, expected, len);

	/* Linux asks in this way when an entry has gone stale. */
	ends.dmac = ROUTER_MAC(0);
	assert_int_equal(send_frame(0, linux_ask(sent, ends)), 0x1);
	ends.dmac = BROADCAST_MAC;
	ends.destination = ip->hosts[1];
	assert_int_equal(send_frame(0, linux_ask(sent, ends)), 0x2);
	ends.destination = ip->gateways[1];
	assert_int_equal(send_frame(0, linux_ask(sent, ends)), 0x2);
	assert_int_equal(net_drops(), 0);
}

TEST(roce_crosses_three_routers_with_its_icrc_whole)
{
	struct roce packet, got;

	start(*state, ROUTED);
	packet = packet_for(0, ip->hosts[2], 1000);
	packet.traffic_class = 0x6a;
	send_packet(0, packet);
	require(frame_parse(stations[2].last.data, stations[2].last.len, &got));
	assert_int_equal(got.hop_limit, packet.hop_limit - 3);
	assert_int_equal(got.traffic_class, packet.traffic_class);
	assert_int_equal(frame_get(got.smac, 6), ROUTER_MAC(1));
	assert_int_equal(frame_get(got.dmac, 6), STATION_MAC(2));
	assert_int_equal(got.len, packet.len);
	assert_int_equal(net_drops(), 0);
}

TEST(each_router_answers_traceroute_and_ping)
{
	start(*state, QUIET VIA_X);
	for (unsigned int hop = 0; hop < 3; hop++) {
		const char *router = hop == 1 ? ip->spine : ip->gateways[hop / 2];
		const uint8_t *message;

		assert_int_equal(ping(ip->hosts[2], hop + 1, 64), 0x1);
		message = expect_icmp(ip->expired, router);
		assert_memory_equal(message + 8 + ip->header, sent + 14 + ip->header, 64);
		assert_non_null(strstr(net_last_trace, "hop_limit: a packet from"));

		assert_int_equal(ping(router, hop + 1, 1001), 0x1);
		message = expect_icmp(ip->echo_reply, router);
		assert_memory_equal(message + 4, sent + 18 + ip->header, 1001 - 4);
		assert_int_equal(stations[0].last.data[ip->hops_at], 64 - hop);

		assert_int_equal(send_packet(0, packet_for(0, router, 0)), 0x1);
		expect_icmp(ip->no_port, router);
	}
	assert_int_equal(ping(ip->hosts[2], 4, 64), 0x4);
}

TEST(a_packet_that_is_too_big_brings_back_the_mtu)
{
	size_t payload;

	start(*state, QUIET VIA_X "set x 1 mtu=1400");
	payload = 1400 - ip->header - 24;
	assert_int_equal(send_packet(0, packet_for(0, ip->hosts[2], payload)), 0x4);
	assert_int_equal(send_packet(0, packet_for(0, ip->hosts[2], payload + 4)), 0x1);
	assert_int_equal(frame_get(expect_icmp(ip->too_big, ip->spine) + 4, 4), 1400);
	assert_int_equal(stations[0].last.len, 14 + (ip->header == 20 ? 576 : 1280));
	assert_int_equal(drops(SPINE_X, 1, SWITCH_DROP_MTU), 1);
}

TEST(ipv4_is_fragmented_where_it_may_be)
{
	const uint8_t *header = stations[2].last.data + 14;

	start(versions, QUIET VIA_X "set a 2 mtu=1500\nset x 1 mtu=1000");
	assert_int_equal(ping(ip->hosts[2], 64, 2900), 0x4);
	/* 1480 and 1420 bytes, and of each 976 and the rest */
	assert_int_equal(stations[2].frames[0], 4);
	assert_int_equal(stations[2].bytes[0], 4 * 34 + 2900);
	assert_int_equal(frame_get(header + 6, 2), (1480 + 976) / 8);
	assert_int_equal(frame_sum(header, 20), 0xffff);
	assert_memory_equal(header + 20, sent + 34 + 1480 + 976, 1420 - 976);
}

TEST(errors_are_limited_and_none_is_about_an_error)
{
	size_t len;

	start(*state, QUIET);
	len = linux_icmp(sent, via_gateway(0, ip->nowhere), ip->no_route >> 8, 64, 64);
	assert_int_equal(send_frame(0, len), 0);
	assert_int_equal(ping(ip->nowhere, 64, 64), 0x1);
	expect_icmp(ip->no_route, ip->gateways[0]);
	net_run(100 * MS);
	for (unsigned int i = 0; i < 200; i++)
		net_inject_raw(0, sent, len);
	net_run(MS);
	assert_int_equal(stations[0].frames[0], 1 + 64);
	assert_int_equal(drops(0, 0, SWITCH_DROP_NO_ROUTE), 202);
}

TEST(a_stranger_is_asked_for_and_in_the_end_given_up)
{
	const struct version *version = *state;
	struct ends answer = { STRANGER, ROUTER_MAC(1), version->stranger, version->gateways[1] };
	uint8_t question[FRAME_ROOM];
	size_t len = linux_ask(question, (struct ends){
		ROUTER_MAC(1), BROADCAST_MAC, answer.destination, answer.source });

	start(version, ROUTED "set b * mac_age_ms=10000");
	send_frame(0, linux_ask(sent, via_gateway(0, ip->gateways[0])));
	for (unsigned int i = 0; i < 3; i++) {
		assert_int_equal(ping(ip->stranger, 64, 64), 0xc);
		assert_memory_equal(stations[3].last.data, question, len);
		assert_int_equal(ping(ip->stranger, 64, 64), 0);
		net_run(1000 * MS);
	}
	assert_int_equal(ping(ip->stranger, 64, 64), 0xd);
	expect_icmp(ip->no_host, ip->gateways[1]);

	assert_int_equal(send_frame(3, linux_answer(sent, answer)), 0);
	assert_int_equal(ping(ip->stranger, 64, 64), 0x8);
	assert_int_equal(frame_get(stations[3].last.data, 6), STRANGER);
	/* An old entry still serves while the gateway asks again. */
	net_run(10000 * MS);
	assert_int_equal(ping(ip->stranger, 64, 64), 0xc);
	assert_int_equal(stations[3].frames[0], 2);
}

TEST(a_host_may_give_its_address_to_another_mac)
{
	const struct version *version = *state;
	struct ends ends = { STRANGER, BROADCAST_MAC, version->hosts[2], version->gateways[1] };

	start(version, ROUTED);
	send_frame(3, linux_ask(sent, ends));
	assert_int_equal(ping(ip->hosts[2], 64, 64), 0x8);
	/* But a host of another subnet cannot take it. */
	ends.smac = STATION_MAC(1);
	send_frame(1, linux_ask(sent, ends));
	assert_int_equal(ping(ip->hosts[2], 64, 64), 0x8);
}

TEST(what_cannot_be_routed_stops_with_its_reason)
{
	struct roce packet;

	start(*state, QUIET);
	packet = packet_for(0, ip->hosts[2], 64);
	packet.v1 = true;
	assert_int_equal(send_packet(0, packet), 0);
	assert_string_equal(net_last_trace, "switch a port 0 priority 0: not_routable: RoCE v1 has "
			    "no IP header, so it stops at a router; use a RoCE v2 GID");
	frame_put(packet.dmac, 6, STATION_MAC(2));
	assert_int_equal(send_packet(0, packet), 0);
	frame_put(packet.dmac, 6, STATION_MAC(1));
	assert_int_equal(send_packet(0, packet), 0x2);

	packet = packet_for(0, ip->hosts[2], 64);
	linux_gid(packet.sgid, ip->link_local);
	assert_int_equal(send_packet(0, packet), 0);
	assert_int_equal(drops(0, 0, SWITCH_DROP_NOT_ROUTABLE), 3);

	packet = packet_for(0, ip->hosts[2], 64);
	assert_int_equal(send_frame(0, frame_build(&packet, sent) - 1), 0);
	assert_int_equal(drops(0, 0, SWITCH_DROP_MALFORMED), 1);
	packet.tagged = true;
	assert_int_equal(send_packet(0, packet), 0x4);
	packet.tci = 5;
	assert_int_equal(send_packet(0, packet), 0);
	assert_int_equal(drops(0, 0, SWITCH_DROP_VLAN), 1);
}

/* Sends 64 flows, and returns how many of them took spine x. */
static uint64_t spread(void)
{
	uint64_t before = net_counters(SPINE_X, 0, 0).rx_frames;
	struct roce packet = packet_for(0, ip->hosts[2], 64);

	for (unsigned int flow = 0; flow < 64; flow++, packet.source_port++)
		assert_int_equal(send_packet(0, packet), 0x4);
	return net_counters(SPINE_X, 0, 0).rx_frames - before;
}

TEST(ecmp_goes_round_a_link_or_a_switch_until_it_returns)
{
	static const char *const places[] = { "b 2", "x *" };
	char line[32];
	uint64_t usual;

	start(*state, QUIET);
	usual = spread();
	assert_in_range(usual, 16, 48);
	for (size_t i = 0; i < 2 * COUNT_OF(places); i++) {
		(void)snprintf(line, sizeof(line), "cable %s %s", places[i / 2], i % 2 ? "up" : "down");
		net_change(line);
		assert_int_equal(switch_port_up(net_switch(SPINE_X), 1), i % 2);
		net_run(51 * MS);
		assert_int_equal(spread(), i % 2 ? usual : 0);
	}
	net_change("cable b 2-3 down");
	net_run(51 * MS);
	assert_int_equal(ping(ip->hosts[2], 64, 64), 0x1);
	expect_icmp(ip->no_route, ip->gateways[0]);
}

TEST(pauses_and_marks_cross_the_routers)
{
	struct roce packet, got;

	start(*state, QUIET "set * * dscp_priority:26=3 pfc=3 xoff=20000\n"
	      "set a * ecn=3 ecn_kmin=0 ecn_kmax=0 ecn_at=dequeue");
	packet = packet_for(0, ip->hosts[2], 4096);
	packet.traffic_class |= 26 << 2;
	stations[0].flow[3].len = frame_build(&packet, stations[0].flow[3].data);
	stations[0].unsent[3] = 100;
	net_run_paused(2, 3, MS);
	assert_true(stations[0].pauses[3] && stations[0].unsent[3]);
	stations[0].unsent[3] = 0;
	/* The last that waited in the first leaf has none behind it, and so gets no mark. */
	net_pause(2, 3, 0);
	while (stations[2].frames[0] < net_counters(0, 0, 3).rx_frames - 1)
		net_run(100);
	require(frame_parse(stations[2].last.data, stations[2].last.len, &got));
	assert_int_equal(got.traffic_class, 26 << 2 | 3);
	assert_int_equal(net_drops(), 0);
}

static const struct bad_plan {
	const char *says, *text;
} bad_plans[] = {
	{ "need routed=on", ONE_SWITCH "address s 10.0.0.1/24" },
	{ "an IP address looks like", ROUTED "address x 10.0.0/24" },
	{ "needs a prefix", ROUTED "address x 10.7.0.1" },
	{ "cannot be routed", ROUTED "address x fe80::1/64" },
	{ "overlap", ROUTED "address x 10.0.1.9/32" },
	{ "is given twice", ROUTED "switch c 1\nhost 02:00:00:00:00:09 c 0 10.0.0.1" },
	{ "in a subnet of switch c", ROUTED "switch c 1\nhost 02:00:00:00:00:09 c 0 10.0.0.9" },
	{ "its routes must lead", ROUTED "route a default 2" },
	{ "cannot have flood=on", ROUTED "set a 2 flood=on" },
	{ "for a fabric that runs", ROUTED "cable a 2 down" },
	{ "as many host lines", ROUTED "fabric interfaces=3" },
};

TEST(a_bad_plan_is_refused)
{
	const struct bad_plan *row = *state;
	struct plan_error error;

	assert_null(plan_parse(row->text, &error));
	assert_non_null(strstr(error.text, row->says));
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(the_gateway_answers_for_its_own_address_alone, versions),
		TABLE(roce_crosses_three_routers_with_its_icrc_whole, versions),
		TABLE(each_router_answers_traceroute_and_ping, versions),
		TABLE(a_packet_that_is_too_big_brings_back_the_mtu, versions),
		CASE(ipv4_is_fragmented_where_it_may_be),
		TABLE(errors_are_limited_and_none_is_about_an_error, versions),
		TABLE(a_stranger_is_asked_for_and_in_the_end_given_up, versions),
		TABLE(a_host_may_give_its_address_to_another_mac, versions),
		TABLE(what_cannot_be_routed_stops_with_its_reason, versions),
		TABLE(ecmp_goes_round_a_link_or_a_switch_until_it_returns, versions),
		TABLE(pauses_and_marks_cross_the_routers, versions),
		TABLE(a_bad_plan_is_refused, bad_plans),
	};

	return cases_run("switch_routing", cases, COUNT_OF(cases));
}
