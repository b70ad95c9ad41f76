// SPDX-License-Identifier: GPL-2.0-only
/* Runs a case beside a pair of bystander QPs, which no case may harm. */
#include <poll.h>
#include <unistd.h>

#include "cases.h"

struct port port;

static struct {
	const char *name;
	void (*run)(void);
} cases[128];
static size_t case_count;

void offer_case(const char *name, void (*run)(void))
{
	CHECK(case_count < ARRAY_SIZE(cases));
	cases[case_count].name = name;
	cases[case_count++].run = run;
}

static void run_case(void (*run)(void))
{
	struct pollfd events = { .events = POLLIN };
	struct pair bystanders;

	/* Ends a case that spins for something that never comes. */
	alarm(2 * PATIENCE_MS / 1000);
	port_open(&port);
	bystanders = connected_pair(IBV_QPT_RC);
	expect_working(&bystanders);

	run();

	expect_working(&bystanders);
	events.fd = port.context->async_fd;
	if (poll(&events, 1, 0)) {
		struct ibv_async_event event;

		CHECK_OK(ibv_get_async_event(port.context, &event));
		FAIL("unexpected event: %s", ibv_event_type_str(event.event_type));
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		FAIL("usage: roce-cases NAME");

	for (size_t i = 0; i < case_count; i++) {
		if (!strcmp(cases[i].name, argv[1])) {
			run_case(cases[i].run);
			return 0;
		}
	}
	FAIL("there is no case '%s'", argv[1]);
}
