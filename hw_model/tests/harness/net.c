// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "net.h"
#include "switch/convergence.h"
#include "util/heap.h"

/* A frame on a link, to a station or else to a switch's port. */
struct flight {
	struct heap_node node;
	struct station *station;
	struct plan_place to;
	size_t len;
	uint8_t frame[];
};

struct station stations[NET_STATIONS];
char net_last_trace[256];

static struct plan *plan;
static struct eth_switch *switches[NET_SWITCHES];
static struct heap flights;
static uint64_t now;

static const struct plan_port *port_at(struct plan_place place)
{
	return &plan->switches[place.sw].ports[place.port];
}

static uint64_t bits_ns(struct plan_place place, uint64_t bits)
{
	return bits * 1000 / port_at(place)->settings.speed_mbps;
}

static uint64_t frame_ns(struct plan_place place, size_t len)
{
	return bits_ns(place, (len + 24) * 8);
}

static void launch(struct plan_place to, struct station *station, const uint8_t *frame, size_t len)
{
	struct flight *flight = malloc(sizeof(*flight) + len);

	require(flight);
	*flight = (struct flight){ .station = station, .to = to, .len = len };
	memcpy(flight->frame, frame, len);
	rnic_heap_insert(&flights, &flight->node, now + frame_ns(to, len) +
			 (station ? port_at(to)->settings.delay_ns : plan_ingress_ns(plan, to)));
}

static uint64_t host_now_ns(void *host __attribute__((unused)))
{
	return now;
}

static void host_send_frame(void *host, unsigned int port, const uint8_t *frame, size_t len)
{
	struct plan_place from = { (struct eth_switch **)host - switches, port };

	if (port_at(from)->peer == PLAN_PEER_SWITCH)
		launch(port_at(from)->far, NULL, frame, len);
	for (unsigned int i = 0; i < plan->host_count; i++)
		if (port_at(plan->hosts[i].place) == port_at(from))
			launch(from, &stations[i], frame, len);
}

static void host_trace(void *host __attribute__((unused)), const char *text)
{
	(void)snprintf(net_last_trace, sizeof(net_last_trace), "%s", text);
}

static void station_receive(const struct flight *flight)
{
	struct station *station = flight->station;
	const uint8_t *frame = flight->frame;
	uint64_t type = frame_get(frame + 12, 2);
	struct net_frame *kept = type == 0x88cc ? &station->last_advert : &station->last;
	unsigned int priority = type == 0x8100 && flight->len > 14 ? frame[14] >> 5 : 0;

	if (type == 0x8808) {
		uint64_t acts = now + plan_host_line(plan, flight->to).reaction_ns;

		assert_memory_equal(frame, "\x01\x80\xc2\0\0\x01", 6);
		assert_int_equal(frame_get(frame + 14, 3), 0x010100);
		for (unsigned int i = 0; i < 8; i++) {
			uint64_t quanta = frame_get(frame + 18 + 2 * i, 2);

			if (!(frame[17] >> i & 1))
				continue;
			station->pauses[i] += !!quanta;
			if (station->deaf)
				continue;
			if (station->paused_until[i] <= now)
				station->paused_from[i] = acts;
			station->paused_until[i] = acts + bits_ns(flight->to, quanta * 512);
		}
		return;
	}
	kept->len = flight->len;
	memcpy(kept->data, frame, flight->len);
	if (type == 0x88cc) {
		station->adverts++;
	} else {
		station->frames[priority]++;
		station->bytes[priority] += flight->len;
	}
}

/* Returns when it may next send. */
static uint64_t station_send(struct station *station, struct plan_place place)
{
	uint64_t next = SWITCH_NEVER;

	for (unsigned int i = 1; i <= 8 && station->busy_until <= now; i++) {
		unsigned int priority = (station->turn + i) % 8;
		const struct net_frame *frame = &station->flow[priority];

		if (!station->unsent[priority])
			continue;
		if (station->paused_from[priority] <= now &&
		    now < station->paused_until[priority]) {
			next = min_u64(next, station->paused_until[priority]);
			continue;
		}
		launch(place, NULL, frame->data, frame->len);
		station->unsent[priority]--;
		station->turn = priority;
		station->busy_until = now + frame_ns(place, frame->len);
	}
	return station->busy_until > now ? station->busy_until : next;
}

static struct flight *take_flight(uint64_t by)
{
	struct heap_node *node = flights.min;

	if (!node || node->key > by)
		return NULL;
	rnic_heap_remove(&flights, node);
	return container_of(node, struct flight, node);
}

void net_run(uint64_t ns)
{
	uint64_t end = now + ns, next = now;

	while (next <= end) {
		struct flight *flight;

		now = next;
		next = convergence_run(plan, switches, now);
		while ((flight = take_flight(now))) {
			if (flight->station)
				station_receive(flight);
			else
				switch_receive(switches[flight->to.sw], flight->to.port,
					       flight->frame, flight->len);
			free(flight);
		}
		for (unsigned int i = 0; i < plan->host_count; i++)
			next = min_u64(next, station_send(&stations[i], plan->hosts[i].place));
		for (unsigned int i = 0; i < plan->switch_count; i++)
			next = min_u64(next, switch_run(switches[i]));
		require(next > now);
		if (flights.min)
			next = min_u64(next, flights.min->key);
	}
	now = end;
}

void net_start(const char *text)
{
	static const struct switch_host_ops ops = {
		.now_ns = host_now_ns, .send_frame = host_send_frame, .trace = host_trace,
	};
	struct plan_error error;

	while (flights.min)
		free(take_flight(SWITCH_NEVER));
	for (unsigned int i = 0; plan && i < plan->switch_count; i++)
		switch_destroy(switches[i]);
	plan_free(plan);
	memset(stations, 0, sizeof(stations));
	now = 0;

	plan = plan_parse(text, &error);
	assert_string_equal(error.text, "");
	require(plan && plan->switch_count <= NET_SWITCHES && plan->host_count <= NET_STATIONS);
	for (unsigned int i = 0; i < plan->switch_count; i++) {
		switches[i] = switch_create(&ops, &switches[i], plan, i);
		require(switches[i]);
		for (unsigned int port = 0; port < plan->switches[i].port_count; port++)
			switch_set_link(switches[i], port, true);
	}
	net_run(MS);
}

void net_change(const char *text)
{
	struct plan_error error;

	assert_true(plan_change(plan, text, &error));
	for (unsigned int i = 0; i < plan->switch_count; i++)
		switch_configure(switches[i], plan);
}

struct eth_switch *net_switch(unsigned int index)
{
	return switches[index];
}

struct switch_counters net_counters(unsigned int sw, unsigned int port, unsigned int priority)
{
	struct switch_counters counters;

	switch_read_counters(switches[sw], port, priority, &counters);
	return counters;
}

uint64_t net_drops(void)
{
	uint64_t sum = 0;

	for (unsigned int sw = 0; sw < plan->switch_count; sw++) {
		for (unsigned int i = 0; i < 8 * plan->switches[sw].port_count; i++) {
			struct switch_counters counters = net_counters(sw, i / 8, i % 8);

			sum += switch_total_drops(&counters);
		}
	}
	return sum;
}

struct roce net_packet(unsigned int from, unsigned int to, unsigned int priority, size_t payload)
{
	static const uint8_t zeros[FRAME_ROOM];

	return (struct roce){
		.dmac = { 2, [5] = to },
		.smac = { 2, [5] = from },
		.tagged = true,
		.tci = priority << 13,
		.sgid = { [10] = 0xff, 0xff, 192, 0, 2, from },
		.dgid = { [10] = 0xff, 0xff, 192, 0, 2, to },
		.traffic_class = 2,
		.hop_limit = 64,
		.source_port = 0xc000,
		.opcode = SEND_ONLY,
		.migrated = true,
		.pkey = 0xffff,
		.payload = zeros,
		.len = payload,
	};
}

void net_flow(unsigned int from, unsigned int to, unsigned int priority, size_t payload,
	      uint32_t count)
{
	struct roce packet = net_packet(from, to, priority, payload);
	struct net_frame *frame = &stations[from].flow[priority];

	frame->len = frame_build(&packet, frame->data);
	stations[from].unsent[priority] = count;
}

void net_inject_raw(unsigned int from, const uint8_t *frame, size_t len)
{
	struct plan_place place = plan->hosts[from].place;

	switch_receive(switches[place.sw], place.port, frame, len);
}

void net_inject(unsigned int from, const struct roce *packet)
{
	uint8_t frame[FRAME_ROOM];

	net_inject_raw(from, frame, frame_build(packet, frame));
}

void net_pause(unsigned int from, unsigned int priority, uint16_t quanta)
{
	uint8_t frame[60] = { 1, 0x80, 0xc2, 0, 0, 1, 2, 0, 0, 0, 0, from, 0x88, 8, 1, 1 };

	frame[17] = 1 << priority;
	frame_put(frame + 18 + 2 * priority, 2, quanta);
	net_inject_raw(from, frame, sizeof(frame));
}

void net_run_paused(unsigned int from, unsigned int priority, uint64_t ns)
{
	for (uint64_t done = 0; done < ns; done += 20 * US) {
		net_pause(from, priority, 0xffff);
		net_run(20 * US);
	}
}
