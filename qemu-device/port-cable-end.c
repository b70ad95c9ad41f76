/*
 * RoCE NIC: holding a cable's end, and handing it over in a migration
 *
 * Both QEMUs of a migration have the cable open. The one whose machine runs
 * holds the end, and the other stands by, so the far end sees no change.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "migration/misc.h"
#include "qemu/error-report.h"
#include "qemu/timer.h"
#include "system/runstate.h"
#include "system/system.h"

#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "port-cable-end.h"

/* The source of a migration may let go after the destination has started. */
#define RETRY_MS        1
/* Then it is no such source, and the guest should know that it has no link. */
#define LOCKED_OUT_MS   5000
/* Ahead of the device's own handler at a start, and after it at a stop */
#define VM_STATE_PRIORITY (-1)

/* Returns how long to wait for the next attempt, or for the next probe. */
static int64_t take_end(CablePort *port, int64_t now_ms)
{
    int err = rnic_cable_take(port->cable);

    if (err && now_ms - port->running_since_ms < LOCKED_OUT_MS) {
        return RETRY_MS;
    }
    if (err && !port->locked_out) {
        warn_report("%s: cable '%s': %s", roce_nic_name(port->device),
                    port->device->cable_path, rnic_cable_strerror(err));
    }
    port->locked_out = err;
    rnic_cable_kick(port->cable);
    return CABLE_PROBE_MS;
}

/* A stopped machine probes nobody: a restored peer may have yet to start. */
static void tend_end(void *opaque)
{
    CablePort *port = opaque;
    int64_t now_ms = qemu_clock_get_ms(QEMU_CLOCK_REALTIME);
    int64_t wait_ms = CABLE_PROBE_MS;

    /* Suspend to RAM begins and ends without a notification. */
    if (!runstate_is_live(runstate_get())) {
        return;
    }
    if (!rnic_cable_plugged(port->cable)) {
        wait_ms = take_end(port, now_ms);
    }
    rnic_cable_probe(port->cable);
    timer_mod(port->end_timer, now_ms + wait_ms);
}

static void stand_by_if_migrated(CablePort *port)
{
    if (runstate_check(RUN_STATE_FINISH_MIGRATE) ||
        runstate_check(RUN_STATE_POSTMIGRATE)) {
        rnic_cable_stand_by(port->cable);
    }
}

static void vm_state_changed(void *opaque, bool running, RunState state)
{
    CablePort *port = opaque;

    if (running) {
        port->running_since_ms = qemu_clock_get_ms(QEMU_CLOCK_REALTIME);
        tend_end(port);
    } else {
        /* The file may now be copied. */
        rnic_cable_publish(port->cable);
        stand_by_if_migrated(port);
    }
}

/* A machine that was stopped before its migration reports no further stop. */
static int migration_changed(NotifierWithReturn *notifier, MigrationEvent *e,
                             Error **errp)
{
    if (e->type == MIG_EVENT_PRECOPY_DONE) {
        stand_by_if_migrated(container_of(notifier, CablePort, migration));
    }
    return 0;
}

/* QEMU does not unrealize its devices when it exits. */
static void qemu_exits(Notifier *notifier, void *data)
{
    CablePort *port = container_of(notifier, CablePort, qemu_exit);

    stand_by_if_migrated(port);
    rnic_cable_unplug(port->cable);
}

void roce_nic_cable_end_init(CablePort *port)
{
    port->qemu_exit.notify = qemu_exits;
    qemu_add_exit_notifier(&port->qemu_exit);
    migration_add_notifier(&port->migration, migration_changed);
    port->vm_state = qemu_add_vm_change_state_handler_prio(
        vm_state_changed, port, VM_STATE_PRIORITY);
    port->end_timer = timer_new_ms(QEMU_CLOCK_REALTIME, tend_end, port);
    tend_end(port);
}

void roce_nic_cable_end_exit(CablePort *port)
{
    timer_free(port->end_timer);
    qemu_del_vm_change_state_handler(port->vm_state);
    migration_remove_notifier(&port->migration);
    qemu_remove_exit_notifier(&port->qemu_exit);
    rnic_cable_unplug(port->cable);
}
