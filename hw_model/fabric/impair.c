// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "fabric/corrupt.h"
#include "fabric/impair.h"
#include "util/random.h"

static bool happens(struct impair *impair, double rate)
{
	return (double)(random_next(&impair->random) >> 11) * 0x1p-53 < rate;
}

void impair_init(struct impair *impair, const struct impair_rates *rates, uint64_t seed,
		 unsigned int stream, impair_send_fn *send, void *context)
{
	*impair = (struct impair){ .rates = *rates, .send = send, .context = context };
	impair->any_rate = impair_any(rates);
	for (unsigned int i = 0; i <= stream; i++)
		impair->random = random_next(&seed);
}

static void forward(struct impair *impair, const uint8_t *frame, size_t len, bool twice)
{
	impair->send(impair->context, frame, len);
	if (twice) {
		impair->send(impair->context, frame, len);
		impair->counts.duplicated++;
	}
}

void impair_release(struct impair *impair)
{
	if (impair->held_len)
		forward(impair, impair->held, impair->held_len, impair->held_twice);
	impair->held_len = 0;
}

static void impair_at_random(struct impair *impair, const uint8_t *frame, size_t len)
{
	/* Every frame draws alike, so one rate does not move the others' victims. */
	bool lose = happens(impair, impair->rates.loss);
	bool corrupt = happens(impair, impair->rates.corrupt);
	bool reorder = happens(impair, impair->rates.reorder);
	bool duplicate = happens(impair, impair->rates.duplicate);
	uint64_t bit = random_next(&impair->random);
	uint8_t damaged[IMPAIR_MAX_FRAME];

	if (lose || len > IMPAIR_MAX_FRAME) {
		impair->counts.lost++;
		return;
	}
	if (corrupt) {
		impair->counts.corrupted++;
		frame = memcpy(damaged, frame, len);
		/* Where no ICRC will catch the damage, stand in for the FCS check. */
		if (!corrupt_roce_frame(damaged, len, bit))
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

void impair_frame(struct impair *impair, const uint8_t *frame, size_t len)
{
	impair->counts.frames++;
	if (impair->any_rate || len > IMPAIR_MAX_FRAME)
		impair_at_random(impair, frame, len);
	else
		impair->send(impair->context, frame, len);
}

void impair_add_counts(struct impair_counts *sum, const struct impair_counts *counts)
{
	sum->frames += counts->frames;
	sum->lost += counts->lost;
	sum->corrupted += counts->corrupted;
	sum->reordered += counts->reordered;
	sum->duplicated += counts->duplicated;
}

void impair_snapshot(struct marshal *m, struct impair *impair)
{
	marshal_field(m, impair->counts.frames);
	marshal_field(m, impair->counts.lost);
	marshal_field(m, impair->counts.corrupted);
	marshal_field(m, impair->counts.reordered);
	marshal_field(m, impair->counts.duplicated);
	marshal_field(m, impair->random);
	marshal_field(m, impair->held_twice);
	rnic_marshal_bytes(m, impair->held, marshal_up_to(m, impair->held_len, IMPAIR_MAX_FRAME));
}
