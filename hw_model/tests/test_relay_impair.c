// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "relay/corrupt.h"
#include "relay/impair.h"

#include <cmocka.h>

#define FRAMES		10000
#define FRAME_SIZE	128
#define TRANSPORT_SIZE	24

enum format { V1, V2_IPV4, V2_IPV6, FORMATS };

/* Keeps the number at the start of each frame that it is sent. */
struct recorder {
	struct port port;
	unsigned int count;
	uint32_t numbers[2 * FRAMES];
};

static struct recorder out, other;
static struct impair impair;

static void record(struct port *port, const uint8_t *frame, size_t len)
{
	struct recorder *recorder = (struct recorder *)port;

	assert_int_equal(len, FRAME_SIZE);
	memcpy(&recorder->numbers[recorder->count++], frame, sizeof(uint32_t));
}

static const struct port_ops recorder_ops = { .send = record };

static void put16(uint8_t *at, unsigned int value)
{
	at[0] = value >> 8;
	at[1] = value;
}

/* Returns the offset of the BTH. Padding follows the packet. */
static size_t build(uint8_t *frame, enum format format, size_t tags)
{
	uint8_t *net = frame + 14 + 4 * tags;

	memset(frame, 0, FRAME_SIZE);
	for (size_t i = 0; i < tags; i++)
		put16(frame + 12 + 4 * i, 0x8100);

	if (format == V1) {
		put16(net - 2, 0x8915);
		put16(net + 4, TRANSPORT_SIZE);
		return net + 40 - frame;
	}
	if (format == V2_IPV6) {
		put16(net - 2, 0x86dd);
		put16(net + 4, 8 + TRANSPORT_SIZE);
		net[6] = 17;
		put16(net + 42, 4791);
		return net + 48 - frame;
	}
	put16(net - 2, 0x0800);
	net[0] = 0x45;
	put16(net + 2, 28 + TRANSPORT_SIZE);
	net[9] = 17;
	put16(net + 22, 4791);
	return net + 28 - frame;
}

static void pass(struct recorder *to, struct impair_rates rates, uint64_t seed,
		 unsigned int direction, bool roce)
{
	*to = (struct recorder){ .port.ops = &recorder_ops };
	impair_init(&impair, &rates, seed, direction, &to->port);
	for (uint32_t n = 0; n < FRAMES; n++) {
		uint8_t frame[FRAME_SIZE] = {};

		if (roce)
			build(frame, V2_IPV4, 0);
		memcpy(frame, &n, sizeof(n));
		impair_frame(&impair, frame, sizeof(frame));
	}
	impair_release(&impair);
	assert_int_equal(impair.counts.frames, FRAMES);
}

static void no_rates_change_nothing(void **state)
{
	pass(&out, (struct impair_rates){}, 1, 0, true);
	assert_int_equal(out.count, FRAMES);
	for (unsigned int n = 0; n < FRAMES; n++)
		assert_int_equal(out.numbers[n], n);
}

static void counts_match_the_rates_and_what_arrives(void **state)
{
	pass(&out, (struct impair_rates){ .loss = 0.1, .duplicate = 0.2 }, 1, 0, true);
	assert_in_range(impair.counts.lost, 850, 1150);
	assert_in_range(impair.counts.duplicated, 1600, 2000);
	assert_int_equal(out.count, FRAMES - impair.counts.lost + impair.counts.duplicated);
}

static void reordering_swaps_neighbours(void **state)
{
	unsigned int swaps = 0;

	pass(&out, (struct impair_rates){ .reorder = 0.1 }, 1, 0, true);
	assert_int_equal(out.count, FRAMES);
	for (unsigned int n = 0; n < FRAMES; n++) {
		if (out.numbers[n] == n)
			continue;
		assert_int_equal(out.numbers[n], n + 1);
		assert_int_equal(out.numbers[n + 1], n);
		n++;
		swaps++;
	}
	assert_int_equal(impair.counts.reordered, swaps);
	assert_in_range(swaps, 750, 1100);
}

static void seed_and_direction_decide(void **state)
{
	const struct impair_rates rates = { .loss = 0.1 };

	pass(&out, rates, 1, 0, true);
	pass(&other, rates, 1, 0, true);
	assert_memory_equal(out.numbers, other.numbers, sizeof(out.numbers));
	pass(&other, rates, 2, 0, true);
	assert_memory_not_equal(out.numbers, other.numbers, sizeof(out.numbers));
	pass(&other, rates, 1, 1, true);
	assert_memory_not_equal(out.numbers, other.numbers, sizeof(out.numbers));
}

static void corruption_passes_roce_and_drops_the_rest(void **state)
{
	const struct impair_rates rates = { .corrupt = 1 };

	pass(&out, rates, 1, 0, true);
	assert_int_equal(impair.counts.corrupted, FRAMES);
	assert_int_equal(out.count, FRAMES);
	pass(&out, rates, 1, 0, false);
	assert_int_equal(impair.counts.corrupted, FRAMES);
	assert_int_equal(out.count, 0);
}

static void check_flips(enum format format, size_t tags)
{
	uint8_t good[FRAME_SIZE], frame[FRAME_SIZE], flipped[FRAME_SIZE] = {};
	size_t bth = build(good, format, tags);

	for (uint64_t random = 0; random < 1000; random++) {
		int flips = 0;

		memcpy(frame, good, FRAME_SIZE);
		assert_true(corrupt_roce_frame(frame, FRAME_SIZE, random));
		for (size_t i = 0; i < FRAME_SIZE; i++) {
			flips += __builtin_popcount(frame[i] ^ good[i]);
			flipped[i] |= frame[i] ^ good[i];
		}
		assert_int_equal(flips, 1);
	}
	for (size_t i = 0; i < FRAME_SIZE; i++) {
		bool covered = i >= bth && i < bth + TRANSPORT_SIZE && i != bth + 4;

		assert_int_equal(flipped[i], covered ? 0xff : 0);
	}
}

static void one_bit_under_the_icrc_flips(void **state)
{
	for (enum format format = V1; format < FORMATS; format++) {
		for (size_t tags = 0; tags <= 2; tags++)
			check_flips(format, tags);
	}
}

static void short_frames_and_other_udp_are_not_roce(void **state)
{
	uint8_t frame[FRAME_SIZE];

	for (enum format format = V1; format < FORMATS; format++) {
		size_t bth = build(frame, format, 1);

		for (size_t len = 1; len < bth + TRANSPORT_SIZE; len++) {
			uint8_t *exact = malloc(len);

			if (exact) {
				memcpy(exact, frame, len);
				assert_false(corrupt_roce_frame(exact, len, 0));
			}
			assert_non_null(exact);
			free(exact);
		}
		if (format != V1) {
			put16(frame + bth - 6, 53);
			assert_false(corrupt_roce_frame(frame, FRAME_SIZE, 0));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_rates_change_nothing),
		cmocka_unit_test(counts_match_the_rates_and_what_arrives),
		cmocka_unit_test(reordering_swaps_neighbours),
		cmocka_unit_test(seed_and_direction_decide),
		cmocka_unit_test(corruption_passes_roce_and_drops_the_rest),
		cmocka_unit_test(one_bit_under_the_icrc_flips),
		cmocka_unit_test(short_frames_and_other_udp_are_not_roce),
	};

	return cmocka_run_group_tests_name("relay_impair", tests, NULL, NULL);
}
