// SPDX-License-Identifier: GPL-2.0-only
/* TCP over the node's netdev, with blocking calls and Nagle's algorithm off. */
#include <sys/socket.h>

#include "guest.h"

#define SMALL	2

static void exchange(void *channel)
{
	char bytes[SMALL] = {};

	channel_swap(*(int *)channel, bytes, bytes, sizeof(bytes));
}

void tcp_latency(const struct job *job)
{
	int channel = job->channel;
	char bytes[SMALL];

	if (job->client)
		report_one_way(exchange, &channel);
	else
		while (recv(channel, bytes, SMALL, MSG_WAITALL) == SMALL)
			CHECK_EQ(send(channel, bytes, SMALL, MSG_NOSIGNAL), SMALL);
}

/* A message's first byte says whether another follows. */
void tcp_stream(const struct job *job)
{
	static char message[MESSAGE];
	struct meter meter = meter_start(job);
	double bytes = 0;

	do {
		if (job->client) {
			message[0] = seconds() < meter.start + job->numbers[0] / 1000.0;
			CHECK_EQ(send(job->channel, message, MESSAGE, MSG_NOSIGNAL), MESSAGE);
		} else {
			CHECK_EQ(recv(job->channel, message, MESSAGE, MSG_WAITALL), MESSAGE);
		}
		bytes += MESSAGE;
	} while (message[0]);
	meter_stop(job, meter, bytes);
}
