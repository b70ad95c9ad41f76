/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fabric's settings and counters as JSON. */
#ifndef HW_MODEL_LIVE_SHOW_H
#define HW_MODEL_LIVE_SHOW_H

#include <stdio.h>

#include "fabric/fabric.h"

void show_fabric(FILE *out, const struct fabric *fabric);
void show_error(FILE *out, const struct plan_error *error);

#endif /* HW_MODEL_LIVE_SHOW_H */
