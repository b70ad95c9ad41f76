// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs the rounds and prints a summary in JSON. An error completion ends the run
 * early and is reported there; wrong data or a wrong completion is a failure.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "traffic.h"

/* What this side requested. */
struct totals {
	size_t messages;
	size_t bytes;
	size_t packets;
};

static void add_plan(struct totals *totals, const struct plan *plan, size_t mtu)
{
	for (size_t i = 0; i < plan->count; i++) {
		size_t length = plan->messages[i].length;

		totals->messages++;
		totals->bytes += length;
		totals->packets += length ? (length + mtu - 1) / mtu : 1;
	}
}

static size_t psns_used(const struct session *session)
{
	size_t used = 0;

	for (size_t i = 0; i < session->options->qps; i++)
		used += (qp_query(session->qps[i]).sq_psn - FIRST_PSN) & PSN_MASK;
	return used;
}

/* A handler would interrupt the waits for completions. */
static void hold_signal(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	CHECK_OK(sigprocmask(SIG_BLOCK, &set, NULL));
}

static bool is_signalled(void)
{
	sigset_t set;

	CHECK_OK(sigpending(&set));
	return sigismember(&set, SIGUSR1);
}

int main(int argc, char **argv)
{
	struct plan of_client = {}, of_server = {};
	enum ibv_wc_status status = IBV_WC_SUCCESS;
	const struct plan *mine, *theirs;
	struct totals totals = {};
	struct options options;
	struct session session;
	bool fine = true;

	options_parse(&options, argc, argv);
	if (options.until_signal)
		hold_signal();
	session_open(&session, &options);
	mine = options.server ? &of_client : &of_server;
	theirs = options.server ? &of_server : &of_client;

	for (size_t round = 0; fine && round < options.rounds; round++) {
		plan_make(&of_client, &options, 2 * round);
		if (!options.one_way)
			plan_make(&of_server, &options, 2 * round + 1);
		status = round_run(&session, mine, theirs, &fine);
		add_plan(&totals, mine, mtu_bytes(session.mtu));
		if (fine && options.until_signal)
			fine = session_barrier(&session, !is_signalled());
	}

	printf("{\"status\": \"%s\", \"messages\": %zu, \"bytes\": %zu, \"packets\": %zu, "
	       "\"psns\": %zu}\n", ibv_wc_status_str(status), totals.messages, totals.bytes,
	       totals.packets, psns_used(&session));
	session_close(&session);
	free(of_client.messages);
	free(of_server.messages);
	return 0;
}
