/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading what changes in the plan of a running fabric. */
#ifndef HW_MODEL_SWITCH_PLAN_SNAPSHOT_H
#define HW_MODEL_SWITCH_PLAN_SNAPSHOT_H

#include "switch/plan.h"
#include "util/marshal.h"

/* Loads into a plan of the same text. Its switches must then be configured and rerouted. */
void plan_snapshot(struct marshal *m, struct plan *plan);

#endif /* HW_MODEL_SWITCH_PLAN_SNAPSHOT_H */
