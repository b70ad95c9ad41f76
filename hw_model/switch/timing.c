// SPDX-License-Identifier: GPL-2.0-or-later
#include "switch/timing.h"

static uint32_t forwarding_ns(const struct plan *plan, unsigned int sw)
{
	return plan->settings.paced ? plan->switches[sw].settings.forwarding_delay_ns : 0;
}

static uint32_t reaction_ns(const struct plan *plan, struct plan_place place)
{
	const struct port_settings *settings = &plan_port_at(plan, place)->settings;

	if (!plan->settings.paced)
		return 0;
	return settings->pause_reaction_ns == SETTING_WORD ?
	       rnic_line_reaction_bound_ns(settings->speed_mbps) : settings->pause_reaction_ns;
}

uint64_t plan_ingress_ns(const struct plan *plan, struct plan_place place)
{
	return plan_port_at(plan, place)->settings.delay_ns + forwarding_ns(plan, place.sw);
}

static uint32_t bytes_in(const struct port_settings *settings, uint64_t ns)
{
	const uint64_t millibits_per_byte = 8000;

	return (ns * settings->speed_mbps + millibits_per_byte - 1) / millibits_per_byte;
}

uint32_t plan_cable_bytes(const struct plan *plan, struct plan_place place)
{
	const struct port_settings *settings = &plan_port_at(plan, place)->settings;

	return bytes_in(settings, 2ULL * settings->delay_ns);
}

/* A pause too takes an end's time for forwarding, which counts towards its reaction. */
static struct line line_between(const struct plan *plan, struct plan_place place,
				uint32_t own_forwarding, uint32_t peer_forwarding)
{
	const struct port_settings *settings = &plan_port_at(plan, place)->settings;
	uint32_t reaction = reaction_ns(plan, place);
	uint64_t round_trip = 2ULL * settings->delay_ns + own_forwarding +
			      max_u64(reaction, peer_forwarding);

	return (struct line){
		.speed_mbps = settings->speed_mbps,
		.time_scale = plan->settings.time_scale,
		.paced = plan->settings.paced,
		.reaction_ns = reaction - min_u32(reaction, own_forwarding),
		.delay_bytes = bytes_in(settings, round_trip),
	};
}

struct line plan_line(const struct plan *plan, struct plan_place place)
{
	const struct plan_port *port = plan_port_at(plan, place);

	return line_between(plan, place, forwarding_ns(plan, place.sw),
			    port->peer == PLAN_PEER_SWITCH ? forwarding_ns(plan, port->far.sw) : 0);
}

struct line plan_host_line(const struct plan *plan, struct plan_place place)
{
	return line_between(plan, place, 0, forwarding_ns(plan, place.sw));
}
