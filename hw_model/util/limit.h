/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HW_MODEL_LIMIT_H
#define HW_MODEL_LIMIT_H

#include <sys/resource.h>

#include "util/base.h"

/* Makes the process's allocations fail past @bytes, or past a lower limit that it has already. */
static inline bool limit_memory(uint64_t bytes)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_DATA, &limit))
		return false;
	limit.rlim_cur = min_u64(limit.rlim_cur, bytes);
	return !setrlimit(RLIMIT_DATA, &limit);
}

#endif /* HW_MODEL_LIMIT_H */
