// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/port/flap.h"
#include "nic/port/phy.h"
#include "nic/port/port.h"

/* Each phase counts from now, so that a late host shortens none. */
static void begin_phase(struct rnic_port *port, bool cut)
{
	const struct flap_fault *fault = &port->flap.left;

	port->phy.cut = cut;
	rnic_timer_start(port->base, &port->flap.timer,
			 cut ? fault->down_ns : fault->period_ns - fault->down_ns);
}

static void end_phase(struct nic_timer *timer)
{
	struct rnic_port *port = container_of(timer, struct rnic_port, flap.timer);

	if (port->phy.cut && !--port->flap.left.count)
		rnic_flap_end(port, false);
	else
		begin_phase(port, !port->phy.cut);
	rnic_phy_update(port);
}

void rnic_flap_init(struct nic_flap *flap)
{
	rnic_timer_init(&flap->timer, end_phase);
}

bool rnic_flap_valid(const struct flap_fault *fault)
{
	return fault->count && fault->down_ns >= FLAP_MIN_NS && fault->down_ns <= FAULT_MAX_NS &&
	       fault->period_ns >= fault->down_ns + FLAP_MIN_NS &&
	       fault->period_ns <= fault->down_ns + FAULT_MAX_NS;
}

void rnic_flap_start(struct rnic_port *port, const struct flap_fault *fault)
{
	port->flap.left = *fault;
	begin_phase(port, true);
}

void rnic_flap_end(struct rnic_port *port, bool cut)
{
	port->flap.left = (struct flap_fault){};
	port->phy.cut = cut;
	rnic_timer_stop(&port->flap.timer);
}

uint64_t rnic_flap_next_ns(const struct rnic_port *port)
{
	uint64_t now = rnic_now(port->base);

	return port->flap.left.count ? max_u64(port->flap.timer.deadline, now) - now : 0;
}

void rnic_flap_snapshot(struct nic_snapshot *s, struct rnic_port *port)
{
	struct nic_flap *flap = &port->flap;

	snapshot_field(s, flap->left.down_ns);
	snapshot_field(s, flap->left.period_ns);
	snapshot_field(s, flap->left.count);
	rnic_snapshot_timer(s, port->base, &flap->timer);
	if (rnic_timer_running(&flap->timer))
		rnic_snapshot_require(s, rnic_flap_valid(&flap->left));
	else
		rnic_snapshot_require(s, !(flap->left.down_ns | flap->left.period_ns |
					   flap->left.count));
}
