// SPDX-License-Identifier: GPL-2.0-or-later
/* The link, the optical module and bit errors. */
#include "harness/dcb.h"

#define FAULT(name)	(RNIC_LINK_##name << RNIC_PORT_FAULT_SHIFT)
#define LOWER		(-1)

static uint32_t status(void)
{
	return host_read(&near->host, RNIC_REG_PORT_STATUS);
}

static const struct rnic_cmd_slot *read_module(int page)
{
	struct rnic_cmd_read_module in = { .upper = page != LOWER, .page = page };

	return drv_command(near, RNIC_CMD_READ_MODULE, &in, sizeof(in));
}

/* @at is the byte's number as CMIS gives it. */
static uint64_t field(int page, size_t at, size_t size)
{
	const struct rnic_cmd_slot *slot = read_module(page);

	assert_int_equal(slot->status, RNIC_CMD_OK);
	return frame_get(slot->data + at % 128, size);
}

static const struct link_row {
	const char *name;
	const char *cure;
	uint32_t status;
} link_rows[] = {
	{ "link down", "link up", FAULT(NO_SIGNAL) },
	{ "module out", "module in", FAULT(NO_MODULE) },
	{ "module dim 8 -17", "module dim 8 0", FAULT(WEAK_SIGNAL) | RNIC_PORT_MODULE_ALARM },
};

TEST(loses_the_link_and_says_why)
{
	const struct link_row *row = *state;
	struct pair pair = rig_pair(RNIC_QP_RC);

	host_inject(&near->host, row->name);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
	assert_int_equal(status(), row->status);
	assert_true(near->host.dark);
	drv_post(pair.b, RNIC_WQE_WRITE, 0, 100);
	assert_counter(near, RX_PORT_DOWN, 1);

	host_inject(&near->host, row->cure);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
	assert_int_equal(status(), RNIC_PORT_LINK_UP);
	assert_false(near->host.dark);
	rig_wait(ACK_TIMEOUT_NS);
	assert_sent(pair.b, 0, RNIC_WC_SUCCESS);
	assert_counter(near, LINK_DOWN, 1);
}

TEST(a_fault_of_the_link_outlasts_a_reset)
{
	host_inject(&near->host, "module out");
	host_write(&near->host, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	assert_int_equal(status(), FAULT(NO_MODULE));
}

TEST(stays_lit_for_a_dark_peer)
{
	host_set_link(&near->host, false);
	assert_false(near->host.dark);
	assert_int_equal(field(0x11, 147, 1), 0xff);
	assert_int_equal(field(0x11, 186, 2), 0);
}

TEST(a_forced_speed_paces_a_line_with_none)
{
	struct drv_qp *qp = flood_qp(0, 10);

	host_write(&near->host, RNIC_REG_PORT_FORCED_SPEED, 10000);
	assert_event(near->async_eq, RNIC_EVENT_PORT_CHANGE, 0);
	host_write(&near->host, RNIC_REG_PORT_FORCED_SPEED, 12345);
	assert_int_equal(host_read(&near->host, RNIC_REG_PORT_SPEED), 10000);
	assert_int_equal(host_read(&near->host, RNIC_REG_PORT_LANES), 1);
	flood_for(&qp, 1, MS);
	assert_near(wire_bits(0), 10000000, 10000);

	/* A lane that is not in use cannot take the link down. */
	host_inject(&near->host, "module dim 2 -30");
	assert_int_equal(status(), RNIC_PORT_LINK_UP | RNIC_PORT_MODULE_ALARM);
}

TEST(a_forced_speed_must_be_that_of_a_paced_line)
{
	dcb_set_line(near, 100000, 1, true);
	host_write(&near->host, RNIC_REG_PORT_FORCED_SPEED, 25000);
	assert_int_equal(status(), FAULT(WRONG_SPEED));
	assert_true(near->host.dark);
	host_write(&near->host, RNIC_REG_PORT_FORCED_SPEED, 100000);
	assert_int_equal(status(), RNIC_PORT_LINK_UP);
}

static const struct checksum_row {
	const char *name;
	int page;
	size_t first, at;
} checksum_rows[] = { { "00h", 0, 128, 222 }, { "01h", 1, 130, 255 }, { "02h", 2, 128, 255 } };

TEST(sums_page)
{
	const struct checksum_row *row = *state;
	const uint8_t *bytes = read_module(row->page)->data;
	unsigned int sum = 0;

	for (size_t i = row->first; i < row->at; i++)
		sum += bytes[i - 128];
	assert_true(sum);
	assert_int_equal(bytes[row->at - 128], sum % 256);
}

TEST(readings_cross_their_thresholds)
{
	assert_int_equal(field(LOWER, 0, 1), 0x18);
	assert_int_equal(field(LOWER, 14, 2), 45 * 256);
	assert_int_equal(field(0x11, 186 + 2 * 2, 2), 10000);
	assert_int_equal(field(0x11, 149, 4), 0);

	host_inject(&near->host, "module dim 3 -7");
	assert_int_equal(status(), RNIC_PORT_LINK_UP);
	assert_in_range(field(0x11, 186 + 2 * 2, 2), field(2, 194, 2), field(2, 198, 2));
	assert_int_equal(field(0x11, 149, 4), 0x00000004);
	host_inject(&near->host, "module dim 3 -10");
	assert_int_equal(status(), RNIC_PORT_LINK_UP | RNIC_PORT_MODULE_ALARM);
	assert_int_equal(field(0x11, 186 + 2 * 2, 2), 1000);
	assert_int_equal(field(0x11, 149, 4), 0x00040004);

	host_inject(&near->host, "module in");
	host_inject(&near->host, "module temperature -6");
	assert_int_equal((int16_t)field(LOWER, 14, 2), -6 * 256);
	assert_int_equal(field(LOWER, 9, 1), 0x0a);
	assert_int_equal(status(), RNIC_PORT_LINK_UP | RNIC_PORT_MODULE_ALARM);
}

TEST(refuses_a_page_that_is_not_there)
{
	assert_int_equal(read_module(3)->status, RNIC_CMD_NO_OBJECT);
	host_inject(&near->host, "module out");
	assert_int_equal(read_module(LOWER)->status, RNIC_CMD_BAD_STATE);
}

static const struct error_row {
	const char *name;
	const char *fault;
	uint32_t control;
	bool corrects, loses;
} error_rows[] = {
	{ "bright enough", "module dim 1 -6", 0, false, false },
	{ "a warning", "module dim 1 -7", 0, true, false },
	{ "a warning with no FEC", "module dim 1 -7", RNIC_PORT_NO_FEC, false, true },
	{ "an alarm", "module dim", 0, true, true },
};

TEST(data_survives_a_lane_with)
{
	const struct error_row *row = *state;
	struct pair pair = rig_pair(RNIC_QP_RC);
	uint64_t lost;

	host_write(&near->host, RNIC_REG_PORT_CONTROL, RNIC_PORT_ENABLE | row->control);
	host_inject(&near->host, row->fault);
	for (uint32_t i = 0; i < 30; i++) {
		drv_post(pair.b, RNIC_WQE_WRITE, 0, pair.b->mr->len);
		rig_wait(LONG_WAIT_NS);
		assert_sent(pair.b, i, RNIC_WC_SUCCESS);
	}
	assert_landed(pair.a->mr, 0, pair.b->mr->data, pair.b->mr->len);

	lost = drv_counter(near, RNIC_CNT_RX_BAD_FCS);
	assert_int_equal(lost > 0, row->loses);
	assert_int_equal(drv_counter(far, RNIC_CNT_RETRANSMITTED) > 0, row->loses);
	assert_int_equal(drv_counter(near, RNIC_CNT_FEC_CORRECTED) > 0, row->corrects);
	if (row->corrects && row->loses)
		assert_true(drv_counter(near, RNIC_CNT_FEC_UNCORRECTABLE) >= lost);
	else
		assert_counter(near, FEC_UNCORRECTABLE, 0);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(loses_the_link_and_says_why, link_rows),
		CASE(a_fault_of_the_link_outlasts_a_reset),
		CASE(stays_lit_for_a_dark_peer),
		CASE(a_forced_speed_paces_a_line_with_none),
		CASE(a_forced_speed_must_be_that_of_a_paced_line),
		TABLE(sums_page, checksum_rows),
		CASE(readings_cross_their_thresholds),
		CASE(refuses_a_page_that_is_not_there),
		TABLE(data_survives_a_lane_with, error_rows),
	};

	return cases_run("optics", cases, COUNT_OF(cases));
}
