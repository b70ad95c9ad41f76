/*
 * RoCE NIC: polling a cable where that is likely to save a wake-up
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "hw/core/cpu.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "system/cpus.h"
#include "system/runstate.h"

#include "cable/cpu.h"
#include "cable/plug.h"
#include "cable/ring.h"
#include "cable/wait.h"
#include "halt.h"
#include "host.h"
#include "port-cable-poll.h"

/* How long a doorbell write waits for a reply, and if it may have to yield */
#define REPLY_NS        (25 * SCALE_US)
#define SLOW_REPLY_NS   (60 * SCALE_US)
#define PEER_TURN_US    20
/* How long the thread polls before it sleeps */
#define IDLE_NS         (50 * SCALE_US)
/* The same for a vCPU that has halted: as long as KVM polls by default */
#define HALT_NS         (200 * SCALE_US)
#define VAIN_HALTS      4
/* A peer that sends this often is ringing doorbells, and reads at each. */
#define STREAM_GAP_NS   (6 * SCALE_US)
/* It may also have a thread that sleeps, which is woken this often. */
#define STREAM_LIMIT_NS (250 * SCALE_US)
/* The frames of a stream that one ACK is to cover */
#define STREAM_FRAMES   8

bool roce_nic_cable_may_poll(RoceNicState *s)
{
    CablePort *port = s->port;

    return s->busy_poll && !s->jitter && !s->line.paced &&
           runstate_is_running() && rnic_cable_plugged(port->cable);
}

/* Returns true if there is more to do. */
static bool exchange(RoceNicState *s)
{
    CablePort *port = s->port;
    bool more = roce_nic_cable_receive(s);

    more |= roce_nic_cable_step(s);
    rnic_cable_notify(port->cable);
    return more;
}

/* The guest would only spin, and the thread would have to take its CPU. */
static bool poll_for_reply(RoceNicState *s, unsigned frames)
{
    CablePort *port = s->port;
    struct reply_wait *wait = &port->reply_wait;
    bool relayed = rnic_cable_is_relayed(port->cable);
    bool shared = !relayed && rnic_cable_far_is_here(port->cable, CABLE_RUNS);
    int64_t timeout_ns = relayed || shared ? SLOW_REPLY_NS : REPLY_NS;
    int64_t now = get_clock();
    /* After a loss, the other end may have stopped polling too. */
    int64_t deadline = now + timeout_ns * (wait->backoff.penalty ? 2 : 1);
    bool more = false;

    if (!rnic_reply_wait_allows(wait, now, shared)) {
        return false;
    }
    rnic_cable_announce(port->cable, CABLE_POLLS);
    while (!more && !roce_nic_has_raised(s) &&
           port->pingpong.received < frames) {
        if (!rnic_cable_poll(port->cable, rnic_cable_ticket(port->cable),
                             deadline)) {
            if (shared) {
                /* A yield does not reach a peer that has had its share. */
                g_usleep(PEER_TURN_US);
            } else {
                rnic_backoff_update(&wait->backoff, false);
            }
            return false;
        }
        more = exchange(s);
        /* The peer's NIC has answered, so the rest is up to its program. */
        if (port->pingpong.received) {
            deadline = MIN(deadline, get_clock() + timeout_ns / 2);
        }
    }
    wait->answered_ns = get_clock();
    return more;
}

/* A switch that polls on this CPU must learn that no more turns will come. */
static void leave_to_guest(CablePort *port)
{
    rnic_cable_announce(port->cable, CABLE_COMPUTES);
    if (!port->reply_wait.answered_ns &&
        rnic_cable_far_is_here(port->cable, CABLE_POLLS) &&
        rnic_cable_is_relayed(port->cable)) {
        sched_yield();
    }
}

/* Undoes rnic_cable_stop_asking(), and wakes the thread for what is left. */
static void leave_to_thread(CablePort *port, bool thread_sleeps, bool more)
{
    if (more || (thread_sleeps && rnic_cable_ask_for_frames(port->cable))) {
        rnic_cable_kick(port->cable);
    }
}

void roce_nic_cable_doorbell(RoceNicState *s)
{
    CablePort *port = s->port;
    unsigned sent_before = port->frames_sent, expected = 0;
    bool thread_sleeps, unread, more;

    if (!roce_nic_cable_may_poll(s)) {
        roce_nic_run(s);
        return;
    }

    roce_nic_halt_watch(&port->halt);
    /* Woken now, the thread could only wait for the BQL. */
    thread_sleeps = rnic_cable_stop_asking(port->cable);
    more = roce_nic_cable_step(s);
    unread = rnic_cable_has_frames(port->cable);
    if (port->frames_sent != sent_before) {
        /* Several vCPUs must not be made to take turns. */
        bool pipelined = unread || port->last_sender != current_cpu;

        expected = rnic_pingpong_round(&port->pingpong, pipelined);
        port->last_sender = current_cpu;
        if (port->reply_wait.answered_ns) {
            rnic_reply_wait_judge(&port->reply_wait, get_clock());
        }
        rnic_cable_notify(port->cable);
    }

    if (unread) {
        more = exchange(s);
    } else if (expected && !more && !s->spare_cpu && !roce_nic_has_raised(s)) {
        more = poll_for_reply(s, expected);
    }
    if (!more && rnic_cable_has_frames(port->cable)) {
        more = exchange(s);
    }

    if (port->frames_sent != sent_before) {
        leave_to_guest(port);
    }
    leave_to_thread(port, thread_sleeps, more);
    roce_nic_signal(s);
}

/* Whatever else wants this CPU gets it, and then the deadline ends the wait. */
static bool spin_in_halt(CablePort *port, CPUState *cpu, int64_t deadline)
{
    bool in_time;

    bql_unlock();
    while ((in_time = get_clock() < deadline) &&
           !rnic_cable_has_frames(port->cable) &&
           !qatomic_read(&cpu->exit_request)) {
        sched_yield();
    }
    bql_lock();
    return in_time;
}

/*
 * A peer that is late once has often been asleep, and would stay so if both
 * ends backed off. But a yield that lost the CPU has delayed the guest.
 */
static void judge_halt(CablePort *port, bool in_time, bool lost_cpu)
{
    port->vain_halts = in_time ? 0 : MIN(port->vain_halts + 1, VAIN_HALTS);
    if (in_time || lost_cpu || port->vain_halts == VAIN_HALTS) {
        rnic_backoff_update(&port->halt_backoff, in_time);
    }
}

/*
 * The guest has nothing to do, so this wait costs it nothing. It saves waking
 * the thread, which would then have to wake the vCPU.
 */
void roce_nic_cable_halted(Notifier *notifier, void *data)
{
    CablePort *port = container_of(notifier, CablePort, halt);
    int64_t deadline = get_clock() + HALT_NS;
    RoceNicState *s = port->device;
    bool thread_sleeps, in_time, more = false;
    CPUState *cpu = data;

    if (!roce_nic_cable_may_poll(s) || !all_cpu_threads_idle() ||
        !rnic_backoff_allows(&port->halt_backoff)) {
        return;
    }
    port->users++;
    thread_sleeps = rnic_cable_stop_asking(port->cable);
    rnic_cable_announce(port->cable, CABLE_POLLS);
    do {
        in_time = spin_in_halt(port, cpu, deadline);
        if (!port->device || !roce_nic_cable_may_poll(s)) {
            break;
        }
        roce_nic_guard(s)->engaged_in_io = true;
        more = exchange(s);
        roce_nic_signal(s);
        roce_nic_guard(s)->engaged_in_io = false;
    } while (in_time && !more && all_cpu_threads_idle() &&
             !qatomic_read(&cpu->exit_request));

    judge_halt(port, in_time, get_clock() > deadline + HALT_NS);
    rnic_cable_announce(port->cable,
                        cpu_thread_is_idle(cpu) ? 0 : CABLE_COMPUTES);
    leave_to_thread(port, thread_sleeps, more);
    roce_nic_cable_put(port);
}

bool roce_nic_cable_coalesce(RoceNicState *s, unsigned received_before)
{
    CablePort *port = s->port;
    bool more = false, coming = true;

    /* On a short cable, the model must get to send a pause. */
    if (port->pingpong.received == received_before || roce_nic_has_raised(s) ||
        rnic_cable_is_short(port->cable) ||
        !rnic_backoff_allows(&port->coalesce_backoff)) {
        return false;
    }
    while (coming && !roce_nic_has_raised(s) &&
           port->pingpong.received - received_before < STREAM_FRAMES) {
        unsigned received = port->pingpong.received;

        rnic_cable_poll(port->cable, rnic_cable_ticket(port->cable),
                        get_clock() + STREAM_GAP_NS);
        more = roce_nic_cable_receive(s);
        coming = port->pingpong.received != received;
    }
    rnic_backoff_update(&port->coalesce_backoff, coming);
    return more;
}

bool roce_nic_cable_poll(CablePort *port, uint32_t ticket)
{
    int64_t now = get_clock();
    bool found;

    /* A relay has no doorbells, and soon waits for room. */
    if (!rnic_cable_is_relayed(port->cable) &&
        now - port->notified_ns < STREAM_LIMIT_NS &&
        rnic_backoff_allows(&port->notify_backoff)) {
        found = rnic_cable_poll(port->cable, ticket, now + STREAM_GAP_NS);
        rnic_backoff_update(&port->notify_backoff, found);
        if (found) {
            return true;
        }
    }

    port->notified_ns = now;
    rnic_cable_notify(port->cable);
    if (!rnic_backoff_allows(&port->idle_backoff)) {
        return false;
    }
    rnic_cable_announce(port->cable, CABLE_POLLS);
    found = rnic_cable_poll(port->cable, ticket, now + IDLE_NS);
    rnic_backoff_update(&port->idle_backoff, found);
    return found;
}
