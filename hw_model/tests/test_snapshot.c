// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Saving and loading a card. That a loaded card goes on as the saved one would have is shown by
 * the other programs, under ROCE_RELOAD, and by the property test.
 */
#include <zlib.h>

#include "harness/checks.h"
#include "harness/dcb.h"
#include "snapshot_1.h"

#define VERSION_AT	8
#define MESSAGE		(6 * PATH_MTU)

/* Leaves a WRITE half sent, with its ACK timer running. */
static struct pair start_write(void)
{
	struct pair pair = rig_pair(RNIC_QP_RC);

	near->host.out.capacity = 3;
	drv_post(pair.a, RNIC_WQE_WRITE, 0, MESSAGE);
	host_step(&near->host);
	assert_int_equal(near->host.out.in_flight, 3);
	return pair;
}

static void assert_write_ends(struct pair pair)
{
	rig_wait(LONG_WAIT_NS);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_memory_equal(pair.b->mr->data, pair.a->mr->data, MESSAGE);
}

static void assert_refused(struct saved saved, enum rnic_snapshot_result result)
{
	const uint64_t deadline = near->host.deadline;
	const struct rnic_card *card = near->host.card;

	assert_int_equal(host_load(&near->host, saved), result);
	assert_ptr_equal(near->host.card, card);
	assert_int_equal(near->host.deadline, deadline);
}

/* For a snapshot whose first wrong or missing byte is @at. */
static enum rnic_snapshot_result refusal_at(size_t at)
{
	return at < VERSION_AT ? RNIC_SNAPSHOT_FOREIGN : RNIC_SNAPSHOT_DAMAGED;
}

TEST(a_message_goes_on_from_its_middle)
{
	struct pair pair = start_write();

	host_reload(&near->host);
	host_reload(&far->host);
	assert_write_ends(pair);
	assert_int_equal(drv_counter(near, RNIC_CNT_RETRANSMITTED), 0);
}

TEST(the_host_is_asked_for_the_saved_deadline_and_told_of_the_light)
{
	uint64_t deadline;

	start_write();
	deadline = near->host.deadline;
	host_inject(&near->host, "link down");
	near->host.deadline = NIC_NEVER;
	near->host.dark = false;

	host_reload(&near->host);
	assert_int_equal(near->host.deadline, deadline);
	assert_true(near->host.dark);
}

TEST(one_snapshot_loads_again_and_again)
{
	struct saved saved;

	host_write(&near->host, RNIC_REG_SCRATCH, 7);
	saved = host_save(&near->host);
	for (int i = 0; i < 2; i++) {
		rnic_card_reset(near->host.card);
		assert_int_equal(host_load(&near->host, saved), RNIC_SNAPSHOT_OK);
		assert_int_equal(host_read(&near->host, RNIC_REG_SCRATCH), 7);
	}
	free(saved.bytes);
}

TEST(a_changed_bit_is_refused_and_the_card_goes_on)
{
	struct pair pair = start_write();
	struct saved saved = host_save(&near->host);

	for (size_t at = 0; at < saved.size; at += at < 2 * VERSION_AT ? 1 : 37) {
		saved.bytes[at] ^= 1 << at % 8;
		assert_refused(saved, refusal_at(at));
		saved.bytes[at] ^= 1 << at % 8;
	}
	free(saved.bytes);
	assert_write_ends(pair);
}

TEST(a_snapshot_that_is_cut_short_is_refused_even_with_a_right_checksum)
{
	struct saved whole;

	start_write();
	whole = host_save(&near->host);
	for (size_t size = 0; size < whole.size; size += size < 2 * VERSION_AT ? 1 : 23) {
		/* A copy of the exact size lets ASan see a read past the end. */
		struct saved part = { malloc(size ? size : 1), size };

		require(part.bytes);
		memcpy(part.bytes, whole.bytes, size);
		assert_refused(part, refusal_at(size));
		if (size >= 2 * VERSION_AT) {
			saved_seal(part);
			assert_refused(part, RNIC_SNAPSHOT_IMPOSSIBLE);
		}
		free(part.bytes);
	}
	free(whole.bytes);
}

TEST(bytes_after_the_end_are_refused)
{
	struct saved saved = host_save(&near->host);
	struct saved longer = { calloc(1, saved.size + 1), saved.size + 1 };

	require(longer.bytes);
	memcpy(longer.bytes, saved.bytes, saved.size);
	saved_seal(longer);
	assert_refused(longer, RNIC_SNAPSHOT_IMPOSSIBLE);
	free(longer.bytes);
	free(saved.bytes);
}

TEST(a_later_version_is_refused_as_such)
{
	struct saved saved = host_save(&near->host);

	assert_memory_equal(saved.bytes, "roce_nic\1\0\0\0", VERSION_AT + 4);
	saved.bytes[VERSION_AT]++;
	saved_seal(saved);
	assert_refused(saved, RNIC_SNAPSHOT_VERSION);
	free(saved.bytes);
}

TEST(a_message_goes_on_from_a_snapshot_of_the_first_version)
{
	static uint8_t bytes[SNAPSHOT_1_SIZE];
	struct saved saved = { bytes, sizeof(bytes) };
	struct pair pair = start_write();

	require(uncompress(saved.bytes, &saved.size, snapshot_1, sizeof(snapshot_1)) == Z_OK);
	rnic_card_reset(near->host.card);
	assert_int_equal(host_load(&near->host, saved), RNIC_SNAPSHOT_OK);
	assert_write_ends(pair);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(a_message_goes_on_from_its_middle),
		CASE(the_host_is_asked_for_the_saved_deadline_and_told_of_the_light),
		CASE(one_snapshot_loads_again_and_again),
		CASE(a_changed_bit_is_refused_and_the_card_goes_on),
		CASE(a_snapshot_that_is_cut_short_is_refused_even_with_a_right_checksum),
		CASE(bytes_after_the_end_are_refused),
		CASE(a_later_version_is_refused_as_such),
		CASE(a_message_goes_on_from_a_snapshot_of_the_first_version),
	};

	return cases_run("snapshot", cases, COUNT_OF(cases));
}
