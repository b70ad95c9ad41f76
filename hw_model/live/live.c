// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <stdlib.h>

#include "cable/wait.h"
#include "fabric/capture.h"
#include "fabric/worker.h"
#include "live/clock.h"
#include "live/control.h"
#include "live/file.h"
#include "live/live.h"
#include "live/requests.h"
#include "live/snapshot.h"

/* A thread that waits for one guest. */
struct watcher {
	struct worker worker;
	struct live *live;
	struct backend *backend;
};

struct live {
	struct watcher watchers[LIVE_MAX_GUESTS];
	struct worker timer;
	struct control *control;

	/* Guards all that follows, and the plan. Whichever thread is woken does all the work. */
	pthread_mutex_t lock;
	bool stopping;
	struct wall_clock clock;
	struct plan no_switches;	/* the plan of a wire */
	struct fabric fabric;
	unsigned int guest_count;
	struct guest guests[];
};

void live_out_of_memory(void)
{
	errx(EXIT_FAILURE,
	     "out of memory; the switches may take up to %d GiB, if the host has that",
	     LIVE_MAX_MEMORY_GIB);
}

bool live_accepts(const struct plan *plan, struct plan_error *error)
{
	unsigned int ports = 0;

	for (unsigned int i = 0; i < plan->switch_count; i++)
		ports += plan->switches[i].port_count;
	*error = (struct plan_error){};
	return (plan->host_count <= LIVE_MAX_GUESTS && plan->switch_count <= LIVE_MAX_SWITCHES &&
		ports <= LIVE_MAX_PORTS) ||
	       plan_refuse(error, "a live fabric has at most %d ends, %d switches and %d ports",
			   LIVE_MAX_GUESTS, LIVE_MAX_SWITCHES, LIVE_MAX_PORTS);
}

unsigned int live_count_ends(const struct live_config *config)
{
	unsigned int count = 0;

	while (count < LIVE_MAX_GUESTS && config->backends[count])
		count++;
	return count;
}

unsigned int live_interfaces(const struct live_config *config)
{
	return config->plan ? config->plan->settings.interfaces : live_count_ends(config) / 2;
}

bool live_open_capture(const struct live_config *config, struct fabric *fabric)
{
	unsigned int interfaces = live_interfaces(config);

	if (!config->pcap)
		return true;
	fabric->medium.capture = capture_open(config->pcap, live_count_ends(config) / interfaces,
					      interfaces);
	return fabric->medium.capture;
}

void live_watch_link(const struct live_config *config, struct link *link, unsigned int number)
{
	link_impair(link, &config->rates, config->seed, number);
	link->reverse->captured_at = (struct capture_point){ .interface = number };
	if (config->plan)
		link->captured_at = (struct capture_point){ number, .outbound = true };
}

static void trace_drop(void *unused, const char *text)
{
	(void)unused;
	warnx("trace: %s", text);
}

/* Sizes a port's headroom for what links between processes can hold. */
static void add_slack(struct fabric *fabric, struct plan_place place)
{
	bool to_guest = plan_port_at(fabric->plan, place)->peer == PLAN_PEER_HOST;
	struct line line = plan_line(fabric->plan, place);
	struct link *link = fabric_link(fabric, place);

	/* Only an unpaced link can fill, with a window more than its delay holds at its speed. */
	if (!line.paced) {
		link->capacity = CABLE_WINDOW + line.delay_bytes / 2;
		if (to_guest)
			link->reverse->capacity = link->capacity;
		if (to_guest && link->reverse->delay_ns)
			line.delay_bytes += LIVE_UNPACED_WINDOWS;
	}
	if (to_guest || !line.paced)
		line.delay_bytes += CABLE_DELAY_BYTES;
	line.pause_hold_ns = LINE_HOST_HOLD_NS;
	switch_set_line(fabric->switches[place.sw], place.port, &line);
}

static bool build(struct live *live, const struct live_config *config)
{
	struct fabric *fabric = &live->fabric;
	struct guest *guests = live->guests;
	unsigned int count = live->guest_count, interfaces = live_interfaces(config);

	if (!live_open_capture(config, fabric))
		return false;
	for (unsigned int i = 0; i < count; i++) {
		guests[i].backend = backend_open(config->backends[i], config->from);
		if (!guests[i].backend)
			return false;
		if (config->plan)
			guest_attach(&guests[i], fabric, i);
	}
	for (unsigned int i = 0; !config->plan && i < interfaces; i++)
		guest_join(&guests[i], &guests[interfaces + i], fabric);
	for (unsigned int i = 0; i < count; i++)
		live_watch_link(config, &guests[i].link, i);
	for (unsigned int i = 0; config->plan && i < count; i++)
		guests[i].run.watched = guests[i].backend->cable && !guests[i].link.line.paced &&
					!config->pcap && !impair_any(&config->rates);
	for_each_cabled_port(place, fabric->plan)
		add_slack(fabric, place);
	return wall_clock_init(&live->clock, fabric, guests, count);
}

static bool build_new(struct live *live, const struct live_config *config)
{
	if (!build(live, config))
		return false;
	wall_clock_start(&live->clock);
	return true;
}

static bool build_from_state(struct live *live, const struct live_config *config)
{
	struct mapped_file file;
	int err = file_map(&file, config->from);
	const char *failure = err ? strerror(-err) :
			      relay_snapshot_check(live->fabric.plan, file.bytes, file.size);
	bool built = !failure && build(live, config);

	if (built)
		failure = relay_snapshot_load(&live->clock, file.bytes, file.size);
	if (failure)
		warnx("%s: cannot load the state: %s", config->from, failure);
	file_unmap(&file);
	return built && !failure;
}

/* Probes the backend @quiet, unless that is NULL. Returns false once the fabric is stopping. */
static bool serve(struct live *live, struct backend *quiet)
{
	bool stopping;

	pthread_mutex_lock(&live->lock);
	stopping = live->stopping;
	if (quiet && !live->clock.frozen)
		quiet->ops->probe(quiet);
	if (!stopping)
		wall_clock_poll(&live->clock);
	pthread_mutex_unlock(&live->lock);
	return !stopping;
}

static void *watch_guest(void *arg)
{
	struct watcher *watcher = arg;
	struct backend *backend = watcher->backend;
	bool quiet = false;

	rnic_cable_shorten_slice();
	while (serve(watcher->live, quiet ? backend : NULL))
		quiet = backend->ops->watch(backend);
	return NULL;
}

static void *watch_timer(void *arg)
{
	struct live *live = arg;

	rnic_cable_shorten_slice();
	while (serve(live, NULL))
		wall_clock_wait(&live->clock);
	return NULL;
}

static bool answer(void *context, const char *request, FILE *out, struct plan_error *error)
{
	struct live *live = context;
	bool good;

	pthread_mutex_lock(&live->lock);
	good = request_execute(&live->clock, request, out, error);
	pthread_mutex_unlock(&live->lock);
	return good;
}

static bool start_threads(struct live *live, const char *control)
{
	for (unsigned int i = 0; i < live->guest_count; i++) {
		struct watcher *watcher = &live->watchers[i];

		*watcher = (struct watcher){ .live = live, .backend = live->guests[i].backend };
		if (watcher->backend->ops->watch &&
		    !worker_start(&watcher->worker, watch_guest, watcher))
			return false;
	}
	if (!worker_start(&live->timer, watch_timer, live))
		return false;
	if (control)
		live->control = control_start(control, answer, live);
	return !control || live->control;
}

struct live *live_start(const struct live_config *config)
{
	unsigned int guest_count = live_count_ends(config);
	struct live *live = calloc(1, sizeof(*live) + guest_count * sizeof(struct guest));
	struct impair_counts unused;

	if (!live) {
		warn("cannot start");
		return NULL;
	}
	pthread_mutex_init(&live->lock, NULL);
	live->guest_count = guest_count;
	fabric_init(&live->fabric, &(struct fabric_config){
		.plan = config->plan ? config->plan : &live->no_switches,
		.clock = FABRIC_WALL_CLOCK,
		.out_of_memory = live_out_of_memory,
		.trace = config->trace ? trace_drop : NULL,
	});
	if ((config->from ? build_from_state : build_new)(live, config) &&
	    start_threads(live, config->control))
		return live;
	live_stop(live, &unused);
	return NULL;
}

static void stop_threads(struct live *live)
{
	if (live->control)
		control_stop(live->control);
	pthread_mutex_lock(&live->lock);
	live->stopping = true;
	pthread_mutex_unlock(&live->lock);

	if (live->timer.running)
		wall_clock_wake(&live->clock);
	worker_join(&live->timer);
	for (unsigned int i = 0; i < live->guest_count; i++) {
		struct watcher *watcher = &live->watchers[i];

		if (watcher->worker.running)
			watcher->backend->ops->wake(watcher->backend);
		worker_join(&watcher->worker);
	}
}

static void flush_wire(struct wall_clock *clock)
{
	wall_clock_update(clock);
	for_each_guest(guest, clock) {
		link_flush(&guest->link);
		guest->peer->backend->ops->push(guest->peer->backend);
	}
}

bool live_stop(struct live *live, struct impair_counts *totals)
{
	struct capture *capture = live->fabric.medium.capture;

	stop_threads(live);
	if (live->timer.running && !live->clock.frozen && live->fabric.plan == &live->no_switches)
		flush_wire(&live->clock);

	wall_clock_freeze(&live->clock);

	*totals = (struct impair_counts){};
	for (unsigned int i = 0; i < live->guest_count; i++) {
		struct guest *guest = &live->guests[i];

		link_add_counts(&guest->link, totals);
		link_free(&guest->link);
		if (guest->backend)
			guest->backend->ops->close(guest->backend);
	}
	wall_clock_free(&live->clock);
	fabric_free(&live->fabric);
	pthread_mutex_destroy(&live->lock);
	free(live);
	return !capture || capture_close(capture);
}
