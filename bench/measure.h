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

#define ONE_WAY_SECONDS	0.5
#define ONE_WAY_SAMPLES	10000
/* Exchanges to a sample, so that reading the clock counts for little. */
#define ONE_WAY_BATCH	4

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

/*
 * Reports half of the median time of @exchange, over half a second. A fast one is sampled
 * now and then, since a burst could end before the scheduler has spread the threads.
 */
static inline void report_one_way(void (*exchange)(void *context), void *context)
{
	static double samples[ONE_WAY_SAMPLES];
	double first = seconds(), last = first;
	size_t count = 0;

	do {
		double start = last;

		for (int i = 0; i < ONE_WAY_BATCH; i++)
			exchange(context);
		last = seconds();
		if (last - first >= count * ONE_WAY_SECONDS / ONE_WAY_SAMPLES)
			samples[count++] = (last - start) / ONE_WAY_BATCH;
	} while (count < ONE_WAY_SAMPLES && last - first < ONE_WAY_SECONDS);
	qsort(samples, count, sizeof(*samples), compare_samples);
	report("one_way_us", samples[count / 2] / 2 / MICRO);
}

#endif /* BENCH_MEASURE_H */
