/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Real time, for the programs that join guests. */
#ifndef HW_MODEL_LIVE_REAL_TIME_H
#define HW_MODEL_LIVE_REAL_TIME_H

#include <time.h>

#include "util/base.h"

#define NS_PER_S	(1000 * NS_PER_MS)

static inline uint64_t real_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

#endif /* HW_MODEL_LIVE_REAL_TIME_H */
