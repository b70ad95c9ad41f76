// SPDX-License-Identifier: GPL-2.0-only
/*
 * roce-unwind allocations|commands calls each create verb again and again, and makes the first,
 * the second and each further one of its steps fail. It prints each verb's name, the steps that
 * it has, and how many of them made it fail.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "unwind.h"

struct saboteur {
	void (*arm)(unsigned int nth);
	bool (*disarm)(void);		/* returns whether it struck */
};

struct port port;
static int fail_nth;

static void arm_allocation(unsigned int nth)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%u", nth);

	CHECK_EQ(pwrite(fail_nth, text, length, 0), length);
}

static bool disarm_allocation(void)
{
	char left[16];
	bool struck = pread(fail_nth, left, sizeof(left), 0) > 0 && left[0] == '0';

	arm_allocation(0);
	return struck;
}

static void arm_command(unsigned int nth)
{
	char command[64];

	snprintf(command, sizeof(command), "exec roce-fault commands refuse nth=%u", nth);
	CHECK_OK(system(command));
}

static bool disarm_command(void)
{
	FILE *output = popen("exec roce-fault status", "r");
	char status[512];

	CHECK(output && fgets(status, sizeof(status), output));
	CHECK_OK(pclose(output));
	if (strstr(status, "\"refusals_waiting\": 0"))
		return true;
	CHECK_OK(system("exec roce-fault clear"));
	return false;
}

static unsigned long pinned_kib(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256] = "";

	CHECK(status);
	while (strncmp(line, "VmPin:", strlen("VmPin:")) != 0)
		CHECK(fgets(line, sizeof(line), status));
	fclose(status);
	return strtoul(line + strlen("VmPin:"), NULL, 10);
}

static void sweep(const struct verb *verb, const struct saboteur *saboteur)
{
	unsigned int steps = 0, failures = 0;

	for (;; steps++) {
		unsigned long pinned = pinned_kib();
		void *object;
		bool struck;
		int err;

		saboteur->arm(steps + 1);
		object = verb->create();
		err = errno;
		struck = saboteur->disarm();

		/* The kernel can do without some of its allocations. */
		if (object) {
			CHECK_OK(verb->destroy(object));
		} else {
			if (!struck)
				FAIL("%s fails by itself: %s", verb->name, strerror(err));
			if (pinned_kib() != pinned)
				FAIL("%s leaves pages pinned after step %u", verb->name, steps + 1);
			failures++;
		}
		if (!struck)
			break;
	}
	printf("%s %u %u\n", verb->name, steps, failures);
}

int main(int argc, char **argv)
{
	const struct saboteur allocations = { arm_allocation, disarm_allocation };
	const struct saboteur commands = { arm_command, disarm_command };
	struct pair bystanders;
	struct census before;

	if (argc != 2 || (strcmp(argv[1], "allocations") != 0 && strcmp(argv[1], "commands") != 0))
		FAIL("usage: roce-unwind allocations|commands");
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	CHECK(fail_nth >= 0);

	port_open(&port);
	bystanders = connected_pair(IBV_QPT_RC);
	prepare_verbs();
	before = take_census();

	for (size_t i = 0; i < verb_count; i++) {
		if (!strcmp(argv[1], "commands"))
			sweep(&verbs[i], &commands);
		/* Linux's create_xrc_qp_user() leaks the domain if its own allocation fails. */
		else if (strcmp(verbs[i].name, "create_xrc_target") != 0)
			sweep(&verbs[i], &allocations);
	}

	expect_census(&before);
	expect_working(&bystanders);
	return 0;
}
