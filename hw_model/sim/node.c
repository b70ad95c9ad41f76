// SPDX-License-Identifier: GPL-2.0-or-later
#include "sim/fatal.h"
#include "sim/node.h"
#include "util/random.h"
#include "wire/pause.h"

/*
 * 100 ppm, as IEEE 802.3 allows. No clock is fast, or a lone flow would in the
 * end overrun a switch's port of its own speed.
 */
#define MAX_SLOWNESS	((1ULL << 32) / 10000)

static_assert(NIC_MAX_FRAME <= LANE_MAX_FRAME, "a lane carries a NIC's longest frame");

static uint64_t own_time(const struct node *node, uint64_t now)
{
	return now - (now * node->slowness >> 32);
}

static uint64_t true_time(const struct node *node, uint64_t own)
{
	uint64_t when = own;

	if (own == NIC_NEVER)
		return AGENDA_NEVER;
	while (own_time(node, when) < own)
		when += own - own_time(node, when);
	return when;
}

static bool op_dma_read(void *host, uint64_t addr, void *buf, size_t len)
{
	return memory_dma_read(&((struct node *)host)->host.memory, addr, buf, len);
}

static bool op_dma_write(void *host, uint64_t addr, const void *buf, size_t len)
{
	return memory_dma_write(&((struct node *)host)->host.memory, addr, buf, len);
}

static void op_interrupt(void *host, unsigned int vector)
{
	(void)host;
	(void)vector;
}

static uint8_t *op_frame_buffer(void *host)
{
	return ((struct node *)host)->lane.medium->outgoing;
}

static void op_send_frame(void *host, size_t len)
{
	struct node *node = host;
	const uint8_t *frame = op_frame_buffer(node);
	struct pause_frame pause;

	if (len == ETHER_MIN_FRAME && rnic_pause_parse(&pause, frame, len))
		for (unsigned int i = 0; i < RNIC_PRIORITIES; i++)
			node->pauses_sent[i] += pause.priorities & BIT(i) && pause.quanta[i];
	lane_send(&node->lane, frame, len);
}

static uint64_t op_now_ns(void *host)
{
	struct node *node = host;

	return own_time(node, node->lane.medium->agenda.now);
}

static void op_set_timer(void *host, uint64_t deadline_ns)
{
	((struct node *)host)->deadline_ns = deadline_ns;
}

static const struct nic_host_ops ops = {
	.dma_read = op_dma_read,
	.dma_write = op_dma_write,
	.interrupt = op_interrupt,
	.frame_buffer = op_frame_buffer,
	.send_frame = op_send_frame,
	.now_ns = op_now_ns,
	.set_timer = op_set_timer,
};

void node_run(struct node *node)
{
	struct agenda *agenda = &node->lane.medium->agenda;
	bool more;

	do {
		if (node->deadline_ns <= op_now_ns(node))
			node->deadline_ns = NIC_NEVER;
		more = nic_run(node->host.nic, SIM_HOST_BUDGET);
	} while (sim_host_poll(&node->host) || more);
	alarm_set(agenda, &node->alarm, true_time(node, node->deadline_ns));
}

static void wake(struct alarm *alarm)
{
	node_run(container_of(alarm, struct node, alarm));
}

static void receive(struct station *station, uint32_t port, const uint8_t *frame, size_t len)
{
	struct node *node = container_of(station, struct node, station);

	(void)port;
	nic_receive(node->host.nic, frame, len);
	node_run(node);
}

static void set_link(struct station *station, uint32_t port, bool up)
{
	struct node *node = container_of(station, struct node, station);

	(void)port;
	nic_set_link(node->host.nic, up);
	node_run(node);
}

void node_init(struct node *node, const uint8_t mac[6], const struct line *line, uint64_t seed)
{
	node->slowness = random_next(&seed) % MAX_SLOWNESS;
	node->station = (struct station){ receive, set_link };
	node->deadline_ns = NIC_NEVER;
	alarm_init(&node->alarm, wake);
	sim_host_init(&node->host, must_have(nic_create(&ops, node, mac)));
	nic_set_line(node->host.nic, line);
}

void node_free(struct node *node)
{
	lane_cut(&node->lane);
	nic_destroy(node->host.nic);
	sim_host_free(&node->host);
}
