/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stands in for a routing protocol: after a delay, all switches learn at once of a link's state. */
#ifndef HW_MODEL_SWITCH_CONVERGENCE_H
#define HW_MODEL_SWITCH_CONVERGENCE_H

#include "switch/switch.h"

/*
 * Call it after links or settings have changed, and again at the time that it
 * returns, which may be SWITCH_NEVER. @switches are all those of @plan.
 */
uint64_t convergence_run(struct plan *plan, struct eth_switch *const *switches, uint64_t now);

#endif /* HW_MODEL_SWITCH_CONVERGENCE_H */
