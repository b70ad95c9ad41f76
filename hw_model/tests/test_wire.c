// SPDX-License-Identifier: GPL-2.0-or-later
/* A running wire, between a cable and a stream socket or a second cable. */
#include <endian.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "cable/layout.h"
#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "fabric/capture.h"
#include "live/backend.h"
#include "live/options.h"

#include <cmocka.h>

/* Far longer than any wait that a working wire ends. */
#define TIMEOUT_S	60
#define FRAME_SIZE	1001
/* More than the cable and the socket hold together. */
#define MANY		5000
#define PCAP_HEADER	24
#define PCAP_RECORD	16

struct fixture {
	char folder[32];
	struct live_config config;
	struct live *wire;
	struct impair_counts totals;
	struct cable *cable, *other;
	int socket;
};

static int setup(void **state)
{
	static struct fixture f;

	f = (struct fixture){
		.folder = "/tmp/test_wire.XXXXXX",
		.config.backends = { "cable:cable", "stream:socket" },
		.socket = -1,
	};
	*state = &f;
	return !mkdtemp(f.folder) || chdir(f.folder) || mknod("cable", S_IFREG | 0600, 0) ||
	       rnic_cable_open(&f.cable, "cable", 0);
}

static void stop(struct fixture *f)
{
	if (f->wire)
		assert_true(live_stop(f->wire, &f->totals));
	f->wire = NULL;
}

static int teardown(void **state)
{
	struct fixture *f = *state;

	stop(f);
	rnic_cable_close(f->cable);
	if (f->other)
		rnic_cable_close(f->other);
	close(f->socket);
	unlink("cable");
	unlink("other");
	unlink("pcap");
	/* This fails if the wire has left its socket behind. */
	return chdir("/") || rmdir(f->folder);
}

static void start(struct fixture *f)
{
	f->wire = live_start(&f->config);
	assert_non_null(f->wire);
}

static void start_between_cables(struct fixture *f)
{
	f->config.backends[1] = "cable:other";
	assert_int_equal(mknod("other", S_IFREG | 0600, 0), 0);
	start(f);
}

static void plug_other(struct fixture *f)
{
	assert_int_equal(rnic_cable_open(&f->other, "other", 0), 0);
}

#define await(condition) \
	for (int tries = 0; !(condition); usleep(1000)) \
		assert_true(tries++ < TIMEOUT_S * 1000)

static void connect_stream(struct fixture *f)
{
	const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = "socket" };
	const struct timeval timeout = { .tv_sec = TIMEOUT_S };

	if (f->socket >= 0)
		close(f->socket);
	f->socket = socket(AF_UNIX, SOCK_STREAM, 0);
	if (f->socket < 0 ||
	    setsockopt(f->socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) ||
	    setsockopt(f->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) ||
	    connect(f->socket, (const struct sockaddr *)&address, sizeof(address)))
		fail();
}

static void make_frame(uint8_t *frame, uint32_t n)
{
	memset(frame, (uint8_t)n, FRAME_SIZE);
	memcpy(frame, &n, sizeof(n));
}

static void check_frame(const uint8_t *frame, size_t len, uint32_t n)
{
	uint8_t expected[FRAME_SIZE];

	make_frame(expected, n);
	assert_int_equal(len, FRAME_SIZE);
	assert_memory_equal(frame, expected, FRAME_SIZE);
}

static bool try_put(struct cable *cable, uint32_t n)
{
	uint8_t *room = rnic_cable_reserve(cable);

	if (room) {
		make_frame(room, n);
		rnic_cable_send(cable, FRAME_SIZE);
		rnic_cable_notify(cable);
	}
	return room;
}

static bool cable_put(struct fixture *f, uint32_t n)
{
	for (;;) {
		uint32_t ticket = rnic_cable_ticket(f->cable);

		if (try_put(f->cable, n))
			return true;
		if (!rnic_cable_wait(f->cable, ticket, CABLE_ROOM, TIMEOUT_S * 1000))
			return false;
	}
}

/* Returns false if there is no frame. */
static bool try_take(struct cable *cable, uint32_t *n)
{
	size_t len;
	const uint8_t *frame = rnic_cable_peek(cable, &len);

	if (frame) {
		memcpy(n, frame, sizeof(*n));
		check_frame(frame, len, *n);
		rnic_cable_consume(cable);
		rnic_cable_notify(cable);
	}
	return frame;
}

static void expect(struct cable *cable, uint32_t n)
{
	uint32_t taken;

	while (!try_take(cable, &taken))
		assert_true(rnic_cable_wait(cable, rnic_cable_ticket(cable), CABLE_FRAMES,
					    TIMEOUT_S * 1000));
	assert_int_equal(taken, n);
}

static bool stream_announce(struct fixture *f, uint32_t len)
{
	uint32_t prefix = htobe32(len);

	return send(f->socket, &prefix, sizeof(prefix), MSG_NOSIGNAL) == sizeof(prefix);
}

static bool stream_put(struct fixture *f, uint32_t n)
{
	uint8_t frame[FRAME_SIZE];

	make_frame(frame, n);
	return stream_announce(f, FRAME_SIZE) &&
	       send(f->socket, frame, FRAME_SIZE, MSG_NOSIGNAL) == FRAME_SIZE;
}

static void stream_expect(struct fixture *f, uint32_t n)
{
	uint8_t frame[FRAME_SIZE];
	uint32_t prefix;

	assert_int_equal(recv(f->socket, &prefix, sizeof(prefix), MSG_WAITALL), sizeof(prefix));
	assert_int_equal(recv(f->socket, frame, FRAME_SIZE, MSG_WAITALL), FRAME_SIZE);
	check_frame(frame, be32toh(prefix), n);
}

static void *flood_cable(void *f)
{
	for (uint32_t n = 0; n < MANY; n++) {
		if (!cable_put(f, n))
			break;
	}
	return NULL;
}

static void *flood_stream(void *f)
{
	for (uint32_t n = 0; n < MANY; n++) {
		if (!stream_put(f, n))
			break;
	}
	return NULL;
}

static void floods_cross_whole_though_one_direction_is_stalled(void **state)
{
	struct fixture *f = *state;
	pthread_t threads[2];

	start(f);
	assert_int_equal(pthread_create(&threads[0], NULL, flood_cable, f), 0);
	connect_stream(f);
	assert_int_equal(pthread_create(&threads[1], NULL, flood_stream, f), 0);

	for (uint32_t n = 0; n < MANY; n++)
		expect(f->cable, n);
	for (uint32_t n = 0; n < MANY; n++)
		stream_expect(f, n);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);

	stop(f);
	assert_int_equal(f->totals.frames, 2 * MANY);
	assert_int_equal(f->totals.lost, 0);
}

static void a_held_frame_is_released_when_nothing_follows(void **state)
{
	struct fixture *f = *state;

	f->config.rates.reorder = 1;
	start(f);
	connect_stream(f);
	assert_true(cable_put(f, 1));
	stream_expect(f, 1);
	assert_true(stream_put(f, 2));
	expect(f->cable, 2);
}

static void a_client_that_left_blocks_nothing(void **state)
{
	struct fixture *f = *state;

	start(f);
	connect_stream(f);
	assert_int_equal(shutdown(f->socket, SHUT_RDWR), 0);
	for (uint32_t n = 0; n < MANY; n++)
		assert_true(cable_put(f, n));
}

static void stopping_does_not_wait_for_a_stalled_end(void **state)
{
	struct fixture *f = *state;

	start(f);
	connect_stream(f);
	for (uint32_t n = 0; n < 900; n++)
		assert_true(cable_put(f, n));
	stop(f);
	assert_in_range(f->totals.frames, 1, 900);
	assert_false(rnic_cable_link_up(f->cable));
}

static void a_giant_is_lost_and_nonsense_ends_the_connection(void **state)
{
	static const uint8_t giant[BACKEND_MAX_FRAME + 1];
	struct fixture *f = *state;
	uint8_t byte;

	start(f);
	connect_stream(f);
	assert_true(stream_announce(f, sizeof(giant)));
	assert_int_equal(send(f->socket, giant, sizeof(giant), 0), sizeof(giant));
	assert_true(stream_put(f, 1));
	expect(f->cable, 1);

	assert_true(stream_announce(f, UINT32_MAX));
	assert_int_equal(recv(f->socket, &byte, 1, 0), 0);
	connect_stream(f);
	assert_true(stream_put(f, 2));
	expect(f->cable, 2);

	stop(f);
	assert_int_equal(f->totals.lost, 1);
}

static void each_end_has_a_link_only_while_the_other_gives_one(void **state)
{
	struct fixture *f = *state;

	f->config.pcap = "pcap";
	start_between_cables(f);
	assert_false(rnic_cable_link_up(f->cable));
	plug_other(f);
	await(rnic_cable_link_up(f->cable) && rnic_cable_link_up(f->other));

	rnic_cable_set_dark(f->cable, true);
	await(!rnic_cable_link_up(f->other));
	assert_true(rnic_cable_link_up(f->cable));
	rnic_cable_set_dark(f->other, true);
	await(!rnic_cable_link_up(f->cable));

	/* No frame arrives ahead of its link. */
	rnic_cable_set_dark(f->cable, false);
	assert_true(cable_put(f, 1));
	expect(f->other, 1);
	assert_true(rnic_cable_link_up(f->other));
	assert_false(rnic_cable_link_up(f->cable));
	rnic_cable_set_dark(f->other, false);
	await(rnic_cable_link_up(f->cable));

	rnic_cable_close(f->other);
	f->other = NULL;
	await(!rnic_cable_link_up(f->cable));
	plug_other(f);
	await(rnic_cable_link_up(f->cable));
}

static void a_link_goes_down_though_the_wire_is_full(void **state)
{
	struct fixture *f = *state;

	start_between_cables(f);
	plug_other(f);
	for (uint32_t n = 0; n < 3 * CABLE_RING_SIZE / 2 / FRAME_SIZE; n++)
		await(try_put(f->cable, n));
	rnic_cable_set_dark(f->cable, true);
	await(!rnic_cable_link_up(f->other));
}

static void a_cable_has_a_link_while_the_stream_has_a_client(void **state)
{
	struct fixture *f = *state;

	start(f);
	assert_false(rnic_cable_link_up(f->cable));
	connect_stream(f);
	await(rnic_cable_link_up(f->cable));
	assert_int_equal(shutdown(f->socket, SHUT_RDWR), 0);
	await(!rnic_cable_link_up(f->cable));
}

static void a_waiting_client_succeeds_with_the_link_and_whole_frames(void **state)
{
	const uint32_t count = 900;
	struct fixture *f = *state;
	uint32_t ticket, next[2];
	int old;

	start(f);
	connect_stream(f);
	assert_true(stream_put(f, 0));
	expect(f->cable, 0);
	old = f->socket;
	f->socket = -1;
	connect_stream(f);

	/* More than the old client's socket holds, which thus ends within a frame. */
	for (uint32_t n = 0; n < count; n++)
		assert_true(cable_put(f, n));
	assert_int_equal(recv(old, next, 1, 0), 1);
	ticket = rnic_cable_ticket(f->cable);
	close(old);
	assert_int_equal(recv(f->socket, next, sizeof(next), MSG_PEEK), sizeof(next));
	for (uint32_t n = next[1]; n < count; n++)
		stream_expect(f, n);
	/* A change of link would have rung the bell. */
	assert_int_equal(rnic_cable_ticket(f->cable), ticket);
}

static void a_lone_end_has_a_link(void **state)
{
	struct fixture *f = *state;

	f->config.backends[1] = "none";
	start(f);
	assert_true(rnic_cable_link_up(f->cable));
}

/* The sender reads only when it must, so the way back is full when the pause sets out. */
static void a_pause_takes_no_longer_than_on_one_cable(void **state)
{
	const uint32_t pause = UINT32_MAX;
	struct fixture *f = *state;
	uint32_t n = 0, unused;
	bool pause_sent = false;
	size_t bytes = 0;

	start_between_cables(f);
	plug_other(f);
	rnic_cable_shorten(f->other, true);
	assert_true(try_put(f->other, 0));
	expect(f->cable, 0);
	assert_true(rnic_cable_is_short(f->cable));
	for (unsigned int i = 0; i < 2 * CABLE_WINDOW / CABLE_RECORD_SIZE(FRAME_SIZE); i++)
		await(try_put(f->other, 0));

	while (n != pause) {
		pause_sent = pause_sent || try_put(f->other, pause);
		if (!rnic_cable_must_listen(f->cable) && try_put(f->cable, 1))
			bytes += FRAME_SIZE;
		else
			try_take(f->cable, &n);
		try_take(f->other, &unused);
		assert_true(bytes < CABLE_DELAY_BYTES);
	}

	rnic_cable_shorten(f->other, false);
	await(try_put(f->other, 0));
	await(!rnic_cable_is_short(f->cable));
}

/* Reads the next record of a capture, and returns its frame's number. */
static uint32_t captured(FILE *file)
{
	uint8_t record[PCAP_RECORD + FRAME_SIZE];
	uint32_t length, n;

	assert_int_equal(fread(record, sizeof(record), 1, file), 1);
	memcpy(&length, record + 8, sizeof(length));
	memcpy(&n, record + PCAP_RECORD, sizeof(n));
	check_frame(record + PCAP_RECORD, length, n);
	return n;
}

static void the_capture_holds_just_what_arrives(void **state)
{
	struct fixture *f = *state;
	uint32_t arrived = 0;
	FILE *file;

	f->config.pcap = "pcap";
	f->config.rates = (struct impair_rates){ .loss = 0.1, .reorder = 0.1, .duplicate = 0.1 };
	start_between_cables(f);
	plug_other(f);
	for (uint32_t n = 0; n < 500; n++)
		assert_true(cable_put(f, n));
	stop(f);
	assert_true(f->totals.lost && f->totals.reordered && f->totals.duplicated);

	file = fopen("pcap", "r");
	assert_int_equal(fseek(file, PCAP_HEADER, SEEK_SET), 0);
	for (uint32_t n; try_take(f->other, &n); arrived++)
		assert_int_equal(captured(file), n);
	assert_int_equal(fgetc(file), EOF);
	assert_int_equal(arrived, 500 - f->totals.lost + f->totals.duplicated);
	assert_int_equal(fclose(file), 0);
}

static void a_reader_that_stalls_holds_nothing_up_and_misses_nothing(void **state)
{
	struct fixture *f = *state;
	uint8_t header[PCAP_HEADER];
	FILE *file;

	assert_int_equal(mkfifo("pcap", 0600), 0);
	file = fopen("pcap", "r+");
	f->config.pcap = "pcap";
	start_between_cables(f);
	plug_other(f);
	for (uint32_t n = 0; n < MANY; n++) {
		assert_true(cable_put(f, n));
		expect(f->other, n);
	}

	assert_int_equal(fread(header, sizeof(header), 1, file), 1);
	for (uint32_t n = 0; n < MANY; n++)
		assert_int_equal(captured(file), n);
	stop(f);
	assert_int_equal(fclose(file), 0);
}

static void a_capture_that_cannot_grow_is_incomplete(void **state __attribute__((unused)))
{
	static const uint8_t frame[FRAME_SIZE];
	struct capture *capture = capture_open("pcap", 2, 1);
	struct rlimit usual, small;
	bool complete;

	assert_true(capture && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
	assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
	small = (struct rlimit){ FRAME_SIZE, usual.rlim_max };
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &small), 0);
	capture_frame(capture, (struct capture_point){}, frame, sizeof(frame));
	complete = capture_close(capture);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
	assert_false(complete);
}

static void a_failed_start_leaves_nothing_behind(void **state __attribute__((unused)))
{
	static const char *const ends[] = { "tap:x", "cable:", "cable:missing", "stream:socket" };
	struct live_config config = { .backends[0] = "stream:socket" };

	for (size_t i = 0; i < sizeof(ends) / sizeof(*ends); i++) {
		config.backends[1] = ends[i];
		assert_null(live_start(&config));
		assert_int_equal(access("socket", F_OK), -1);
	}
	config.backends[1] = "none";
	config.pcap = "missing/pcap";
	assert_null(live_start(&config));
}

static enum options_result parse(struct live_config *config, const char *option)
{
	const char *argv[] = { "roce-wire", "none", "cable:x", option, NULL };

	return options_parse(config, 4, (char **)argv);
}

static void options_are_checked(void **state __attribute__((unused)))
{
	static const char *const bad[] = {
		"--loss=1.5", "--loss=-0.1", "--loss=nan", "--corrupt=1%", "--reorder=", "--pcap",
		"--seed=-1", "--seed=18446744073709551616", "--speed=1", "third", "--from=state",
	};
	struct live_config config;

	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		assert_int_equal(parse(&config, bad[i]), OPTIONS_BAD);

	assert_int_equal(parse(&config, "--duplicate=0.25"), OPTIONS_RUN);
	assert_true(config.rates.duplicate == 0.25);
	assert_string_equal(config.backends[1], "cable:x");
	assert_int_equal(config.seed, 1);
	assert_int_equal(parse(&config, "--seed=18446744073709551615"), OPTIONS_RUN);
	assert_true(config.seed == UINT64_MAX);
}

#define WIRE_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WIRE_TEST(floods_cross_whole_though_one_direction_is_stalled),
		WIRE_TEST(a_held_frame_is_released_when_nothing_follows),
		WIRE_TEST(a_client_that_left_blocks_nothing),
		WIRE_TEST(stopping_does_not_wait_for_a_stalled_end),
		WIRE_TEST(a_giant_is_lost_and_nonsense_ends_the_connection),
		WIRE_TEST(each_end_has_a_link_only_while_the_other_gives_one),
		WIRE_TEST(a_link_goes_down_though_the_wire_is_full),
		WIRE_TEST(a_cable_has_a_link_while_the_stream_has_a_client),
		WIRE_TEST(a_waiting_client_succeeds_with_the_link_and_whole_frames),
		WIRE_TEST(a_lone_end_has_a_link),
		WIRE_TEST(a_pause_takes_no_longer_than_on_one_cable),
		WIRE_TEST(the_capture_holds_just_what_arrives),
		WIRE_TEST(a_reader_that_stalls_holds_nothing_up_and_misses_nothing),
		WIRE_TEST(a_capture_that_cannot_grow_is_incomplete),
		WIRE_TEST(a_failed_start_leaves_nothing_behind),
		cmocka_unit_test(options_are_checked),
	};

	return cmocka_run_group_tests_name("wire", tests, NULL, NULL);
}
