// SPDX-License-Identifier: GPL-2.0-or-later
/* roce-wire: a wire between two guests that can record and damage frames. */
#include <stdlib.h>

#include "relay/options.h"
#include "relay/service.h"

static int run(const struct relay_config *config)
{
	struct impair_counts totals;
	struct relay *relay;

	service_prepare();
	relay = relay_start(config);
	if (!relay)
		return EXIT_FAILURE;
	service_wait();
	return service_end(relay_stop(relay, &totals), &totals);
}

int main(int argc, char **argv)
{
	struct relay_config config;
	enum options_result result = options_parse(&config, argc, argv);

	if (result == OPTIONS_RUN)
		return run(&config);
	return result == OPTIONS_HELP ? EXIT_SUCCESS : EXIT_USAGE;
}
