// SPDX-License-Identifier: GPL-2.0-or-later
/* roce-wire: a wire between two guests that can record and damage frames. */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "relay/options.h"

#define EXIT_USAGE	2

static int run(const struct relay_config *config)
{
	struct impair_counts totals;
	sigset_t endings, blocked;
	struct relay *relay;
	bool complete;
	int ending;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	/* The capture may be a pipe, whose reader must not take the wire with it. */
	blocked = endings;
	sigaddset(&blocked, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &blocked, NULL);

	relay = relay_start(config);
	if (!relay)
		return EXIT_FAILURE;
	if (puts("ready") == EOF || fflush(stdout))
		warn("standard output");

	sigwait(&endings, &ending);

	complete = relay_stop(relay, &totals);
	printf("frames=%" PRIu64 " lost=%" PRIu64 " corrupted=%" PRIu64 " reordered=%" PRIu64
	       " duplicated=%" PRIu64 "\n",
	       totals.frames, totals.lost, totals.corrupted, totals.reordered, totals.duplicated);
	return complete ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	struct relay_config config;
	enum options_result result = options_parse(&config, argc, argv);

	if (result == OPTIONS_RUN)
		return run(&config);
	return result == OPTIONS_HELP ? EXIT_SUCCESS : EXIT_USAGE;
}
