// SPDX-License-Identifier: GPL-2.0-or-later
/* The register BAR. */
#include <inttypes.h>

#include "nic/device.h"
#include "nic/eth.h"

#define PORT_CONTROL_BITS	(RNIC_PORT_ENABLE | RNIC_PORT_PROMISC | RNIC_PORT_ALLMULTI | \
				 RNIC_PORT_VLAN_STRIP | RNIC_PORT_VLAN_FILTER | RNIC_PORT_RSS | \
				 RNIC_PORT_NO_FEC | RNIC_PORT_LOOPBACK)

/* Whether @offset is element @n of the @count registers that start at @first and @second. */
static bool in_array(uint64_t offset, uint32_t first, uint32_t second, uint32_t count, uint32_t *n)
{
	uint32_t stride = second - first;

	if (offset < first || (offset - first) % stride || (offset - first) / stride >= count)
		return false;
	*n = (offset - first) / stride;
	return true;
}

#define IS_REG(reg, count)	in_array(offset, reg(0), reg(1), count, &n)

static uint64_t read_counter(struct nic *nic, uint32_t n)
{
	flow_control_count_time(nic);
	return nic->counters[n];
}

static uint32_t read_array(struct nic *nic, uint64_t offset)
{
	uint32_t n;

	if (IS_REG(RNIC_REG_MAC_FILTER_LO, NIC_MAC_FILTERS))
		return nic->port.mac_filters[n].written_lo;
	if (IS_REG(RNIC_REG_MAC_FILTER_HI, NIC_MAC_FILTERS))
		return nic->port.mac_filters[n].hi;
	if (IS_REG(RNIC_REG_VLAN_FILTER, RNIC_VLAN_FILTER_WORDS))
		return nic->port.vlan_filter[n];
	if (IS_REG(RNIC_REG_RSS_KEY, RNIC_RSS_KEY_WORDS))
		return nic->port.rss.key[n];
	if (IS_REG(RNIC_REG_RSS_RING, RNIC_RSS_ENTRIES))
		return nic->port.rss.rings[n];
	if (IS_REG(RNIC_REG_ETH_MODERATION, NIC_MAX_ETH_RINGS))
		return eth_moderation(nic, n);
	if (IS_REG(RNIC_REG_COUNTER, RNIC_COUNTERS))
		return (uint32_t)read_counter(nic, n);
	offset -= sizeof(uint32_t);
	if (IS_REG(RNIC_REG_COUNTER, RNIC_COUNTERS))
		return read_counter(nic, n) >> 32;
	return 0;
}

static uint32_t read_register(struct nic *nic, uint64_t offset)
{
	const struct nic_cmdq *cmdq = &nic->cmdq;

	switch (offset) {
	case RNIC_REG_VERSION:
		return RNIC_VERSION_MAJOR << 16 | RNIC_VERSION_MINOR;
	case RNIC_REG_STATUS:
		return nic->fatal_reason ? RNIC_STATUS_FATAL : RNIC_STATUS_READY;
	case RNIC_REG_FATAL_REASON:
		return nic->fatal_reason;
	case RNIC_REG_CMDQ_ADDR_LO:
		return (uint32_t)cmdq->addr;
	case RNIC_REG_CMDQ_ADDR_HI:
		return cmdq->addr >> 32;
	case RNIC_REG_CMDQ_CONTROL:
		return cmdq->entries ? RNIC_CMDQ_ENABLE | __builtin_ctz(cmdq->entries) : 0;
	case RNIC_REG_CMDQ_PRODUCER:
		return cmdq->producer;
	case RNIC_REG_SCRATCH:
		return nic->scratch;
	case RNIC_REG_PORT_STATUS:
		return nic->phy.status;
	case RNIC_REG_PORT_LANES:
		return phy_lanes(nic);
	case RNIC_REG_PORT_FORCED_SPEED:
		return nic->port.forced_mbps;
	case RNIC_REG_PORT_SPEED:
		return nic->line.speed_mbps;
	case RNIC_REG_PORT_CONTROL:
		return nic->port.control;
	case RNIC_REG_PORT_MTU:
		return nic->port.mtu;
	default:
		return dcb_has_register(offset) ? dcb_read(nic, offset) : read_array(nic, offset);
	}
}

static uint64_t read_sized(struct nic *nic, uint64_t offset, unsigned int size)
{
	uint32_t n;

	if (size == sizeof(uint32_t))
		return read_register(nic, offset);
	if (size == sizeof(uint64_t) && IS_REG(RNIC_REG_COUNTER, RNIC_COUNTERS))
		return read_counter(nic, n);
	nic_trace(nic, NIC_TRACE_GUEST_ERROR, "read of %u bytes at register %#" PRIx64, size,
		  offset);
	return 0;
}

uint64_t nic_reg_read(struct nic *nic, uint64_t offset, unsigned int size)
{
	uint64_t value = nic->ailments.reads_ones ? UINT64_MAX : read_sized(nic, offset, size);

	fault_garble(nic, GARBAGE_REGISTERS, &value, sizeof(value));
	return size < sizeof(value) ? value & ((1ULL << 8 * size) - 1) : value;
}

static void write_cmdq_control(struct nic *nic, uint32_t value)
{
	uint32_t log_entries = value & RNIC_CMDQ_LOG_ENTRIES_MASK;

	nic->cmdq = (struct nic_cmdq){ .addr = nic->cmdq.addr };
	if (!(value & RNIC_CMDQ_ENABLE))
		return;
	if (value & ~(RNIC_CMDQ_ENABLE | RNIC_CMDQ_LOG_ENTRIES_MASK))
		nic_fail(nic, RNIC_FATAL_CMDQ, "the command ring's control has a reserved bit set");
	else if (log_entries > RNIC_CMDQ_MAX_LOG_ENTRIES || nic->cmdq.addr % RNIC_PAGE_SIZE)
		nic_fail(nic, RNIC_FATAL_CMDQ, "the command ring is too large or not aligned");
	else
		nic->cmdq.entries = BIT(log_entries);
}

static void write_cmdq_producer(struct nic *nic, uint32_t producer)
{
	struct nic_cmdq *cmdq = &nic->cmdq;

	if (producer - cmdq->producer > cmdq->entries - (cmdq->producer - cmdq->consumer))
		nic_fail(nic, RNIC_FATAL_CMDQ, "the command producer index is out of range");
	else
		cmdq->producer = producer;
}

static bool write_array(struct nic *nic, uint64_t offset, uint32_t value)
{
	struct nic_port *port = &nic->port;
	uint32_t n;

	if (IS_REG(RNIC_REG_EQ_ARM, NIC_MAX_EQ))
		return eq_arm(nic, n, value);
	if (IS_REG(RNIC_REG_ETH_PRODUCER, NIC_MAX_ETH_RINGS))
		return eth_set_producer(nic, n, value);
	if (IS_REG(RNIC_REG_ETH_ARM, NIC_MAX_ETH_RINGS))
		return eth_arm(nic, n, value);
	if (IS_REG(RNIC_REG_ETH_MODERATION, NIC_MAX_ETH_RINGS))
		return eth_moderate(nic, n, value);

	if (IS_REG(RNIC_REG_MAC_FILTER_LO, NIC_MAC_FILTERS)) {
		port->mac_filters[n].written_lo = value;
	} else if (IS_REG(RNIC_REG_MAC_FILTER_HI, NIC_MAC_FILTERS)) {
		port->mac_filters[n].lo = port->mac_filters[n].written_lo;
		port->mac_filters[n].hi = value & (RNIC_MAC_FILTER_VALID |
						   RNIC_MAC_FILTER_ADDR_MASK);
	} else if (IS_REG(RNIC_REG_VLAN_FILTER, RNIC_VLAN_FILTER_WORDS)) {
		port->vlan_filter[n] = value;
	} else if (IS_REG(RNIC_REG_RSS_KEY, RNIC_RSS_KEY_WORDS)) {
		port->rss.key[n] = value;
	} else if (IS_REG(RNIC_REG_RSS_RING, RNIC_RSS_ENTRIES)) {
		port->rss.rings[n] = value;
	} else {
		return false;
	}
	return true;
}

static bool write_register(struct nic *nic, uint64_t offset, uint32_t value)
{
	struct nic_cmdq *cmdq = &nic->cmdq;

	switch (offset) {
	case RNIC_REG_CONTROL:
		if (value & RNIC_CONTROL_RESET)
			nic_reset(nic);
		return true;
	case RNIC_REG_CMDQ_ADDR_LO:
		cmdq->addr = cmdq->addr >> 32 << 32 | value;
		return true;
	case RNIC_REG_CMDQ_ADDR_HI:
		cmdq->addr = (uint64_t)value << 32 | (uint32_t)cmdq->addr;
		return true;
	case RNIC_REG_CMDQ_CONTROL:
		write_cmdq_control(nic, value);
		return true;
	case RNIC_REG_CMDQ_PRODUCER:
		write_cmdq_producer(nic, value);
		return true;
	case RNIC_REG_SCRATCH:
		nic->scratch = value;
		return true;
	case RNIC_REG_PORT_FORCED_SPEED:
		return phy_force_speed(nic, value);
	case RNIC_REG_PORT_CONTROL:
		nic->port.control = value & PORT_CONTROL_BITS;
		flow_control_configure(nic);
		return true;
	case RNIC_REG_PORT_MTU:
		if (value < NIC_MIN_MTU || value > NIC_MAX_MTU)
			return false;
		nic->port.mtu = value;
		return true;
	default:
		return dcb_has_register(offset) ? dcb_write(nic, offset, value) :
						  write_array(nic, offset, value);
	}
}

void nic_reg_write(struct nic *nic, uint64_t offset, uint64_t value, unsigned int size)
{
	if (nic->ailments.reads_ones || (nic->fatal_reason && offset != RNIC_REG_CONTROL))
		return;
	if (size != sizeof(uint32_t) || !write_register(nic, offset, (uint32_t)value))
		nic_trace(nic, NIC_TRACE_GUEST_ERROR,
			  "ignored write of %#" PRIx64 " in %u bytes at register %#" PRIx64,
			  value, size, offset);
}
