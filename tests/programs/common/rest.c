// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "check.h"
#include "rest.h"

#define REST_PER_WORK	20
#define LONGEST_MS	1000

void rest(unsigned int least_ms)
{
	static _Thread_local long used_ms;
	long earlier_ms = used_ms;
	struct timespec used;

	CHECK_OK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used));
	used_ms = used.tv_sec * 1000 + used.tv_nsec / 1000000;
	usleep(1000 * MAX(least_ms, MIN(REST_PER_WORK * (used_ms - earlier_ms), LONGEST_MS)));
}
