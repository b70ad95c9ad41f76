// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/buffer.h"
#include "switch/drop.h"
#include "switch/pfc.h"

void pfc_receive(struct eth_switch *sw, struct switch_port *port, const uint8_t *frame, size_t len)
{
	struct pause_frame pause;

	if (!rnic_pause_parse(&pause, frame, len)) {
		switch_drop(sw, port, INGRESS, 0, SWITCH_DROP_MALFORMED,
			    "a control frame of %zu bytes that is no pause", len);
		return;
	}
	sw->priorities_used |= pause.priorities;
	for_each_priority(priority, port->up ? pause.priorities : 0) {
		struct port_priority *prio = priority_at(sw, port, priority);
		uint16_t quanta = pause.quanta[priority];

		if (pause.link_wide || !port_has_pfc(port, priority)) {
			prio->counters.rx_pauses_ignored += !!quanta;
			continue;
		}
		if (quanta) {
			prio->counters.rx_pauses++;
			prio->last_pause_ns = sw->now;
		}
		if (!(port->storming & BIT(priority))) {
			rnic_pause_clock_obey(&prio->stopped, &port->line, sw->now, quanta);
			port->pausing |= BIT(priority);
		}
	}
	port_wake(sw, port);
}

size_t pfc_build(struct eth_switch *sw, struct switch_port *port)
{
	struct pause_frame pause = rnic_pause_sender_take(&port->pauses, &port->line, sw->now);

	for_each_priority(priority, pause.priorities) {
		struct port_priority *prio = priority_at(sw, port, priority);

		rnic_pause_clock_set(&prio->peer_stopped, &port->line, sw->now,
				     pause.quanta[priority]);
		prio->counters.tx_pauses += !!pause.quanta[priority];
	}
	rnic_pause_build(sw->scratch, port->mac, &pause);
	return ETHER_MIN_FRAME;
}

static void resume(struct eth_switch *sw, struct switch_port *port, unsigned int priority)
{
	rnic_pause_clock_set(&priority_at(sw, port, priority)->stopped, &port->line, sw->now, 0);
	port->pausing &= ~BIT(priority);
	port->stopped &= ~BIT(priority);
}

void pfc_prolong(struct eth_switch *sw, struct switch_port *port, uint64_t ns)
{
	for_each_priority(priority, port->pausing)
		if (!rnic_pause_clock_over(&priority_at(sw, port, priority)->stopped, sw->now))
			priority_at(sw, port, priority)->stopped.until_ns += ns;
}

void pfc_configure(struct eth_switch *sw, struct switch_port *port)
{
	uint8_t obeyed = port->up ? port->settings->pfc : 0;

	for_each_priority(priority, port->pausing & ~obeyed)
		resume(sw, port, priority);
	port->storming &= port->settings->watchdog == WATCHDOG_OFF ? 0 : obeyed;

	port->pauses.wanted &= port->settings->pfc;
	for_each_priority(priority, port->pauses.wanted)
		buffer_check_xon(sw, port, priority);
	if (port->up)
		return;
	for_each_priority(priority, port->pauses.told)
		rnic_pause_clock_set(&priority_at(sw, port, priority)->peer_stopped, &port->line,
				     sw->now, 0);
	port->pauses.told = 0;
}

/*
 * A guest hangs in real time, so the watchdog keeps that. But the time scale must not
 * make a storm of one pause, nor end one during the wait for its renewal.
 */
static uint64_t watchdog_ns(const struct line *line, uint32_t us)
{
	return max_u64(us * NS_PER_US,
		       min_u64(rnic_line_scaled_ns(line, us), rnic_pause_longest_ns(line)));
}

static uint64_t watch_pause(struct eth_switch *sw, struct switch_port *port, unsigned int priority)
{
	struct port_priority *prio = priority_at(sw, port, priority);
	uint64_t storm_ns = prio->stopped.since_ns +
			    watchdog_ns(&port->line, port->settings->watchdog_detect_us);

	if (rnic_pause_clock_over(&prio->stopped, sw->now)) {
		resume(sw, port, priority);
		return SWITCH_NEVER;
	}
	if (sw->now < prio->stopped.since_ns) {
		port->stopped &= ~BIT(priority);
		return prio->stopped.since_ns;
	}
	port->stopped |= BIT(priority);
	if (port->settings->watchdog == WATCHDOG_OFF)
		return prio->stopped.until_ns;
	if (sw->now < storm_ns)
		return min_u64(storm_ns, prio->stopped.until_ns);

	prio->counters.watchdog_storms++;
	prio->last_pause_ns = sw->now;
	port->storming |= BIT(priority);
	resume(sw, port, priority);
	if (port->settings->watchdog == WATCHDOG_DROP)
		buffer_flush(sw, port, priority, SWITCH_DROP_WATCHDOG);
	return SWITCH_NEVER;
}

static uint64_t watch_storm(struct eth_switch *sw, struct switch_port *port, unsigned int priority)
{
	struct port_priority *prio = priority_at(sw, port, priority);
	uint64_t restore_ns = prio->last_pause_ns +
			   watchdog_ns(&port->line, port->settings->watchdog_restore_us);

	if (sw->now < restore_ns)
		return restore_ns;
	prio->counters.watchdog_restores++;
	port->storming &= ~BIT(priority);
	return SWITCH_NEVER;
}

uint64_t pfc_watch(struct eth_switch *sw, struct switch_port *port)
{
	uint64_t next = SWITCH_NEVER;

	for_each_priority(priority, port->pausing)
		next = min_u64(next, watch_pause(sw, port, priority));
	for_each_priority(priority, port->storming)
		next = min_u64(next, watch_storm(sw, port, priority));
	return next;
}
