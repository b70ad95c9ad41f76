// SPDX-License-Identifier: GPL-2.0-or-later
#include "cable/polling.h"
#include "util/base.h"

/* Each win forgives this part of the penalty. */
#define FORGIVEN_PART	8

bool bet_place(struct bet *bet)
{
	if (!bet->rest)
		return true;
	bet->rest--;
	return false;
}

/* A lone loss costs nothing, since each of a guest's timer interrupts causes one. */
void bet_settle(struct bet *bet, bool won)
{
	if (won) {
		bet->penalty -= (bet->penalty + FORGIVEN_PART - 1) / FORGIVEN_PART;
		return;
	}
	bet->rest = bet->penalty;
	bet->penalty = min_u32(2 * bet->penalty + 2, BET_LONGEST_REST);
}

unsigned int rhythm_turn(struct rhythm *rhythm, bool hurried)
{
	bool alike = !hurried && rhythm->heard == rhythm->usual;

	rhythm->streak = alike ? rhythm->streak + 1 : 0;
	rhythm->usual = rhythm->heard;
	rhythm->heard = 0;
	if (rhythm->streak < RHYTHM_STREAK || rhythm->streak % RHYTHM_PROBE == RHYTHM_FIRST_PROBE)
		return 0;
	return rhythm->usual;
}
