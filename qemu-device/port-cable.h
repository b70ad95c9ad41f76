/*
 * RoCE NIC: the state of a port on a shared-memory cable
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_PORT_CABLE_H
#define HW_NET_ROCE_NIC_PORT_CABLE_H

#include "qemu/notify.h"
#include "qemu/thread.h"

#include "cable/cable.h"
#include "cable/polling.h"
#include "roce-nic.h"

/*
 * The thread owns and frees this. An unplug cannot wait for it, because the
 * unplug holds the BQL that the thread may be waiting for.
 */
typedef struct CablePort {
    QemuThread thread;
    struct cable *cable;
    QEMUTimer *probe_timer;
    Notifier qemu_exit;

    /* The BQL guards these. */
    RoceNicState *device;       /* NULL once it is gone */
    uint64_t deadline_ns;       /* of a paced model, on the virtual clock */
    unsigned frames_sent;
    CPUState *last_sender;      /* only compared */
    struct pingpong pingpong;
    struct poll_backoff answer_comes;

    /* Only the thread uses these. */
    struct poll_backoff stream_goes_on;
    struct poll_backoff frame_comes;
    struct poll_backoff peer_reads;
    int64_t notified_ns;
} CablePort;

/* port-cable.c. Returns true if it stopped for the size of the batch. */
bool roce_nic_cable_receive(RoceNicState *s);

/* port-cable-poll.c */
bool roce_nic_cable_may_poll(RoceNicState *s);
void roce_nic_cable_doorbell(RoceNicState *s);

/* Follows roce_nic_cable_receive() in the thread, and returns the same. */
bool roce_nic_cable_gather(RoceNicState *s, unsigned heard_before);

/*
 * Stands in for rnic_cable_notify() in a thread that has run out of work.
 * Returns true if there is work again.
 */
bool roce_nic_cable_poll(CablePort *port, uint32_t ticket);

#endif
