// SPDX-License-Identifier: GPL-2.0-or-later
/* When a running switch lets two guests bypass it, and that nothing but speed shows it. */
#include <unistd.h>

#include "cable/plug.h"
#include "cable/private.h"
#include "cable/ring.h"
#include "harness/lab.h"

#define PLAN	"switch a 4\nhost 02:00:00:00:00:00 a 0\nhost 02:00:00:00:00:01 a 1\n" \
		"host 02:00:00:00:00:02 a 2\nhost 02:00:00:00:00:03 a 3\n" \
		"set * * dcbx=off speed_mbps=400000 queue_limit=8000000\n"
#define UNPACED	PLAN "fabric paced=off\n"
#define BURST	20

static struct lab_guest guests[CABLES];

static bool bypassed(void)
{
	return !rnic_cable_is_relayed(lab.cables[0]);
}

/* Guests 0 and 1 each send the other some frames, and receive all. True if a bypass was seen. */
static bool converse(void)
{
	bool seen = false;

	guests[0].count += BURST;
	guests[1].count += BURST;
	for (int waited = 0; guests[0].received[1] < guests[1].count ||
	     guests[1].received[0] < guests[0].count; waited++) {
		assert_true(waited < 10 * TIMEOUT_MS);
		for (unsigned int i = 0; i < 2; i++) {
			lab_receive(&guests[i]);
			lab_send(&guests[i]);
		}
		seen |= bypassed();
		usleep(100);
	}
	return seen;
}

static void get_bypass(void)
{
	for (int rounds = 0; !converse() || !bypassed(); rounds++)
		assert_true(rounds < TIMEOUT_MS);
}

static void start(const char *plan)
{
	guests[0] = (struct lab_guest){ .number = 0, .to = 1 };
	guests[1] = (struct lab_guest){ .number = 1, .to = 0 };
	guests[2] = (struct lab_guest){ .number = 2, .to = 1 };
	lab_start(plan);
}

static void await_end(void)
{
	for (int waited = 0; bypassed(); waited++) {
		assert_true(waited < TIMEOUT_MS);
		usleep(1000);
	}
}

TEST(the_switch_counts_every_frame)
{
	uint8_t frame[FRAME_ROOM];
	struct impair_counts totals;
	uint64_t frames;

	start(UNPACED);
	get_bypass();
	for (int i = 0; i < 50; i++)
		converse();
	frames = guests[0].count + guests[1].count;
	assert_int_equal(lab_total("rx_frames"), frames);
	assert_int_equal(lab_total("tx_frames"), frames);
	assert_int_equal(lab_total("rx_bytes"), frames * lab_frame(frame, 0, 1, 0));
	assert_int_equal(lab_total("tx_bytes"), lab_total("rx_bytes"));

	lab_do("clear");
	converse();
	assert_int_equal(lab_total("rx_frames"), 2 * BURST);
	assert_true(lab_total("queue_peak") >= 2ULL * PAYLOAD);
	converse();
	assert_true(live_stop(lab.live, &totals));
	lab.live = NULL;
	assert_int_equal(totals.frames, guests[0].count + guests[1].count);
}

TEST(a_guest_can_count_only_one_frame_once_it_has_ended)
{
	struct bypass_use *shared = cable_use(lab.cables[1]);
	uint64_t bytes;

	start(UNPACED);
	get_bypass();
	await_end();
	bytes = lab_total("rx_bytes");
	shared->bytes += PAYLOAD;
	assert_int_equal(lab_total("rx_bytes"), bytes);
	for (int late = 0; late < 2; late++) {
		shared->frames++;
		assert_int_equal(lab_total("rx_bytes"), bytes + PAYLOAD);
		shared->bytes += PAYLOAD;
	}
	shared->frames = 0;
	assert_int_equal(lab_total("rx_frames"), guests[0].count + guests[1].count + 1);
}

TEST(it_ends_when_the_guests_fall_silent_and_comes_back)
{
	start(UNPACED);
	get_bypass();
	await_end();
	get_bypass();
}

TEST(a_partner_that_stops_does_not_hold_up_frames_for_others)
{
	struct lab_guest aside = { .number = 0, .to = 2, .count = BURST };

	start(UNPACED);
	get_bypass();
	guests[0].count += BURST;
	lab_send(&guests[0]);
	lab_send(&aside);
	lab_run(&guests[2], 1, &guests[2].received[0], BURST);
	converse();
}

TEST(a_third_guest_ends_it_and_is_heard)
{
	start(UNPACED);
	get_bypass();
	guests[2].count = 1;
	lab_send(&guests[2]);
	lab_run(&guests[1], 1, &guests[1].received[2], 1);
	/* The answer follows the update that sent the frame. */
	lab_ask("show");
	assert_false(bypassed());
	guests[2].count = MANY;
	while (guests[2].sent < MANY) {
		lab_send(&guests[2]);
		converse();
	}
	lab_run(guests, CABLES, &guests[1].received[2], MANY);
}

/* The next frame that arrives shows, by its PSN, that this one has not. */
static void assert_dropped_after(const char *change, const char *undo)
{
	struct lab_guest lost;

	get_bypass();
	lab_do("clear");
	lab_do(change);
	assert_false(bypassed());
	lost = guests[0];
	lost.count++;
	lab_send(&lost);
	for (int waited = 0; !lab_total("rx_frames"); waited++) {
		assert_true(waited < TIMEOUT_MS);
		usleep(1000);
	}
	assert_int_equal(lab_total("tx_frames"), 0);
	lab_do(undo);
	converse();
}

TEST(a_change_of_settings_applies_to_the_next_frame)
{
	start(UNPACED);
	assert_dropped_after("set a 1 mtu=1000", "set a 1 mtu=9000");
	assert_dropped_after("set a 1 vlans=9", "set a 1 vlans=0-4095");
	assert_dropped_after("set a 1 enabled=off", "set a 1 enabled=on");
}

static void assert_never_bypassed(const char *plan)
{
	start(plan);
	for (int rounds = 0; rounds < 30; rounds++)
		assert_false(converse());
	lab_stop();
	plan_free(lab.config.plan);
	lab.config.plan = NULL;
}

TEST(a_switch_that_has_more_to_do_is_never_bypassed)
{
	assert_never_bypassed(PLAN);
	assert_never_bypassed(UNPACED "set a 1 pfc=3");
	assert_never_bypassed(UNPACED "set a 1 ecn=3");
	assert_never_bypassed(UNPACED "set a 0 trim=3");
	assert_never_bypassed(UNPACED "set a 0 delay_ns=1000");
	assert_never_bypassed(UNPACED "set a 0 loss=0.000001");
	lab.config.rates.duplicate = 1e-12;
	assert_never_bypassed(UNPACED);
	lab.config.rates.duplicate = 0;
	lab.config.pcap = "pcap";
	assert_never_bypassed(UNPACED);
}

TEST(a_saved_state_has_the_frames_that_were_on_their_way)
{
	start(UNPACED);
	get_bypass();
	guests[0].count += BURST;
	lab_send(&guests[0]);
	lab_do("freeze");
	assert_false(bypassed());
	lab_do("save state");
	lab_start_from_state(UNPACED);
	lab_do("thaw");
	get_bypass();
	assert_int_equal(lab_total("tx_frames"), guests[0].count + guests[1].count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		LIVE_TEST(the_switch_counts_every_frame),
		LIVE_TEST(a_guest_can_count_only_one_frame_once_it_has_ended),
		LIVE_TEST(it_ends_when_the_guests_fall_silent_and_comes_back),
		LIVE_TEST(a_partner_that_stops_does_not_hold_up_frames_for_others),
		LIVE_TEST(a_third_guest_ends_it_and_is_heard),
		LIVE_TEST(a_change_of_settings_applies_to_the_next_frame),
		LIVE_TEST(a_switch_that_has_more_to_do_is_never_bypassed),
		LIVE_TEST(a_saved_state_has_the_frames_that_were_on_their_way),
	};

	return cmocka_run_group_tests_name("live_bypass", tests, NULL, NULL);
}
