/*
 * RoCE NIC: a port that is one end of a shared-memory cable
 *
 * A thread of its own sleeps on the cable, since a hop through the main loop
 * would take longer than all the rest of a small message's way.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "qemu/rcu.h"
#include "qemu/timer.h"
#include "qemu/units.h"
#include "system/cpus.h"
#include "system/runstate.h"

#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "halt.h"
#include "host.h"
#include "jitter.h"
#include "port-cable-end.h"
#include "port-cable-poll.h"
#include "port-cable.h"

QEMU_BUILD_BUG_ON(NIC_MAX_FRAME > CABLE_MAX_FRAME);

/* The BQL is not fair: a thread that always has work must pause for others. */
#define BUSY_LIMIT_NS   (2 * SCALE_MS)
/* A vCPU that runs meanwhile needs it for every doorbell. */
#define SPARE_LIMIT_NS  (250 * SCALE_US)
#define BUSY_PAUSE_US   10
/* A batch has more frames if they are small, or the thread must finish it. */
#define BATCH_BYTES     (128 * KiB)
#define BATCH_STEPS     4

static struct cable *cable_of(RoceNicState *s)
{
    CablePort *port = s->port;

    return port->cable;
}

static uint8_t *port_frame_buffer(RoceNicState *s)
{
    struct cable *cable = cable_of(s);

    if (!rnic_cable_plugged(cable) || rnic_cable_must_listen(cable)) {
        return NULL;
    }
    return rnic_cable_reserve(cable);
}

static void port_send_frame(RoceNicState *s, size_t len)
{
    CablePort *port = s->port;

    port->frames_sent++;
    port->bytes_sent += len;
    rnic_cable_append(port->cable, len);
}

static void port_publish(RoceNicState *s)
{
    rnic_cable_publish(cable_of(s));
}

static void port_flush(RoceNicState *s)
{
    rnic_cable_notify(cable_of(s));
}

static void port_defer(RoceNicState *s)
{
    rnic_cable_kick(cable_of(s));
}

/* A paced line has a deadline for every frame: too many for the main loop. */
static void port_set_timer(RoceNicState *s, uint64_t deadline_ns)
{
    CablePort *port = s->port;

    port->deadline_ns = deadline_ns;
    if (!qemu_thread_is_self(&port->thread)) {
        rnic_cable_kick(port->cable);
    }
}

static int64_t time_to_deadline(CablePort *port)
{
    if (port->deadline_ns > INT64_MAX || !runstate_is_running()) {
        return CABLE_FOREVER;
    }
    return MAX((int64_t)port->deadline_ns -
               qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), 0);
}

static void port_shorten(RoceNicState *s, bool wanted)
{
    rnic_cable_shorten(cable_of(s), wanted);
}

static void port_set_dark(RoceNicState *s, bool dark)
{
    rnic_cable_set_dark(cable_of(s), dark);
}

bool roce_nic_cable_receive(RoceNicState *s)
{
    CablePort *port = s->port;
    struct cable *cable = port->cable;
    /* The model can send a pause only between batches. */
    size_t limit = rnic_cable_is_short(cable) ? CABLE_WINDOW : BATCH_BYTES;
    size_t bytes = 0, len;

    if (!rnic_cable_plugged(cable)) {
        roce_nic_set_link(s, s->link_up && !port->locked_out);
        return false;
    }
    roce_nic_set_link(s, rnic_cable_link_up(cable));
    for (unsigned i = 0; i < BATCH_STEPS * ROCE_NIC_BATCH && bytes < limit; i++) {
        const uint8_t *frame;

        if (!roce_nic_can_receive(s) ||
            !(frame = rnic_cable_peek(cable, &len))) {
            return false;
        }
        roce_nic_receive(s, frame, len);
        rnic_cable_consume(cable);
        port->pingpong.received++;
        bytes += len;
    }
    return true;
}

bool roce_nic_cable_step(RoceNicState *s)
{
    CablePort *port = s->port;
    unsigned before = port->bytes_sent;
    bool more = true;

    for (unsigned i = 0; more && i < BATCH_STEPS &&
         port->bytes_sent - before < BATCH_BYTES; i++) {
        more = roce_nic_step(s, ROCE_NIC_BATCH);
    }
    return more;
}

/* A guest that is running may need this CPU to see what has come. */
static bool thread_may_poll(RoceNicState *s)
{
    return roce_nic_cable_may_poll(s) &&
           (s->spare_cpu || all_cpu_threads_idle());
}

/* Returns true if there is more to do. Otherwise @events says what to await. */
static bool port_serve(RoceNicState *s, unsigned *events)
{
    CablePort *port = s->port;
    unsigned received = port->pingpong.received;
    bool more;

    *events = CABLE_ROOM;
    if (!runstate_is_running()) {
        return false;
    }

    roce_nic_guard(s)->engaged_in_io = true;
    more = roce_nic_cable_receive(s);
    /* This waits with the BQL held, which a guest that runs may need. */
    if (!more && roce_nic_cable_may_poll(s) && all_cpu_threads_idle()) {
        more = roce_nic_cable_coalesce(s, received);
    }
    if (roce_nic_can_receive(s) && rnic_cable_plugged(port->cable)) {
        *events |= CABLE_FRAMES;
    }

    if (!time_to_deadline(port)) {
        port->deadline_ns = NIC_NEVER;
    }
    if (s->jitter) {
        roce_nic_jitter_schedule(s->jitter);
    } else {
        more |= roce_nic_cable_step(s);
        roce_nic_signal(s);
    }
    roce_nic_guard(s)->engaged_in_io = false;
    return more;
}

/* @since is when the present run of work began, or 0. */
static void yield_if_overdue(int64_t *since, int64_t limit_ns)
{
    int64_t now = get_clock();

    if (!*since) {
        *since = now;
    } else if (now - *since > limit_ns) {
        g_usleep(BUSY_PAUSE_US);
        *since = 0;
    }
}

void roce_nic_cable_put(CablePort *port)
{
    if (!--port->users) {
        rnic_cable_close(port->cable);
        g_free(port);
    }
}

static void *port_thread(void *opaque)
{
    CablePort *port = opaque;
    int64_t busy_since = 0;

    rcu_register_thread();
    rnic_cable_shorten_slice();

    for (;;) {
        uint32_t ticket = rnic_cable_ticket(port->cable);
        int64_t timeout_ns, busy_limit_ns;
        unsigned events;
        bool more, poll;

        bql_lock();
        if (!port->device) {
            roce_nic_cable_put(port);
            bql_unlock();
            break;
        }
        busy_limit_ns = port->device->spare_cpu ? SPARE_LIMIT_NS
                                                : BUSY_LIMIT_NS;
        more = port_serve(port->device, &events);
        timeout_ns = time_to_deadline(port);
        poll = !more && port->device && thread_may_poll(port->device);
        bql_unlock();

        /* Not under the BQL: the thread that this wakes may take our CPU. */
        if (poll) {
            more = roce_nic_cable_poll(port, ticket);
        } else {
            rnic_cable_notify(port->cable);
        }

        if (more || !timeout_ns) {
            yield_if_overdue(&busy_since, busy_limit_ns);
        } else {
            busy_since = 0;
            if (!(events & CABLE_FRAMES) ||
                !rnic_cable_ask_for_frames(port->cable)) {
                rnic_cable_sleep(port->cable, ticket, events, timeout_ns);
            }
        }
    }

    rcu_unregister_thread();
    return NULL;
}

static void port_exit(RoceNicState *s)
{
    CablePort *port = s->port;

    port->device = NULL;
    roce_nic_halt_unwatch(&port->halt);
    roce_nic_cable_end_exit(port);
}

static const RoceNicPortOps cable_port_ops = {
    .frame_buffer = port_frame_buffer,
    .send_frame = port_send_frame,
    .publish = port_publish,
    .flush = port_flush,
    .doorbell = roce_nic_cable_doorbell,
    .defer = port_defer,
    .set_timer = port_set_timer,
    .shorten = port_shorten,
    .set_dark = port_set_dark,
    .exit = port_exit,
};

bool roce_nic_cable_init(RoceNicState *s, Error **errp)
{
    struct cable *cable;
    CablePort *port;
    int err;

    if (runstate_check(RUN_STATE_INMIGRATE)) {
        err = rnic_cable_open_standby(&cable, s->cable_path, s->cable_end);
    } else {
        err = rnic_cable_open(&cable, s->cable_path, s->cable_end);
    }
    if (err) {
        error_setg(errp, "cable '%s': %s", s->cable_path,
                   rnic_cable_strerror(err));
        return false;
    }

    port = g_new0(CablePort, 1);
    port->device = s;
    port->users = 1;
    port->halt.notify = roce_nic_cable_halted;
    port->deadline_ns = NIC_NEVER;
    port->cable = cable;
    s->port = port;
    s->port_ops = &cable_port_ops;

    roce_nic_cable_end_init(port);
    qemu_thread_create(&port->thread, TYPE_ROCE_NIC, port_thread, port,
                       QEMU_THREAD_DETACHED);
    return true;
}
