// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/bypass.h"
#include "switch/forward.h"

/* A queue with this much room admits any frame. */
#define AMPLE_ROOM	(8 * SWITCH_MAX_FRAME)

static bool is_plain(const struct switch_port *port, const struct arrival *in)
{
	const struct port_settings *settings = port->settings;

	return port->up && port->host != PLAN_NOWHERE && !port->in_lag && !port->line.paced &&
	       carries_vlan(port, in) && !settings->delay_ns && !settings->loss &&
	       !settings->pfc && !settings->ecn && !settings->trim &&
	       settings->queue_limit[in->priority] >= AMPLE_ROOM;
}

bool switch_find_passage(struct eth_switch *sw, unsigned int from, const uint8_t *frame, size_t len,
			 struct switch_passage *passage)
{
	const struct arrival in = forward_classify(&sw->ports[from], frame, len);
	const struct switch_port *to;
	const struct hops *hops;

	if (sw->routes || mac_is_multicast(frame) || mac_is_multicast(frame + MAC_SIZE) ||
	    sw->shared_bytes + AMPLE_ROOM > sw->settings.buffer)
		return false;
	hops = addresses_route(&sw->addresses, mac_number(frame)) ?:
	       addresses_learned(&sw->addresses, mac_number(frame), in.vlan, sw->ops->now_ns(sw->host));
	if (!hops || hops->count != 1)
		return false;
	to = &sw->ports[hops->ports[0]];
	*passage = (struct switch_passage){
		.from = from,
		.to = to->number,
		.longest = min_u32(in.port->settings->mtu, to->settings->mtu) +
			   ether_header_size(in.marks.tagged),
		.priority = in.priority,
	};
	return to != in.port && is_plain(in.port, &in) && is_plain(to, &in);
}

bool switch_has_queued(const struct eth_switch *sw, unsigned int port)
{
	return sw->ports[port].queued;
}

void switch_count_passage(struct eth_switch *sw, const struct switch_passage *passage,
			  uint64_t frames, uint64_t bytes)
{
	struct port_priority *in = priority_at(sw, &sw->ports[passage->from], passage->priority);
	struct port_priority *out = priority_at(sw, &sw->ports[passage->to], passage->priority);
	/* The switch would have held one frame at a time. */
	uint64_t held = frames ? room_for(bytes / frames) : 0;

	sw->priorities_used |= BIT(passage->priority);
	in->counters.rx_frames += frames;
	in->counters.rx_bytes += bytes;
	out->counters.tx_frames += frames;
	out->counters.tx_bytes += bytes;
	sw->ports[passage->to].sent_bytes += bytes + frames * LINE_FRAME_OVERHEAD;
	in->counters.ingress_peak = max_u64(in->counters.ingress_peak, held);
	out->counters.queue_peak = max_u64(out->counters.queue_peak, held);
	sw->held_peak = max_u64(sw->held_peak, held);
}

void switch_renew_source(struct eth_switch *sw, unsigned int from, const uint8_t *frame, size_t len)
{
	const struct arrival in = forward_classify(&sw->ports[from], frame, len);

	sw->now = sw->ops->now_ns(sw->host);
	forward_learn(sw, &in);
}
