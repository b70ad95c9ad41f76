/*
 * RoCE NIC: a port on a shared-memory cable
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
 * The last of its users frees this. An unplug cannot wait for them, because the
 * unplug holds the BQL that they may be waiting for.
 */
typedef struct CablePort {
    QemuThread thread;
    struct cable *cable;
    QEMUTimer *end_timer;
    VMChangeStateEntry *vm_state;
    NotifierWithReturn migration;
    Notifier qemu_exit;
    Notifier halt;

    /* The BQL guards these. */
    RoceNicState *device;       /* NULL once it is gone */
    unsigned users;             /* the thread, and vCPUs that poll */
    uint64_t deadline_ns;       /* of a paced model, on the virtual clock */
    int64_t running_since_ms;
    bool locked_out;            /* another has kept the end for too long */
    unsigned frames_sent;
    unsigned bytes_sent;
    CPUState *last_sender;      /* only compared */
    struct pingpong pingpong;
    struct reply_wait reply_wait;
    struct poll_backoff halt_backoff;
    unsigned vain_halts;        /* in a row */

    /* Only the thread uses these. */
    struct poll_backoff coalesce_backoff;
    struct poll_backoff idle_backoff;
    struct poll_backoff notify_backoff;
    int64_t notified_ns;
} CablePort;

bool roce_nic_cable_init(RoceNicState *s, Error **errp);

void roce_nic_cable_put(CablePort *port);

/* Feeds the model a batch of frames. Returns true if the batch was full. */
bool roce_nic_cable_receive(RoceNicState *s);
/* Lets it send a batch. Returns true if it has more to do. */
bool roce_nic_cable_step(RoceNicState *s);

#endif
