/* SPDX-License-Identifier: GPL-2.0-only */
/* What the benchmark's programs share. Each prints its figures as lines of "name value". */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* callgrind finds such a function by its name, so it must stay one function. */
#define KEEP_WHOLE	__attribute__((noipa))

#define MICRO		1e-6
#define MIB		(1024.0 * 1024)

static inline double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec * 1e-9;
}

static inline void report(const char *name, double value)
{
	printf("%s %.9g\n", name, value);
}

static inline int compare_samples(const void *first, const void *second)
{
	double a = *(const double *)first, b = *(const double *)second;

	return (a > b) - (a < b);
}

/* Calls @exchange for a second, and reports half of the median time that it takes. */
static inline void report_one_way(void (*exchange)(void *context), void *context)
{
	static double samples[20000];
	double last = seconds(), end = last + 1;
	size_t count = 0;

	do {
		double start = last;

		exchange(context);
		last = seconds();
		samples[count++] = last - start;
	} while (count < sizeof(samples) / sizeof(*samples) && last < end);
	qsort(samples, count, sizeof(*samples), compare_samples);
	report("one_way_us", samples[count / 2] / 2 / MICRO);
}

#endif /* BENCH_MEASURE_H */
