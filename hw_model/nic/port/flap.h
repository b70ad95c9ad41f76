/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A fault that cuts the cable and mends it, by a timer. */
#ifndef HW_MODEL_NIC_PORT_FLAP_H
#define HW_MODEL_NIC_PORT_FLAP_H

#include "nic/base/fault.h"
#include "nic/base/snapshot.h"

struct rnic_port;

struct nic_flap {
	struct flap_fault left;		/* its count includes a flap that has begun */
	struct nic_timer timer;		/* runs until the last one ends */
};

void rnic_flap_init(struct nic_flap *flap);
bool rnic_flap_valid(const struct flap_fault *fault);
/* rnic_phy_update() follows both. */
void rnic_flap_start(struct rnic_port *port, const struct flap_fault *fault);
/* Leaves the cable @cut or not, for good. */
void rnic_flap_end(struct rnic_port *port, bool cut);
/* How long it is until the cable is next cut or mended; 0 without a flap. */
uint64_t rnic_flap_next_ns(const struct rnic_port *port);
void rnic_flap_snapshot(struct nic_snapshot *s, struct rnic_port *port);

#endif /* HW_MODEL_NIC_PORT_FLAP_H */
