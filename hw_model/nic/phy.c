// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"
#include "util/random.h"

/* What one Reed-Solomon block carries. */
#define BLOCK_BYTES	640

static const struct {
	uint32_t mbps;
	unsigned int lanes;
} speeds[] = {
	{ 10000, 1 }, { 25000, 1 }, { 40000, 4 }, { 50000, 1 },
	{ 100000, 1 }, { 200000, 2 }, { 400000, 4 }, { 800000, 8 },
};

/*
 * Down to each power, one block in so many has errors, and has too many to correct.
 * These are chosen to be seen in a short run, and model no real receiver.
 */
static const struct error_rate {
	int dbm;
	uint32_t errored, lost;
} error_rates[] = {
	{ MODULE_LOW_ALARM_DBM, 64, 0 },
	{ -10, 8, 4096 },
	{ -12, 2, 512 },
	{ MODULE_LEAST_DBM, 1, 32 },
};

void phy_init(struct nic_phy *phy)
{
	phy->given = (struct line){ .speed_mbps = NIC_MAX_SPEED_MBPS, .time_scale = 1 };
	phy->signal = true;
	module_insert(&phy->module);
}

unsigned int phy_lanes(const struct nic *nic)
{
	size_t i = 0;

	while (speeds[i].mbps < nic->line.speed_mbps)
		i++;
	return speeds[i].lanes;
}

static int least_dbm(const struct nic *nic)
{
	return module_least_dbm(&nic->phy.module, phy_lanes(nic));
}

/* An end that keeps to no speed goes along with any up to its own. */
static bool speed_agrees(const struct nic *nic)
{
	const struct line *given = &nic->phy.given;

	return given->paced ? nic->line.speed_mbps == given->speed_mbps :
			      nic->line.speed_mbps <= given->speed_mbps;
}

static enum rnic_link_fault find_link_fault(const struct nic *nic)
{
	const struct nic_phy *phy = &nic->phy;

	if (!phy->module.present)
		return RNIC_LINK_NO_MODULE;
	if (!phy->signal || phy->cut)
		return RNIC_LINK_NO_SIGNAL;
	if (least_dbm(nic) < MODULE_LEAST_DBM)
		return RNIC_LINK_WEAK_SIGNAL;
	return speed_agrees(nic) ? RNIC_LINK_OK : RNIC_LINK_WRONG_SPEED;
}

/* Not for want of the other end's light, or two ends could keep each other down for ever. */
static void tell_other_end(struct nic *nic)
{
	struct nic_phy *phy = &nic->phy;
	bool dark = !phy->module.present || phy->cut || least_dbm(nic) < MODULE_LEAST_DBM ||
		    !speed_agrees(nic);

	if (dark != phy->dark && nic->ops->set_dark)
		nic->ops->set_dark(nic->host, dark);
	phy->dark = dark;
}

void phy_update(struct nic *nic)
{
	struct nic_phy *phy = &nic->phy;
	uint32_t before = phy->status, speed = nic->line.speed_mbps;
	enum rnic_link_fault fault;

	nic->line = phy->given;
	if (nic->port.forced_mbps) {
		nic->line.paced |= nic->port.forced_mbps < phy->given.speed_mbps;
		nic->line.speed_mbps = nic->port.forced_mbps;
	}
	fault = find_link_fault(nic);
	phy->dim = least_dbm(nic) < MODULE_LOW_WARNING_DBM;
	phy->status = fault << RNIC_PORT_FAULT_SHIFT | (fault ? 0 : RNIC_PORT_LINK_UP) |
		      (module_alarm(&phy->module) ? RNIC_PORT_MODULE_ALARM : 0);
	tell_other_end(nic);
	if (phy->status == before && nic->line.speed_mbps == speed)
		return;

	if (before & ~phy->status & RNIC_PORT_LINK_UP)
		nic_count(nic, RNIC_CNT_LINK_DOWN);
	flow_control_configure(nic);
	if (!nic->fatal_reason)
		eq_raise_async(nic, &nic->port.event, RNIC_EVENT_PORT_CHANGE);
}

bool phy_force_speed(struct nic *nic, uint32_t mbps)
{
	bool known = !mbps;

	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++)
		known |= speeds[i].mbps == mbps;
	if (known) {
		nic->port.forced_mbps = mbps;
		phy_update(nic);
	}
	return known;
}

static bool one_in(struct nic *nic, uint32_t count)
{
	return count && random_next(&nic->phy.module.random) % count == 0;
}

bool phy_receive(struct nic *nic, size_t len)
{
	const struct error_rate *rate = error_rates;
	bool fec = !(nic->port.control & RNIC_PORT_NO_FEC), intact = true;

	while (least_dbm(nic) < rate->dbm)
		rate++;
	for (size_t at = 0; at < len && at < NIC_MAX_FRAME; at += BLOCK_BYTES) {
		bool lost = one_in(nic, rate->lost), errored = lost || one_in(nic, rate->errored);

		if (errored && fec)
			nic_count(nic, lost ? RNIC_CNT_FEC_UNCORRECTABLE : RNIC_CNT_FEC_CORRECTED);
		intact &= !(fec ? lost : errored);
	}
	if (!intact)
		nic_drop(nic, RNIC_CNT_RX_BAD_FCS,
			 "frame of %zu bytes: its FCS is wrong, since a lane receives only %d dBm%s",
			 len, least_dbm(nic), fec ? "" : " and FEC is off");
	return intact;
}

void nic_set_link(struct nic *nic, bool up)
{
	if (nic->phy.signal == up)
		return;
	nic->phy.signal = up;
	phy_update(nic);
}

void nic_set_line(struct nic *nic, const struct line *line)
{
	nic->phy.given = *line;
	phy_update(nic);
}
