/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks that end the program with a line that says where and why. */
#ifndef CHECK_H
#define CHECK_H

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false (errno: %m)", #condition))

#define CHECK_EQ(actual, expected) \
	check_equal(__FILE__, __LINE__, #actual, (long long)(actual), (long long)(expected))

/* For the calls that return 0 or an errno. */
#define CHECK_OK(call) CHECK_EQ(call, 0)

_Noreturn void fail_at(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void check_equal(const char *file, int line, const char *what, long long actual,
		 long long expected);

/* Zeroed memory. */
void *allocate(size_t count, size_t size);
unsigned long parse_number(const char *text);

#endif /* CHECK_H */
