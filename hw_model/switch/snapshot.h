/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading a switch: its frames, timers, counters and learned addresses. */
#ifndef HW_MODEL_SWITCH_SNAPSHOT_H
#define HW_MODEL_SWITCH_SNAPSHOT_H

#include "switch/switch.h"
#include "util/marshal.h"

/*
 * Loads into a switch that has its settings, routes and links, but has never run. After a
 * failure, that is fit only to be destroyed.
 */
void switch_snapshot(struct marshal *m, struct eth_switch *sw);
void pacer_snapshot(struct marshal *m, struct pacer *pacer);

#endif /* HW_MODEL_SWITCH_SNAPSHOT_H */
