// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "switch/values.h"

/* Moves @text past the digits. False if there are none, or they make more than @max. */
static bool take_digits(const char **text, uint64_t max, uint64_t *number)
{
	const char *start = *text;

	for (*number = 0; isdigit((unsigned char)**text); ++*text)
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, **text - '0', number))
			return false;
	return *text != start && *number <= max;
}

static bool take_sign(const char **text, char sign)
{
	if (**text != sign)
		return false;
	++*text;
	return true;
}

bool parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number)
{
	return take_digits(&text, max, number) && !*text && *number >= min;
}

bool parse_fraction(const char *text, uint32_t max, uint64_t *millionths)
{
	if (!take_digits(&text, max / SETTING_ONE, millionths))
		return false;
	*millionths *= SETTING_ONE;
	if (take_sign(&text, '.'))
		for (uint32_t unit = SETTING_ONE / 10; unit && isdigit((unsigned char)*text);
		     unit /= 10)
			*millionths += unit * (*text++ - '0');
	return !*text && *millionths <= max;
}

static void add_range(uint32_t *set, unsigned int first, unsigned int last)
{
	for (unsigned int member = first; member <= last; member++)
		set[member / 32] |= BIT(member % 32);
}

bool parse_list(const char *text, unsigned int max, uint32_t *set)
{
	memset(set, 0, SET_WORDS * sizeof(*set));
	if (!strcmp(text, "*") || !strcmp(text, "all")) {
		add_range(set, 0, max);
		return true;
	}
	do {
		uint64_t first, last;

		if (!take_digits(&text, max, &first))
			return false;
		last = first;
		if (take_sign(&text, '-') && (!take_digits(&text, max, &last) || last < first))
			return false;
		add_range(set, first, last);
	} while (take_sign(&text, ','));
	return !*text;
}
