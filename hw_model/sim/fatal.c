// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim/fatal.h"

void fatal(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	(void)fputs("roce-sim: ", stderr);
	(void)vfprintf(stderr, format, args);
	(void)fputc('\n', stderr);
	va_end(args);
	exit(EXIT_FAILURE);
}

void out_of_memory(void)
{
	(void)fputs("roce-sim: out of memory\n", stderr);
	exit(EXIT_NO_MEMORY);
}

void *must_have(void *allocated)
{
	if (!allocated)
		out_of_memory();
	return allocated;
}

void *must_allocate(size_t count, size_t size)
{
	return must_have(calloc(count ? count : 1, size));
}
