/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the lines that scenario.h lists. */
#ifndef HW_MODEL_SIM_SCRIPT_H
#define HW_MODEL_SIM_SCRIPT_H

#include "sim/scenario.h"

/* Fills in all but the fabric and the nodes, which exist. */
bool script_read(struct scenario *scenario, const char *script, struct plan_error *error);

#endif /* HW_MODEL_SIM_SCRIPT_H */
