// SPDX-License-Identifier: GPL-2.0-only
/*
 * roce-unwind allocations|commands calls each create verb again and again, and makes the first,
 * the second and each further one of its steps fail. It prints each verb's name, the steps that
 * it has, and how many of them made it fail.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "unwind.h"

#define NO_LIMIT	1000000

struct injector {
	void (*arm)(unsigned int nth);
	bool (*disarm)(void);		/* returns whether it injected a failure */
};

struct port port;
static int fail_nth;

static void arm_allocation(unsigned int nth)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%u", nth);

	CHECK_EQ(pwrite(fail_nth, text, length, 0), length);
}

/* Ends the countdown, and returns what was left of it. */
static unsigned int stop_countdown(void)
{
	char left[16] = "";

	CHECK(pread(fail_nth, left, sizeof(left) - 1, 0) > 0);
	arm_allocation(0);
	return strtoul(left, NULL, 10);
}

static bool disarm_allocation(void)
{
	return !stop_countdown();
}

/* The fewest of several calls, since a call may also have to fill a cache. */
static unsigned int count_allocations(const struct verb *verb)
{
	unsigned int fewest = NO_LIMIT;

	for (int call = 0; call < 8; call++) {
		unsigned int made;
		void *object;

		arm_allocation(NO_LIMIT);
		object = verb->create();
		made = NO_LIMIT - stop_countdown();
		CHECK(object);
		CHECK_OK(verb->destroy(object));
		if (made < fewest)
			fewest = made;
	}
	return fewest;
}

/* Returns what roce-fault prints. A shell in between would double the time that this takes. */
static const char *fault(char *words)
{
	char *argv[] = { "roce-fault", words, NULL };
	posix_spawn_file_actions_t actions;
	static char output[512];
	size_t length;
	FILE *stream;
	int ends[2];
	pid_t child;

	CHECK_OK(pipe2(ends, O_CLOEXEC));
	CHECK_OK(posix_spawn_file_actions_init(&actions));
	CHECK_OK(posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO));
	CHECK_OK(posix_spawnp(&child, argv[0], &actions, NULL, argv, environ));
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);

	stream = fdopen(ends[0], "r");
	CHECK(stream);
	length = fread(output, 1, sizeof(output) - 1, stream);
	output[length] = '\0';
	fclose(stream);
	expect_clean_exit(child);
	return output;
}

static void arm_command(unsigned int nth)
{
	char words[64];

	snprintf(words, sizeof(words), "commands refuse nth=%u", nth);
	fault(words);
}

static bool disarm_command(void)
{
	if (strstr(fault("status"), "\"refusals_waiting\": 0"))
		return true;
	fault("clear");
	return false;
}

static void sweep(const struct verb *verb, const struct injector *injector, unsigned int limit)
{
	unsigned int steps = 0, failures = 0;

	for (; steps < limit; steps++) {
		unsigned long pinned = own_status("VmPin", 10);
		void *object;
		bool injected;
		int err;

		injector->arm(steps + 1);
		object = verb->create();
		err = errno;
		injected = injector->disarm();

		/* The kernel can do without some of its allocations. */
		if (object) {
			CHECK_OK(verb->destroy(object));
		} else {
			if (!injected)
				FAIL("%s fails by itself: %s", verb->name, strerror(err));
			if (own_status("VmPin", 10) != pinned)
				FAIL("%s leaves pages pinned after step %u", verb->name, steps + 1);
			failures++;
		}
		if (!injected)
			break;
	}
	printf("%s %u %u\n", verb->name, steps, failures);
}

int main(int argc, char **argv)
{
	const struct injector allocations = { arm_allocation, disarm_allocation };
	const struct injector commands = { arm_command, disarm_command };
	struct pair bystanders;
	struct resources before;

	if (argc != 2 || (strcmp(argv[1], "allocations") != 0 && strcmp(argv[1], "commands") != 0))
		FAIL("usage: roce-unwind allocations|commands");
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	CHECK(fail_nth >= 0);

	port_open(&port);
	bystanders = connected_pair(IBV_QPT_RC);
	prepare_verbs();
	before = count_resources();

	for (size_t i = 0; i < verb_count; i++) {
		if (!strcmp(argv[1], "commands"))
			sweep(&verbs[i], &commands, NO_LIMIT);
		/* The last is in Linux's create_xrc_qp_user(), which would leak the domain. */
		else if (!strcmp(verbs[i].name, "create_xrc_target"))
			sweep(&verbs[i], &allocations, count_allocations(&verbs[i]) - 1);
		else
			sweep(&verbs[i], &allocations, NO_LIMIT);
	}

	expect_resources(&before);
	expect_working(&bystanders);
	return 0;
}
