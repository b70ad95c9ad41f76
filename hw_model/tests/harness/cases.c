// SPDX-License-Identifier: GPL-2.0-or-later
/* Expands tables into cmocka tests, and makes their data. */
#include <stdio.h>

#include "cases.h"
#include "rig.h"

#define NAME_SIZE	128

int cases_run(const char *group, const struct test_case *cases, size_t count)
{
	struct CMUnitTest *tests;
	char (*names)[NAME_SIZE];
	size_t total = 0, n = 0;
	int failed;

	for (size_t i = 0; i < count; i++)
		total += cases[i].row_count;
	require(total);
	tests = calloc(total, sizeof(*tests));
	names = calloc(total, sizeof(*names));
	require(tests && names);

	for (const struct test_case *c = cases; c < cases + count; c++) {
		for (size_t i = 0; i < c->row_count; i++, n++) {
			tests[n] = (struct CMUnitTest){
				c->name, c->run, rig_start, rig_stop, NULL
			};
			if (!c->rows)
				continue;
			tests[n].initial_state = (char *)c->rows + i * c->row_size;
			(void)snprintf(names[n], NAME_SIZE, "%s: %s", c->name,
				       *(const char **)tests[n].initial_state);
			tests[n].name = names[n];
		}
	}
	failed = _cmocka_run_group_tests(group, tests, total, NULL, NULL);
	free(names);
	free(tests);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static uint64_t seeded_next(uint64_t *state)
{
	uint64_t mixed;

	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	mixed = (*state ^ *state >> 32) * 0x9e3779b97f4a7c15ULL;
	return mixed ^ mixed >> 29;
}

uint32_t seeded_below(uint64_t *state, uint32_t limit)
{
	return (uint32_t)(seeded_next(state) % limit);
}

void seeded_fill(uint8_t *data, size_t len, uint64_t seed)
{
	for (size_t i = 0; i < len; i += sizeof(uint64_t)) {
		uint64_t word = seeded_next(&seed);

		memcpy(data + i, &word, len - i < sizeof(word) ? len - i : sizeof(word));
	}
}
