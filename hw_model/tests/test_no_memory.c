// SPDX-License-Identifier: GPL-2.0-or-later
/* Each of the model's allocations fails in turn. The linker sends them all through here. */
#include "switch/switch.h"

#include "harness/dcb.h"

/* Counts down to the allocation that fails. */
static unsigned int countdown;

static bool fails_now(void)
{
	if (!countdown)
		return false;
	return !--countdown;
}

#define WRAP(type, name, parameters, ...)				\
	type *__real_##name parameters;					\
	type *__wrap_##name parameters					\
	{								\
		return fails_now() ? NULL : __real_##name(__VA_ARGS__);	\
	}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
WRAP(void, malloc, (size_t size), size)
WRAP(void, calloc, (size_t count, size_t size), count, size)
WRAP(void, realloc, (void *old, size_t size), old, size)
WRAP(void, reallocarray, (void *old, size_t count, size_t size), old, count, size)
WRAP(char, strdup, (const char *text), text)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether the count ran out. Either way, nothing more fails. */
static bool has_failed(void)
{
	bool failed = !countdown;

	countdown = 0;
	return failed;
}

/* Goes round the harness, which would allocate first. */
static void receive_without_memory(struct roce packet)
{
	uint8_t frame[FRAME_ROOM];
	size_t len = frame_build(&packet, frame);

	countdown = 1;
	rnic_port_receive(near->host.port, frame, len);
	assert_true(has_failed());
	near->host.run_owed = true;
}

TEST(no_nic_is_made)
{
	countdown = 1;
	assert_null(rnic_card_create(&(struct rnic_card_config){ .port.mac = near->mac }));
	assert_true(has_failed());
}

/* With every kind of allocation in it: keys, queues, a request, responses and a held frame. */
static void fill_nic(void)
{
	struct pair pair = rig_pair(RNIC_QP_RC);
	struct roce cnp = peer_packet(pair.a, CNP, 0, 0, 16);

	cnp.opcode = CNP;
	drv_create_srq(near, DRV_PD, NULL, 0);
	rnic_doorbell_write(near->host.function, near->info.memory_offset, 1, 8);
	drv_post(pair.b, RNIC_WQE_READ, 0, 8);
	peer_send_packet(&cnp);
	rig_settle();
	dcb_set_receive_rate(near, 0);
	drv_post(pair.a, RNIC_WQE_WRITE, 0, 8);
	rig_settle();
}

TEST(a_save_or_a_load_fails_whole)
{
	enum rnic_snapshot_result result;
	struct rnic_card *card = NULL;
	void *bytes = NULL;
	unsigned int nth;
	size_t size;

	fill_nic();
	for (nth = 1; !bytes; nth++) {
		countdown = nth;
		result = rnic_card_save(near->host.card, &bytes, &size);
		assert_int_equal(result, has_failed() ? RNIC_SNAPSHOT_NO_MEMORY : RNIC_SNAPSHOT_OK);
	}
	assert_true(nth > 2);
	for (nth = 1; !card; nth++) {
		countdown = nth;
		result = rnic_card_load(&near->host.config, bytes, size, &card);
		assert_int_equal(result, has_failed() ? RNIC_SNAPSHOT_NO_MEMORY : RNIC_SNAPSHOT_OK);
	}
	assert_true(nth > 15);
	rnic_card_destroy(card);
	free(bytes);
}

TEST(a_command_is_refused_and_can_be_given_again)
{
	struct rnic_cmd_create_mr in = { .type = RNIC_MR_DEVICE, .length = 8 };

	/* Device memory; then for each new key the table, and the region. */
	for (unsigned int nth = 1; nth <= 3; nth++) {
		in.key = 0x1000 << nth << RNIC_KEY_INDEX_SHIFT;
		countdown = nth < 3 ? 1 : 2;
		assert_int_equal(drv_status(near, RNIC_CMD_CREATE_MR, &in, sizeof(in)),
				 RNIC_CMD_NO_MEMORY);
		assert_true(has_failed());
		drv_must(near, RNIC_CMD_CREATE_MR, &in, sizeof(in));
	}
}

static const struct type_row {
	const char *name;
	uint8_t type;
} type_rows[] = { { "RC", RNIC_QP_RC }, { "UD", RNIC_QP_UD } };

TEST(a_request_fails_its_qp_and_is_flushed)
{
	struct drv_qp *qp = peer_qp_in(((const struct type_row *)*state)->type, RNIC_QPS_RTS);

	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	countdown = 1;
	assert_sent(qp, 0, RNIC_WC_FLUSH_ERR);
	assert_true(has_failed());
	assert_event(near->async_eq, RNIC_EVENT_QP_FATAL, qp->qpn);
	assert_traced(near, NIC_TRACE_QP_ERROR, "no memory");
	assert_silence(near);
}

TEST(an_atomic_is_refused_before_it_changes_anything)
{
	struct drv_qp *qp = peer_qp();

	receive_without_memory(peer_packet(qp, FETCH_ADD, 0, DRV_WORD, 0));
	assert_nak_and_event(qp, NAK_OPERATION, 0, RNIC_EVENT_QP_FATAL);
	assert_image(qp->mr);
}

TEST(a_qp_goes_on_without_congestion_control)
{
	struct drv_qp *qp = peer_qp();
	struct roce marked = peer_packet(qp, WRITE_ONLY, 0, 0, 8);

	receive_without_memory(peer_packet(qp, CNP, 0, 0, 16));
	assert_counter(near, CNP_IGNORED, 1);
	marked.traffic_class = 0x03;
	receive_without_memory(marked);
	assert_answer(qp, ACK_PLAIN, 0);
	assert_landed(qp->mr, 0, peer_data(0), 8);
}

TEST(a_frame_that_cannot_wait_fails_the_nic_and_is_no_drop)
{
	struct drv_qp *qp = peer_qp();

	dcb_set_receive_rate(near, 0);
	receive_without_memory(peer_packet(qp, WRITE_ONLY, 0, 0, 8));
	assert_int_equal(host_read(&near->host, RNIC_REG_FATAL_REASON), RNIC_FATAL_INTERNAL);
	assert_priority_counter(near, 0, RX_BUFFER_FULL, 0);
	assert_traced(near, NIC_TRACE_GUEST_ERROR, "no memory");
}

static const char plan_text[] =
	"switch a 3\nswitch b 2\nlink a 2 b 1\nhost 02:00:00:00:00:01 a 0\n"
	"host 02:00:00:00:00:02 b 0\nroute b default 1\n";

static uint64_t no_time(void *host)
{
	(void)host;
	return 0;
}

static const struct switch_host_ops switch_ops = { .now_ns = no_time };

TEST(a_plan_or_a_change_is_refused_whole)
{
	struct plan_error error;
	struct plan *plan = NULL;
	bool changed = false;
	unsigned int nth;

	for (nth = 1; !plan; nth++) {
		countdown = nth;
		plan = plan_parse(plan_text, &error);
		assert_int_equal(has_failed(), !plan);
		assert_true(plan || strstr(error.text, "no memory"));
	}
	assert_true(nth > 5);
	for (nth = 1; !changed; nth++) {
		countdown = nth;
		changed = plan_change(plan, "set * * mtu=1234", &error);
		assert_int_equal(has_failed(), !changed);
		assert_true(changed || strstr(error.text, "no memory"));
		assert_int_equal(plan->switches[0].ports[0].settings.mtu == 1234, changed);
	}
	assert_true(nth > 2);
	plan_free(plan);
}

TEST(no_switch_is_made_and_a_switch_reports_what_it_cannot_hold)
{
	uint8_t frame[ETHER_MIN_FRAME] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };
	struct switch_counters counters;
	struct eth_switch *sw = NULL;
	struct plan_error error;
	struct plan *plan = plan_parse(plan_text, &error);

	require(plan);
	for (unsigned int nth = 1; !sw; nth++) {
		countdown = nth;
		sw = switch_create(&switch_ops, NULL, plan, 0);
		assert_int_equal(has_failed(), !sw);
	}
	switch_set_link(sw, 0, true);
	switch_set_link(sw, 1, true);
	countdown = 1;
	assert_false(switch_receive(sw, 0, frame, sizeof(frame)));
	assert_true(has_failed());
	switch_read_counters(sw, 1, 0, &counters);
	assert_int_equal(switch_total_drops(&counters), 0);
	assert_int_equal(counters.queue_bytes, 0);
	switch_destroy(sw);
	plan_free(plan);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(no_nic_is_made),
		CASE(a_save_or_a_load_fails_whole),
		CASE(a_command_is_refused_and_can_be_given_again),
		TABLE(a_request_fails_its_qp_and_is_flushed, type_rows),
		CASE(an_atomic_is_refused_before_it_changes_anything),
		CASE(a_qp_goes_on_without_congestion_control),
		CASE(a_frame_that_cannot_wait_fails_the_nic_and_is_no_drop),
		CASE(a_plan_or_a_change_is_refused_whole),
		CASE(no_switch_is_made_and_a_switch_reports_what_it_cannot_hold),
	};

	return cases_run("no_memory", cases, COUNT_OF(cases));
}
