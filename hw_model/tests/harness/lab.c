// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "cable/layout.h"
#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "lab.h"

struct lab lab;

static const char *const cable_names[CABLES] = { "0", "1", "2" };

int lab_setup(void **state __attribute__((unused)))
{
	lab = (struct lab){
		.folder = "/tmp/test_live.XXXXXX",
		.config.backends = { "cable:0", "cable:1", "cable:2", "stream:3" },
		.config.control = "control",
	};
	if (!mkdtemp(lab.folder) || chdir(lab.folder))
		return -1;
	for (unsigned int i = 0; i < CABLES; i++)
		if (mknod(cable_names[i], S_IFREG | 0600, 0) ||
		    rnic_cable_open(&lab.cables[i], cable_names[i], 0))
			return -1;
	return 0;
}

void lab_stop(void)
{
	struct impair_counts totals;

	if (lab.live)
		assert_true(live_stop(lab.live, &totals));
	lab.live = NULL;
}

int lab_teardown(void **state __attribute__((unused)))
{
	lab_stop();
	plan_free(lab.config.plan);
	for (unsigned int i = 0; i < CABLES; i++) {
		rnic_cable_close(lab.cables[i]);
		unlink(cable_names[i]);
	}
	unlink("pcap");
	unlink("state");
	/* This fails if the fabric has left a socket behind. */
	return chdir("/") || rmdir(lab.folder);
}

int lab_connect(const char *path)
{
	const struct timeval timeout = { .tv_sec = TIMEOUT_MS / 1000 };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	memcpy(address.sun_path, path, strlen(path) + 1);
	require(fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) &&
		!connect(fd, (const struct sockaddr *)&address, sizeof(address)));
	return fd;
}

const char *lab_ask(const char *request)
{
	int fd = lab_connect("control");
	ssize_t len;

	assert_int_equal(write(fd, request, strlen(request)), strlen(request));
	shutdown(fd, SHUT_WR);
	len = recv(fd, lab.answer, sizeof(lab.answer) - 1, MSG_WAITALL);
	require(len > 0);
	lab.answer[len] = 0;
	close(fd);
	return lab.answer;
}

void lab_do(const char *request)
{
	assert_string_equal(lab_ask(request), "{}\n");
}

uint64_t lab_total(const char *key)
{
	uint64_t sum = 0;

	for (const char *at = strstr(lab_ask("show"), key); at; at = strstr(at + 1, key))
		sum += strtoull(at + strlen(key) + strlen("\":"), NULL, 10);
	return sum;
}

void lab_await(const char *text)
{
	for (int waited = 0; !strstr(lab_ask("show"), text); waited += 10) {
		assert_true(waited < TIMEOUT_MS);
		usleep(10000);
	}
}

void lab_start(const char *text)
{
	struct plan_error error;

	lab.config.plan = plan_parse(text, &error);
	require(lab.config.plan);
	lab.live = live_start(&lab.config);
	require(lab.live);
}

void lab_start_from_state(const char *plan)
{
	static struct cable_file copies[CABLES];
	int fds[CABLES];

	for (unsigned int i = 0; i < CABLES; i++) {
		fds[i] = open(cable_names[i], O_RDWR);
		require(fds[i] >= 0 && read(fds[i], &copies[i], sizeof(*copies)) > 0);
	}
	lab_stop();
	plan_free(lab.config.plan);
	for (unsigned int i = 0; i < CABLES; i++) {
		rnic_cable_close(lab.cables[i]);
		require(pwrite(fds[i], &copies[i], sizeof(*copies), 0) > 0 && !close(fds[i]));
	}
	lab.config.from = "state";
	lab_start(plan);
	for (unsigned int i = 0; i < CABLES; i++) {
		require(!rnic_cable_open_standby(&lab.cables[i], cable_names[i], 0) &&
			!rnic_cable_take(lab.cables[i]));
		rnic_cable_probe(lab.cables[i]);
		assert_true(rnic_cable_link_up(lab.cables[i]));
	}
}

size_t lab_frame(uint8_t *frame, unsigned int from, unsigned int to, uint32_t psn)
{
	struct roce packet = net_packet(from, to, 3, PAYLOAD);

	packet.psn = psn;
	return frame_build(&packet, frame);
}

void lab_receive(struct lab_guest *guest)
{
	struct cable *cable = lab.cables[guest->number];
	const uint8_t *frame;
	struct roce packet;
	size_t len;

	while ((frame = rnic_cable_peek(cable, &len))) {
		if (frame_parse(frame, len, &packet))
			assert_int_equal(packet.psn, guest->received[packet.smac[5]]++);
		else
			guest->paused = frame_get(frame + 24, 2);
		rnic_cable_consume(cable);
	}
	rnic_cable_notify(cable);
}

void lab_send(struct lab_guest *guest)
{
	struct cable *cable = lab.cables[guest->number];
	uint8_t *room;

	while (guest->sent < guest->count && !guest->paused && !rnic_cable_must_listen(cable) &&
	       (room = rnic_cable_reserve(cable)))
		rnic_cable_send(cable, lab_frame(room, guest->number, guest->to, guest->sent++));
	rnic_cable_notify(cable);
}

void lab_run(struct lab_guest *guests, unsigned int count, const uint32_t *progress, uint32_t goal)
{
	for (int waited = 0; *progress < goal; waited++) {
		assert_true(waited < TIMEOUT_MS);
		for (unsigned int i = 0; i < count; i++) {
			lab_receive(&guests[i]);
			lab_send(&guests[i]);
		}
		usleep(1000);
	}
}
