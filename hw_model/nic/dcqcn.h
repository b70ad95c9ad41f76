/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The equations of DCQCN's reaction point. @cc is indexed by enum rnic_cc_parameter. */
#ifndef HW_MODEL_DCQCN_H
#define HW_MODEL_DCQCN_H

#include <roce_nic/dcb.h>

#include "dcb/line.h"

/* Zeroed, it has had no CNP. */
struct dcqcn {
	bool started;
	uint32_t current_kbps;
	uint32_t target_kbps;
	double alpha;		/* as of @cut_ns */

	/* All since the last cut. */
	uint64_t cut_ns;
	uint64_t period_ns;	/* when the present increase period began */
	uint64_t bytes;		/* towards the next of @byte_count */
	uint32_t timer_count;
	uint32_t byte_count;
};

static inline bool dcqcn_limits(const struct dcqcn *state, const struct line *line)
{
	return state->started && state->current_kbps < rnic_line_kbps(line);
}

double dcqcn_alpha(const struct dcqcn *state, const uint32_t *cc, const struct line *line,
		   uint64_t now);
/* Takes a CNP. */
void dcqcn_cut(struct dcqcn *state, const uint32_t *cc, const struct line *line, uint64_t now);
/* Counts the increase periods that have passed, and returns when the next one ends. */
uint64_t dcqcn_tick(struct dcqcn *state, const uint32_t *cc, const struct line *line, uint64_t now);
void dcqcn_count_bytes(struct dcqcn *state, const uint32_t *cc, const struct line *line,
		       size_t bytes);

#endif /* HW_MODEL_DCQCN_H */
