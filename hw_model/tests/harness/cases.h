/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Plain and table-driven cases for cmocka. For the stack of a failed assertion,
 * run with CMOCKA_TEST_ABORT=1 ASAN_OPTIONS=handle_abort=1.
 */
#ifndef HARNESS_CASES_H
#define HARNESS_CASES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "the tests fill little-endian fields directly");

#define US	1000ULL
#define MS	(1000 * US)

#define COUNT_OF(array)	(sizeof(array) / sizeof((array)[0]))

/* Unlike cmocka's assertions, this tells an analyser that failure does not return. */
#define require(condition)				\
	do {						\
		if (!(condition)) {			\
			fail_msg("%s", #condition);	\
			abort();			\
		}					\
	} while (0)

struct test_case {
	const char *name;
	CMUnitTestFunction run;
	const void *rows;
	size_t row_size;
	size_t row_count;
};

#define TEST(name)	static void name(void **state __attribute__((unused)))
#define CASE(fn)	{ #fn, fn, NULL, 0, 1 }
/* One case for each row, which starts with its name and arrives in *state. */
#define TABLE(fn, rows)	{ #fn, fn, rows, sizeof((rows)[0]), COUNT_OF(rows) }

/* Runs each case on a new rig, and returns the exit status. */
int cases_run(const char *group, const struct test_case *cases, size_t count);

/* A change to one field, so that a table can say how to spoil a good structure. */
struct poke {
	size_t offset;
	size_t size;
	uint64_t value;
};

#define POKE(type, field, value) \
	{ offsetof(struct type, field), sizeof(((struct type *)0)->field), value }

static inline void poke_apply(const struct poke *poke, void *object)
{
	memcpy((uint8_t *)object + poke->offset, &poke->value, poke->size);
}

/* A repeatable generator: any @state gives a good sequence. */
uint32_t seeded_below(uint64_t *state, uint32_t limit);
void seeded_fill(uint8_t *data, size_t len, uint64_t seed);

#endif /* HARNESS_CASES_H */
