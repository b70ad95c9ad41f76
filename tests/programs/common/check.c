// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"

void fail_at(const char *file, int line, const char *format, ...)
{
	int saved = errno;
	va_list args;

	fprintf(stderr, "%s:%d: ", file, line);
	errno = saved;
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	exit(EXIT_FAILURE);
}

void check_equal(const char *file, int line, const char *what, long long actual,
		 long long expected)
{
	if (actual != expected)
		fail_at(file, line, "%s is %lld, not %lld", what, actual, expected);
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size);

	CHECK(memory);
	return memory;
}

unsigned long parse_number(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 0);

	if (end == text || *end)
		FAIL("'%s' is not a number", text);
	return value;
}
