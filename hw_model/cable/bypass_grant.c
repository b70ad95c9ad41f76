// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "cable/bell.h"
#include "cable/bypass_grant.h"
#include "cable/file.h"
#include "cable/private.h"
#include "cable/ring.h"
#include "cable/wait.h"

void rnic_bypass_offer(struct cable *cable, const struct cable *from,
		       const struct bypass_match *match, uint32_t longest)
{
	struct bypass_grant *shared = cable_grant(cable);
	struct bypass_offer offer = { .match = *match, .longest = longest };

	/* With a name that is cut short, or no identity, the NIC will not find the cable. */
	(void)snprintf(cable->file->bypass_name, sizeof(cable->file->bypass_name), "%s",
		       basename(from->path));
	rnic_cable_file_identify(from->fd, &offer.identity);
	shared->offer = offer;
	/* An earlier switch's numbers must not come again. */
	cable->last_offered = atomic_fetch_add(&shared->offers, 1) + 1;
	atomic_store(&shared->offered, cable->last_offered);
}

bool rnic_bypass_accepted(const struct cable *cable)
{
	return cable->last_offered && atomic_load(&cable_use(cable)->accepted) == cable->last_offered;
}

static void let_go(struct cable *cable)
{
	rnic_cable_publish(cable);
	atomic_fetch_and(&cable->near->wanted, ~CABLE_FRAMES);
	atomic_store(&cable->near->received, cable->received | CABLE_BYPASSED);
	cable->bypassed = true;
}

void rnic_bypass_open(struct cable *a, struct cable *b)
{
	let_go(a);
	let_go(b);
	atomic_store(&cable_grant(a)->open, a->last_offered);
	atomic_store(&cable_grant(b)->open, b->last_offered);
	/* Either may have sent before it knew whom to wake. */
	rnic_cable_ring_bell(&a->far->bell, CABLE_ANY_EVENT);
	rnic_cable_ring_bell(&b->far->bell, CABLE_ANY_EVENT);
}

bool rnic_bypass_given_back(const struct cable *cable)
{
	return cable->bypassed && !(atomic_load(&cable->near->received) & CABLE_BYPASSED);
}

void rnic_bypass_close(struct cable *cable)
{
	cable_withdraw_grant(cable);
	if (!cable->bypassed)
		return;
	cable->bypassed = false;
	cable->far_sent = cable_index(atomic_fetch_and(&cable->near->received, ~CABLE_BYPASSED));
	cable->received = cable->far_sent;
	/* The other NIC may have made room, and will no longer say so. */
	rnic_cable_notify(cable);
}

struct bypass_counts rnic_bypass_taken(const struct cable *cable)
{
	const struct bypass_use *shared = cable_use(cable);
	struct bypass_counts counts;

	/* In this order, a frame comes with its bytes. */
	counts.frames = atomic_load(&shared->frames);
	counts.bytes = atomic_load(&shared->bytes);
	return counts;
}
