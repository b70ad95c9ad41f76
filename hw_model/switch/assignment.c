// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "switch/assignment.h"

#define CHOICES_SIZE	64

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
