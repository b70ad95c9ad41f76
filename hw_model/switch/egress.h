/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sending: pauses first, then LACP and LLDP, then the queues as ETS orders them. */
#ifndef HW_MODEL_SWITCH_EGRESS_H
#define HW_MODEL_SWITCH_EGRESS_H

#include "switch/state.h"

/* Each returns when to call it again, or SWITCH_NEVER. The second sends only a pause. */
uint64_t egress_run(struct eth_switch *sw);
uint64_t egress_refresh_pause(struct eth_switch *sw, struct switch_port *port);

#endif /* HW_MODEL_SWITCH_EGRESS_H */
