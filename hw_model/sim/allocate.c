// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The linker sends all of roce-sim's allocations through here. A NIC outlives one
 * that fails, as it must for a guest, and a run would then show the host's state.
 */
#include "sim/fatal.h"

#define WRAP(type, name, parameters, ...)				\
	type *__real_##name parameters;					\
	type *__wrap_##name parameters					\
	{								\
		return must_have(__real_##name(__VA_ARGS__));		\
	}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
WRAP(void, malloc, (size_t size), size)
WRAP(void, calloc, (size_t count, size_t size), count, size)
WRAP(void, realloc, (void *old, size_t size), old, size)
WRAP(void, reallocarray, (void *old, size_t count, size_t size), old, count, size)
WRAP(char, strdup, (const char *text), text)
/* NOLINTEND(bugprone-macro-parentheses) */
