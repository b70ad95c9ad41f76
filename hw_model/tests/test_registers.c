// SPDX-License-Identifier: GPL-2.0-or-later
/* The register BAR, reset and fatal errors. */
#include "nic/port/port.h"

#include "harness/dcb.h"
#include "harness/ether.h"

TEST(identifies_itself)
{
	assert_int_equal(host_read(&near->host, RNIC_REG_VERSION),
			 RNIC_VERSION_MAJOR << 16 | RNIC_VERSION_MINOR);
	assert_int_equal(host_read(&near->host, RNIC_REG_FATAL_REASON), 0);
	assert_int_equal(host_read(&near->host, RNIC_REG_PORT_STATUS), RNIC_PORT_LINK_UP);
	assert_int_not_equal(host_read(&near->host, RNIC_REG_PORT_SPEED), 0);
}

static const struct fixed_row {
	const char *name;
	uint64_t reg;
	uint32_t value;
} fixed_rows[] = {
	{ "version", RNIC_REG_VERSION, RNIC_VERSION_MAJOR << 16 | RNIC_VERSION_MINOR },
	{ "status", RNIC_REG_STATUS, RNIC_STATUS_READY },
	{ "fatal reason", RNIC_REG_FATAL_REASON, 0 },
	{ "port status", RNIC_REG_PORT_STATUS, RNIC_PORT_LINK_UP },
	{ "counter", RNIC_REG_COUNTER(RNIC_CNT_RX_FRAMES), 0 },
	{ "unknown", 0x0040, 0 },
	{ "past the EQs", RNIC_REG_ETH_PRODUCER(0) - 4, 0 },
	{ "past the producers", RNIC_REG_ETH_ARM(0) - 4, 0 },
	{ "past the ring arms", RNIC_REG_MAC_FILTER_LO(0) - 4, 0 },
	{ "past the MAC filters", RNIC_REG_VLAN_FILTER(0) - 4, 0 },
	{ "past the VLAN filter", RNIC_REG_VLAN_FILTER(RNIC_VLAN_FILTER_WORDS), 0 },
	{ "past the counters", RNIC_REG_COUNTER(RNIC_COUNTERS), 0 },
	{ "past the BAR", RNIC_REGS_SIZE, 0 },
};

TEST(ignores_writes)
{
	const struct fixed_row *row = *state;

	host_write(&near->host, row->reg, UINT32_MAX);
	rig_settle();
	assert_int_equal(host_read(&near->host, row->reg), row->value);
	assert_pair_works(rig_pair(RNIC_QP_RC));
}

static const struct access_row {
	const char *name;
	unsigned int skew, size;
} access_rows[] = {
	{ "8 bits", 0, 1 }, { "16 bits", 0, 2 }, { "64 bits", 0, 8 }, { "misaligned", 1, 4 },
};

TEST(refuses_access)
{
	const struct access_row *row = *state;
	uint64_t reg = RNIC_REG_PORT_CONTROL + row->skew;

	rnic_reg_write(near->host.function, reg, 0, row->size);
	assert_int_equal(near->host.traces[NIC_TRACE_GUEST_ERROR], 1);
	assert_int_equal(rnic_reg_read(near->host.function, reg, row->size), 0);
	assert_int_equal(host_read(&near->host, RNIC_REG_PORT_CONTROL), RNIC_PORT_ENABLE);
}

TEST(keeps_the_mtu_in_range)
{
	const uint32_t limit = near->info.max_mtu;
	const uint32_t steps[][2] = {
		{ 68, 68 }, { 67, 68 }, { limit, limit }, { limit + 1, limit },
	};

	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		host_write(&near->host, RNIC_REG_PORT_MTU, steps[i][0]);
		assert_int_equal(host_read(&near->host, RNIC_REG_PORT_MTU), steps[i][1]);
	}
}

TEST(reads_back_its_settings)
{
	static const uint32_t settings[][2] = {
		{ RNIC_REG_PORT_CONTROL, RNIC_PORT_PROMISC | RNIC_PORT_VLAN_STRIP },
		{ RNIC_REG_MAC_FILTER_LO(2), 0x44332211 },
		{ RNIC_REG_MAC_FILTER_HI(2), RNIC_MAC_FILTER_VALID | 0x6655 },
		{ RNIC_REG_VLAN_FILTER(RNIC_VLAN_FILTER_WORDS - 1), 0x80000001 },
	};
	uint64_t ring = (uint64_t)host_read(&near->host, RNIC_REG_CMDQ_ADDR_HI) << 32 |
			host_read(&near->host, RNIC_REG_CMDQ_ADDR_LO);

	assert_ptr_equal(memory_at(&near->host.memory, ring, 1), near->device.commands);
	assert_int_equal(host_read(&near->host, RNIC_REG_CMDQ_PRODUCER),
			 near->device.command_index);
	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		host_write(&near->host, settings[i][0], settings[i][1]);
		assert_int_equal(host_read(&near->host, settings[i][0]), settings[i][1]);
	}
}

TEST(reads_a_counter_whole_or_in_halves)
{
	const uint64_t reg = RNIC_REG_COUNTER(RNIC_CNT_RX_BYTES);
	const uint8_t zeros[77] = { 0 };

	host_receive(&near->host, zeros, sizeof(zeros));
	assert_counter(near, RX_BYTES, sizeof(zeros));
	assert_int_equal(host_read(&near->host, reg), sizeof(zeros));
	assert_int_equal(host_read(&near->host, reg + 4), 0);
}

TEST(announces_link_changes)
{
	for (int up = 0; up <= 1; up++) {
		host_set_link(&near->host, up);
		assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
		assert_int_equal(host_read(&near->host, RNIC_REG_PORT_STATUS),
				 up ? RNIC_PORT_LINK_UP :
				      RNIC_LINK_NO_SIGNAL << RNIC_PORT_FAULT_SHIFT);
		host_set_link(&near->host, up);
		assert_no_event(near->async_eq);
	}
}

/* Leaves a QP with a timer running, a request not yet read and a READ to answer. */
static struct drv_qp *busy_qp(void)
{
	struct drv_qp *qp = peer_qp();
	struct roce read = peer_packet(qp, READ_REQUEST, 0, 0, 8);

	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	assert_packet(qp, SEND_ONLY, 0);
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	peer_deliver(&read);
	return qp;
}

static void assert_inert(struct drv_qp *qp)
{
	unsigned long accesses = near->host.memory.accesses;

	link_clear_log(&near->host.out);
	drv_post(qp, RNIC_WQE_WRITE, 0, 8);
	peer_send(qp, WRITE_ONLY, 1, 0, 8);
	host_set_link(&near->host, false);
	host_set_link(&near->host, true);
	rig_wait(LONG_WAIT_NS);
	assert_silence(near);
	assert_int_equal(near->host.memory.accesses, accesses);
}

static const struct reset_row {
	const char *name;
	bool by_bus;
} reset_rows[] = { { "by the register", false }, { "by the bus", true } };

TEST(reset_forgets_everything)
{
	static const uint64_t cleared[] = {
		RNIC_REG_PORT_CONTROL, RNIC_REG_CMDQ_CONTROL, RNIC_REG_MAC_FILTER_HI(1),
		RNIC_REG_VLAN_FILTER(3),
	};
	static const struct rnic_gid_entry empty;
	const struct reset_row *row = *state;
	struct drv_qp *qp = busy_qp();

	host_write(&near->host, RNIC_REG_MAC_FILTER_HI(1), RNIC_MAC_FILTER_VALID);
	host_write(&near->host, RNIC_REG_VLAN_FILTER(3), 1);
	if (row->by_bus)
		rnic_card_reset(near->host.card);
	else
		host_write(&near->host, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);

	assert_int_equal(host_read(&near->host, RNIC_REG_STATUS), RNIC_STATUS_READY);
	assert_int_equal(host_read(&near->host, RNIC_REG_PORT_MTU), 1500);
	for (size_t i = 0; i < COUNT_OF(cleared); i++)
		assert_int_equal(host_read(&near->host, cleared[i]), 0);
	for (int i = 0; i < RNIC_COUNTERS; i++)
		assert_int_equal(drv_counter(near, i), 0);
	assert_inert(qp);

	drv_enable_commands(near);
	assert_memory_equal(drv_object_command(near, RNIC_CMD_QUERY_GID, 0)->data, &empty,
			    sizeof(empty));
	assert_int_equal(drv_object_status(near, RNIC_CMD_QUERY_QP, qp->qpn), RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_object_status(near, RNIC_CMD_DESTROY_CQ, qp->send_cq->id),
			 RNIC_CMD_NO_OBJECT);
	assert_int_equal(drv_object_command(near, RNIC_CMD_DESTROY_MR,
					    qp->mr->key >> RNIC_KEY_INDEX_SHIFT)->status,
			 RNIC_CMD_NO_OBJECT);
}

static void start_moderation_timers(void)
{
	struct drv_qp *qp = peer_qp_in(RNIC_QP_UC, RNIC_QPS_RTS);
	const struct rnic_cmd_moderate_cq in = { qp->send_cq->id, 100, 1000 };
	struct bm_ring *ring = rx_ring(16, 256);

	drv_must(near, RNIC_CMD_MODERATE_CQ, &in, sizeof(in));
	bm_arm_cq(qp->send_cq, false);
	drv_post(qp, RNIC_WQE_WRITE, 0, 8);
	host_write(&near->host, RNIC_REG_ETH_MODERATION(ring->id), 1000);
	arm(ring, 0);
	make_frame(0);
	arrive(100);
}

/* The ACK timeout, the time between CNPs, DCQCN's period, and the waits for three rates. */
static void start_sender_timers(void)
{
	struct roce marked, cnp;
	struct drv_qp *qp;

	near->attr.av.static_rate = RNIC_MIN_STATIC_RATE;
	qp = peer_qp_in(RNIC_QP_RC, RNIC_QPS_RTS);
	dcb_set(near, RNIC_REG_CC(RNIC_CC_NP_PRIORITIES), 1);
	dcb_set(near, RNIC_REG_CC(RNIC_CC_RP_PRIORITIES), 1);
	dcb_set(near, RNIC_REG_CLASS_MAX_RATE(0), 1000);
	marked = peer_packet(qp, WRITE_ONLY, 0, 0, 0);
	marked.traffic_class = 3;
	marked.ack_request = false;
	peer_send_packet(&marked);
	cnp = peer_packet(qp, SEND_ONLY, 0, 0, 16);
	cnp.opcode = CNP;
	peer_send_packet(&cnp);
	dcb_set_line(near, 100000, 1, true);
	drv_post(qp, RNIC_WQE_SEND, 0, 2 * PATH_MTU);
	rig_settle();
}

/* The receive rate, a pause in each direction, and the storm guard. */
static void start_receiver_timers(void)
{
	host_write(&near->host, RNIC_REG_BUFFER_XOFF(0), 0);
	host_write(&near->host, RNIC_REG_BUFFER_XON(0), 0);
	host_write(&near->host, RNIC_REG_STORM_TIMEOUT, 100);
	dcb_set(near, RNIC_REG_PAUSE, 1);
	dcb_set_receive_rate(near, 1);
	make_frame(0);
	arrive(100);
	arrive(100);
	peer_pause(1, LONGEST_PAUSE);
}

static const struct timer_row {
	const char *name;
	void (*start)(void);
} timer_rows[] = {
	{ "moderation", start_moderation_timers },
	{ "a sender", start_sender_timers },
	{ "a receiver", start_receiver_timers },
};

/* The heap is the card's and outlives a reset, so each layer must take its own timers out. */
TEST(reset_removes_the_timers_of)
{
	const struct timer_row *row = *state;
	const struct heap *timers;

	row->start();
	timers = &near->host.port->base->timers;
	assert_non_null(timers->min);
	rnic_card_reset(near->host.card);
	assert_null(timers->min);

	dcb_set_receive_rate(near, NIC_UNLIMITED);
	dcb_set_line(near, NIC_MAX_SPEED_MBPS, 1, false);
	near->attr.av.static_rate = 0;
	near->host.out.filter = NULL;
	drv_bring_up(near);
	assert_pair_works(rig_pair(RNIC_QP_RC));
}

static void overfill_commands(void)
{
	near->device.command_index += (1U << DRV_LOG_COMMANDS) + 1;
	drv_run_commands(near);
}

static void rewind_commands(void)
{
	near->device.command_index--;
	drv_run_commands(near);
}

static void enable_commands_as(uint32_t low_address, uint32_t log_entries)
{
	host_write(&near->host, RNIC_REG_CMDQ_CONTROL, 0);
	host_write(&near->host, RNIC_REG_CMDQ_ADDR_LO, low_address);
	host_write(&near->host, RNIC_REG_CMDQ_CONTROL, RNIC_CMDQ_ENABLE | log_entries);
}

static void oversize_commands(void)
{
	enable_commands_as(0, RNIC_CMDQ_MAX_LOG_ENTRIES + 1);
}

static void set_reserved_command_bit(void)
{
	enable_commands_as(0, DRV_LOG_COMMANDS | (RNIC_CMDQ_LOG_ENTRIES_MASK + 1));
}

static void misalign_commands(void)
{
	enable_commands_as(RNIC_PAGE_SIZE / 2, DRV_LOG_COMMANDS);
}

static void fault_command(unsigned int kind)
{
	struct rnic_cmd_slot *slot = drv_command_slot(near, RNIC_CMD_QUERY_DEVICE, NULL, 0);

	memory_fault(&near->host.memory, slot, sizeof(*slot), kind);
	drv_run_commands(near);
	assert_int_equal(slot->done, 0);
}

static void fault_command_read(void)
{
	fault_command(FAULT_READ);
}

static void fault_command_write(void)
{
	fault_command(FAULT_WRITE);
}

static void fault_event(void)
{
	memory_fault(&near->host.memory, near->async_eq->data, 1, FAULT_WRITE);
	host_set_link(&near->host, false);
}

static const struct fatal_row {
	const char *name;
	void (*provoke)(void);
	uint32_t reason;
} fatal_rows[] = {
	{ "producer too far", overfill_commands, RNIC_FATAL_CMDQ },
	{ "producer backwards", rewind_commands, RNIC_FATAL_CMDQ },
	{ "command ring too large", oversize_commands, RNIC_FATAL_CMDQ },
	{ "command ring's reserved bit", set_reserved_command_bit, RNIC_FATAL_CMDQ },
	{ "command ring misaligned", misalign_commands, RNIC_FATAL_CMDQ },
	{ "command unreadable", fault_command_read, RNIC_FATAL_CMDQ },
	{ "answer unwritable", fault_command_write, RNIC_FATAL_CMDQ },
	{ "event unwritable", fault_event, RNIC_FATAL_EQ },
};

TEST(stops_until_reset)
{
	const struct fatal_row *row = *state;
	struct drv_qp *qp = busy_qp();
	unsigned int before = near->host.interrupts[RNIC_CONTROL_VECTOR];
	const struct rnic_cmd_slot *slot;

	row->provoke();
	assert_interrupts(near, RNIC_CONTROL_VECTOR, before + 1);
	assert_int_equal(host_read(&near->host, RNIC_REG_STATUS), RNIC_STATUS_FATAL);
	assert_int_equal(host_read(&near->host, RNIC_REG_FATAL_REASON), row->reason);
	assert_inert(qp);
	memory_fault(&near->host.memory, NULL, 0, 0);
	slot = drv_command_slot(near, RNIC_CMD_QUERY_DEVICE, NULL, 0);
	drv_run_commands(near);
	assert_int_equal(slot->done, 0);

	near->host.out.filter = NULL;
	drv_bring_up(near);
	assert_int_equal(host_read(&near->host, RNIC_REG_FATAL_REASON), 0);
	assert_pair_works(rig_pair(RNIC_QP_RC));
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(identifies_itself),
		TABLE(ignores_writes, fixed_rows),
		TABLE(refuses_access, access_rows),
		CASE(keeps_the_mtu_in_range),
		CASE(reads_back_its_settings),
		CASE(reads_a_counter_whole_or_in_halves),
		CASE(announces_link_changes),
		TABLE(reset_forgets_everything, reset_rows),
		TABLE(reset_removes_the_timers_of, timer_rows),
		TABLE(stops_until_reset, fatal_rows),
	};

	return cases_run("registers", cases, COUNT_OF(cases));
}
