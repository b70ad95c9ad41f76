/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long frames and pauses take on a plan's links. */
#ifndef HW_MODEL_SWITCH_TIMING_H
#define HW_MODEL_SWITCH_TIMING_H

#include "switch/plan.h"

/*
 * From a frame's last bit leaving the peer until the switch has it: the cable,
 * and the switch's forwarding. It is without the time scale.
 */
uint64_t plan_ingress_ns(const struct plan *plan, struct plan_place place);
/* What the cable alone holds, both ways. */
uint32_t plan_cable_bytes(const struct plan *plan, struct plan_place place);
/* The lines of a port, and of the host that is plugged into it. They have no slack. */
struct line plan_line(const struct plan *plan, struct plan_place place);
struct line plan_host_line(const struct plan *plan, struct plan_place place);

#endif /* HW_MODEL_SWITCH_TIMING_H */
