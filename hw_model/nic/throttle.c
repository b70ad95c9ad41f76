// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"

/* Waiting out this part of the slack as well sends a batch for each wake-up. */
#define SLACK_PARTS	4

static void shut_if_ahead(struct nic *nic, struct nic_throttle *throttle, uint64_t now)
{
	if (!rnic_pacer_ready(&throttle->pacer, now))
		nic_timer_set(nic, &throttle->timer,
			      throttle->pacer.ready_ns + nic->line.slack_ns / SLACK_PARTS);
}

void throttle_charge_line(struct nic *nic, struct nic_throttle *throttle, size_t len)
{
	uint64_t now = nic_now(nic);

	rnic_pacer_charge_line(&throttle->pacer, &nic->line, now, len);
	shut_if_ahead(nic, throttle, now);
}

void throttle_charge(struct nic *nic, struct nic_throttle *throttle, size_t len, uint32_t kbps)
{
	uint64_t now = nic_now(nic);

	rnic_pacer_charge(&throttle->pacer, &nic->line, now, len, kbps);
	shut_if_ahead(nic, throttle, now);
}
