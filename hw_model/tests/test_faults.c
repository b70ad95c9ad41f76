// SPDX-License-Identifier: GPL-2.0-or-later
/* Faults on demand. */
#include "harness/dcb.h"
#include "host/fault_describe.h"
#include "host/fault_parse.h"

static struct rnic_fault_state in_force(void)
{
	struct rnic_fault_state faults;

	rnic_fault_query(near->host.card, &faults);
	return faults;
}

static void assert_status_has(const char *part)
{
	struct rnic_fault_state faults = in_force();
	struct rnic_fault_text json = rnic_fault_describe_state(&faults);

	if (!strstr(json.s, part) || json.s[strlen(json.s) - 1] != '}')
		fail_msg("'%s' is not in '%s'", part, json.s);
}

static const struct bad_row {
	const char *name;
	const char *answer;
} bad_rows[] = {
	{ "", "none of the faults: link module receiver commands garbage fatal drop" },
	{ "melt", "'melt' is none of the faults" },
	{ "module", "'module' goes on with one of: out in dim temperature" },
	{ "link sideways", "one of: down up" },
	{ "link down now", "'link down' takes nothing more" },
	{ "module temperature", "'module temperature' takes CELSIUS" },
	{ "module dim 9", "LANE is a whole number from 1 to 8, not '9'" },
	{ "module dim 1 -3.5", "DBM is a whole number from -40 to 0" },
	{ "receiver slow 0", "MBPS is a whole number from 1 to 800000" },
	{ "drop 3", "'3' is not of the form KEY=VALUE" },
	{ "drop nth=0", "nth is a whole number from 1" },
	{ "drop nth=", "nth is a whole number from 1" },
	{ "drop count=99999999999999999999", "count is a whole number from 1" },
	{ "drop qp=0x1000000", "qp is a whole number from 1 to 16777215" },
	{ "drop opcode=wr", "opcode is a number, or one of send, write" },
	{ "drop opcode=atomic", "opcode is a number, or one of send, write" },
	{ "drop opcode=", "opcode is a number" },
	{ "drop opcode=256", "opcode is a whole number from 0 to 255" },
	{ "drop direction=up", "direction is tx or rx" },
	{ "drop psn=1", "'psn' is none of nth, count" },
	{ "drop a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 i=9", "'drop' takes [nth=N]" },
	{ "commands refuse qp=1", "'qp' is neither nth nor count" },
	{ "link flap", "'link flap' takes TIME [count=N] [every=TIME]" },
	{ "link flap 50", "TIME is a time from 1ms to 1h with its unit" },
	{ "link flap 999us", "TIME is a time from 1ms" },
	{ "link flap 1s every=0", "every is a time from 1ms" },
	{ "link flap 1s count=0", "count is a whole number from 1" },
	{ "link flap 1s nth=2", "'nth' is neither count nor every" },
	{ "delay ms", "TIME is a time from 0 to 1h" },
	{ "delay -1ms", "TIME is a time from 0 to 1h" },
	{ "delay 61min", "TIME is a time from 0 to 1h" },
	{ "delay 0.1ns", "TIME is a time from 0 to 1h" },
	{ "delay 1e999s", "TIME is a time from 0 to 1h" },
	{ "delay 0x1s", "TIME is a time from 0 to 1h" },
	{ "delay 0%", "TIME is a time from 0 to 1h" },
	{ "delay 1 s s", "'s' is not of the form KEY=VALUE" },
	{ "delay 1s seed=1", "a delay takes only direction" },
	{ "loss 5", "FRACTION is 0 or from 1e-9 to 1, such as 0.01 or 1%, not '5'" },
	{ "loss 101%", "FRACTION is 0 or from" },
	{ "loss 1e-10", "FRACTION is 0 or from" },
	{ "loss nan", "FRACTION is 0 or from" },
	{ "loss 1 ms", "FRACTION is 0 or from" },
	{ "loss 1 direction=up", "direction is tx or rx" },
	{ "loss 1 count=1", "'count' is neither direction nor seed" },
	{ "qp 2", "'qp' takes N error" },
	{ "qp 2 reset", "'qp' takes N error" },
	{ "qp 0 error", "N is a whole number from 1 to 16777215" },
};

TEST(the_parser_refuses)
{
	char complaint[RNIC_FAULT_COMPLAINT_SIZE];
	const struct bad_row *row = *state;
	struct rnic_fault fault;

	assert_false(rnic_fault_parse(row->name, &fault, complaint));
	if (!strstr(complaint, row->answer))
		fail_msg("%s", complaint);
}

static const struct words_row {
	const char *name;
	const char *status;
} words_rows[] = {
	{ "link flap 50ms", "\"flaps_waiting\": 1, \"flap_next_ns\": 50000000," },
	{ "link flap 1.5  s every=1 min", "waiting\": 4294967295, \"flap_next_ns\": 1500000000," },
	{ "delay .25us", "\"tx_delay_ns\": 250, \"rx_delay_ns\": 250," },
	{ "delay 1 h direction=rx", "\"tx_delay_ns\": 0, \"rx_delay_ns\": 3600000000000," },
	{ "loss 0.07", "\"tx_loss\": 0.07, \"rx_loss\": 0.07," },
	{ "loss 100 % direction=tx seed=0", "\"tx_loss\": 1, \"rx_loss\": 0," },
	{ "loss 1e-9 direction=rx", "\"tx_loss\": 0, \"rx_loss\": 1e-09," },
};

TEST(the_status_shows_until_cleared)
{
	const struct rnic_fault_state healthy = in_force();
	const struct words_row *row = *state;

	host_inject(&near->host, row->name);
	host_reload(&near->host);
	assert_status_has(row->status);
	host_inject(&near->host, "clear");
	assert_status_has(rnic_fault_describe_state(&healthy).s);
}

#define DROP(number, count) { .kind = RNIC_FAULT_PACKET, .packet = { \
	PACKET_DROP, PACKET_SENT, number, { true }, { .left = (count) } } }

static const struct refusal_row {
	const char *name;
	const char *earlier;
	struct rnic_fault fault;
	enum rnic_fault_result result;
	const char *reason;
} refusal_rows[] = {
	{ "one lane of two too dim", "clear",
	  { .kind = RNIC_FAULT_RX_POWER, .rx_power = { 3, { -9, -41 } } },
	  RNIC_FAULT_BAD_POWER, "from -40 to 0 dBm" },
	{ "too bright", "clear", { .kind = RNIC_FAULT_RX_POWER, .rx_power = { 1, { 1 } } },
	  RNIC_FAULT_BAD_POWER, "from -40 to 0 dBm" },
	{ "too hot", "clear", { .kind = RNIC_FAULT_TEMPERATURE, .celsius = 126 },
	  RNIC_FAULT_BAD_TEMPERATURE, "from -40 to 125" },
	{ "too cold", "clear", { .kind = RNIC_FAULT_TEMPERATURE, .celsius = -41 },
	  RNIC_FAULT_BAD_TEMPERATURE, "from -40 to 125" },
	{ "too fast", "receiver stall", { .kind = RNIC_FAULT_RECEIVE_RATE, .mbps = 800001 },
	  RNIC_FAULT_BAD_RATE, "at most 800000" },
	{ "QP 0", "clear", DROP(0, 1), RNIC_FAULT_BAD_QPN, "from 1 to 16777215" },
	{ "QP 2^24", "clear", DROP(1 << 24, 1), RNIC_FAULT_BAD_QPN, "from 1 to 16777215" },
	{ "no packets", "clear", DROP(1, 0), RNIC_FAULT_NO_EFFECT, "never strike" },
	{ "no module to dim", "module out",
	  { .kind = RNIC_FAULT_RX_POWER, .rx_power = { 1, { -9 } } },
	  RNIC_FAULT_NO_MODULE, "the module is out" },
	{ "no module to heat", "module out", { .kind = RNIC_FAULT_TEMPERATURE, .celsius = 80 },
	  RNIC_FAULT_NO_MODULE, "the module is out" },
	{ "the end of a fatal error", "fatal", { .kind = RNIC_FAULT_FATAL },
	  RNIC_FAULT_NEEDS_RESET, "only a reset" },
	{ "flaps that overlap", "link flap 1s",
	  { .kind = RNIC_FAULT_LINK_FLAP, .flap = { 5 * MS, 5 * MS, 2 } },
	  RNIC_FAULT_BAD_FLAP, "must exceed the time down" },
	{ "too long a delay", "delay 1s",
	  { .kind = RNIC_FAULT_DELAY, .delay = { PACKET_SENT, FAULT_MAX_NS + 1 } },
	  RNIC_FAULT_BAD_DELAY, "at most 1 h" },
	{ "a delay in no direction", "clear", { .kind = RNIC_FAULT_DELAY, .delay = { 0, 1 } },
	  RNIC_FAULT_NO_EFFECT, "never strike" },
	{ "more than all lost", "loss 1%",
	  { .kind = RNIC_FAULT_LOSS, .loss = { PACKET_SENT, LOSS_ALL_PPB + 1 } },
	  RNIC_FAULT_BAD_LOSS, "from 1e-9 to 1" },
	{ "an unknown QP", "clear", { .kind = RNIC_FAULT_QP_ERROR, .qpn = UINT32_MAX },
	  RNIC_FAULT_NO_QP, "no such QP" },
	{ "a QP of a failed NIC", "fatal", { .kind = RNIC_FAULT_QP_ERROR, .qpn = 2 },
	  RNIC_FAULT_HALTED, "the NIC has failed" },
};

TEST(refuses_and_changes_nothing_for)
{
	const struct refusal_row *row = *state;
	struct rnic_fault_state before;

	host_inject(&near->host, row->earlier);
	before = in_force();
	assert_int_equal(rnic_fault_inject(near->host.card, &row->fault), row->result);
	assert_non_null(strstr(rnic_fault_describe_result(row->result).s, row->reason));
	assert_status_has(rnic_fault_describe_state(&before).s);
	assert_int_equal(in_force().celsius, before.celsius);
}

TEST(has_limits)
{
	char complaint[RNIC_FAULT_COMPLAINT_SIZE], text[1000];
	struct rnic_fault fault;

	memset(text, 'x', sizeof(text) - 1);
	text[sizeof(text) - 1] = '\0';
	assert_false(rnic_fault_parse(text, &fault, complaint));
	assert_string_equal(complaint, "a fault has at most 200 characters");

	for (int i = 0; i < 16; i++)
		host_inject(&near->host, "drop");
	assert_true(rnic_fault_parse("mark", &fault, complaint));
	assert_int_equal(rnic_fault_inject(near->host.card, &fault), RNIC_FAULT_TOO_MANY);
	assert_status_has("\"packet_faults_waiting\": 16");
	host_inject(&near->host, "clear");
	assert_pair_works(rig_pair(RNIC_QP_RC));
}

TEST(only_a_lane_in_use_can_lose_the_signal)
{
	host_inject(&near->host, "module dim 8 -16");
	assert_false(in_force().signal_lost);
	host_inject(&near->host, "module dim 8 -17");
	assert_true(in_force().signal_lost);
	host_write(&near->host, RNIC_REG_PORT_FORCED_SPEED, 100000);
	assert_false(in_force().signal_lost);
}

/* Near writes five packets, twice. */
static const struct packet_row {
	const char *name;
	bool at_far;
	enum rnic_counter far_counter;
	uint64_t count;
} packet_rows[] = {
	{ "drop nth=2", false, RNIC_CNT_OUT_OF_SEQUENCE, 1 },
	{ "drop nth=2", true, RNIC_CNT_OUT_OF_SEQUENCE, 1 },
	{ "drop opcode=write-middle nth=5", true, RNIC_CNT_OUT_OF_SEQUENCE, 1 },
	{ "drop opcode=ack nth=2", false, RNIC_CNT_DUPLICATE_REQUEST, 1 },
	{ "drop direction=tx opcode=17 nth=2", true, RNIC_CNT_DUPLICATE_REQUEST, 1 },
	{ "drop opcode=send", false, RNIC_CNT_ROCE_RX_PACKETS, 10 },
	{ "drop direction=rx opcode=write", false, RNIC_CNT_ROCE_RX_PACKETS, 10 },
	{ "drop qp=0x200", false, RNIC_CNT_ROCE_RX_PACKETS, 10 },
	{ "drop qp=0x200", true, RNIC_CNT_OUT_OF_SEQUENCE, 1 },
	{ "corrupt opcode=write count=2", false, RNIC_CNT_RX_BAD_ICRC, 2 },
	{ "corrupt opcode=write-last", true, RNIC_CNT_RX_BAD_ICRC, 1 },
	{ "mark nth=3 count=2", false, RNIC_CNT_ECN_MARKED, 2 },
	{ "mark opcode=write-first", true, RNIC_CNT_CNP_SENT, 1 },
};

TEST(the_transport_recovers_from)
{
	const struct packet_row *row = *state;
	struct pair pair = rig_pair(RNIC_QP_RC);

	host_inject(&(row->at_far ? far : near)->host, row->name);
	/* The log of what was sent takes a wrong ICRC for the model's mistake. */
	near->host.out.unchecked = true;
	for (uint32_t i = 0; i < 2; i++) {
		drv_post(pair.a, RNIC_WQE_WRITE, 0, 5 * PATH_MTU);
		rig_wait(LONG_WAIT_NS);
		assert_sent(pair.a, i, RNIC_WC_SUCCESS);
	}
	assert_landed(pair.b->mr, 0, pair.a->mr->data, 5 * PATH_MTU);
	assert_int_equal(drv_counter(far, row->far_counter), row->count);
}

TEST(faults_count_side_by_side)
{
	struct drv_qp *qp = flood_qp(0, 10);

	host_inject(&near->host, "drop nth=2");
	host_inject(&near->host, "drop nth=4");
	drv_post(qp, RNIC_WQE_WRITE, 0, 5 * PATH_MTU);
	assert_packet(qp, WRITE_FIRST, 0);
	assert_packet(qp, WRITE_MIDDLE, 2);
	assert_packet(qp, WRITE_LAST, 4);
	assert_status_has("\"packet_faults_waiting\": 0, \"packets_struck\": 2");
}

TEST(a_failed_qp_raises_an_event_and_flushes_while_others_go_on)
{
	struct pair pair = rig_pair(RNIC_QP_RC), other = rig_pair(RNIC_QP_RC);
	struct rnic_fault fault = { .kind = RNIC_FAULT_QP_ERROR, .qpn = pair.a->qpn };

	drv_post_recv(pair.a, 0, 8);
	near->host.out.capacity = 2;
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 5 * PATH_MTU);
	host_step(&near->host);
	host_inject(&near->host, "qp 0x100 error");

	assert_event(near->async_eq, RNIC_EVENT_QP_FATAL, pair.a->qpn);
	assert_sent(pair.a, 0, RNIC_WC_FLUSH_ERR);
	assert_received(pair.a, 0, RNIC_WC_FLUSH_ERR);
	assert_state(pair.a, RNIC_QPS_ERR);
	assert_traced(near, NIC_TRACE_QP_ERROR, "QP 256: a fatal error was injected");
	assert_pair_works(other);

	assert_int_equal(rnic_fault_inject(near->host.card, &fault), RNIC_FAULT_QP_IDLE);
	drv_enter(pair.a, RNIC_QPS_RESET);
	assert_int_equal(rnic_fault_inject(near->host.card, &fault), RNIC_FAULT_QP_IDLE);
	assert_no_event(near->async_eq);
	assert_status_has("\"qps_failed\": 1");
}

TEST(commands_hang_until_a_reset_while_traffic_goes_on)
{
	struct pair pair = rig_pair(RNIC_QP_RC);
	const struct rnic_cmd_slot *slot;

	host_inject(&near->host, "commands hang");
	slot = drv_command_slot(near, RNIC_CMD_QUERY_DEVICE, "", 0);
	drv_run_commands(near);
	assert_pair_works(pair);
	assert_false(slot->done);
	drv_bring_up(near);
	assert_status_has("\"commands_hang\": false");
}

TEST(refuses_the_nth_command_even_after_a_reset)
{
	host_inject(&near->host, "commands refuse nth=2");
	host_write(&near->host, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	drv_enable_commands(near);
	for (int i = 1; i <= 3; i++)
		assert_int_equal(drv_status(near, RNIC_CMD_QUERY_DEVICE, "", 0),
				 i == 2 ? RNIC_CMD_NO_MEMORY : RNIC_CMD_OK);
	assert_status_has("\"refusals_waiting\": 0, \"commands_refused\": 1");
}

TEST(a_fatal_error_interrupts_and_stops_the_device)
{
	unsigned int before = near->host.interrupts[RNIC_CONTROL_VECTOR];

	host_inject(&near->host, "fatal");
	assert_interrupts(near, RNIC_CONTROL_VECTOR, before + 1);
	assert_int_equal(host_read(&near->host, RNIC_REG_STATUS), RNIC_STATUS_FATAL);
	assert_int_equal(host_read(&near->host, RNIC_REG_FATAL_REASON), RNIC_FATAL_INTERNAL);
	drv_bring_up(near);
}

TEST(only_the_bus_can_reset_a_device_that_reads_ones)
{
	host_inject(&near->host, "garbage ones");
	host_write(&near->host, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	assert_int_equal(rnic_reg_read(near->host.function, RNIC_REG_STATUS, 4), UINT32_MAX);
	assert_int_equal(rnic_doorbell_read(near->host.function, RNIC_DB_CLOCK, 8), UINT64_MAX);
	rnic_card_reset(near->host.card);
	assert_int_equal(host_read(&near->host, RNIC_REG_STATUS), RNIC_STATUS_READY);
}

TEST(garbage_is_still_delivered)
{
	struct pair pair = rig_pair(RNIC_QP_RC);
	unsigned int wrong = 0;
	struct rnic_cqe cqe;

	host_inject(&near->host, "garbage completions");
	host_inject(&near->host, "garbage registers");
	for (int i = 0; i < 8; i++) {
		drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
		rig_settle();
		require(bm_poll(pair.a->send_cq, &cqe));
		wrong += cqe.qpn != pair.a->qpn && host_read(&near->host, RNIC_REG_SCRATCH);
	}
	assert_true(wrong);
	drv_bring_up(near);
	assert_status_has("\"garbage\": false");
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(the_parser_refuses, bad_rows),
		TABLE(the_status_shows_until_cleared, words_rows),
		TABLE(refuses_and_changes_nothing_for, refusal_rows),
		CASE(has_limits),
		CASE(only_a_lane_in_use_can_lose_the_signal),
		TABLE(the_transport_recovers_from, packet_rows),
		CASE(faults_count_side_by_side),
		CASE(a_failed_qp_raises_an_event_and_flushes_while_others_go_on),
		CASE(commands_hang_until_a_reset_while_traffic_goes_on),
		CASE(refuses_the_nth_command_even_after_a_reset),
		CASE(a_fatal_error_interrupts_and_stops_the_device),
		CASE(only_the_bus_can_reset_a_device_that_reads_ones),
		CASE(garbage_is_still_delivered),
	};

	return cases_run("faults", cases, COUNT_OF(cases));
}
