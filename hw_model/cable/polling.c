// SPDX-License-Identifier: GPL-2.0-or-later
#include "cable/polling.h"
#include "util/base.h"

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
		bet->penalty /= 2;
		return;
	}
	bet->rest = bet->penalty;
	bet->penalty = min_u32(2 * bet->penalty + 1, BET_LONGEST_REST);
}

unsigned int rhythm_turn(struct rhythm *rhythm, bool unread)
{
	bool alike = !unread && rhythm->heard == rhythm->usual;

	rhythm->streak = alike ? rhythm->streak + 1 : 0;
	rhythm->usual = rhythm->heard;
	rhythm->heard = 0;
	return rhythm->streak >= RHYTHM_STREAK && rhythm->streak % RHYTHM_PROBE ? rhythm->usual : 0;
}
