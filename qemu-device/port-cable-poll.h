/*
 * RoCE NIC: polling a cable where that is likely to save a wake-up
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_PORT_CABLE_POLL_H
#define HW_NET_ROCE_NIC_PORT_CABLE_POLL_H

#include "port-cable.h"

bool roce_nic_cable_may_poll(RoceNicState *s);
void roce_nic_cable_doorbell(RoceNicState *s);
/* The port's notifier of a halt that follows a doorbell */
void roce_nic_cable_halted(Notifier *notifier, void *data);

/*
 * Follows roce_nic_cable_receive() in the thread, and returns the same. It
 * waits for more frames of a stream, so that one ACK covers them all.
 */
bool roce_nic_cable_coalesce(RoceNicState *s, unsigned received_before);

/*
 * Stands in for rnic_cable_notify() in a thread that has run out of work.
 * Returns true if there is work again.
 */
bool roce_nic_cable_poll(CablePort *port, uint32_t ticket);

#endif
