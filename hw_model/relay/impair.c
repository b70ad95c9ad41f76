// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "relay/corrupt.h"
#include "relay/impair.h"
#include "util/random.h"

static bool happens(struct impair *impair, double rate)
{
	return (double)(random_next(&impair->random) >> 11) * 0x1p-53 < rate;
}

void impair_init(struct impair *impair, const struct impair_rates *rates, uint64_t seed,
		 unsigned int direction, struct port *to)
{
	*impair = (struct impair){ .rates = *rates, .to = to };
	for (unsigned int i = 0; i <= direction; i++)
		impair->random = random_next(&seed);
}

static void forward(struct impair *impair, const uint8_t *frame, size_t len, bool twice)
{
	impair->to->ops->send(impair->to, frame, len);
	if (twice) {
		impair->to->ops->send(impair->to, frame, len);
		impair->counts.duplicated++;
	}
}

void impair_release(struct impair *impair)
{
	if (impair->held_len)
		forward(impair, impair->held, impair->held_len, impair->held_twice);
	impair->held_len = 0;
}

void impair_frame(struct impair *impair, uint8_t *frame, size_t len)
{
	/* Every frame draws alike, so one rate does not move the others' victims. */
	bool lose = happens(impair, impair->rates.loss);
	bool corrupt = happens(impair, impair->rates.corrupt);
	bool reorder = happens(impair, impair->rates.reorder);
	bool duplicate = happens(impair, impair->rates.duplicate);
	uint64_t bit = random_next(&impair->random);

	impair->counts.frames++;
	if (lose || len > PORT_MAX_FRAME) {
		impair->counts.lost++;
		return;
	}
	if (corrupt) {
		impair->counts.corrupted++;
		/* Where no ICRC will catch the damage, stand in for the FCS check. */
		if (!corrupt_roce_frame(frame, len, bit))
			return;
	}

	if (reorder && !impair->held_len) {
		memcpy(impair->held, frame, len);
		impair->held_len = len;
		impair->held_twice = duplicate;
		return;
	}
	forward(impair, frame, len, duplicate);
	if (impair->held_len) {
		impair->counts.reordered++;
		impair_release(impair);
	}
}

void impair_add_counts(struct impair_counts *sum, const struct impair_counts *counts)
{
	sum->frames += counts->frames;
	sum->lost += counts->lost;
	sum->corrupted += counts->corrupted;
	sum->reordered += counts->reordered;
	sum->duplicated += counts->duplicated;
}
