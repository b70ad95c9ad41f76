// SPDX-License-Identifier: GPL-2.0-or-later
/* Any change to the saved state of a busy relay. One that loads must be safe to go on from. */
#include "fuzz/script.h"
#include "tests/harness/relay.h"

#define MAX_RUN		32

struct edit {
	uint16_t place;		/* as a fraction of the state */
	uint8_t skip;		/* bytes past that */
	uint8_t value;
};

static void start(void)
{
	relay_start(relay_plans[0], 0);
}

static void step_plan(const struct step *step)
{
	relay_stop();
	relay_start(relay_plans[step->which % RELAY_PLANS], step->which);
}

static void step_traffic(const struct step *step)
{
	relay_run(step->which % MAX_RUN);
}

/* The selector says whether each value is added, put, or inserted. */
static void apply(struct relay_state state, struct edit edit, uint8_t how)
{
	size_t at = (edit.place * state.size / (UINT16_MAX + 1) + edit.skip) % state.size;

	if (how % 3 == 2)
		memmove(state.bytes + at + 1, state.bytes + at, state.size - at - 1);
	state.bytes[at] = (how % 3 ? 0 : state.bytes[at]) + edit.value;
}

/* The step's bytes are any number of edits, to one state. With none, it must load. */
static void step_edit(const struct step *step)
{
	struct relay_state state = relay_save();
	struct edit edit;

	for (size_t at = 0; at + sizeof(edit) <= step->len; at += sizeof(edit)) {
		memcpy(&edit, step->bytes + at, sizeof(edit));
		apply(state, edit, step->which);
	}
	relay_seal(state);
	require(!relay_load(state) || step->len >= sizeof(edit));
	free(state.bytes);
}

static void finish(void)
{
	relay_run(MAX_RUN / 4);
	relay_stop();
}

static void write_seeds(void)
{
	for (unsigned int i = 0; i < 8 * RELAY_PLANS; i++) {
		seed_step(step_plan, i, NULL, 0);
		seed_step(step_traffic, 5 + i % 16, NULL, 0);
		SEED(step_edit, 0, edit, i * 2048, 20, 1);
		seed_step(step_traffic, 3, NULL, 0);
		seed_end();
	}
}

static step_fn *const kinds[] = { step_edit, step_traffic, step_plan };

const struct fuzz_target fuzz_target = {
	start, kinds, COUNT_OF(kinds), finish, write_seeds, .max_growth = 32 << 20,
};
