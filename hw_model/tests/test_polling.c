// SPDX-License-Identifier: GPL-2.0-or-later
/* When a cable is polled. */
#include "cable/polling.h"
#include "harness/cases.h"

static unsigned int chances_let_pass(struct bet *bet)
{
	unsigned int count = 0;

	while (!bet_place(bet))
		count++;
	return count;
}

TEST(a_losing_bet_is_placed_ever_more_seldom)
{
	struct bet bet = {};

	for (unsigned int rest = 0; rest <= BET_LONGEST_REST; rest = 2 * rest + 2) {
		bet_settle(&bet, false);
		assert_int_equal(chances_let_pass(&bet), rest);
	}
	bet_settle(&bet, false);
	assert_int_equal(chances_let_pass(&bet), BET_LONGEST_REST);
}

TEST(a_winning_bet_is_always_placed_and_soon_forgiven)
{
	struct bet bet = { .penalty = BET_LONGEST_REST };

	for (unsigned int i = 0; i < 50; i++) {
		bet_settle(&bet, true);
		assert_int_equal(chances_let_pass(&bet), 0);
	}
	bet_settle(&bet, false);
	assert_int_equal(chances_let_pass(&bet), 0);
}

TEST(a_bet_that_loses_every_other_time_is_given_up)
{
	struct bet bet = {};

	for (unsigned int i = 0; i < 50; i++)
		bet_settle(&bet, i % 2 == 0);
	assert_true(chances_let_pass(&bet) > BET_LONGEST_REST / 2);
}

static unsigned int turn_after(struct rhythm *rhythm, unsigned int frames)
{
	rhythm->heard += frames;
	return rhythm_turn(rhythm, false);
}

static void learn(struct rhythm *rhythm, unsigned int frames)
{
	for (unsigned int i = 0; i < RHYTHM_STREAK; i++)
		assert_int_equal(turn_after(rhythm, frames), 0);
	assert_int_equal(turn_after(rhythm, frames), frames);
}

TEST(a_ping_pong_is_learnt_and_learnt_again_when_it_changes)
{
	struct rhythm rhythm = {};

	learn(&rhythm, 2);
	learn(&rhythm, 1);
}

TEST(a_guest_that_streams_is_never_made_to_wait)
{
	struct rhythm rhythm = {};

	for (unsigned int i = 0; i < 100; i++)
		assert_int_equal(turn_after(&rhythm, i % 3 == 0), 0);
	for (unsigned int i = 0; i < 100; i++) {
		rhythm.heard = 1;
		assert_int_equal(rhythm_turn(&rhythm, true), 0);
	}
}

TEST(a_waiting_guest_gets_a_chance_to_stream)
{
	struct rhythm rhythm = {};
	unsigned int free_turns = 0;

	learn(&rhythm, 1);
	for (unsigned int i = 0; i < 2 * RHYTHM_PROBE; i++)
		free_turns += !turn_after(&rhythm, 1);
	assert_int_equal(free_turns, 2);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(a_losing_bet_is_placed_ever_more_seldom),
		CASE(a_winning_bet_is_always_placed_and_soon_forgiven),
		CASE(a_bet_that_loses_every_other_time_is_given_up),
		CASE(a_ping_pong_is_learnt_and_learnt_again_when_it_changes),
		CASE(a_guest_that_streams_is_never_made_to_wait),
		CASE(a_waiting_guest_gets_a_chance_to_stream),
	};

	return cases_run("polling", cases, COUNT_OF(cases));
}
