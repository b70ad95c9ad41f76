// SPDX-License-Identifier: GPL-2.0-or-later
/* Building a live fabric, and its threads. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "cable/wait.h"
#include "live/fabric.h"
#include "relay/capture.h"

/* However slow the links, the watchdog's times stay real to within this. */
#define LONGEST_LAG_NS	(4 * NS_PER_MS)

void live_out_of_memory(void)
{
	errx(EXIT_FAILURE,
	     "out of memory; the switches may take up to %d GiB, if the host has that",
	     LIVE_MAX_MEMORY_GIB);
}

void live_deliver(struct delay_line *delay, uint64_t now, struct eth_switch *sw, unsigned int port)
{
	for (; delay_next(delay) <= now; delay_pop(delay))
		if (!switch_receive(sw, port, delay->head->frame, delay->head->len))
			live_out_of_memory();
}

static uint64_t host_now_ns(void *host)
{
	return ((struct chassis *)host)->live->now_ns;
}

/* A port with nothing plugged in is down, and the switch does not ask about it. */
static bool host_has_room(void *host, unsigned int port)
{
	struct chassis *chassis = host;

	return chassis->ends[port] ? end_has_room(chassis->ends[port]) :
				     trunk_has_room(chassis->trunks[port]);
}

static void host_send_frame(void *host, unsigned int port, const uint8_t *frame, size_t len)
{
	struct chassis *chassis = host;

	if (chassis->ends[port])
		end_send(chassis->ends[port], frame, len);
	else
		trunk_send(chassis->trunks[port], chassis->live->now_ns, frame, len);
}

static void host_trace(void *host, const char *text)
{
	(void)host;
	warnx("%s", text);
}

/* Returns false once the fabric is stopping. */
static bool serve(struct live *live)
{
	bool stopping;

	pthread_mutex_lock(&live->lock);
	stopping = live->stopping;
	if (!stopping)
		fabric_poll(live);
	pthread_mutex_unlock(&live->lock);
	return !stopping;
}

static void *watch_end(void *arg)
{
	struct end *end = arg;

	rnic_cable_shorten_slice();
	while (serve(end->live))
		end->port->ops->watch(end->port);
	return NULL;
}

static void *watch_timer(void *arg)
{
	struct live *live = arg;
	uint64_t expiries;

	rnic_cable_shorten_slice();
	while (serve(live))
		if (TEMP_FAILURE_RETRY(read(live->timer_fd, &expiries, sizeof(expiries))) < 0)
			err(EXIT_FAILURE, "the fabric's timer");
	return NULL;
}

bool live_accepts(const struct plan *plan, struct plan_error *error)
{
	unsigned int ports = 0;

	for (unsigned int i = 0; i < plan->switch_count; i++)
		ports += plan->switches[i].port_count;
	*error = (struct plan_error){};
	return (plan->host_count <= LIVE_MAX_ENDS && plan->switch_count <= LIVE_MAX_SWITCHES &&
		ports <= LIVE_MAX_PORTS) ||
	       plan_refuse(error, "a live fabric has at most %d hosts, %d switches and %d ports",
			   LIVE_MAX_ENDS, LIVE_MAX_SWITCHES, LIVE_MAX_PORTS);
}

static bool add_switches(struct live *live, bool trace)
{
	live->ops = (struct switch_host_ops){
		.now_ns = host_now_ns,
		.has_room = host_has_room,
		.send_frame = host_send_frame,
		.trace = trace ? host_trace : NULL,
	};
	for (unsigned int i = 0; i < live->plan->switch_count; i++) {
		struct chassis *chassis = &live->chassis[i];

		chassis->live = live;
		chassis->sw = switch_create(&live->ops, chassis, live->plan, i);
		if (!chassis->sw) {
			warnx("no memory for the switches");
			return false;
		}
	}
	return true;
}

static void add_trunk(struct live *live, unsigned int sw, unsigned int port)
{
	const struct plan_port *planned = &live->plan->switches[sw].ports[port];
	struct trunk *trunk = &live->trunks[live->trunk_count++];

	*trunk = (struct trunk){
		.from = live->chassis[sw].sw,
		.from_port = port,
		.to = live->chassis[planned->far.sw].sw,
		.to_port = planned->far.port,
		.line = plan_line(live->plan, (struct plan_place){ sw, port }),
		.delay_ns = plan_ingress_ns(live->plan, planned->far) *
			    live->plan->settings.time_scale,
	};
	delay_init(&trunk->frames, &trunk->line);
	trunk->line.pause_hold_ns = LINE_HOST_HOLD_NS;
	if (!trunk->line.paced)
		trunk->line.delay_bytes += CABLE_DELAY_BYTES;
	live->chassis[sw].trunks[port] = trunk;
	switch_set_line(trunk->from, port, &trunk->line);
	switch_set_link(trunk->from, port, true);
}

static bool add_end(struct live *live, const struct live_config *config)
{
	unsigned int index = live->end_count;
	struct plan_place place = live->plan->hosts[index].place;
	struct end *end = &live->ends[index];
	uint64_t window_ns;

	end->port = port_open(config->ends[index]);
	if (!end->port)
		return false;
	end->port->ops->shorten(end->port);
	end->inlet.ops = &end_inlet_ops;
	end->live = live;
	end->sw = live->chassis[place.sw].sw;
	end->number = place.port;
	end->planned = plan_port_at(live->plan, place);
	end->line = plan_line(live->plan, place);
	end->inbound_ns = plan_ingress_ns(live->plan, place) * end->line.time_scale;
	end->outbound_ns = (uint64_t)end->planned->settings.delay_ns * end->line.time_scale;
	delay_init(&end->inbound, &end->line);
	delay_init(&end->outbound, &end->line);
	end->line.pause_hold_ns = LINE_HOST_HOLD_NS;
	end->line.delay_bytes += CABLE_DELAY_BYTES;
	if (!end->line.paced && end->inbound_ns)
		end->line.delay_bytes += 2 * (CABLE_WINDOW + CABLE_MAX_FRAME);
	impair_init(&end->impair, &config->rates, config->seed, index, &end->inlet);
	switch_set_line(end->sw, end->number, &end->line);
	live->chassis[place.sw].ends[place.port] = end;
	live->end_count++;

	/* No more time can be made up than a cable holds frames for. */
	window_ns = CABLE_WINDOW * 8ULL * NS_PER_US * end->line.time_scale / end->line.speed_mbps;
	live->max_lag_ns = min_u64(live->max_lag_ns, window_ns);
	return true;
}

static bool build(struct live *live, const struct live_config *config)
{
	const struct plan *plan = live->plan;

	live->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (live->timer_fd < 0) {
		warn("cannot make a timer");
		return false;
	}
	if (config->pcap) {
		live->capture = capture_open(config->pcap);
		if (!live->capture)
			return false;
	}
	if (!add_switches(live, config->trace))
		return false;
	for (unsigned int sw = 0; sw < plan->switch_count; sw++)
		for (unsigned int port = 0; port < plan->switches[sw].port_count; port++)
			if (plan->switches[sw].ports[port].peer == PLAN_PEER_SWITCH)
				add_trunk(live, sw, port);

	live->max_lag_ns = plan->settings.paced ? LONGEST_LAG_NS : 0;
	while (live->end_count < plan->host_count)
		if (!add_end(live, config))
			return false;
	return true;
}

static bool start_threads(struct live *live, const char *control)
{
	for_each_end(end, live)
		if (!worker_start(&end->watcher, watch_end, end))
			return false;
	if (!worker_start(&live->timer, watch_timer, live))
		return false;
	if (control)
		live->control = control_start(live, control);
	return !control || live->control;
}

struct live *live_start(const struct live_config *config)
{
	struct live *live = calloc(1, sizeof(*live));
	struct impair_counts unused;

	if (!live) {
		warn("cannot start");
		return NULL;
	}
	live->plan = config->plan;
	pthread_mutex_init(&live->lock, NULL);
	if (build(live, config) && start_threads(live, config->control))
		return live;
	live_stop(live, &unused);
	return NULL;
}

static void stop_threads(struct live *live)
{
	const struct itimerspec at_once = { .it_value.tv_nsec = 1 };

	if (live->control)
		control_stop(live->control);
	pthread_mutex_lock(&live->lock);
	live->stopping = true;
	pthread_mutex_unlock(&live->lock);

	timerfd_settime(live->timer_fd, 0, &at_once, NULL);
	worker_join(&live->timer);
	for_each_end(end, live) {
		port_stop(end->port);
		worker_join(&end->watcher);
	}
}

bool live_stop(struct live *live, struct impair_counts *totals)
{
	bool complete;

	stop_threads(live);
	*totals = (struct impair_counts){};
	for_each_end(end, live) {
		impair_add_counts(totals, &end->impair.counts);
		end->port->ops->close(end->port);
		delay_discard(&end->inbound);
		delay_discard(&end->outbound);
	}
	for (unsigned int i = 0; i < live->trunk_count; i++)
		delay_discard(&live->trunks[i].frames);
	for (unsigned int i = 0; i < live->plan->switch_count; i++)
		switch_destroy(live->chassis[i].sw);
	if (live->timer_fd >= 0)
		close(live->timer_fd);
	complete = !live->capture || capture_close(live->capture);
	pthread_mutex_destroy(&live->lock);
	free(live);
	return complete;
}
