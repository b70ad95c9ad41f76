// SPDX-License-Identifier: GPL-2.0-or-later
#include "nic/device.h"
#include "nic/inject.h"

_Static_assert(RNIC_FAULT_LANES == MODULE_LANES, "a fault can name every lane");
_Static_assert(RNIC_FAULT_MAX_QPN == RNIC_QPN_MASK, "a fault can name every QP");

static enum rnic_fault_result set_rx_power(struct nic_module *module, unsigned int lanes,
					   const int *dbm)
{
	struct nic_module changed = *module;

	if (!module->present)
		return RNIC_FAULT_NO_MODULE;
	for (unsigned int lane = 0; lane < MODULE_LANES; lane++) {
		if (!(lanes & BIT(lane)))
			continue;
		if (dbm[lane] < RNIC_FAULT_MIN_DBM || dbm[lane] > RNIC_FAULT_MAX_DBM)
			return RNIC_FAULT_BAD_POWER;
		changed.rx_dbm[lane] = (int8_t)dbm[lane];
	}
	*module = changed;
	return RNIC_FAULT_OK;
}

static enum rnic_fault_result set_temperature(struct nic_module *module, int celsius)
{
	if (!module->present)
		return RNIC_FAULT_NO_MODULE;
	if (celsius < RNIC_FAULT_MIN_CELSIUS || celsius > RNIC_FAULT_MAX_CELSIUS)
		return RNIC_FAULT_BAD_TEMPERATURE;
	module->celsius = (int16_t)celsius;
	return RNIC_FAULT_OK;
}

static enum rnic_fault_result add_packet_fault(struct nic_faults *faults,
					       const struct packet_fault *fault)
{
	if (fault->qpn != FAULT_ANY_QP && (!fault->qpn || fault->qpn > RNIC_FAULT_MAX_QPN))
		return RNIC_FAULT_BAD_QPN;
	if (fault->fate == PACKET_PASS || !fault->directions || !fault->countdown.left ||
	    IS_ZERO(fault->opcodes))
		return RNIC_FAULT_NO_EFFECT;
	if (faults->packet_count == MAX_PACKET_FAULTS)
		return RNIC_FAULT_TOO_MANY;
	faults->packets[faults->packet_count++] = *fault;
	return RNIC_FAULT_OK;
}

static void clear(struct nic *nic)
{
	nic->faults = (struct nic_faults){};
	nic->ailments = (struct nic_ailments){};
	nic->phy.cut = false;
	module_insert(&nic->phy.module);
	nic_set_receive_rate(nic, NIC_UNLIMITED);
}

static enum rnic_fault_result apply(struct nic *nic, const struct rnic_fault *fault)
{
	switch (fault->kind) {
	case RNIC_FAULT_LINK_DOWN:
		nic->phy.cut = fault->on;
		return RNIC_FAULT_OK;
	case RNIC_FAULT_MODULE_OUT:
		module_insert(&nic->phy.module);
		nic->phy.module.present = !fault->on;
		return RNIC_FAULT_OK;
	case RNIC_FAULT_RX_POWER:
		return set_rx_power(&nic->phy.module, fault->rx_power.lanes, fault->rx_power.dbm);
	case RNIC_FAULT_TEMPERATURE:
		return set_temperature(&nic->phy.module, fault->celsius);
	case RNIC_FAULT_RECEIVE_RATE:
		if (fault->mbps > NIC_MAX_SPEED_MBPS && fault->mbps != NIC_UNLIMITED)
			return RNIC_FAULT_BAD_RATE;
		nic_set_receive_rate(nic, fault->mbps);
		return RNIC_FAULT_OK;
	case RNIC_FAULT_COMMANDS_REFUSE:
		nic->faults.refusals = fault->refusals;
		return RNIC_FAULT_OK;
	case RNIC_FAULT_PACKET:
		return add_packet_fault(&nic->faults, &fault->packet);
	case RNIC_FAULT_COMMANDS_HANG:
		nic->ailments.commands_hang = fault->on;
		return RNIC_FAULT_OK;
	case RNIC_FAULT_GARBAGE:
		nic->ailments.garbage &= ~fault->garbage;
		nic->ailments.garbage |= fault->on ? fault->garbage : 0;
		return RNIC_FAULT_OK;
	case RNIC_FAULT_ALL_ONES:
		if (fault->on)
			nic_fail(nic, RNIC_FATAL_INTERNAL, "the device no longer answers");
		nic->ailments.reads_ones = fault->on;
		return RNIC_FAULT_OK;
	case RNIC_FAULT_FATAL:
		if (!fault->on)
			return nic->fatal_reason ? RNIC_FAULT_NEEDS_RESET : RNIC_FAULT_OK;
		nic_fail(nic, RNIC_FATAL_INTERNAL, "a fault was injected");
		return RNIC_FAULT_OK;
	case RNIC_FAULT_CLEAR:
		clear(nic);
		return RNIC_FAULT_OK;
	}
	return RNIC_FAULT_NO_EFFECT;
}

enum rnic_fault_result rnic_fault_inject(struct nic *nic, const struct rnic_fault *fault)
{
	enum rnic_fault_result result = apply(nic, fault);

	if (result == RNIC_FAULT_OK)
		phy_update(nic);
	return result;
}

void rnic_fault_query(const struct nic *nic, struct rnic_fault_state *state)
{
	const struct nic_module *module = &nic->phy.module;
	const struct nic_faults *faults = &nic->faults;

	*state = (struct rnic_fault_state){
		.link_down = nic->phy.cut,
		.module_out = !module->present,
		.celsius = module->celsius,
		.signal_lost = nic->phy.cut || !module->present ||
			       module_least_dbm(module, phy_lanes(nic)) < MODULE_LEAST_DBM,
		.receive_mbps = nic->receive_mbps,
		.commands_hang = nic->ailments.commands_hang,
		.garbage = nic->ailments.garbage,
		.all_ones = nic->ailments.reads_ones,
		.fatal = nic->fatal_reason,
		.refusals = faults->refusals,
		.commands_refused = faults->commands_refused,
		.packet_count = faults->packet_count,
		.packets_struck = faults->packets_struck,
	};
	for (unsigned int lane = 0; lane < MODULE_LANES; lane++)
		state->rx_dbm[lane] = (int)module->rx_dbm[lane];
	memcpy(state->packets, faults->packets, faults->packet_count * sizeof(*state->packets));
}
