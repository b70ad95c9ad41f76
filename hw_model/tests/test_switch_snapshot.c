// SPDX-License-Identifier: GPL-2.0-or-later
/* Saving and loading a relay in the midst of congested traffic. */
#include "harness/relay.h"

#define STEPS		1200
#define VERSION_AT	8

static void reload(void)
{
	struct relay_state state = relay_save();

	assert_null(relay_load(state));
	free(state.bytes);
}

/* Whether any port has counted such a thing. */
static bool counted(const char *shown, const char *name)
{
	for (const char *at = strstr(shown, name); at; at = strstr(at + 1, name))
		if (strtoul(at + strlen(name) + strlen("\":"), NULL, 10))
			return true;
	return false;
}

/* Returns what the relay then shows. */
static char *run(const char *plan, bool reloads, uint32_t *history)
{
	uint64_t random = 1;
	char *shown;

	relay_start(plan, 1);
	for (unsigned int step = 0; step < STEPS; step++) {
		if (reloads && (!step || !seeded_below(&random, 8)))
			reload();
		relay_run(1);
	}
	*history = relay_history();
	shown = relay_show();
	relay_stop();
	return shown;
}

TEST(loads_change_no_frame_and_no_counter)
{
	static const char *const expected[] = {
		"tx_pauses", "rx_pauses", "ecn_marks", "headroom_peak", "queue_full", "link_down",
	};

	for (unsigned int i = 0; i < RELAY_PLANS; i++) {
		uint32_t history, reloaded_history;
		char *shown = run(relay_plans[i], false, &history);
		char *reloaded = run(relay_plans[i], true, &reloaded_history);

		assert_int_equal(reloaded_history, history);
		assert_true(!strcmp(reloaded, shown));
		for (size_t name = 0; relay_plans[i] && name < COUNT_OF(expected); name++)
			assert_true(counted(shown, expected[name]));
		if (strstr(shown, "\"routed\":true"))
			assert_true(counted(shown, "hop_limit") && counted(shown, "no_neighbour") &&
				    strstr(shown, "\"10.0.1.1\":") && strstr(shown, "\"ports\":[0,1]"));
		free(shown);
		free(reloaded);
	}
}

static void expect_refusal(struct relay_state saved, const char *reason)
{
	const char *failure = relay_load(saved);

	require(failure);
	assert_string_equal(failure, reason);
}

TEST(a_bad_state_is_refused_with_its_reason)
{
	struct relay_state saved;

	relay_start(relay_plans[1], 1);
	relay_run(50);
	saved = relay_save();
	relay_stop();
	for (unsigned int i = 0; i < RELAY_PLANS; i += 2) {
		relay_start(relay_plans[i], 1);
		expect_refusal(saved, "it belongs to another plan");
		relay_stop();
	}

	relay_start(relay_plans[1], 1);
	saved.bytes[VERSION_AT]++;
	expect_refusal(saved, "it is damaged");
	relay_seal(saved);
	expect_refusal(saved, "it is from a newer version");
	saved.bytes[VERSION_AT]--;
	for (saved.size -= 1; saved.size > 20; saved.size = saved.size * 7 / 8) {
		relay_seal(saved);
		expect_refusal(saved, "it contradicts itself");
	}
	saved.size = VERSION_AT;
	expect_refusal(saved, "it is damaged");
	saved.bytes[0]++;
	expect_refusal(saved, "it is not that of roce-wire or roce-fabric");
	relay_stop();
	free(saved.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loads_change_no_frame_and_no_counter),
		cmocka_unit_test(a_bad_state_is_refused_with_its_reason),
	};

	return cmocka_run_group_tests_name("switch_snapshot", tests, NULL, NULL);
}
