/*
 * RoCE NIC: the moment at which an emulated CPU has halted
 *
 * QEMU has no notifier for it, but it waits for a condition through a pointer,
 * which this takes unless the lock profiler has it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/core/cpu.h"
#include "qemu/thread.h"
#include "system/tcg.h"

#include "halt.h"

/* The BQL guards this. */
static Notifier *watcher;

static void wait_or_notify(QemuCond *cond, QemuMutex *mutex, const char *file,
                           int line)
{
    if (current_cpu && cond == current_cpu->halt_cond && watcher) {
        Notifier *notifier = g_steal_pointer(&watcher);

        /* The caller takes this for a spurious wake-up, and looks again. */
        notifier->notify(notifier, current_cpu);
    } else {
        qemu_cond_wait_impl(cond, mutex, file, line);
    }
}

void roce_nic_halt_watch(Notifier *notifier)
{
    if (tcg_enabled() &&
        qatomic_read(&qemu_cond_wait_func) == qemu_cond_wait_impl) {
        qatomic_set(&qemu_cond_wait_func, wait_or_notify);
    }
    watcher = notifier;
}

void roce_nic_halt_unwatch(Notifier *notifier)
{
    if (watcher == notifier) {
        watcher = NULL;
    }
}
