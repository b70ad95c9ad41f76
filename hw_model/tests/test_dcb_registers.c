// SPDX-License-Identifier: GPL-2.0-or-later
/* The DCB registers: their first values, staging, and what is refused. */
#include "harness/dcb.h"

#define REGISTERS	((RNIC_REG_DCB_END - RNIC_REG_DCB_FIRST) / 4)
#define BUFFER_SIZE	(4U << 20)

struct setting {
	uint32_t reg, value;
};

static const struct first_row {
	const char *name;
	uint32_t reg, first, other;
} first_rows[] = {
	{ "no pause", RNIC_REG_PAUSE, 0, 1 },
	{ "no storm guard", RNIC_REG_STORM_TIMEOUT, 0, 100 },
	{ "trust", RNIC_REG_TRUST, RNIC_TRUST_DSCP | RNIC_TRUST_PCP, RNIC_TRUST_PCP },
	{ "DSCP 26", RNIC_REG_DSCP_PRIORITY(26), RNIC_NO_PRIORITY, 3 },
	{ "PCP 5 with DEI", RNIC_REG_PCP_PRIORITY(13), 5, 4 },
	{ "class", RNIC_REG_PRIORITY_CLASS(7), 7, 6 },
	{ "buffer", RNIC_REG_PRIORITY_BUFFER(3), 3, 2 },
	{ "strict", RNIC_REG_CLASS_SHARE(2), 0, RNIC_SHARE_ETS | 100 },
	{ "XON", RNIC_REG_BUFFER_XON(7), BUFFER_SIZE, 1000 },
	{ "CNP DSCP", RNIC_REG_CC(RNIC_CC_CNP_DSCP), 48, 46 },
	{ "gain", RNIC_REG_CC(RNIC_CC_GAIN), 4, 8 },
	{ "byte counter", RNIC_REG_CC(RNIC_CC_INCREASE_BYTES), 10000000, 5000000 },
};

TEST(starts_and_resets_to)
{
	const struct first_row *row = *state;

	assert_int_equal(host_read(&near->host, row->reg), row->first);
	dcb_set(near, row->reg, row->other);
	assert_int_equal(host_read(&near->host, row->reg), row->other);
	host_write(&near->host, row->reg, row->other);
	host_write(&near->host, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	assert_int_equal(dcb_commit(near), RNIC_DCB_OK);
	assert_int_equal(host_read(&near->host, row->reg), row->first);
}

TEST(the_buffers_start_with_equal_shares_of_the_memory)
{
	assert_int_equal(host_read(&near->host, RNIC_REG_DCB_MEMORY), RNIC_BUFFERS * BUFFER_SIZE);
	for (unsigned int i = 0; i < RNIC_BUFFERS; i++)
		assert_int_equal(host_read(&near->host, RNIC_REG_BUFFER_SIZE(i)), BUFFER_SIZE);
}

TEST(a_write_waits_for_its_commit)
{
	host_write(&near->host, RNIC_REG_PAUSE, 1 << 3);
	assert_int_equal(host_read(&near->host, RNIC_REG_PAUSE), 0);
	peer_pause(1 << 3, LONGEST_PAUSE);
	assert_priority_counter(near, 3, RX_PAUSE, 0);

	assert_int_equal(dcb_commit(near), RNIC_DCB_OK);
	assert_int_equal(host_read(&near->host, RNIC_REG_PAUSE), 1 << 3);
	peer_pause(1 << 3, LONGEST_PAUSE);
	assert_priority_counter(near, 3, RX_PAUSE, 1);
}

#define SHARE(class, weight)	{ RNIC_REG_CLASS_SHARE(class), RNIC_SHARE_ETS | (weight) }
#define BAD_VALUE(name, reg, value)	{ name, RNIC_DCB_BAD_VALUE, { { reg, value } } }
#define BAD_CC(name, value)	BAD_VALUE(#name " " #value, RNIC_REG_CC(RNIC_CC_##name), value)

static const struct refusal_row {
	const char *name;
	uint32_t result;
	struct setting writes[2];
} refusal_rows[] = {
	{ "weights of 99", RNIC_DCB_BAD_WEIGHTS, { SHARE(0, 49), SHARE(1, 50) } },
	{ "weights of 101", RNIC_DCB_BAD_WEIGHTS, { SHARE(0, 51), SHARE(7, 50) } },
	{ "weights of 0", RNIC_DCB_BAD_WEIGHTS, { SHARE(0, 0) } },
	{ "weight in a strict class", RNIC_DCB_BAD_WEIGHTS,
	  { SHARE(0, 50), { RNIC_REG_CLASS_SHARE(1), 50 } } },
	{ "buffers above the memory", RNIC_DCB_BAD_BUFFERS,
	  { { RNIC_REG_BUFFER_SIZE(0), BUFFER_SIZE + 1 } } },
	{ "buffers that wrap", RNIC_DCB_BAD_BUFFERS,
	  { { RNIC_REG_BUFFER_SIZE(0), 1U << 31 }, { RNIC_REG_BUFFER_SIZE(1), 1U << 31 } } },
	{ "XOFF above the size", RNIC_DCB_BAD_BUFFERS, { { RNIC_REG_BUFFER_SIZE(3), 1000 } } },
	{ "XON above XOFF", RNIC_DCB_BAD_BUFFERS, { { RNIC_REG_BUFFER_XOFF(3), 1000 } } },
	{ "PFC and link pause", RNIC_DCB_BAD_PAUSE,
	  { { RNIC_REG_PAUSE, 1 | RNIC_PAUSE_LINK_OBEY } } },
	BAD_VALUE("pause bit", RNIC_REG_PAUSE, 0x400),
	BAD_VALUE("storm timeout", RNIC_REG_STORM_TIMEOUT, 8001),
	BAD_VALUE("share bit", RNIC_REG_CLASS_SHARE(0), RNIC_SHARE_WEIGHT_MASK + 1),
	BAD_VALUE("trust bit", RNIC_REG_TRUST, 8),
	BAD_VALUE("priority of a DSCP", RNIC_REG_DSCP_PRIORITY(63), 8),
	BAD_VALUE("PCP without a priority", RNIC_REG_PCP_PRIORITY(15), RNIC_NO_PRIORITY),
	BAD_VALUE("no default priority", RNIC_REG_DEFAULT_PRIORITY, RNIC_NO_PRIORITY),
	BAD_VALUE("class", RNIC_REG_PRIORITY_CLASS(7), 8),
	BAD_VALUE("buffer", RNIC_REG_PRIORITY_BUFFER(7), 8),
	BAD_CC(CNP_DSCP, 64),
	BAD_CC(CNP_PRIORITY, 8),
	BAD_CC(GAIN, 1025),
	BAD_CC(ALPHA_PERIOD, 0),
	BAD_CC(INCREASE_PERIOD, 0),
	BAD_CC(INCREASE_BYTES, 4095),
	BAD_CC(MIN_RATE, 800001),
	BAD_CC(HYPER_STEP, 800001),
};

static void read_all(uint32_t *values)
{
	for (uint32_t i = 0; i < REGISTERS; i++)
		values[i] = host_read(&near->host, RNIC_REG_DCB_FIRST + 4 * i);
}

TEST(refuses_the_whole_of)
{
	const struct refusal_row *row = *state;
	uint32_t before[REGISTERS], after[REGISTERS];

	dcb_set(near, RNIC_REG_DSCP_PRIORITY(26), 3);
	read_all(before);
	host_write(&near->host, RNIC_REG_DSCP_PRIORITY(26), 4);
	for (size_t i = 0; i < COUNT_OF(row->writes) && row->writes[i].reg; i++)
		host_write(&near->host, row->writes[i].reg, row->writes[i].value);
	assert_int_equal(dcb_commit(near), row->result);
	assert_int_equal(near->host.traces[NIC_TRACE_GUEST_ERROR], 1);

	/* Nothing of it stays staged either. */
	assert_int_equal(dcb_commit(near), RNIC_DCB_OK);
	read_all(after);
	assert_memory_equal(before, after, sizeof(before));
}

TEST(a_gap_in_the_block_is_no_register)
{
	dcb_set(near, RNIC_REG_CC(RNIC_CC_PARAMETERS), 1);
	assert_int_equal(host_read(&near->host, RNIC_REG_CC(RNIC_CC_PARAMETERS)), 0);
	assert_int_equal(near->host.traces[NIC_TRACE_GUEST_ERROR], 1);
}

TEST(reports_its_line)
{
	struct line line = { .speed_mbps = 40000, .time_scale = 50, .delay_bytes = 12345 };

	rnic_port_set_line(near->host.port, &line);
	host_write(&near->host, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	assert_int_equal(host_read(&near->host, RNIC_REG_PORT_SPEED), 40000);
	assert_int_equal(host_read(&near->host, RNIC_REG_DCB_LINK_DELAY), 12345);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(starts_and_resets_to, first_rows),
		CASE(the_buffers_start_with_equal_shares_of_the_memory),
		CASE(a_write_waits_for_its_commit),
		TABLE(refuses_the_whole_of, refusal_rows),
		CASE(a_gap_in_the_block_is_no_register),
		CASE(reports_its_line),
	};

	return cases_run("dcb_registers", cases, COUNT_OF(cases));
}
