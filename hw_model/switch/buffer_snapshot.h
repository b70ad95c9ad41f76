/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saving and loading the frames in a switch's buffer, and its accounts. */
#ifndef HW_MODEL_SWITCH_BUFFER_SNAPSHOT_H
#define HW_MODEL_SWITCH_BUFFER_SNAPSHOT_H

#include "switch/state.h"
#include "util/marshal.h"

void buffer_snapshot(struct marshal *m, struct eth_switch *sw);

#endif /* HW_MODEL_SWITCH_BUFFER_SNAPSHOT_H */
