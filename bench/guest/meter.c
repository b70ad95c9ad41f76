// SPDX-License-Identifier: GPL-2.0-only
/* CPU time is whatever the guest does not spend idle, so interrupts and kernel threads count. */
#include <unistd.h>

#include "guest.h"

static double idle_seconds(void)
{
	FILE *file = fopen("/proc/uptime", "r");
	char line[80], *second;

	CHECK(file && fgets(line, sizeof(line), file));
	fclose(file);
	(void)strtod(line, &second);
	return strtod(second, NULL);
}

static double swap(const struct job *job, double mine)
{
	double theirs;

	channel_swap(job->channel, &mine, &theirs, sizeof(mine));
	return theirs;
}

struct meter meter_start(const struct job *job)
{
	swap(job, 0);
	return (struct meter){ .idle = idle_seconds(), .start = seconds() };
}

void meter_stop(const struct job *job, struct meter meter, double bytes)
{
	double elapsed, busy;

	swap(job, 0);
	elapsed = seconds() - meter.start;
	busy = elapsed * sysconf(_SC_NPROCESSORS_ONLN) - (idle_seconds() - meter.idle);
	busy += swap(job, busy);
	if (job->client) {
		report("bandwidth", bytes / MIB / elapsed);
		report("cpu_ns_per_byte", busy * 1e9 / bytes);
	}
}
