// SPDX-License-Identifier: GPL-2.0-or-later
/* A running relay, between a cable and a stream socket. */
#include <endian.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "relay/options.h"

#include <cmocka.h>

/* Far longer than any wait that a working relay ends. */
#define PATIENCE_S	60
#define FRAME_SIZE	1001
/* More than the cable and the socket hold together. */
#define MANY		5000
#define PCAP_HEADER	24
#define PCAP_RECORD	16

struct fixture {
	char folder[32];
	struct relay_config config;
	struct relay *relay;
	struct impair_counts totals;
	struct cable *cable;
	int socket;
};

static int setup(void **state)
{
	static struct fixture f;

	f = (struct fixture){
		.folder = "/tmp/test_relay.XXXXXX",
		.config.ends = { "cable:cable", "stream:socket" },
		.socket = -1,
	};
	*state = &f;
	return !mkdtemp(f.folder) || chdir(f.folder) || mknod("cable", S_IFREG | 0600, 0) ||
	       cable_open(&f.cable, "cable", 0);
}

static void stop(struct fixture *f)
{
	if (f->relay)
		assert_true(relay_stop(f->relay, &f->totals));
	f->relay = NULL;
}

static int teardown(void **state)
{
	struct fixture *f = *state;

	stop(f);
	cable_close(f->cable);
	close(f->socket);
	unlink("cable");
	unlink("pcap");
	/* This fails if the relay has left its socket behind. */
	return chdir("/") || rmdir(f->folder);
}

static void start(struct fixture *f)
{
	f->relay = relay_start(&f->config);
	assert_non_null(f->relay);
}

static void connect_stream(struct fixture *f)
{
	const struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = "socket" };
	const struct timeval patience = { .tv_sec = PATIENCE_S };

	if (f->socket >= 0)
		close(f->socket);
	f->socket = socket(AF_UNIX, SOCK_STREAM, 0);
	if (f->socket < 0 ||
	    setsockopt(f->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) ||
	    setsockopt(f->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) ||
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

static bool cable_put(struct fixture *f, uint32_t n)
{
	for (;;) {
		uint32_t ticket = cable_ticket(f->cable);
		uint8_t *room = cable_reserve(f->cable);

		if (room) {
			make_frame(room, n);
			cable_send(f->cable, FRAME_SIZE);
			cable_notify(f->cable);
			return true;
		}
		if (!cable_wait(f->cable, ticket, CABLE_ROOM, PATIENCE_S * 1000))
			return false;
	}
}

static void cable_expect(struct fixture *f, uint32_t n)
{
	const uint8_t *frame;
	size_t len;

	while (!(frame = cable_peek(f->cable, &len)))
		assert_true(cable_wait(f->cable, cable_ticket(f->cable), CABLE_FRAMES,
				       PATIENCE_S * 1000));
	check_frame(frame, len, n);
	cable_consume(f->cable);
	cable_notify(f->cable);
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
		cable_expect(f, n);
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
	cable_expect(f, 2);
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
	assert_int_equal(f->totals.frames, 900);
	assert_false(cable_link_up(f->cable));
}

static void a_giant_is_lost_and_nonsense_ends_the_connection(void **state)
{
	static const uint8_t giant[PORT_MAX_FRAME + 1];
	struct fixture *f = *state;
	uint8_t byte;

	start(f);
	connect_stream(f);
	assert_true(stream_announce(f, sizeof(giant)));
	assert_int_equal(send(f->socket, giant, sizeof(giant), 0), sizeof(giant));
	assert_true(stream_put(f, 1));
	cable_expect(f, 1);

	assert_true(stream_announce(f, UINT32_MAX));
	assert_int_equal(recv(f->socket, &byte, 1, 0), 0);
	connect_stream(f);
	assert_true(stream_put(f, 2));
	cable_expect(f, 2);

	stop(f);
	assert_int_equal(f->totals.lost, 1);
}

static void the_capture_holds_lost_frames_while_the_relay_runs(void **state)
{
	uint8_t file[PCAP_HEADER + PCAP_RECORD + FRAME_SIZE];
	struct fixture *f = *state;
	uint32_t length;
	int fd;

	f->config.ends[1] = "none";
	f->config.pcap = "pcap";
	f->config.rates.loss = 1;
	start(f);
	assert_true(cable_put(f, 5));

	fd = open("pcap", O_RDONLY);
	for (int tries = 0; pread(fd, file, sizeof(file), 0) != sizeof(file); tries++) {
		assert_true(tries < PATIENCE_S * 1000);
		usleep(1000);
	}
	close(fd);
	memcpy(&length, file + PCAP_HEADER + 8, sizeof(length));
	check_frame(file + PCAP_HEADER + PCAP_RECORD, length, 5);

	stop(f);
	assert_int_equal(f->totals.lost, 1);
}

static void a_failed_start_leaves_nothing_behind(void **state __attribute__((unused)))
{
	static const char *const ends[] = { "tap:x", "cable:", "cable:missing", "stream:socket" };
	struct relay_config config = { .ends[0] = "stream:socket" };

	for (size_t i = 0; i < sizeof(ends) / sizeof(*ends); i++) {
		config.ends[1] = ends[i];
		assert_null(relay_start(&config));
		assert_int_equal(access("socket", F_OK), -1);
	}
	config.ends[1] = "none";
	config.pcap = "missing/pcap";
	assert_null(relay_start(&config));
}

static enum options_result parse(struct relay_config *config, const char *option)
{
	const char *argv[] = { "roce-wire", "none", "cable:x", option, NULL };

	return options_parse(config, 4, (char **)argv);
}

static void options_are_checked(void **state __attribute__((unused)))
{
	static const char *const bad[] = {
		"--loss=1.5", "--loss=-0.1", "--loss=nan", "--corrupt=1%", "--reorder=", "--pcap",
		"--seed=-1", "--seed=18446744073709551616", "--speed=1", "third",
	};
	struct relay_config config;

	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		assert_int_equal(parse(&config, bad[i]), OPTIONS_BAD);

	assert_int_equal(parse(&config, "--duplicate=0.25"), OPTIONS_RUN);
	assert_true(config.rates.duplicate == 0.25);
	assert_string_equal(config.ends[1], "cable:x");
	assert_int_equal(config.seed, 1);
	assert_int_equal(parse(&config, "--seed=18446744073709551615"), OPTIONS_RUN);
	assert_true(config.seed == UINT64_MAX);
}

#define RELAY_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		RELAY_TEST(floods_cross_whole_though_one_direction_is_stalled),
		RELAY_TEST(a_held_frame_is_released_when_nothing_follows),
		RELAY_TEST(a_client_that_left_blocks_nothing),
		RELAY_TEST(stopping_does_not_wait_for_a_stalled_end),
		RELAY_TEST(a_giant_is_lost_and_nonsense_ends_the_connection),
		RELAY_TEST(the_capture_holds_lost_frames_while_the_relay_runs),
		RELAY_TEST(a_failed_start_leaves_nothing_behind),
		cmocka_unit_test(options_are_checked),
	};

	return cmocka_run_group_tests_name("relay", tests, NULL, NULL);
}
