// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"

#define LINK_CLOCK	PAUSE_PRIORITIES

static uint32_t settings(const struct nic *nic)
{
	return dcb_get(&nic->dcb, RNIC_REG_PAUSE);
}

/* A bit for each clock that the peer may set. */
static uint32_t obeyed_clocks(const struct nic *nic)
{
	if (!port_is_up(nic))
		return 0;
	return settings(nic) & RNIC_PAUSE_LINK_OBEY ? BIT(LINK_CLOCK) :
						      settings(nic) & RNIC_PAUSE_PFC_MASK;
}

static uint32_t named_clocks(const struct pause_frame *pause)
{
	return pause->link_wide ? BIT(LINK_CLOCK) : pause->priorities;
}

static void find_paused(struct nic *nic, struct nic_timer *timer)
{
	struct nic_flow_control *control = &nic->flow_control;
	uint64_t now = nic_now(nic), next = NIC_NEVER;

	control->paused = 0;
	for (unsigned int i = 0; i < PAUSE_CLOCKS; i++) {
		const struct pause_clock *clock = &control->received[i];

		if (rnic_pause_clock_running(clock, now)) {
			control->paused |= i == LINK_CLOCK ? UINT8_MAX : BIT(i);
			next = min_u64(next, clock->until_ns);
		} else if (!rnic_pause_clock_over(clock, now)) {
			next = min_u64(next, clock->since_ns);
		}
	}
	if (next != NIC_NEVER)
		nic_timer_set(nic, timer, next);
	else
		timer_stop(timer);
}

void flow_control_receive(struct nic *nic, const uint8_t *frame, size_t len)
{
	struct nic_flow_control *control = &nic->flow_control;
	uint64_t now = nic_now(nic);
	struct pause_frame pause;

	if (!rnic_pause_parse(&pause, frame, len)) {
		nic_drop(nic, RNIC_CNT_RX_BAD_CONTROL,
			 "MAC control frame of %zu bytes: it is no pause", len);
		return;
	}
	nic_count(nic, RNIC_CNT_RX_PAUSE_FRAMES);

	for (uint32_t rest = named_clocks(&pause) & obeyed_clocks(nic); rest; rest &= rest - 1) {
		unsigned int i = __builtin_ctz(rest);
		bool starts = rnic_pause_clock_obey(&control->received[i], &nic->line, now,
						    pause.quanta[i % PAUSE_PRIORITIES]);

		if (i == LINK_CLOCK) {
			nic_count(nic, RNIC_CNT_RX_LINK_PAUSE);
		} else {
			priority_counters(nic, i)[RNIC_PRIO_RX_PAUSE]++;
			priority_counters(nic, i)[RNIC_PRIO_RX_PAUSE_TRANSITIONS] += starts;
		}
	}
	find_paused(nic, &control->pause_timer);
}

static uint8_t priorities_to_stop(const struct nic *nic)
{
	uint8_t full = buffers_full_priorities(nic);

	if (!port_is_up(nic))
		return 0;
	if (settings(nic) & RNIC_PAUSE_LINK_SEND)
		return full ? UINT8_MAX : 0;
	return full & settings(nic);
}

void flow_control_update(struct nic *nic, bool progress)
{
	uint32_t timeout_ms = dcb_get(&nic->dcb, RNIC_REG_STORM_TIMEOUT);
	/* A stall lasts real time, but a receiver that is only slow is slowed by the scale. */
	uint32_t scale = nic->receive_mbps ? nic->line.time_scale : 1;
	struct nic_flow_control *control = &nic->flow_control;
	struct pause_sender *sender = &control->sender;

	control->storm &= timeout_ms && !progress;
	sender->wanted = control->storm ? 0 : priorities_to_stop(nic);
	control->frame_due = rnic_pause_sender_due(sender, nic_now(nic));

	if (!sender->wanted || !timeout_ms)
		timer_stop(&control->storm_timer);
	else if (progress || !timer_running(&control->storm_timer))
		nic_timer_start(nic, &control->storm_timer, timeout_ms * NS_PER_MS * scale);
}

void flow_control_configure(struct nic *nic)
{
	struct nic_flow_control *control = &nic->flow_control;

	for (unsigned int i = 0; i < PAUSE_CLOCKS; i++)
		if (!(obeyed_clocks(nic) & BIT(i)))
			rnic_pause_clock_set(&control->received[i], &nic->line, nic_now(nic), 0);
	find_paused(nic, &control->pause_timer);
	if (!port_is_up(nic))
		control->sender.told = 0;
	buffers_check_thresholds(nic);
	flow_control_update(nic, false);
}

bool flow_control_send(struct nic *nic)
{
	struct nic_flow_control *control = &nic->flow_control;
	uint8_t *frame = port_frame_buffer(nic);
	uint64_t now = nic_now(nic);
	struct pause_frame pause;

	if (!frame)
		return false;
	pause = rnic_pause_sender_take(&control->sender, &nic->line, now);
	/* A pause is ended in the form in which it was made. */
	pause.link_wide = control->sender.told ?
				  settings(nic) & RNIC_PAUSE_LINK_SEND :
				  rnic_pause_clock_running(&control->sent[LINK_CLOCK], now);
	rnic_pause_build(frame, nic->mac, &pause);
	port_transmit(nic, ETHER_MIN_FRAME);

	nic_count(nic, RNIC_CNT_TX_PAUSE_FRAMES);
	for (uint32_t rest = named_clocks(&pause); rest; rest &= rest - 1) {
		unsigned int i = __builtin_ctz(rest);

		rnic_pause_clock_set(&control->sent[i], &nic->line, now,
				     pause.quanta[i % PAUSE_PRIORITIES]);
		if (i == LINK_CLOCK)
			nic_count(nic, RNIC_CNT_TX_LINK_PAUSE);
		else
			priority_counters(nic, i)[RNIC_PRIO_TX_PAUSE]++;
	}
	control->frame_due = false;
	if (control->sender.told)
		nic_timer_set(nic, &control->refresh_timer, control->sender.refresh_ns);
	else
		timer_stop(&control->refresh_timer);
	return true;
}

static void refresh(struct nic *nic, struct nic_timer *timer)
{
	(void)timer;
	flow_control_update(nic, false);
}

static void end_storm(struct nic *nic, struct nic_timer *timer)
{
	(void)timer;
	nic_count(nic, RNIC_CNT_PAUSE_STORMS);
	nic_trace(nic, NIC_TRACE_DROP,
		  "pause storm: the receiver has been stalled for %u ms, and now drops instead",
		  dcb_get(&nic->dcb, RNIC_REG_STORM_TIMEOUT));
	nic->flow_control.storm = true;
	flow_control_update(nic, false);
}

void flow_control_init(struct nic_flow_control *control)
{
	timer_init(&control->pause_timer, find_paused);
	timer_init(&control->refresh_timer, refresh);
	timer_init(&control->storm_timer, end_storm);
}

static uint64_t total_us(struct nic *nic, const struct pause_clock *clock, uint64_t now)
{
	return rnic_pause_clock_total_ns(clock, &nic->line, now) / NS_PER_US;
}

void flow_control_count_time(struct nic *nic)
{
	const struct nic_flow_control *control = &nic->flow_control;
	uint64_t now = nic_now(nic);

	for (unsigned int i = 0; i < PAUSE_PRIORITIES; i++) {
		uint64_t *counters = priority_counters(nic, i);

		counters[RNIC_PRIO_RX_PAUSE_US] = total_us(nic, &control->received[i], now);
		counters[RNIC_PRIO_TX_PAUSE_US] = total_us(nic, &control->sent[i], now);
	}
	nic->counters[RNIC_CNT_RX_LINK_PAUSE_US] = total_us(nic, &control->received[LINK_CLOCK],
							    now);
	nic->counters[RNIC_CNT_TX_LINK_PAUSE_US] = total_us(nic, &control->sent[LINK_CLOCK], now);
}
