/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A switch's state, which only its own parts see. */
#ifndef HW_MODEL_SWITCH_STATE_H
#define HW_MODEL_SWITCH_STATE_H

#include "dcb/pause.h"
#include "switch/addresses.h"
#include "switch/neighbours.h"
#include "switch/switch.h"
#include "util/heap.h"

#define for_each_priority(priority, mask)						\
	for (unsigned int rest_ = (mask), (priority);					\
	     rest_ && ((priority) = __builtin_ctz(rest_), true); rest_ &= rest_ - 1)

enum direction { INGRESS, EGRESS };

struct packet;

/* A packet's place in one egress queue. */
struct copy {
	struct copy *next;
	struct packet *packet;
	bool marked;
};

/* A frame in the buffer, stored once however many ports it waits for. Its bytes follow @copies. */
struct packet {
	struct switch_port *ingress;
	uint8_t *frame;
	uint32_t number;	/* only during a save */
	uint16_t len;
	uint16_t waiting;
	uint8_t priority;
	bool ecn_capable;
	bool wants_telemetry;
	struct copy copies[];
};

/* A short frame takes the room of its padding too. */
static inline uint32_t room_for(size_t len)
{
	return max_u64(len, ETHER_MIN_FRAME);
}

/* One priority of one port. */
struct port_priority {
	struct copy *head, *tail;
	struct switch_counters counters;	/* its depths are the buffer's accounts */
	struct pause_clock stopped;
	struct pause_clock peer_stopped;
	uint64_t last_pause_ns;
	/* Where the last lossy frames for this queue came from, and how many in a row. */
	const struct switch_port *last_source;
	uint64_t run;
};

/* One end of a link, as an LACPDU has it. */
struct lacp_info {
	uint8_t system_priority[2], system[MAC_SIZE], key[2];
	uint8_t port_priority[2], port[2];
	uint8_t state;
};

struct lacp {
	uint64_t due_ns;	/* of the next LACPDU; never without a partner */
	uint64_t sent_ns, expires_ns;
	/* Zero if there is none. It is in sync only if it also has our end right. */
	struct lacp_info partner;
	bool expired;		/* the link has come back, and the partner has yet to speak */
};

struct port_rules {
	struct classifier classifier;
	struct port_settings settings;
};

struct switch_port {
	/* Ports in a row that are set alike all read the first one's, which stay in the cache. */
	const struct port_settings *settings;
	const struct classifier *classifier;
	unsigned int number;
	uint8_t mac[MAC_SIZE];
	uint16_t host;		/* of the plan, or PLAN_NOWHERE */
	bool to_switch;
	bool in_lag;
	bool floods;
	bool has_link;
	bool enabled;		/* and so is the other end */
	bool up;

	/* Masks of priorities */
	uint8_t queued;
	uint8_t pausing;	/* a pause has come, and pfc_watch() has yet to see its end */
	uint8_t stopped;	/* those of them on which it is acting */
	uint8_t storming;

	struct pause_sender pauses;
	struct list ready;
	struct line line;
	struct pacer pacer;
	uint32_t sent_bytes;	/* for telemetry, with the line's overhead; it wraps */
	struct ets ets;

	uint64_t lldp_due_ns;
	uint64_t lldp_sent_ns;
	unsigned int lldp_fast;	/* frames still to send at the short interval */
	struct lacp lacp;
};

struct eth_switch {
	const struct switch_host_ops *ops;
	void *host;
	const struct plan *plan;
	unsigned int index;
	bool routes;		/* the plan is routed */
	uint8_t priorities_used;	/* no port has counted anything for the others */
	bool out_of_memory;	/* during the present switch_receive() */
	uint8_t mac[MAC_SIZE];
	char name[PLAN_NAME_SIZE];
	struct switch_settings settings;
	uint64_t revision;	/* of the plan's switch, as last taken */
	uint64_t now;		/* as of the host's present call */
	uint64_t random;
	uint64_t contention;	/* numbers of its own, so that ECN's do not depend on it */
	uint64_t flow_salt;

	uint64_t shared_bytes;	/* in the buffer, but for headroom */
	uint64_t held_bytes, held_peak;	/* with headroom */
	struct addresses addresses;
	struct neighbours neighbours;
	uint64_t errors_until_ns;	/* by when its ICMP errors so far are within their rate */
	struct list ready;	/* ports for switch_run() to look at */
	struct heap timers;
	struct heap_node *port_timers;	/* together, so that the heap takes few cache lines */

	struct switch_port *ports;
	struct port_rules *rules;	/* each port's */
	struct port_priority *priorities;	/* see priority_at() */
	unsigned int port_count;
	uint16_t *targets;	/* of the frame being received */
	uint8_t scratch[SWITCH_MAX_FRAME];
};

/* A frame that is being received. */
struct arrival {
	struct switch_port *port;
	const uint8_t *frame;
	size_t len;
	struct frame_marks marks;
	uint16_t vlan;
	uint8_t priority;
	const uint8_t *extended_bth;	/* or NULL */
	bool routed;		/* the router has made it, so it may leave by @port */
};

static inline uint16_t arrival_type(const struct arrival *in)
{
	return get_be16(in->frame + ether_header_size(in->marks.tagged) - sizeof(uint16_t));
}

static inline size_t stored_size(const struct eth_switch *sw, size_t len)
{
	return sw->ops->kept_bytes ? min_u64(len, sw->ops->kept_bytes) : len;
}

static inline struct switch_port *port_of_timer(const struct eth_switch *sw,
						const struct heap_node *timer)
{
	return &sw->ports[timer - sw->port_timers];
}

/* Most fabrics use few priorities, so each has the state of all ports together. */
static inline struct port_priority *priority_at(const struct eth_switch *sw,
						const struct switch_port *port,
						unsigned int priority)
{
	return &sw->priorities[(size_t)priority * sw->port_count + (port - sw->ports)];
}

static inline void port_wake(struct eth_switch *sw, struct switch_port *port)
{
	list_append(&sw->ready, &port->ready);
}

static inline bool carries_vlan(const struct switch_port *port, const struct arrival *in)
{
	return set_has(port->settings->vlans, in->vlan);
}

static inline bool port_has_pfc(const struct switch_port *port, unsigned int priority)
{
	return port->settings->pfc & BIT(priority);
}

#endif /* HW_MODEL_SWITCH_STATE_H */
