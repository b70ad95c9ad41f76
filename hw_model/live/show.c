// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "live/show.h"
#include "switch/keys.h"

/* The stream is in memory, and its owner looks for a failure at the end. */
#define put(...)	((void)fprintf(__VA_ARGS__))
#define COUNTER(field)	{ #field, offsetof(struct switch_counters, field) }

static const struct {
	const char *name;
	size_t offset;
} counter_fields[] = {
	COUNTER(rx_frames), COUNTER(rx_bytes), COUNTER(tx_frames), COUNTER(tx_bytes),
	COUNTER(rx_pauses), COUNTER(rx_pause_ns), COUNTER(tx_pauses), COUNTER(tx_pause_ns),
	COUNTER(rx_pauses_ignored), COUNTER(ecn_marks),
	COUNTER(watchdog_storms), COUNTER(watchdog_restores),
	COUNTER(queue_bytes), COUNTER(queue_peak), COUNTER(ingress_bytes), COUNTER(ingress_peak),
	COUNTER(headroom_bytes), COUNTER(headroom_peak),
};

static const char *comma(bool wanted)
{
	return wanted ? "," : "";
}

static const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

static void show_value(FILE *out, const struct key *key, uint32_t value)
{
	if (key->word && value == SETTING_WORD)
		put(out, "\"%s\"", key->word);
	else if (key->kind == KEY_FLAG)
		put(out, "%s", json_bool(value));
	else if (key->kind == KEY_CHOICE)
		put(out, "\"%s\"", key->choices[value]);
	else if (key->kind == KEY_FRACTION)
		put(out, "%.10g", (double)value / SETTING_ONE);
	else
		put(out, "%u", value);
}

static void show_members(FILE *out, const struct key *key, const uint32_t *set)
{
	unsigned int shown = 0;

	put(out, "[");
	for (unsigned int member = 0; member <= key->max; member++)
		if (set_has(set, member))
			put(out, "%s%u", comma(shown++), member);
	put(out, "]");
}

/* A large set, as a plan would give it. */
static void show_ranges(FILE *out, const struct key *key, const uint32_t *set)
{
	unsigned int shown = 0;

	put(out, "\"");
	for (unsigned int last = 0; last <= key->max; last++) {
		unsigned int first = last;

		if (!set_has(set, first))
			continue;
		while (last < key->max && set_has(set, last + 1))
			last++;
		put(out, "%s%u", comma(shown++), first);
		if (last > first)
			put(out, "-%u", last);
	}
	put(out, "%s\"", shown ? "" : "none");
}

static void show_key(FILE *out, const struct key *key, const uint32_t *field)
{
	if (key->kind == KEY_SET) {
		(key->words > 1 ? show_ranges : show_members)(out, key, field);
	} else if (key_is_indexed(key)) {
		for (unsigned int i = 0; i < key->words; i++) {
			put(out, "%s", i ? "," : "[");
			show_value(out, key, field[i]);
		}
		put(out, "]");
	} else {
		show_value(out, key, *field);
	}
}

static void show_settings(FILE *out, enum key_scope scope, const void *settings)
{
	unsigned int shown = 0;

	for (const struct key *key = keys; key->name; key++) {
		if (key->scope != scope)
			continue;
		put(out, "%s\"%s\":", comma(shown++), key->name);
		show_key(out, key, key_field(key, settings));
	}
}

static void show_counters(FILE *out, const struct switch_counters *counters)
{
	put(out, "{");
	for (size_t i = 0; i < ARRAY_SIZE(counter_fields); i++) {
		uint64_t value;

		memcpy(&value, (const char *)counters + counter_fields[i].offset, sizeof(value));
		put(out, "\"%s\":%" PRIu64 ",", counter_fields[i].name, value);
	}
	put(out, "\"drops\":{");
	for (unsigned int cause = 0; cause < SWITCH_DROP_CAUSES; cause++)
		put(out, "%s\"%s\":%" PRIu64, comma(cause), switch_drop_names[cause],
		    counters->drops[cause]);
	put(out, "}}");
}

static void show_host(FILE *out, const struct plan *plan, const struct plan_port *port)
{
	bool is_host = port->peer == PLAN_PEER_HOST;

	if (is_host)
		put(out, "\"host\":%u,", plan_node_of(plan, port->host));
	else
		put(out, "\"host\":null,");
	if (is_host && plan->settings.interfaces > 1)
		put(out, "\"interface\":%u,", plan_interface_of(plan, port->host));
	else
		put(out, "\"interface\":null,");
}

static void show_lag(FILE *out, struct switch_lag lag)
{
	if (!lag.count) {
		put(out, "\"lag\":null,");
		return;
	}
	put(out, "\"lag\":{\"ports\":[");
	for (unsigned int i = 0; i < lag.count; i++)
		put(out, "%s%u", comma(i), lag.ports[i]);
	put(out, "],\"distributing\":%s,\"partner\":", json_bool(lag.distributing));
	if (lag.lacp)
		put(out, "\"%s\"},", rnic_mac_text(lag.partner).s);
	else
		put(out, "null},");
}

static void show_port(FILE *out, const struct fabric *fabric, unsigned int index,
		      unsigned int number)
{
	const struct plan_port *port = &fabric->plan->switches[index].ports[number];
	const struct eth_switch *sw = fabric->switches[index];
	struct switch_counters counters;

	put(out, "{\"port\":%u,\"up\":%s,", number, json_bool(switch_port_up(sw, number)));
	show_host(out, fabric->plan, port);
	show_lag(out, switch_read_lag(sw, number));
	if (port->peer == PLAN_PEER_SWITCH)
		put(out, "\"link\":{\"switch\":\"%s\",\"port\":%u},",
		    fabric->plan->switches[port->far.sw].name, port->far.port);
	else
		put(out, "\"link\":null,");

	put(out, "\"settings\":{");
	show_settings(out, KEY_PORT, &port->settings);
	put(out, "},\"priorities\":[");
	for (unsigned int priority = 0; priority < DCB_PRIORITIES; priority++) {
		switch_read_counters(sw, number, priority, &counters);
		put(out, "%s", comma(priority));
		show_counters(out, &counters);
	}
	put(out, "]}");
}

static void show_memory(FILE *out, struct switch_memory memory)
{
	put(out, "{\"buffer\":%" PRIu64 ",\"headroom\":%" PRIu64 ",\"need\":%" PRIu64
	    ",\"bytes\":%" PRIu64 ",\"peak\":%" PRIu64 "}", memory.buffer, memory.headroom,
	    memory.buffer + memory.headroom, memory.bytes, memory.peak);
}

static void show_router(FILE *out, const struct fabric *fabric, unsigned int index)
{
	const struct neighbours *table = switch_neighbours(fabric->switches[index]);
	const struct subnets *subnets = &fabric->plan->subnets;
	unsigned int shown = 0;

	put(out, ",\"addresses\":[");
	for (unsigned int i = 0; i < subnets->count; i++)
		if (subnets->all[i].sw == index)
			put(out, "%s\"%s/%u\"", comma(shown++), ip_text(&subnets->all[i].gateway).s,
			    subnets->all[i].prefix);
	put(out, "],\"neighbours\":{");
	shown = 0;
	for (unsigned int i = 0; i < table->capacity; i++)
		if (table->entries[i].known)
			put(out, "%s\"%s\":\"%s\"", comma(shown++),
			    ip_text(&table->entries[i].address).s,
			    rnic_mac_text(table->entries[i].mac).s);
	put(out, "}");
}

void show_fabric(FILE *out, const struct fabric *fabric)
{
	put(out, "{");
	show_settings(out, KEY_FABRIC, &fabric->plan->settings);
	put(out, ",\"switches\":[");
	for (unsigned int i = 0; i < fabric->plan->switch_count; i++) {
		const struct plan_switch *sw = &fabric->plan->switches[i];

		put(out, "%s{\"name\":\"%s\",\"settings\":{", comma(i), sw->name);
		show_settings(out, KEY_SWITCH, &sw->settings);
		put(out, "},\"memory\":");
		show_memory(out, switch_read_memory(fabric->switches[i]));
		show_router(out, fabric, i);
		put(out, ",\"ports\":[");
		for (unsigned int port = 0; port < sw->port_count; port++) {
			put(out, "%s", comma(port));
			show_port(out, fabric, i, port);
		}
		put(out, "]}");
	}
	put(out, "]}\n");
}

void show_error(FILE *out, const struct plan_error *error)
{
	put(out, "{\"error\":\"");
	/* The text quotes the request, which can hold any bytes. */
	for (const unsigned char *c = (const unsigned char *)error->text; *c; c++)
		if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
			put(out, "\\u%04x", *c);
		else
			put(out, "%c", *c);
	put(out, "\",\"line\":%u}\n", error->line);
}
