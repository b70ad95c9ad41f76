// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/buffer_snapshot.h"
#include "switch/lacp.h"
#include "switch/snapshot.h"

#define MAC_MASK	((1ULL << 8 * MAC_SIZE) - 1)

/* Saves or loads a port, or NULL. */
static struct switch_port *snapshot_which(struct marshal *m, struct eth_switch *sw,
					  const struct switch_port *port)
{
	unsigned int number = rnic_marshal_number(m, port ? port->number + 1 : 0, sw->port_count);

	return number ? &sw->ports[number - 1] : NULL;
}

void pacer_snapshot(struct marshal *m, struct pacer *pacer)
{
	marshal_time(m, pacer->ready_ns);
	marshal_up_to(m, pacer->carry_ps, PS_PER_NS - 1);
}

static void snapshot_clock(struct marshal *m, struct pause_clock *clock)
{
	marshal_time(m, clock->until_ns);
	marshal_up_to(m, clock->since_ns, clock->until_ns);
	marshal_field(m, clock->earlier_ns);
}

/* The depths are the buffer's. */
static void snapshot_counters(struct marshal *m, struct switch_counters *c)
{
	uint64_t *const counts[] = {
		&c->rx_frames, &c->rx_bytes, &c->tx_frames, &c->tx_bytes,
		&c->rx_pauses, &c->rx_pause_ns, &c->tx_pauses, &c->tx_pause_ns,
		&c->rx_pauses_ignored, &c->ecn_marks, &c->watchdog_storms, &c->watchdog_restores,
		&c->queue_peak, &c->ingress_peak, &c->headroom_peak,
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		marshal_field(m, *counts[i]);
	for (unsigned int cause = 0; cause < SWITCH_DROP_CAUSES; cause++) {
		marshal_field(m, c->drops[cause]);
		marshal_field(m, c->rx_drops[cause]);
	}
}

static void snapshot_priority(struct marshal *m, struct eth_switch *sw, struct port_priority *prio)
{
	snapshot_counters(m, &prio->counters);
	snapshot_clock(m, &prio->stopped);
	snapshot_clock(m, &prio->peer_stopped);
	marshal_time(m, prio->last_pause_ns);
	prio->last_source = snapshot_which(m, sw, prio->last_source);
	marshal_field(m, prio->run);
}

static void snapshot_mask(struct marshal *m, uint8_t *mask, uint8_t allowed)
{
	marshal_require(m, !(marshal_field(m, *mask) & ~allowed));
}

static void snapshot_pfc(struct marshal *m, const struct eth_switch *sw, struct switch_port *port)
{
	uint8_t obeyed = port->up ? port->settings->pfc : 0;

	snapshot_mask(m, &port->pausing, obeyed);
	snapshot_mask(m, &port->stopped, port->pausing);
	snapshot_mask(m, &port->storming, obeyed);
	snapshot_mask(m, &port->pauses.wanted, port->settings->pfc);
	snapshot_mask(m, &port->pauses.told, port->up ? UINT8_MAX : 0);
	marshal_time(m, port->pauses.refresh_ns);
	/* Only a frame that leaves can end a pause. */
	for_each_priority(priority, port->pauses.wanted)
		marshal_require(m, priority_at(sw, port, priority)->counters.ingress_bytes);
}

static void snapshot_port(struct marshal *m, struct eth_switch *sw, struct switch_port *port)
{
	snapshot_pfc(m, sw, port);
	pacer_snapshot(m, &port->pacer);
	marshal_field(m, port->sent_bytes);
	for (unsigned int class = 0; class < DCB_CLASSES; class++) {
		marshal_up_to(m, port->ets.last_priority[class], DCB_PRIORITIES - 1);
		marshal_field(m, port->ets.lead[class]);
	}
	if (port->settings->dcbx)
		marshal_time(m, port->lldp_due_ns);
	marshal_time(m, port->lldp_sent_ns);
	marshal_field(m, port->lldp_fast);
	lacp_snapshot(m, sw, port);
	for (unsigned int priority = 0; priority < DCB_PRIORITIES; priority++)
		snapshot_priority(m, sw, priority_at(sw, port, priority));
}

static struct heap_node *identify_timer(struct marshal *m, struct heap_node *node, void *context)
{
	struct eth_switch *sw = context;
	struct switch_port *port = node ? port_of_timer(sw, node) : NULL;

	port = snapshot_which(m, sw, port);
	return marshal_require(m, port) ? &sw->port_timers[port->number] : NULL;
}

static void snapshot_ready_ports(struct marshal *m, struct eth_switch *sw)
{
	struct switch_port *port;

	if (!m->loading) {
		for (struct list *node = sw->ready.next; node != &sw->ready; node = node->next)
			snapshot_which(m, sw, container_of(node, struct switch_port, ready));
		snapshot_which(m, sw, NULL);
		return;
	}
	while (!list_empty(&sw->ready))
		list_remove(sw->ready.next);
	while ((port = snapshot_which(m, sw, NULL)))
		port_wake(sw, port);
}

static void snapshot_address(struct marshal *m, struct eth_switch *sw, struct address entry)
{
	uint64_t mac = rnic_marshal_number(m, entry.key & MAC_MASK, MAC_MASK);
	uint16_t vlan = rnic_marshal_number(m, (entry.key >> 8 * MAC_SIZE) - 1, VLAN_IDS - 1);
	struct addresses *table = &sw->addresses;
	const struct switch_port *port;

	port = &sw->ports[marshal_up_to(m, entry.port, sw->port_count - 1)];
	marshal_up_to(m, entry.seen_ns, sw->now);
	/* An address that led off the tree could keep a frame going round for ever. */
	marshal_require(m, !port->to_switch || port->floods);
	if (m->loading && marshal_require(m, table->used < table->capacity))
		addresses_learn(table, mac, vlan, entry.port, entry.seen_ns);
}

/* The oldest comes first. Those that a reroute has put out of use are as good as gone. */
static void snapshot_addresses(struct marshal *m, struct eth_switch *sw)
{
	const struct list *list = &sw->addresses.by_age;

	for (struct list *node = list->next; !m->loading && node != list; node = node->next) {
		const struct address *entry = container_of(node, struct address, by_age);

		if (entry->hops.ports && marshal_flag(m, true))
			snapshot_address(m, sw, *entry);
	}
	while (marshal_flag(m, false))
		snapshot_address(m, sw, (struct address){});
}

void switch_snapshot(struct marshal *m, struct eth_switch *sw)
{
	marshal_up_to(m, sw->now, sw->ops->now_ns(sw->host));
	if (m->loading)
		sw->priorities_used = UINT8_MAX;
	marshal_field(m, sw->random);
	marshal_field(m, sw->contention);
	buffer_snapshot(m, sw);
	for (unsigned int i = 0; i < sw->port_count; i++)
		snapshot_port(m, sw, &sw->ports[i]);
	rnic_marshal_heap(m, &sw->timers, 0, identify_timer, sw);
	snapshot_ready_ports(m, sw);
	snapshot_addresses(m, sw);
	neighbours_snapshot(m, &sw->neighbours, sw->now);
	marshal_time(m, sw->errors_until_ns);
}
