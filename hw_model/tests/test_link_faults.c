// SPDX-License-Identifier: GPL-2.0-or-later
/* A flap, a delay and a loss. */
#include <limits.h>

#include "harness/dcb.h"
#include "harness/ether.h"
#include "harness/workload.h"

#define FRAMES		4000

static struct rnic_fault_state in_force(void)
{
	struct rnic_fault_state faults;

	rnic_fault_query(near->host.card, &faults);
	return faults;
}

/* The link is as given from now until exactly @ns have passed. */
static void assert_link_for(bool up, uint64_t ns)
{
	for (int look = 0; look < 2; look++) {
		assert_int_equal(host_read(&near->host, RNIC_REG_PORT_STATUS) & RNIC_PORT_LINK_UP,
				 up ? RNIC_PORT_LINK_UP : 0);
		assert_int_equal(near->host.dark, !up);
		rig_wait(look ? 1 : ns - 1);
	}
}

TEST(flaps_keep_their_times_and_then_end)
{
	host_inject(&near->host, "link flap 3ms count=2 every=10ms");
	assert_link_for(false, 3 * MS);
	assert_link_for(true, 7 * MS);
	assert_link_for(false, 3 * MS);
	assert_int_equal(in_force().flap.count, 0);
	assert_link_for(true, 100 * MS);
	assert_counter(near, LINK_DOWN, 2);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
}

TEST(a_write_outlasts_a_flap)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	host_inject(&near->host, "link flap 100ms");
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 5 * PATH_MTU);
	rig_wait(100 * MS);
	assert_no_completion(pair.a);
	rig_wait(LONG_WAIT_NS);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_landed(pair.b->mr, 0, pair.a->mr->data, 5 * PATH_MTU);
}

static const struct end_row {
	const char *name;
	bool up;
} end_rows[] = { { "link up", true }, { "link down", false }, { "clear", true } };

TEST(a_flap_is_ended_by)
{
	const struct end_row *row = *state;

	host_inject(&near->host, "link flap 2ms count=9");
	host_inject(&near->host, row->name);
	for (int i = 0; i < 8; i++)
		assert_link_for(row->up, MS);
}

TEST(a_flap_goes_on_through_a_fatal_error_and_a_reset)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	/* The host is first woken for this request's timer, which must not fire. */
	host_inject(&near->host, "link flap 1s count=2");
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
	rig_settle();
	host_inject(&near->host, "fatal");
	assert_link_for(false, 1000 * MS);
	assert_int_equal(near->host.traces[NIC_TRACE_RETRY], 0);
	host_write(&near->host, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	assert_link_for(true, 1000 * MS);
	assert_link_for(false, 1000 * MS);
	assert_link_for(true, 5000 * MS);
}

static const struct delay_row {
	const char *name;
	uint64_t there_ns, round_ns;
} delay_rows[] = {
	{ "delay 5ms", 5 * MS, 10 * MS },
	{ "delay 5ms direction=tx", 5 * MS, 5 * MS },
	{ "delay 5ms direction=rx", 0, 5 * MS },
};

TEST(a_write_takes_exactly_the_time_of)
{
	const struct delay_row *row = *state;
	struct pair pair = rig_pair(RNIC_QP_RC);

	host_inject(&near->host, row->name);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 5 * PATH_MTU);
	rig_wait(5 * MS - 1);
	assert_counter(far, ROCE_RX_PACKETS, row->there_ns ? 0 : 5);
	host_reload(&near->host);
	rig_wait(row->round_ns - 5 * MS);
	assert_no_completion(pair.a);
	rig_wait(1);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_landed(pair.b->mr, 0, pair.a->mr->data, 5 * PATH_MTU);
}

TEST(no_frame_overtakes_when_a_delay_ends)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	near->host.out.capacity = 1;
	host_inject(&near->host, "delay 1h");
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 5 * PATH_MTU);
	drv_post(pair.b, RNIC_WQE_WRITE, 8 * PATH_MTU, 5 * PATH_MTU);
	rig_settle();
	assert_int_equal(in_force().tx.frames_held + in_force().rx.frames_held, 10);

	drv_post(pair.b, RNIC_WQE_WRITE, 8 * PATH_MTU, 8);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
	host_step(&far->host);
	host_inject(&near->host, "delay 0");
	for (uint32_t i = 0; i < 2; i++) {
		assert_sent(pair.a, i, RNIC_WC_SUCCESS);
		assert_sent(pair.b, i, RNIC_WC_SUCCESS);
	}
	assert_counter(near, OUT_OF_SEQUENCE, 0);
	assert_counter(far, OUT_OF_SEQUENCE, 0);
}

/* Even under ROCE_RELOAD, since each copy of a full delay takes long. */
static void reload_no_more(void)
{
	near->host.next_reload = ULONG_MAX;
}

TEST(a_full_delay_holds_the_sender_back_and_loses_nothing)
{
	struct drv_qp *qp = flood_qp(0, 12);
	uint32_t held = 0;

	reload_no_more();
	near->host.out.unchecked = true;
	host_inject(&near->host, "delay 1s direction=tx");
	do {
		held = in_force().tx.frames_held;
		flood_for(&qp, 1, US);
		require(held <= DELAY_MEMORY / 4096);
	} while (in_force().tx.frames_held > held);
	assert_true(held > DELAY_MEMORY / 4300);

	rig_wait(2100 * MS);
	assert_int_equal(in_force().tx.frames_lost, 0);
	assert_true(near->host.out.sent > held);
	assert_counter(near, TX_FRAMES, near->host.out.sent);
}

TEST(a_full_delay_loses_what_arrives_and_a_reset_empties_it)
{
	const uint32_t sent = DELAY_MEMORY / NIC_MAX_FRAME + 1;

	reload_no_more();
	host_inject(&near->host, "delay 1s direction=rx");
	make_frame(0);
	for (uint32_t i = 0; i < sent; i++)
		host_receive(&near->host, frame, NIC_MAX_FRAME);
	assert_in_range(in_force().rx.frames_lost, 1, sent / 100);
	assert_int_equal(in_force().rx.frames_held + in_force().rx.frames_lost, sent);
	assert_traced(near, NIC_TRACE_DROP, "the injected delay holds all that it can");
	host_reload(&near->host);
	arrive(NIC_MAX_FRAME + 1);
	assert_counter(near, RX_BAD_LENGTH, 1);

	drv_bring_up(near);
	assert_int_equal(in_force().rx.frames_held, 0);
	assert_int_equal(in_force().rx.delay_ns, 1000 * MS);
}

TEST(overdue_frames_do_not_pile_up_while_the_card_is_not_run)
{
	host_inject(&near->host, "delay 1s");
	make_frame(0);
	for (int i = 0; i < 20; i++) {
		if (i == 10)
			host_inject(&near->host, "delay 0");
		host_receive(&near->host, frame, 60);
	}
	assert_int_equal(in_force().rx.frames_held, 0);
}

TEST(a_cut_cable_loses_the_delayed_frames)
{
	struct drv_qp *qp = flood_qp(0, 10);

	host_inject(&near->host, "delay 1ms");
	drv_post(qp, RNIC_WQE_WRITE, 0, 3 * PATH_MTU);
	rig_settle();
	host_inject(&near->host, "link down");
	rig_wait(MS);
	assert_silence(near);
	assert_int_equal(in_force().tx.frames_lost, 3);
}

/* Returns which of 64 arriving frames are lost. */
static uint64_t losses(const char *fault)
{
	uint64_t pattern = 0;

	host_inject(&near->host, fault);
	for (int i = 0; i < 64; i++) {
		uint64_t before = in_force().rx.frames_lost;

		arrive(60);
		pattern = pattern << 1 | (in_force().rx.frames_lost - before);
	}
	return pattern;
}

TEST(a_seed_repeats_a_loss)
{
	uint64_t first;

	make_frame(0);
	first = losses("loss 0.5 seed=7");
	assert_int_not_equal(losses("loss 0.5"), first);
	assert_int_not_equal(losses("loss 0.5 seed=8"), first);
	assert_int_equal(losses("loss 0.5 seed=7"), first);
	assert_int_equal(losses("loss 1"), UINT64_MAX);
	assert_int_equal(losses("loss 0"), 0);
}

TEST(each_direction_loses_its_fraction)
{
	struct drv_qp *qp = flood_qp(0, 8);
	uint64_t sent;

	host_inject(&near->host, "loss 10% direction=rx");
	host_inject(&near->host, "loss 0.5 direction=tx");
	make_frame(0);
	for (int i = 0; i < FRAMES; i++)
		host_receive(&near->host, frame, 60);
	assert_near(in_force().rx.frames_lost, FRAMES / 10, FRAMES / 50);
	assert_counter(near, RX_FRAMES, FRAMES - in_force().rx.frames_lost);

	while ((sent = drv_counter(near, RNIC_CNT_TX_FRAMES)) < FRAMES)
		flood_for(&qp, 1, US);
	assert_near(near->host.out.sent, sent / 2, sent / 25);
	assert_int_equal(in_force().tx.frames_lost, sent - near->host.out.sent);
	assert_traced(near, NIC_TRACE_DROP, "bytes: a loss was injected");
}

TEST(mixed_traffic_stays_right_under_a_delay_and_a_loss)
{
	host_inject(&near->host, "delay 30us");
	host_inject(&near->host, "loss 1%");
	workload_run(&(struct workload){ .seed = 1, .pairs = 3, .requests = 60, .max_len = 5000 });
	assert_true(in_force().tx.frames_lost && in_force().rx.frames_lost);
}

/* Saving checks too, so each wrong value is put in the bytes, where @right is found. */
static const struct impossible_row {
	const char *name;
	uint64_t right, wrong;
	size_t size;
} impossible_rows[] = {
	{ "too short a flap", 1234567, 999999, 8 },
	{ "flaps that overlap", 7654321, 1234567, 8 },
	{ "a flap with no count", 0x7a7b7c7d, 0, 4 },
	{ "a flap with no timer", 1000 * MS + 1234567, NIC_NEVER, 8 },
	{ "too long a delay", 987654321, FAULT_MAX_NS + 1, 8 },
	{ "more than all lost", 123456789, LOSS_ALL_PPB + 1, 4 },
	{ "too long a frame", 0xffffffff00000123, 0xffffffff00000000 + NIC_MAX_FRAME + 1, 8 },
};

TEST(the_loader_refuses)
{
	const struct impossible_row *row = *state;
	struct saved saved;
	uint8_t *at;

	host_inject(&near->host, "delay 987654321ns");
	make_frame(0);
	arrive(0x123);
	host_inject(&near->host, "loss 0.123456789");
	host_inject(&near->host, "link flap 1234567ns every=7654321ns count=0x7a7b7c7d");
	saved = host_save(&near->host);
	at = memmem(saved.bytes, saved.size, &row->right, row->size);
	require(at);
	memcpy(at, &row->wrong, row->size);
	saved_seal(saved);
	assert_int_equal(host_load(&near->host, saved), RNIC_SNAPSHOT_IMPOSSIBLE);
	free(saved.bytes);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(flaps_keep_their_times_and_then_end),
		CASE(a_write_outlasts_a_flap),
		TABLE(a_flap_is_ended_by, end_rows),
		CASE(a_flap_goes_on_through_a_fatal_error_and_a_reset),
		TABLE(a_write_takes_exactly_the_time_of, delay_rows),
		CASE(no_frame_overtakes_when_a_delay_ends),
		CASE(a_full_delay_holds_the_sender_back_and_loses_nothing),
		CASE(a_full_delay_loses_what_arrives_and_a_reset_empties_it),
		CASE(overdue_frames_do_not_pile_up_while_the_card_is_not_run),
		CASE(a_cut_cable_loses_the_delayed_frames),
		CASE(a_seed_repeats_a_loss),
		CASE(each_direction_loses_its_fraction),
		CASE(mixed_traffic_stays_right_under_a_delay_and_a_loss),
		TABLE(the_loader_refuses, impossible_rows),
	};

	return cases_run("link faults", cases, COUNT_OF(cases));
}
