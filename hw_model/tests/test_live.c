// SPDX-License-Identifier: GPL-2.0-or-later
/* A running fabric of two switches. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cable/layout.h"
#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "harness/lab.h"

#define PLAN		"switch a 3\nswitch b 3\nlink a 2 b 2\n" HOSTS
#define HOSTS		"host 02:00:00:00:00:00 a 0\nhost 02:00:00:00:00:01 a 1\n" \
			"host 02:00:00:00:00:02 b 0\nhost 02:00:00:00:00:03 b 1\n" \
			"set * * dcbx=off\nfabric time_scale=1000\n"
#define FAST		"set * * speed_mbps=400000\n"

static void send_incast(const char *plan)
{
	struct lab_guest guests[] = {
		{ 0, 2, .count = MANY }, { 1, 2, .count = MANY }, { .number = 2 },
	};

	lab_start(plan);
	lab_run(guests, 3, &guests[2].received[0], MANY);
	lab_run(guests, 3, &guests[2].received[1], MANY);
}

TEST(a_paced_incast_is_paused_and_loses_nothing)
{
	send_incast(PLAN FAST "set * * pfc=3 xoff=30000");
	assert_true(lab_total("tx_pauses") > 0);
}

TEST(an_unpaced_incast_loses_nothing)
{
	send_incast(PLAN "fabric paced=off time_scale=1\nset * * pfc=3");
}

TEST(only_a_port_with_pfc_shortens_an_unpaced_cable)
{
	lab_start(PLAN "fabric paced=off time_scale=1\nset a 1 pfc=3");
	assert_false(rnic_cable_is_short(lab.cables[0]));
	assert_true(rnic_cable_is_short(lab.cables[1]));
	assert_string_equal(lab_ask("set a 0 pfc=3"), "{}\n");
	assert_true(rnic_cable_is_short(lab.cables[0]));
	assert_true(rnic_cable_is_relayed(lab.cables[0]));
}

TEST(a_backlog_in_a_cable_makes_no_queue)
{
	struct lab_guest guests[] = { { 0, 1, .count = 50 }, { .number = 1 } };

	lab_send(&guests[0]);
	assert_int_equal(guests[0].sent, 50);
	lab_start(PLAN FAST);
	lab_run(guests, 2, &guests[1].received[0], 50);
	assert_in_range(lab_total("queue_peak"), PAYLOAD, 3 * PAYLOAD);
}

TEST(a_guest_that_stops_reading_is_cut_off_until_it_reads)
{
	struct lab_guest guests[] = {
		{ 0, 2, .count = MANY }, { 1, 0, .count = MANY }, { .number = 2 },
	};

	lab_start(PLAN FAST "set * * pfc=3");
	lab_run(guests, 2, &guests[0].received[1], MANY);
	lab_run(guests, 2, &guests[0].sent, MANY);
	lab_await("\"up\":false,\"host\":2");

	/* A frame still on its way would arrive after a gap. Guest 0's enter both switches. */
	for (int waited = 0; lab_total("rx_frames") < 3ULL * MANY; waited += 10) {
		assert_true(waited < TIMEOUT_MS);
		usleep(10000);
	}
	lab_receive(&guests[2]);
	assert_in_range(guests[2].received[0], 1, MANY - 1);
	assert_int_equal(lab_total("link_down"), MANY - guests[2].received[0]);
	lab_await("\"up\":true,\"host\":2");
}

TEST(a_port_follows_its_guests_light_and_plug)
{
	/* Neither of these may hide the light. */
	lab.config.pcap = "pcap";
	lab.config.rates.reorder = 0.5;
	lab_start(PLAN);
	lab_await("\"up\":true,\"host\":1");
	rnic_cable_set_dark(lab.cables[1], true);
	lab_await("\"up\":false,\"host\":1");
	rnic_cable_set_dark(lab.cables[1], false);
	lab_await("\"up\":true,\"host\":1");
	rnic_cable_unplug(lab.cables[1]);
	lab_await("\"up\":false,\"host\":1");
}

TEST(a_shut_port_takes_its_guests_link_down)
{
	lab_start(PLAN);
	lab_ask("set a 1 enabled=off");
	assert_false(rnic_cable_link_up(lab.cables[1]));
	assert_true(rnic_cable_link_up(lab.cables[0]));
	lab_ask("set a 1 enabled=on");
	assert_true(rnic_cable_link_up(lab.cables[1]));
}

static uint64_t now_ms(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000ULL + time.tv_nsec / 1000000;
}

static void cross_long_cables(const char *plan)
{
	struct lab_guest guests[] = { { 0, 1, .count = 1 }, { .number = 1 } };
	/* The fabric's thread may have read its clock at any time since its start. */
	uint64_t began = now_ms();

	lab_start(plan);
	lab_run(guests, 2, &guests[1].received[0], 1);
	assert_true(now_ms() - began >= 30 + 70);
}

#define LONG_CABLES	"set a 0 delay_ns=30000\nset a 1 delay_ns=70000\n"

TEST(hosts_cables_delay_frames_both_ways)
{
	cross_long_cables(PLAN LONG_CABLES);
}

TEST(they_do_so_without_pacing_too)
{
	cross_long_cables(PLAN LONG_CABLES "fabric paced=off");
}

TEST(an_incast_over_long_cables_loses_nothing)
{
	send_incast(PLAN FAST "set * * pfc=3 xoff=30000 delay_ns=10000");
	assert_true(lab_total("tx_pauses") > 0);
}

TEST(an_unpaced_one_loses_nothing)
{
	send_incast(PLAN "fabric paced=off\nset * * pfc=3 xoff=30000 delay_ns=2000");
}

TEST(frames_take_the_other_way_once_routes_have_converged)
{
	struct lab_guest guests[] = { { 0, 2, .count = 1 }, { .number = 1 }, { .number = 2 } };

	lab_start("switch a 4\nswitch b 4\nswitch c 2\nlink a 2 b 2\nlink a 3 c 0\nlink c 1 b 3\n"
	      HOSTS);
	lab_run(guests, 3, &guests[2].received[0], 1);
	lab_ask("set b 2 enabled=off");
	/* However late the fabric is after that, it converges before it takes a frame. */
	usleep(60000);
	lab_ask("clear");
	guests[0].count = 10;
	lab_run(guests, 3, &guests[2].received[0], 10);
	assert_int_equal(lab_total("rx_frames"), 9 * 3);
}

TEST(the_capture_has_each_frame_once_with_its_mark)
{
	struct lab_guest guests[] = { { 0, 2, .count = 20 }, { .number = 1 }, { .number = 2 } };
	unsigned int frames = 0, marked = 0;
	uint8_t record[16 + FRAME_ROOM];
	size_t len = lab_frame(record, 0, 2, 0);
	struct roce packet;
	FILE *file;

	lab.config.pcap = "pcap";
	lab_send(&guests[0]);
	lab_start(PLAN FAST "set b 0 speed_mbps=1000 ecn=3 ecn_kmin=0 ecn_kmax=0");
	lab_run(guests, 3, &guests[2].received[0], 20);
	lab_stop();
	file = fopen("pcap", "re");
	require(file && !fseek(file, 24, SEEK_SET));
	for (; fread(record, 16 + len, 1, file) == 1; frames++) {
		require(frame_parse(record + 16, len, &packet));
		assert_int_equal(packet.psn, frames);
		marked += (packet.traffic_class & 3) == 3;
	}
	assert_int_equal(fclose(file), 0);
	assert_int_equal(frames, 20);
	assert_true(marked > 0);
}

TEST(streams_are_joined_impaired_and_captured)
{
	struct lab_guest guest = { 0, 3, .count = 1 };
	uint8_t sent[4 + FRAME_ROOM], got[FRAME_ROOM];
	size_t len = lab_frame(sent + 4, 0, 3, 0);
	struct stat pcap;
	int fd;

	lab.config.rates.duplicate = 1;
	lab.config.pcap = "pcap";
	lab_start(PLAN);
	fd = lab_connect("3");
	lab_await("\"up\":true,\"host\":3");

	lab_send(&guest);
	frame_put(sent, 4, len);
	for (unsigned int i = 0; i < 2; i++) {
		assert_int_equal(recv(fd, got, 4 + len, MSG_WAITALL), 4 + len);
		assert_memory_equal(got, sent, 4 + len);
	}

	lab_frame(sent + 4, 3, 0, 0);
	assert_int_equal(write(fd, sent, 4 + len), 4 + len);
	while (!rnic_cable_peek(lab.cables[0], &len))
		assert_true(rnic_cable_wait(lab.cables[0], rnic_cable_ticket(lab.cables[0]),
					    CABLE_FRAMES, TIMEOUT_MS));
	assert_memory_equal(rnic_cable_peek(lab.cables[0], &len), sent + 4, len);
	close(fd);
	lab_await("\"up\":false,\"host\":3");

	/* It has the duplicates. */
	lab_stop();
	assert_int_equal(stat("pcap", &pcap), 0);
	assert_int_equal(pcap.st_size, 24 + 4 * (16 + len));
}

TEST(the_control_socket_sets_all_or_nothing)
{
	lab_start(PLAN);
	assert_string_equal(lab_ask("set a 0 pfc=3,5\nset a 0 \"\xff=1\n"),
			    "{\"error\":\"there is no key '\\u0022\\u00ff'\",\"line\":2}\n");
	assert_non_null(strstr(lab_ask("set a * pfc=3,5 headroom=200000000"), "at most 1 GiB"));
	assert_null(strstr(lab_ask("show\n"), "\"pfc\":[3,5]"));
	assert_string_equal(lab_ask("set a 0 pfc=3,5 vlans=0,5-7"), "{}\n");
	assert_non_null(strstr(lab_ask("show"), "\"pfc\":[3,5]"));
	assert_non_null(strstr(lab.answer, "\"vlans\":\"0,5-7\""));
}

TEST(an_incast_goes_on_from_a_saved_state)
{
	static const char plan[] = PLAN FAST "set * * delay_ns=10000";
	struct lab_guest guests[] = {
		{ 0, 2, .count = MANY }, { 1, 2, .count = MANY }, { .number = 2 },
	};
	static char before[sizeof(lab.answer)];

	lab_start(plan);
	lab_do("set * * pfc=3 xoff=30000");
	lab_run(guests, 3, &guests[2].received[0], MANY / 4);
	assert_non_null(strstr(lab_ask("save state"), "needs a freeze"));
	lab_do("freeze");
	assert_non_null(strstr(lab_ask("set a 0 mtu=1000"), "until a thaw"));
	assert_non_null(strstr(lab_ask("save missing/state"), "No such file"));
	lab_do("save state\n");
	memcpy(before, lab_ask("show"), sizeof(before));

	lab_start_from_state(plan);
	assert_true(!strcmp(lab_ask("show"), before));
	lab_do("thaw");
	lab_run(guests, 3, &guests[2].received[0], MANY);
	lab_run(guests, 3, &guests[2].received[1], MANY);
}

/* Guest 1's cable is full for longer than a running fabric allows. */
TEST(a_freeze_takes_no_time_and_waits_for_a_stopped_guest)
{
	struct lab_guest guests[] = { { 0, 1, .count = 300 }, { .number = 1 } };
	static char before[sizeof(lab.answer)];

	lab_start(PLAN FAST);
	lab_run(guests, 1, &guests[0].sent, 150);
	lab_do("freeze");
	memcpy(before, lab_ask("show"), sizeof(before));
	lab_send(&guests[0]);
	usleep(2100 * 1000);
	assert_true(!strcmp(lab_ask("show"), before));
	lab_do("thaw");
	lab_run(guests, 2, &guests[1].received[0], 300);
}

TEST(a_thaw_renews_a_pause_that_may_have_run_out)
{
	struct lab_guest guest = { 0, 1, .count = MANY };

	lab_start(PLAN "set * * pfc=3 xoff=30000 speed_mbps=1000\nset a 1 speed_mbps=1");
	for (int waited = 0; !guest.paused; waited++) {
		assert_true(waited < TIMEOUT_MS);
		lab_send(&guest);
		usleep(1000);
		lab_receive(&guest);
	}
	lab_do("freeze");
	guest.paused = false;
	lab_do("thaw");
	lab_receive(&guest);
	assert_true(guest.paused);
}

TEST(a_streams_frames_and_link_outlast_a_save)
{
	struct lab_guest guest = {};
	uint8_t sent[4 + FRAME_ROOM];
	size_t len = lab_frame(sent + 4, 3, 0, 0);
	int fd;

	lab_start(PLAN);
	fd = lab_connect("3");
	lab_await("\"up\":true,\"host\":3");
	lab_do("freeze");
	frame_put(sent, 4, len);
	assert_int_equal(write(fd, sent, 4 + len), 4 + len);
	assert_int_equal(write(fd, sent, 20), 20);
	lab_do("save state");
	close(fd);

	lab_start_from_state(PLAN);
	fd = lab_connect("3");
	lab_frame(sent + 4, 3, 0, 1);
	assert_int_equal(write(fd, sent, 4 + len), 4 + len);
	lab_do("thaw");
	lab_run(&guest, 1, &guest.received[3], 2);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LIVE_TEST(a_paced_incast_is_paused_and_loses_nothing),
		LIVE_TEST(an_unpaced_incast_loses_nothing),
		LIVE_TEST(only_a_port_with_pfc_shortens_an_unpaced_cable),
		LIVE_TEST(a_backlog_in_a_cable_makes_no_queue),
		LIVE_TEST(a_guest_that_stops_reading_is_cut_off_until_it_reads),
		LIVE_TEST(a_port_follows_its_guests_light_and_plug),
		LIVE_TEST(a_shut_port_takes_its_guests_link_down),
		LIVE_TEST(hosts_cables_delay_frames_both_ways),
		LIVE_TEST(they_do_so_without_pacing_too),
		LIVE_TEST(an_incast_over_long_cables_loses_nothing),
		LIVE_TEST(an_unpaced_one_loses_nothing),
		LIVE_TEST(frames_take_the_other_way_once_routes_have_converged),
		LIVE_TEST(the_capture_has_each_frame_once_with_its_mark),
		LIVE_TEST(streams_are_joined_impaired_and_captured),
		LIVE_TEST(the_control_socket_sets_all_or_nothing),
		LIVE_TEST(an_incast_goes_on_from_a_saved_state),
		LIVE_TEST(a_freeze_takes_no_time_and_waits_for_a_stopped_guest),
		LIVE_TEST(a_thaw_renews_a_pause_that_may_have_run_out),
		LIVE_TEST(a_streams_frames_and_link_outlast_a_save),
	};

	return cmocka_run_group_tests_name("live", tests, NULL, NULL);
}
