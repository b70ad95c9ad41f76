/*
 * RoCE NIC: random delays
 *
 * Work done inside the doorbell write hides races that hardware has. Here a
 * write, a received frame, the work and its interrupt each take a while, and
 * writes and frames keep their order.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "qemu/timer.h"
#include "system/runstate.h"

#include "cable/cable.h"
#include "jitter.h"

#define MAX_WRITES      64
#define MAX_FRAMES      64

/* Most delays are short; one in LONG_DELAY_ODDS lets a slow guest get ahead. */
#define SHORT_DELAY_NS  (50 * SCALE_US)
#define LONG_DELAY_NS   (1 * SCALE_MS)
#define LONG_DELAY_ODDS 16

struct RoceNicJitter {
    RoceNicState *device;
    GRand *rand;
    QEMUTimer *work_timer;
    QEMUTimer *interrupt_timer;
    GQueue writes;  /* of RoceNicWrite */
    GQueue frames;  /* of GBytes */
    size_t frame_bytes;
};

static unsigned random_count(RoceNicJitter *j, unsigned max)
{
    return g_rand_int_range(j->rand, 1, max + 1);
}

static void start_timer(RoceNicJitter *j, QEMUTimer *timer)
{
    unsigned limit;

    if (timer_pending(timer)) {
        return;
    }
    limit = random_count(j, LONG_DELAY_ODDS) == 1 ? LONG_DELAY_NS
                                                  : SHORT_DELAY_NS;
    timer_mod(timer,
              qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + random_count(j, limit));
}

void roce_nic_jitter_schedule(RoceNicJitter *j)
{
    start_timer(j, j->work_timer);
}

static void apply_writes(RoceNicJitter *j, unsigned count)
{
    while (count-- && j->writes.length) {
        g_autofree RoceNicWrite *write = g_queue_pop_head(&j->writes);

        roce_nic_apply_write(write);
    }
}

void roce_nic_jitter_post_write(RoceNicJitter *j, const RoceNicWrite *write)
{
    if (j->writes.length == MAX_WRITES) {
        apply_writes(j, 1);
    }
    g_queue_push_tail(&j->writes, g_memdup2(write, sizeof(*write)));
}

/* The run that follows these writes was scheduled when they were posted. */
void roce_nic_jitter_flush_writes(RoceNicJitter *j)
{
    apply_writes(j, MAX_WRITES);
}

bool roce_nic_jitter_has_room(RoceNicJitter *j)
{
    /* What is held here comes on top of the cable, out of the headroom. */
    return j->frames.length < MAX_FRAMES && j->frame_bytes < CABLE_WINDOW;
}

void roce_nic_jitter_hold_frame(RoceNicJitter *j, const uint8_t *frame,
                                size_t len)
{
    g_queue_push_tail(&j->frames, g_bytes_new(frame, len));
    j->frame_bytes += len;
}

static void deliver_frames(RoceNicJitter *j, unsigned count)
{
    RoceNicState *s = j->device;

    if (!roce_nic_jitter_has_room(j)) {
        s->port_ops->defer(s);
    }
    while (count-- && j->frames.length) {
        g_autoptr(GBytes) frame = g_queue_pop_head(&j->frames);

        j->frame_bytes -= g_bytes_get_size(frame);
        rnic_port_receive(rnic_card_port(s->model),
                          g_bytes_get_data(frame, NULL),
                          g_bytes_get_size(frame));
    }
}

void roce_nic_jitter_drain(RoceNicJitter *j)
{
    apply_writes(j, j->writes.length);
    deliver_frames(j, j->frames.length);
}

static void work_due(void *opaque)
{
    RoceNicJitter *j = opaque;
    RoceNicState *s = j->device;
    bool more;

    if (!runstate_is_running()) {
        return;
    }

    roce_nic_guard(s)->engaged_in_io = true;
    apply_writes(j, random_count(j, MAX_WRITES));
    deliver_frames(j, random_count(j, MAX_FRAMES));
    more = roce_nic_step(s, random_count(j, ROCE_NIC_BATCH));
    if (s->port_ops->flush) {
        s->port_ops->flush(s);
    }
    roce_nic_guard(s)->engaged_in_io = false;

    if (roce_nic_has_raised(s)) {
        start_timer(j, j->interrupt_timer);
    }
    if (more || j->writes.length || j->frames.length) {
        start_timer(j, j->work_timer);
    }
}

static void interrupt_due(void *opaque)
{
    RoceNicState *s = opaque;

    roce_nic_guard(s)->engaged_in_io = true;
    roce_nic_signal(s);
    roce_nic_guard(s)->engaged_in_io = false;
}

RoceNicJitter *roce_nic_jitter_new(RoceNicState *s)
{
    /* With the address in it, one seed does not make two NICs act alike. */
    const guint32 seed[] = {
        s->seed, s->seed >> 32, ldl_be_p(s->conf.macaddr.a + 2),
    };
    RoceNicJitter *j = g_new0(RoceNicJitter, 1);

    j->device = s;
    j->rand = g_rand_new_with_seed_array(seed, ARRAY_SIZE(seed));
    j->work_timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, work_due, j);
    j->interrupt_timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, interrupt_due, s);
    return j;
}

void roce_nic_jitter_reset(RoceNicJitter *j)
{
    g_queue_clear_full(&j->writes, g_free);
    g_queue_clear_full(&j->frames, (GDestroyNotify)g_bytes_unref);
    j->frame_bytes = 0;
}

void roce_nic_jitter_free(RoceNicJitter *j)
{
    roce_nic_jitter_reset(j);
    timer_free(j->interrupt_timer);
    timer_free(j->work_timer);
    g_rand_free(j->rand);
    g_free(j);
}
