// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading numbers, lists and assignments. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "switch/keys.h"

#define CHOICES_SIZE	64

bool plan_refuse(struct plan_error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	(void)vsnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);
	return false;
}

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

static bool parse_fraction(const char *text, uint32_t max, uint64_t *millionths)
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

static bool parse_value(const struct key *key, const char *text, uint32_t *value)
{
	uint64_t number = SETTING_WORD;
	bool good;

	if (key->kind == KEY_SET)
		return !strcmp(text, "none") || parse_list(text, key->max, value);

	if (key->word && !strcmp(text, key->word)) {
		good = true;
	} else if (key->choices) {
		for (number = 0; number <= key->max; number++)
			if (!strcmp(text, key->choices[number]))
				break;
		good = number <= key->max;
	} else if (key->kind == KEY_FRACTION) {
		good = parse_fraction(text, key->max, &number);
	} else {
		good = parse_number(text, key->min, key->max, &number);
	}
	*value = number;
	return good;
}

static bool refuse_value(const struct key *key, const char *text, struct plan_error *error)
{
	char allowed[CHOICES_SIZE];
	size_t used = 0;

	if (key->choices)
		for (unsigned int i = 0; i <= key->max; i++)
			used += snprintf(allowed + used, sizeof(allowed) - used, "%s%s",
					 i ? ", " : "one of ", key->choices[i]);
	else if (key->kind == KEY_SET)
		(void)snprintf(allowed, sizeof(allowed), "all, none or a list of 0 to %u",
			       key->max);
	else if (key->kind == KEY_FRACTION)
		(void)snprintf(allowed, sizeof(allowed), "0 to %u with up to 6 decimals",
			       key->max / SETTING_ONE);
	else
		(void)snprintf(allowed, sizeof(allowed), "%u to %u", key->min, key->max);

	return plan_refuse(error, "%s takes %s%s%s, not '%s'", key->name, allowed,
			   key->word ? " or " : "", key->word ? key->word : "", text);
}

bool assignment_parse(struct assignment *assignment, char *text, struct plan_error *error)
{
	char *value = text, *indexes = strsep(&value, "="), *name = strsep(&indexes, ":");
	const struct key *key = keys;

	while (key->name && strcmp(key->name, name) != 0)
		key++;
	*assignment = (struct assignment){ .key = key };
	if (!key->name)
		return plan_refuse(error, "there is no key '%s'", name);
	if (indexes && !key_is_indexed(key))
		return plan_refuse(error, "%s takes no index", name);
	if (!parse_list(indexes ? indexes : "all", key->words - 1, assignment->indexes))
		return plan_refuse(error, "%s takes indexes from 0 to %u, not '%s'", name,
				   key->words - 1, indexes);
	if (!value || !parse_value(key, value, assignment->value))
		return refuse_value(key, value ? value : "", error);
	return true;
}

void assignment_apply(const struct assignment *assignment, void *settings)
{
	const struct key *key = assignment->key;

	for (unsigned int i = 0; i < key->words; i++)
		if (set_has(assignment->indexes, i))
			key_field(key, settings)[i] =
				assignment->value[key->kind == KEY_SET ? i : 0];
}
