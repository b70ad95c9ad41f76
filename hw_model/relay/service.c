// SPDX-License-Identifier: GPL-2.0-or-later
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "relay/service.h"

void service_prepare(void)
{
	/* The capture may be a pipe, whose reader must not take the wire with it. */
	(void)signal(SIGPIPE, SIG_IGN);
	/* Nor must a limit on the size of files. */
	(void)signal(SIGXFSZ, SIG_IGN);
}

void service_wait(void)
{
	sigset_t set;
	int ending;

	/* Only now, so that they can still end a start that waits for such a reader. */
	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &set, NULL);

	if (puts("ready") == EOF || fflush(stdout))
		warn("standard output");
	sigwait(&set, &ending);
}

int service_end(bool complete, const struct impair_counts *totals)
{
	printf("frames=%" PRIu64 " lost=%" PRIu64 " corrupted=%" PRIu64 " reordered=%" PRIu64
	       " duplicated=%" PRIu64 "\n", totals->frames, totals->lost, totals->corrupted,
	       totals->reordered, totals->duplicated);
	return complete ? EXIT_SUCCESS : EXIT_FAILURE;
}
