// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/bypass.h"

/* Frames in a row that each guest must have sent to the other. */
#define LEAST_RUN	16
/* One that carries fewer before other traffic ends it has not paid for its wake-ups. */
#define WORTHWHILE	64
/* It ends if no frame moves one way for this long, as that NIC may be stopped and block others'. */
#define REVIEW_NS	(20 * NS_PER_MS)

static struct eth_switch *switch_of(const struct guest *guest)
{
	return guest->fabric->switches[guest->place.sw];
}

static struct cable *cable_of(const struct guest *guest)
{
	return guest->backend->cable;
}

static bool find_passage(const struct guest *guest, struct switch_passage *passage)
{
	return switch_find_passage(switch_of(guest), guest->place.port, guest->run.sample,
				   guest->run.sample_len, passage);
}

/* Adds what the guest has taken to the switch's counters, unless it cannot have. */
static void collect(struct guest *guest)
{
	struct guest_bypass *bypass = &guest->bypass;
	struct bypass_counts taken = rnic_bypass_taken(cable_of(guest));
	uint64_t frames = taken.frames - bypass->taken.frames;
	uint64_t bytes = taken.bytes - bypass->taken.bytes;
	bool open = bypass->state == BYPASS_OPEN;

	if (!open && !frames)
		return;
	bypass->taken = taken;
	if (!bypass->counted.longest || frames > (open ? INT64_MAX : 1) ||
	    bytes > (open ? INT64_MAX : bypass->counted.longest))
		return;
	switch_count_passage(switch_of(guest), &bypass->counted, frames, bytes);
	link_count_frames(&guest->link, frames);
	if (!open)
		bypass->counted.longest = 0;
}

static void end_side(struct guest *guest)
{
	rnic_bypass_close(cable_of(guest));
	collect(guest);
	guest->bypass.state = BYPASS_NONE;
	guest->bypass.partner = NULL;
	guest->bypass.disturbed = false;
	guest->run.frames = 0;
}

void bypass_end(struct guest *guest)
{
	if (!guest->bypass.partner)
		return;
	end_side(guest->bypass.partner);
	end_side(guest);
}

static void offer_side(struct guest *guest, struct guest *partner,
		       const struct switch_passage *from_partner, uint64_t real_ns)
{
	struct guest_bypass *bypass = &guest->bypass;

	bypass->state = BYPASS_OFFERED;
	bypass->partner = partner;
	bypass->offered = *from_partner;
	bypass->review_ns = real_ns + REVIEW_NS;
	rnic_bypass_offer(cable_of(guest), cable_of(partner), &partner->run.match,
			  from_partner->longest);
}

static void consider(struct guest *guests, struct guest *guest, uint64_t real_ns)
{
	struct switch_passage there, back;
	struct guest *partner;

	if (!find_passage(guest, &there)) {
		guest->run.frames = 0;
		return;
	}
	partner = &guests[plan_port_at(guest->fabric->plan,
				       (struct plan_place){ guest->place.sw, there.to })->host];
	if (partner->bypass.partner || partner->run.frames < LEAST_RUN ||
	    !find_passage(partner, &back) || back.to != there.from)
		return;
	if (!rnic_backoff_allows(&guest->bypass.backoff)) {
		guest->run.frames = 0;
		partner->run.frames = 0;
		return;
	}
	offer_side(guest, partner, &back, real_ns);
	offer_side(partner, guest, &there, real_ns);
	guest->bypass.leads = true;
	partner->bypass.leads = false;
}

/* Whether the switch would still do with the partner's frames what the guest was offered. */
static bool still_holds(const struct guest *guest)
{
	const struct switch_passage *offered = &guest->bypass.offered;
	const struct guest *partner = guest->bypass.partner;
	struct switch_passage now;

	return !guest->bypass.disturbed && !rnic_bypass_given_back(cable_of(partner)) &&
	       find_passage(partner, &now) && now.to == offered->to &&
	       now.longest == offered->longest && now.priority == offered->priority;
}

static bool nothing_on_its_way(const struct guest *guest)
{
	return !guest->len && !guest->link.first && !guest->link.reverse->first &&
	       !switch_has_queued(switch_of(guest), guest->place.port);
}

static void open_side(struct guest *guest, uint64_t real_ns)
{
	struct guest_bypass *bypass = &guest->bypass;

	collect(guest);
	bypass->state = BYPASS_OPEN;
	bypass->counted = bypass->offered;
	bypass->opened_frames = bypass->taken.frames;
	bypass->reviewed_frames = bypass->taken.frames;
	bypass->review_ns = real_ns + REVIEW_NS;
}

static bool passes_review(struct guest *guest, uint64_t real_ns)
{
	struct guest_bypass *bypass = &guest->bypass;
	const struct guest *partner = bypass->partner;

	if (bypass->state != BYPASS_OPEN || bypass->taken.frames == bypass->reviewed_frames)
		return false;
	bypass->reviewed_frames = bypass->taken.frames;
	bypass->review_ns = real_ns + REVIEW_NS;
	switch_renew_source(switch_of(guest), partner->place.port, partner->run.sample,
			    partner->run.sample_len);
	return true;
}

static void finish(struct guest *guest, bool fell_idle)
{
	struct guest_bypass *bypass = &guest->bypass;
	bool paid = bypass->state == BYPASS_OPEN &&
		    bypass->taken.frames - bypass->opened_frames >= WORTHWHILE;

	if (paid || !fell_idle) {
		rnic_backoff_update(&bypass->backoff, paid);
		bypass->partner->bypass.backoff = bypass->backoff;
	}
	bypass_end(guest);
}

static void tend(struct guest *a, struct guest *b, uint64_t real_ns)
{
	if (!still_holds(a) || !still_holds(b)) {
		finish(a, false);
		return;
	}
	if (a->bypass.state == BYPASS_OFFERED && rnic_bypass_accepted(cable_of(a)) &&
	    rnic_bypass_accepted(cable_of(b))) {
		a->bypass.state = BYPASS_DRAINING;
		b->bypass.state = BYPASS_DRAINING;
	}
	if (a->bypass.state == BYPASS_DRAINING && nothing_on_its_way(a) && nothing_on_its_way(b)) {
		open_side(a, real_ns);
		open_side(b, real_ns);
		rnic_bypass_open(cable_of(a), cable_of(b));
	}
	if (real_ns >= a->bypass.review_ns && !(passes_review(a, real_ns) && passes_review(b, real_ns)))
		finish(a, true);
}

uint64_t bypass_update(struct guest *guests, unsigned int count, uint64_t real_ns)
{
	uint64_t next = EVENT_NEVER;

	for (struct guest *guest = guests; guest < guests + count; guest++)
		if (guest->bypass.counted.longest)
			collect(guest);
	for (struct guest *guest = guests; guest < guests + count; guest++) {
		struct guest_bypass *bypass = &guest->bypass;

		if (bypass->partner && bypass->leads)
			tend(guest, bypass->partner, real_ns);
		else if (!bypass->partner && guest->run.frames >= LEAST_RUN)
			consider(guests, guest, real_ns);
		if (bypass->partner)
			next = min_u64(next, bypass->review_ns);
	}
	return next;
}
