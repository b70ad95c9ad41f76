// SPDX-License-Identifier: GPL-2.0-or-later
#include <zlib.h>

#include "linux.h"
#include "live/show.h"
#include "live/snapshot.h"
#include "relay.h"
#include "wire/pause.h"

#define GUESTS		4
#define MAX_LAG_NS	(50 * US)
#define TRIANGLE \
	"switch a 5\nswitch b 3\nswitch c 3\nlink a 2 b 1\nlink a 3 c 1\nlink b 2 c 2\n" \
	"host 02:00:00:00:00:00 a 0\nhost 02:00:00:00:00:01 a 1\n" \
	"host 02:00:00:00:00:02 b 0\nhost 02:00:00:00:00:03 c 0\n" \
	"set * * buffer=60000 mac_table=6 mac_age_ms=1 convergence_us=100 speed_mbps=10000\n" \
	"set * * pfc=1,3 xoff=6000 xon_offset=2000 headroom=8000 queue_limit=12000\n" \
	"set * * ecn=0-1 ecn_kmin=500 ecn_kmax=9000 ecn_pmax=0.5 weight:0=30 weight:1=70\n" \
	"set * * watchdog_detect_us=150 watchdog_restore_us=200\n"

const char *const relay_plans[RELAY_PLANS] = {
	NULL,
	TRIANGLE,
	TRIANGLE "set * * delay_ns=7000 watchdog=drop\n",
	TRIANGLE "fabric paced=off\nset * * delay_ns=3000\n",
	TRIANGLE "fabric routed=on interfaces=2\naddress a 10.0.0.9/24\naddress b 10.0.1.9/24\n"
	"address c 10.0.2.9/24\n",
};

static const char *const changes[] = {
	"set a 2 enabled=off", "set a 2 enabled=on", "set c 0 enabled=off", "set * * enabled=on",
	"set * * ecn_at=dequeue", "set b * watchdog=ignore", "set a 1 dcbx=off pfc=3",
	"set a * beta=2 vlans=0", "set c * buffer=20000", "cable b 1-2 down", "cable b * up",
};

struct relay {
	struct plan no_switches;
	struct fabric fabric;
	struct wall_clock clock;
	struct guest guests[GUESTS];
};

static struct station {
	struct backend backend;
	uint64_t random;
	unsigned int unsent, room;
	bool stalled, dark;
	struct backend_signal got;
	uint8_t lacpdu[LACPDU_LEN];	/* the last that it has heard */
} stations[GUESTS];

static struct relay *relay;
static const char *plan_text;
static uint64_t chance;
static uint32_t history;

static struct station *to_station(struct backend *backend)
{
	return container_of(backend, struct station, backend);
}

static void record(const struct station *station, const void *bytes, size_t len)
{
	const uint64_t head[] = { station - stations, relay->fabric.medium.events.now };

	history = crc32(crc32(history, (const void *)head, sizeof(head)), bytes, len);
}

/* Guests 0 and 1 are a bond. Each subnet has an address more than its guests answer for. */
static size_t talk_to_router(struct station *station, uint8_t *frame)
{
	static const char *const addresses[] = {
		"10.0.0.1", "10.0.0.1", "10.0.1.1", "10.0.2.1", "10.0.0.5", "10.0.1.5", "10.0.1.9",
	};
	unsigned int number = station - stations, sw = number - !!number;
	uint64_t *random = &station->random;
	struct ends ends = {
		STATION_MAC(sw ? number : 0), ROUTER_MAC(sw), addresses[number],
		addresses[seeded_below(random, COUNT_OF(addresses))],
	};

	switch (seeded_below(random, 8)) {
	case 0:
		return linux_lacpdu(frame, number & ~1, number, LACP_ACTIVE | LACP_WORKING,
				    station->lacpdu);
	case 1:
		return linux_ask(frame, ends);
	default:
		return linux_ping(frame, ends, 1 + seeded_below(random, 4), 900);
	}
}

/* The addresses from GUESTS on have no route, and so are flooded or learned. */
static size_t station_receive(struct backend *backend, uint8_t *frame)
{
	static const uint8_t zeros[1024];
	struct station *station = to_station(backend);
	uint64_t *random = &station->random;
	struct roce packet = {
		.dmac = { 2 }, .smac = { 2 }, .tagged = true, .traffic_class = 2,
		.opcode = SEND_ONLY, .payload = zeros,
	};
	struct pause_frame pause = { .priorities = BIT(1) | BIT(3) };

	if (!station->unsent)
		return 0;
	station->unsent--;
	if (relay->fabric.plan->settings.routed && seeded_below(random, 2))
		return talk_to_router(station, frame);
	packet.smac[5] = station - stations + (size_t)GUESTS * seeded_below(random, 3);
	if (!seeded_below(random, 40)) {
		pause.quanta[1] = seeded_below(random, 8000);
		rnic_pause_build(frame, packet.smac, &pause);
		return ETHER_MIN_FRAME;
	}
	packet.dmac[5] = seeded_below(random, 2) ? 2 : seeded_below(random, 3 * GUESTS);
	if (relay->fabric.plan->settings.routed && seeded_below(random, 4)) {
		frame_put(packet.dmac, 6, ROUTER_MAC(station - stations - (station != stations)));
		linux_gid(packet.sgid, "10.0.0.1");
		linux_gid(packet.dgid, "10.0.1.1");
		packet.hop_limit = 64;
	}
	packet.tci = seeded_below(random, 4) << 13;
	packet.psn = seeded_below(random, 1 << 24);
	packet.len = seeded_below(random, sizeof(zeros));
	return frame_build(&packet, frame);
}

static enum backend_room station_room(struct backend *backend)
{
	return to_station(backend)->room ? BACKEND_HAS_ROOM : BACKEND_FULL;
}

static void station_send(struct backend *backend, const uint8_t *frame, size_t len)
{
	require(len && len <= BACKEND_MAX_FRAME && to_station(backend)->room--);
	record(to_station(backend), frame, len);
	if (len == LACPDU_LEN && frame_get(frame + 12, 2) == 0x8809)
		memcpy(to_station(backend)->lacpdu, frame, len);
}

static void station_push(struct backend *backend)
{
	(void)backend;
}

static struct backend_signal station_get_signal(struct backend *backend)
{
	return (struct backend_signal){ .dark = to_station(backend)->dark };
}

static void station_set_signal(struct backend *backend, struct backend_signal signal)
{
	to_station(backend)->got = signal;
}

static const struct backend_ops station_ops = {
	.kind = BACKEND_CABLE,
	.receive = station_receive,
	.room = station_room,
	.send = station_send,
	.push = station_push,
	.get_signal = station_get_signal,
	.set_signal = station_set_signal,
};

static struct relay *build(void)
{
	static const struct impair_rates rates = { 0.02, 0.02, 0.1, 0.05 };
	struct relay *new = calloc(1, sizeof(*new));
	struct plan_error error;

	require(new);
	fabric_init(&new->fabric, &(struct fabric_config){
		.plan = plan_text ? plan_parse(plan_text, &error) : &new->no_switches,
		.clock = FABRIC_WALL_CLOCK, .out_of_memory = abort,
	});
	new->clock = (struct wall_clock){
		.fabric = &new->fabric, .guests = new->guests,
		.guest_count = plan_text ? GUESTS : 2,
	};
	for (unsigned int i = 0; i < GUESTS; i++) {
		new->guests[i].backend = &stations[i].backend;
		if (plan_text)
			guest_attach(&new->guests[i], &new->fabric, i);
	}
	if (!plan_text)
		guest_join(&new->guests[0], &new->guests[1], &new->fabric);
	for_each_guest(guest, &new->clock)
		link_impair(&guest->link, &rates, 1, guest - new->guests);
	for_each_cabled_port(place, new->fabric.plan)
		fabric_link(&new->fabric, place)->capacity = 8000;
	return new;
}

static void destroy(struct relay *old)
{
	for_each_guest(guest, &old->clock)
		link_free(&guest->link);
	fabric_free(&old->fabric);
	if (plan_text)
		plan_free(old->fabric.plan);
	free(old);
}

void relay_start(const char *plan, uint64_t seed)
{
	plan_text = plan;
	chance = seed;
	history = 0;
	for (unsigned int i = 0; i < GUESTS; i++)
		stations[i] = (struct station){
			{ .ops = &station_ops }, .random = seed * GUESTS + i,
		};
	relay = build();
	fabric_start(&relay->fabric);
}

static void stir(struct station *station)
{
	station->stalled ^= !seeded_below(&chance, station->stalled ? 10 : 30);
	station->dark ^= !seeded_below(&chance, station->dark ? 5 : 200);
	station->unsent = seeded_below(&chance, 12);
	station->room = station->stalled ? 0 : seeded_below(&chance, 30);
	record(station, &station->got, sizeof(station->got));
}

void relay_run(unsigned int steps)
{
	struct event_queue *events = &relay->fabric.medium.events;
	struct wall_clock *clock = &relay->clock;
	struct plan_error error;

	while (steps--) {
		clock->real_ns += seeded_below(&chance, 100) ? 1 + seeded_below(&chance, 6 * US) :
							       seeded_below(&chance, 3000 * MS);
		if (events->now + MAX_LAG_NS < clock->real_ns)
			fabric_skip(&relay->fabric, clock->real_ns - MAX_LAG_NS);
		/* This may be refused after a load of other settings. */
		if (plan_text && !seeded_below(&chance, 30))
			fabric_change(&relay->fabric,
				      changes[seeded_below(&chance, COUNT_OF(changes))], &error);
		for_each_guest(guest, clock) {
			stir(to_station(guest->backend));
			guest_refresh(guest, clock->real_ns, MAX_LAG_NS);
		}
		event_queue_run_through(events, clock->real_ns);
	}
}

uint32_t relay_history(void)
{
	return history;
}

char *relay_show(void)
{
	struct impair_counts sum = {};
	char *text;
	size_t len;
	FILE *out = open_memstream(&text, &len);

	require(out);
	show_fabric(out, &relay->fabric);
	for_each_guest(guest, &relay->clock)
		link_add_counts(&guest->link, &sum);
	require(fprintf(out, "%lu %lu %lu %lu %lu", sum.frames, sum.lost, sum.corrupted,
			sum.reordered, sum.duplicated) > 0 && !fclose(out));
	return text;
}

void relay_stop(void)
{
	destroy(relay);
}

struct relay_state relay_save(void)
{
	struct relay_state state;

	assert_null(relay_snapshot_save(&relay->clock, &state.bytes, &state.size));
	return state;
}

void relay_seal(struct relay_state state)
{
	uint32_t crc = crc32(0, state.bytes, state.size - sizeof(crc));

	memcpy(state.bytes + state.size - sizeof(crc), &crc, sizeof(crc));
}

const char *relay_load(struct relay_state state)
{
	struct relay *new = build();
	const char *failure = relay_snapshot_load(&new->clock, state.bytes, state.size);

	destroy(failure ? new : relay);
	if (!failure)
		relay = new;
	return failure;
}
