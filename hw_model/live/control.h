/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The control socket: one request on each connection, answered with one JSON object. */
#ifndef HW_MODEL_LIVE_CONTROL_H
#define HW_MODEL_LIVE_CONTROL_H

#include <stdio.h>

#include "switch/plan.h"

/* Writes the answer to @out, or else fills in @error and returns false. */
typedef bool control_answer_fn(void *context, const char *request, FILE *out,
			       struct plan_error *error);

struct control;

/* Calls @answer from a thread of its own. On failure, says why and returns NULL. */
struct control *control_start(const char *path, control_answer_fn *answer, void *context);
void control_stop(struct control *control);

#endif /* HW_MODEL_LIVE_CONTROL_H */
