// SPDX-License-Identifier: GPL-2.0-or-later
/* A bypass between two cables, of which the test holds all four ends. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cable/bypass_grant.h"
#include "cable/plug.h"
#include "cable/private.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "harness/net.h"

#define PAYLOAD		1024
#define LONGEST		2000
#define NOTHING		(-1)
#define MANY		5000
#define TIMEOUT_S	600

static char folder[32];
static const char *const names[] = { "0", "1" };
static struct cable *nics[2], *ports[2];

static int setup(void **state __attribute__((unused)))
{
	(void)snprintf(folder, sizeof(folder), "/tmp/test_bypass.XXXXXX");
	if (!mkdtemp(folder) || chdir(folder))
		return -1;
	for (unsigned int i = 0; i < 2; i++) {
		if (mknod(names[i], S_IFREG | 0600, 0) || rnic_cable_open(&nics[i], names[i], 0) ||
		    rnic_cable_open(&ports[i], names[i], 1))
			return -1;
		rnic_cable_set_relaying(ports[i]);
	}
	return 0;
}

static int teardown(void **state __attribute__((unused)))
{
	for (unsigned int i = 0; i < 2; i++) {
		rnic_cable_close(nics[i]);
		rnic_cable_close(ports[i]);
		unlink(names[i]);
	}
	unlink("other");
	return chdir("/") || rmdir(folder);
}

static struct roce packet_from(unsigned int from, uint32_t psn)
{
	struct roce packet = net_packet(from, !from, 3, PAYLOAD);

	packet.psn = psn;
	return packet;
}

static bool send_on(struct cable *cable, struct roce packet)
{
	uint8_t *room = rnic_cable_reserve(cable);

	if (room)
		rnic_cable_send(cable, frame_build(&packet, room));
	rnic_cable_notify(cable);
	return room;
}

/* The PSN of the next frame, or NOTHING. */
static int receive(struct cable *cable)
{
	struct roce packet;
	size_t len;
	const uint8_t *frame = rnic_cable_peek(cable, &len);

	if (!frame)
		return NOTHING;
	require(frame_parse(frame, len, &packet));
	rnic_cable_consume(cable);
	rnic_cable_notify(cable);
	return packet.psn;
}

static void offer_to(unsigned int to)
{
	const struct roce packet = packet_from(!to, 0);
	struct bypass_match match;
	uint8_t frame[FRAME_ROOM];

	require(bypass_match_of(&match, frame, frame_build(&packet, frame)));
	rnic_bypass_offer(ports[to], ports[!to], &match, LONGEST);
}

static void open_bypass(void)
{
	for (unsigned int i = 0; i < 2; i++) {
		offer_to(i);
		assert_false(rnic_bypass_accepted(ports[i]));
		assert_int_equal(receive(nics[i]), NOTHING);
		assert_true(rnic_bypass_accepted(ports[i]));
		assert_true(rnic_cable_is_relayed(nics[i]));
	}
	rnic_bypass_open(ports[0], ports[1]);
	assert_false(rnic_cable_is_relayed(nics[0]));
}

static void close_bypass(void)
{
	rnic_bypass_close(ports[0]);
	rnic_bypass_close(ports[1]);
}

TEST(frames_keep_their_order_across_its_opening_and_closing)
{
	uint8_t frame[FRAME_ROOM];
	struct roce packet = packet_from(0, 0);

	send_on(nics[0], packet_from(0, 2));
	open_bypass();
	send_on(nics[0], packet_from(0, 3));
	send_on(nics[0], packet_from(0, 4));
	send_on(ports[1], packet_from(0, 1));
	for (int psn = 1; psn <= 3; psn++)
		assert_int_equal(receive(nics[1]), psn);
	assert_true(rnic_cable_has_frames(nics[1]));

	close_bypass();
	assert_false(rnic_cable_has_frames(nics[1]));
	assert_int_equal(receive(nics[1]), NOTHING);
	assert_int_equal(receive(ports[0]), 4);
	assert_int_equal(receive(ports[0]), NOTHING);
	assert_int_equal(rnic_bypass_taken(ports[1]).frames, 2);
	assert_int_equal(rnic_bypass_taken(ports[1]).bytes, 2 * frame_build(&packet, frame));
	assert_int_equal(rnic_bypass_taken(ports[0]).frames, 0);
}

static void assert_given_back(struct roce packet)
{
	uint32_t ticket;

	open_bypass();
	ticket = rnic_cable_ticket(ports[0]);
	packet.psn = 1;
	send_on(nics[0], packet);
	send_on(nics[0], packet_from(0, 2));
	assert_false(rnic_bypass_given_back(ports[0]));
	assert_int_equal(receive(nics[1]), NOTHING);
	assert_false(rnic_cable_has_frames(nics[1]));
	assert_true(rnic_bypass_given_back(ports[0]));
	assert_int_not_equal(rnic_cable_ticket(ports[0]), ticket);

	close_bypass();
	assert_int_equal(receive(ports[0]), 1);
	assert_int_equal(receive(ports[0]), 2);
}

TEST(a_frame_that_the_switch_might_treat_otherwise_is_left_to_it)
{
	struct roce packet = packet_from(0, 0);

	assert_given_back(net_packet(0, 2, 3, PAYLOAD));
	assert_given_back(net_packet(2, 1, 3, PAYLOAD));
	assert_given_back(net_packet(0, 1, 4, PAYLOAD));
	assert_given_back(net_packet(0, 1, 3, LONGEST));
	packet.tci++;
	assert_given_back(packet);
	packet = packet_from(0, 0);
	packet.traffic_class += 4;
	assert_given_back(packet);
	packet = packet_from(0, 0);
	packet.extended = true;
	packet.flags = SETH_TELEMETRY;
	assert_given_back(packet);
}

TEST(a_nic_wakes_its_partner_and_not_the_switch)
{
	uint32_t switch_ticket, ticket;
	unsigned int sent = 1;

	assert_false(rnic_cable_ask_for_frames(ports[0]));
	open_bypass();
	switch_ticket = rnic_cable_ticket(ports[0]);
	ticket = rnic_cable_ticket(nics[1]);
	assert_false(rnic_cable_ask_for_frames(nics[1]));
	send_on(nics[0], packet_from(0, 0));
	assert_int_not_equal(rnic_cable_ticket(nics[1]), ticket);

	ticket = rnic_cable_ticket(nics[0]);
	while (send_on(nics[0], packet_from(0, sent)))
		sent++;
	for (unsigned int psn = 0; psn < sent; psn++) {
		if (psn == sent / 4)
			assert_int_equal(rnic_cable_ticket(nics[0]), ticket);
		assert_int_equal(receive(nics[1]), psn);
	}
	assert_int_not_equal(rnic_cable_ticket(nics[0]), ticket);
	assert_int_equal(rnic_cable_ticket(ports[0]), switch_ticket);
}

TEST(room_that_was_made_just_before_its_close_wakes_the_sender)
{
	uint32_t ticket;
	size_t len;

	open_bypass();
	while (send_on(nics[0], packet_from(0, 0)))
		;
	ticket = rnic_cable_ticket(nics[0]);
	while (rnic_cable_peek(nics[1], &len))
		rnic_cable_consume(nics[1]);
	close_bypass();
	assert_int_not_equal(rnic_cable_ticket(nics[0]), ticket);
}

TEST(a_nic_that_takes_over_goes_on_with_it)
{
	struct cable *successor;

	open_bypass();
	send_on(nics[0], packet_from(0, 0));
	send_on(nics[0], packet_from(0, 1));
	assert_int_equal(receive(nics[1]), 0);
	require(!rnic_cable_open_standby(&successor, names[1], 0));
	rnic_cable_stand_by(nics[1]);
	require(!rnic_cable_take(successor));
	rnic_cable_close(nics[1]);
	nics[1] = successor;
	assert_int_equal(receive(nics[1]), 1);
	assert_int_equal(rnic_bypass_taken(ports[1]).frames, 2);
}

TEST(a_new_switch_ends_it)
{
	open_bypass();
	for (unsigned int i = 0; i < 2; i++) {
		rnic_cable_close(ports[i]);
		require(!rnic_cable_open(&ports[i], names[i], 1));
		rnic_cable_set_relaying(ports[i]);
	}
	send_on(nics[0], packet_from(0, 7));
	assert_int_equal(receive(nics[1]), NOTHING);
	assert_int_equal(receive(ports[0]), 7);
	open_bypass();
}

/* With @own_identity, the offer gives that of the file that it names. */
static void assert_refused(const char *name, bool own_identity)
{
	struct cable_file *file = ports[1]->file;
	struct bypass_offer *offer = &cable_grant(ports[1])->offer;
	struct stat st;

	offer_to(1);
	(void)snprintf(file->bypass_name, sizeof(file->bypass_name), "%s", name);
	if (own_identity) {
		require(!stat(name, &st));
		offer->identity = (struct cable_identity){ st.st_dev, st.st_ino };
	}
	assert_int_equal(receive(nics[1]), NOTHING);
	assert_false(rnic_bypass_accepted(ports[1]));
	rnic_bypass_close(ports[1]);
}

TEST(a_nic_opens_only_the_cable_that_is_meant_and_only_beside_its_own)
{
	struct stat st;

	assert_refused("missing", false);
	assert_refused(names[1], false);
	assert_refused("./0", true);
	require(!symlink(names[0], "other"));
	assert_refused("other", true);
	require(!unlink("other") && !mknod("other", S_IFREG | 0600, 0));
	assert_refused("other", true);
	require(!stat("other", &st));
	assert_int_equal(st.st_size, 0);
	open_bypass();
}

static void yield_until(time_t deadline)
{
	if (time(NULL) > deadline)
		abort();
	sched_yield();
}

static void *receive_all(void *misplaced)
{
	const time_t deadline = time(NULL) + TIMEOUT_S;

	for (int next = 0, psn; next < MANY; next += psn != NOTHING) {
		psn = receive(nics[1]);
		/* On one CPU too, the bypass is to close with frames left. */
		if (psn == NOTHING || !(psn % 7))
			yield_until(deadline);
		*(unsigned int *)misplaced += psn != NOTHING && psn != next;
	}
	return NULL;
}

static void forward_all(time_t deadline)
{
	for (int psn; (psn = receive(ports[0])) != NOTHING;)
		while (!send_on(ports[1], packet_from(0, psn)))
			yield_until(deadline);
}

TEST(closing_it_under_a_receiver_neither_loses_nor_repeats_a_frame)
{
	const time_t deadline = time(NULL) + TIMEOUT_S;
	unsigned int misplaced = 0, sent = 0;
	pthread_t receiver;

	require(!pthread_create(&receiver, NULL, receive_all, &misplaced));
	while (sent < MANY) {
		uint64_t taken = rnic_bypass_taken(ports[1]).frames;
		unsigned int before = sent;

		offer_to(1);
		while (!rnic_bypass_accepted(ports[1]))
			yield_until(deadline);
		rnic_bypass_open(ports[0], ports[1]);
		while (sent < MANY && sent - before < 50 && send_on(nics[0], packet_from(0, sent)))
			sent++;
		while (rnic_bypass_taken(ports[1]).frames == taken)
			yield_until(deadline);
		close_bypass();
		forward_all(deadline);
	}
	require(!pthread_join(receiver, NULL));
	assert_int_equal(misplaced, 0);
	assert_in_range(rnic_bypass_taken(ports[1]).frames, 1, MANY - 1);
	assert_int_equal(receive(nics[1]), NOTHING);
}

#define BYPASS_TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		BYPASS_TEST(frames_keep_their_order_across_its_opening_and_closing),
		BYPASS_TEST(a_frame_that_the_switch_might_treat_otherwise_is_left_to_it),
		BYPASS_TEST(a_nic_wakes_its_partner_and_not_the_switch),
		BYPASS_TEST(room_that_was_made_just_before_its_close_wakes_the_sender),
		BYPASS_TEST(a_nic_that_takes_over_goes_on_with_it),
		BYPASS_TEST(a_new_switch_ends_it),
		BYPASS_TEST(a_nic_opens_only_the_cable_that_is_meant_and_only_beside_its_own),
		BYPASS_TEST(closing_it_under_a_receiver_neither_loses_nor_repeats_a_frame),
	};

	return cmocka_run_group_tests_name("bypass", tests, NULL, NULL);
}
