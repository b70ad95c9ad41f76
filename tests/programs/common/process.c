// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "process.h"

pid_t start_process(void (*body)(void *argument), void *argument)
{
	pid_t process = fork();

	CHECK(process >= 0);
	if (process)
		return process;
	CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	body(argument);
	_exit(0);
}

void expect_clean_exit(pid_t process)
{
	int status;

	CHECK_EQ(waitpid(process, &status, 0), process);
	CHECK_OK(status);
}

unsigned long own_status(const char *name, int base)
{
	FILE *file = fopen("/proc/self/status", "r");
	char line[256];

	CHECK(file);
	do {
		CHECK(fgets(line, sizeof(line), file));
	} while (strncmp(line, name, strlen(name)) != 0);
	fclose(file);
	return strtoul(line + strlen(name) + 1, NULL, base);
}

struct resources count_resources(void)
{
	FILE *output = popen("rdma resource show $ROCE_DEV", "r");
	struct resources counts;

	CHECK(output && fgets(counts.text, sizeof(counts.text), output));
	CHECK_OK(pclose(output));
	return counts;
}

void expect_resources(const struct resources *before)
{
	struct resources now = count_resources();

	if (strcmp(now.text, before->text) != 0)
		FAIL("objects have leaked\nbefore: %snow: %s", before->text, now.text);
}
