// SPDX-License-Identifier: GPL-2.0-or-later
/* PFC and link-wide pause at the NIC, its receive buffers, and the storm guard. */
#include "harness/dcb.h"

#define LOSSLESS	3
#define PFC		(1 << LOSSLESS)
#define FRAME		1000
#define XON		(2 * FRAME)
#define XOFF		(5 * FRAME)
#define SIZE		(8 * FRAME)
/* A quantum then lasts 64 ns. */
#define LINE_MBPS	8000
#define QUANTUM_NS	64ULL

static struct drv_qp *posted_on(uint8_t sl)
{
	struct drv_qp *qp = flood_qp(sl, 10);

	drv_post(qp, RNIC_WQE_WRITE, 0, 100);
	return qp;
}

static const struct quantum_row {
	const char *name;
	uint32_t mbps, time_scale;
	uint16_t quanta;
	uint64_t ns;
} quantum_rows[] = {
	{ "100G", 100000, 1, 1000, 5120 },
	{ "800G, the longest", 800000, 1, LONGEST_PAUSE, 41942 },
	{ "25G at a time scale", 25000, 50, 1000, 1024000 },
};

TEST(a_pause_lasts_its_quanta)
{
	const struct quantum_row *row = *state;
	struct drv_qp *qp;

	dcb_set_line(near, row->mbps, row->time_scale, false);
	dcb_set(near, RNIC_REG_PAUSE, PFC);
	peer_pause(PFC, row->quanta);
	qp = posted_on(LOSSLESS);
	rig_wait(row->ns - 1);
	assert_silence(near);
	rig_wait(1);
	assert_packet(qp, WRITE_ONLY, 0);
	rig_wait(MS);
	assert_priority_counter(near, LOSSLESS, RX_PAUSE_US, row->ns / row->time_scale / US);
}

TEST(a_pause_and_its_end_take_the_reaction_time)
{
	const struct line line = { .speed_mbps = LINE_MBPS, .time_scale = 10, .reaction_ns = 300 };
	struct drv_qp *qp;

	rnic_port_set_line(near->host.port, &line);
	dcb_set(near, RNIC_REG_PAUSE, PFC);
	peer_pause(PFC, LONGEST_PAUSE);
	rig_wait(3 * US - 1);
	assert_packet(posted_on(LOSSLESS), WRITE_ONLY, 0);
	rig_wait(1);
	qp = posted_on(LOSSLESS);
	rig_wait(47 * US);
	peer_pause(PFC, 0);
	rig_wait(3 * US - 1);
	assert_silence(near);
	rig_wait(1);
	assert_packet(qp, WRITE_ONLY, 0);
	assert_priority_counter(near, LOSSLESS, RX_PAUSE_US, 5);
}

TEST(a_pause_stops_only_its_own_lossless_priorities)
{
	dcb_set(near, RNIC_REG_PAUSE, PFC | 1 << 4);
	peer_pause(PFC | 1 << 5, LONGEST_PAUSE);
	for (uint8_t sl = 0; sl < RNIC_PRIORITIES; sl++) {
		posted_on(sl);
		assert_priority_counter(near, sl, TX_FRAMES, sl != LOSSLESS);
		assert_priority_counter(near, sl, RX_PAUSE, sl == LOSSLESS);
	}
	assert_counter(near, RX_PAUSE_FRAMES, 1);
	assert_counter(near, RX_FILTERED, 0);
}

TEST(a_new_pause_replaces_the_old)
{
	struct drv_qp *qp;

	dcb_set_line(near, LINE_MBPS, 1, false);
	dcb_set(near, RNIC_REG_PAUSE, PFC);
	peer_pause(PFC, 100);
	qp = posted_on(LOSSLESS);
	rig_wait(50 * QUANTUM_NS);
	peer_pause(PFC, LONGEST_PAUSE);
	rig_wait(850 * QUANTUM_NS);
	peer_pause(PFC, 100);
	rig_wait(99 * QUANTUM_NS);
	assert_silence(near);
	rig_wait(QUANTUM_NS);
	assert_packet(qp, WRITE_ONLY, 0);
	assert_priority_counter(near, LOSSLESS, RX_PAUSE, 3);
	assert_priority_counter(near, LOSSLESS, RX_PAUSE_TRANSITIONS, 1);
	assert_priority_counter(near, LOSSLESS, RX_PAUSE_US, 1000 * QUANTUM_NS / US);
}

TEST(a_pause_ends_with_its_setting_or_its_link)
{
	dcb_set(near, RNIC_REG_PAUSE, PFC | 1);
	peer_pause(PFC | 1, LONGEST_PAUSE);
	posted_on(LOSSLESS);
	posted_on(0);
	dcb_set(near, RNIC_REG_PAUSE, PFC);
	assert_counter(near, TX_FRAMES, 1);
	host_set_link(&near->host, false);
	host_set_link(&near->host, true);
	assert_counter(near, TX_FRAMES, 2);
}

TEST(link_pause_and_pfc_do_not_stand_in_for_each_other)
{
	dcb_set(near, RNIC_REG_PAUSE, 0xff);
	peer_pause(WHOLE_LINK, LONGEST_PAUSE);
	assert_packet(posted_on(0), WRITE_ONLY, 0);

	dcb_set(near, RNIC_REG_PAUSE, RNIC_PAUSE_LINK_OBEY);
	peer_pause(0xff, LONGEST_PAUSE);
	assert_packet(posted_on(0), WRITE_ONLY, 0);

	peer_pause(WHOLE_LINK, LONGEST_PAUSE);
	posted_on(0);
	posted_on(7);
	rig_wait(10 * US);
	assert_silence(near);
	peer_pause(WHOLE_LINK, 0);
	assert_counter(near, TX_FRAMES, 4);
	assert_counter(near, RX_LINK_PAUSE, 2);
	assert_counter(near, RX_LINK_PAUSE_US, 10);
}

static const struct control_row {
	const char *name;
	size_t offset, len;
} control_rows[] = {
	{ "another address", 5, PAUSE_FRAME_SIZE },
	{ "another opcode", 15, PAUSE_FRAME_SIZE },
	{ "cut short", 59, 33 },
};

TEST(drops_a_control_frame_with)
{
	const struct control_row *row = *state;
	uint8_t frame[PAUSE_FRAME_SIZE];

	dcb_set(near, RNIC_REG_PAUSE, PFC);
	pause_frame_fill(frame, far, PFC, PFC, LONGEST_PAUSE);
	frame[row->offset] ^= 2;
	host_receive(&near->host, frame, row->len);
	assert_packet(posted_on(LOSSLESS), WRITE_ONLY, 0);
	assert_counter(near, RX_BAD_CONTROL, 1);
}

static void set_buffer(unsigned int buffer, uint32_t size, uint32_t xoff, uint32_t xon)
{
	host_write(&near->host, RNIC_REG_BUFFER_SIZE(buffer), size);
	host_write(&near->host, RNIC_REG_BUFFER_XOFF(buffer), xoff);
	dcb_set(near, RNIC_REG_BUFFER_XON(buffer), xon);
}

static void stall(uint32_t pause)
{
	near->host.out.filter = link_drop_all;
	dcb_set_line(near, LINE_MBPS, 1, false);
	dcb_set_receive_rate(near, 0);
	dcb_set(near, RNIC_REG_PAUSE, pause);
	set_buffer(LOSSLESS, SIZE, XOFF, XON);
	set_buffer(0, SIZE, XOFF, XON);
}

/* Tagged frames for another station, which the filter counts once they are worked off. */
static void arrive(unsigned int priority, unsigned int count)
{
	uint8_t frame[FRAME] = { 0x02 };

	frame_put(frame + 12, 4, 0x81000000 | priority << 13);
	while (count--)
		host_receive(&near->host, frame, sizeof(frame));
}

static void assert_pause(unsigned int named, unsigned int stopped)
{
	const struct sent_frame *sent = assert_frame(near);
	uint8_t frame[PAUSE_FRAME_SIZE];

	pause_frame_fill(frame, near, named, stopped, LONGEST_PAUSE);
	assert_int_equal(sent->len, sizeof(frame));
	assert_memory_equal(sent->bytes, frame, sizeof(frame));
}

static const struct sender_row {
	const char *name;
	uint32_t setting;
	unsigned int named;
	enum rnic_counter frames, time;
} sender_rows[] = {
	{ "PFC", PFC, PFC, RNIC_CNT_PRIORITY(LOSSLESS, RNIC_PRIO_TX_PAUSE),
	  RNIC_CNT_PRIORITY(LOSSLESS, RNIC_PRIO_TX_PAUSE_US) },
	{ "link", RNIC_PAUSE_LINK_SEND, WHOLE_LINK, RNIC_CNT_TX_LINK_PAUSE,
	  RNIC_CNT_TX_LINK_PAUSE_US },
};

TEST(pauses_from_xoff_to_xon)
{
	const struct sender_row *row = *state;

	stall(row->setting);
	arrive(LOSSLESS, XOFF / FRAME);
	assert_silence(near);
	arrive(LOSSLESS, 1);
	assert_pause(row->named, row->named);

	/* One frame at once, and then one every 8,192 us. */
	dcb_set_receive_rate(near, 1);
	rig_wait(20 * MS);
	assert_counter(near, RX_FILTERED, 3);
	assert_int_equal(drv_counter(near, row->time), 20 * MS / US);
	rig_wait(4500 * US);
	link_clear_log(&near->host.out);
	rig_wait(100 * US);
	assert_counter(near, RX_FILTERED, 4);
	assert_pause(row->named, 0);
	rig_wait(100 * MS);
	assert_silence(near);
	assert_int_equal(drv_counter(near, row->frames), near->host.out.sent);
	assert_counter(near, TX_PAUSE_FRAMES, near->host.out.sent);
}

TEST(a_full_buffer_drops_and_spares_the_others)
{
	stall(PFC);
	arrive(0, SIZE / FRAME + 2);
	assert_silence(near);
	arrive(LOSSLESS, SIZE / FRAME);
	assert_priority_counter(near, 0, RX_BUFFER_FULL, 2);
	assert_priority_counter(near, LOSSLESS, RX_BUFFER_FULL, 0);
	dcb_set_receive_rate(near, NIC_UNLIMITED);
	assert_counter(near, RX_FILTERED, 2 * SIZE / FRAME);
}

TEST(a_receiver_that_resumes_keeps_up_with_any_burst)
{
	stall(0);
	arrive(0, SIZE / FRAME);
	dcb_set_receive_rate(near, NIC_UNLIMITED);
	arrive(0, 100);
	assert_counter(near, RX_FILTERED, SIZE / FRAME + 100);
}

TEST(a_shared_buffer_pauses_each_of_its_lossless_priorities)
{
	stall(PFC | 1 << 4 | 1 << 6);
	dcb_set(near, RNIC_REG_PRIORITY_BUFFER(4), LOSSLESS);
	dcb_set(near, RNIC_REG_PRIORITY_BUFFER(5), LOSSLESS);
	arrive(5, XOFF / FRAME + 1);
	assert_pause(PFC | 1 << 4, PFC | 1 << 4);
	dcb_set(near, RNIC_REG_PAUSE, PFC);
	assert_pause(PFC | 1 << 4, PFC);
}

TEST(a_pause_goes_first_when_the_cable_has_room_or_the_link_returns)
{
	struct drv_qp *qp;

	stall(PFC);
	near->host.out.capacity = 0;
	qp = posted_on(7);
	arrive(LOSSLESS, XOFF / FRAME + 1);
	assert_silence(near);
	near->host.out.capacity = 10;
	assert_pause(PFC, PFC);
	assert_packet(qp, WRITE_ONLY, 0);

	host_set_link(&near->host, false);
	rig_wait(10 * MS);
	assert_silence(near);
	host_set_link(&near->host, true);
	assert_pause(PFC, PFC);
}

TEST(a_slow_receiver_loses_nothing)
{
	struct pair pair;

	rig_use_gid(GID_IPV4_VLAN);
	far->attr.av.sl = LOSSLESS;
	pair = rig_pair(RNIC_QP_RC);
	dcb_set_line(far, LINE_MBPS, 1, true);
	dcb_set_line(near, LINE_MBPS, 1, true);
	dcb_set_receive_rate(near, LINE_MBPS / 8);
	dcb_set(near, RNIC_REG_PAUSE, PFC);
	dcb_set(far, RNIC_REG_PAUSE, PFC);
	set_buffer(LOSSLESS, XOFF + rnic_headroom(PATH_MTU + 96, 0), XOFF, XON);

	drv_post(pair.b, RNIC_WQE_WRITE, 0, pair.b->mr->len);
	rig_wait(MS);
	assert_sent(pair.b, 0, RNIC_WC_SUCCESS);
	assert_landed(pair.a->mr, 0, pair.b->mr->data, pair.b->mr->len);
	assert_counter(far, RETRANSMITTED, 0);
	assert_true(drv_counter(far, RNIC_CNT_PRIORITY(LOSSLESS, RNIC_PRIO_RX_PAUSE_TRANSITIONS)) >
		    5);
}

TEST(a_stall_pauses_for_ever_without_the_guard)
{
	stall(PFC);
	arrive(LOSSLESS, XOFF / FRAME + 1);
	rig_wait(9000 * MS);
	assert_priority_counter(near, LOSSLESS, TX_PAUSE_US, 9000 * MS / US);
	assert_counter(near, PAUSE_STORMS, 0);
}

TEST(the_guard_ends_a_storm_until_the_receiver_works)
{
	stall(PFC);
	dcb_set(near, RNIC_REG_STORM_TIMEOUT, 100);
	arrive(LOSSLESS, XOFF / FRAME + 1);
	rig_wait(100 * MS - 1);
	link_clear_log(&near->host.out);
	rig_wait(1);
	assert_pause(PFC, 0);
	arrive(LOSSLESS, 3);
	rig_wait(1000 * MS);
	assert_silence(near);
	assert_priority_counter(near, LOSSLESS, RX_BUFFER_FULL, 1);

	dcb_set_receive_rate(near, 1);
	assert_pause(PFC, PFC);
	assert_counter(near, PAUSE_STORMS, 1);
}

TEST(the_guard_spares_a_receiver_that_is_only_slow)
{
	stall(PFC);
	dcb_set(near, RNIC_REG_STORM_TIMEOUT, 10);
	dcb_set_receive_rate(near, 1);
	arrive(LOSSLESS, SIZE / FRAME);
	rig_wait(40 * MS);
	assert_priority_counter(near, LOSSLESS, TX_PAUSE_US, 40 * MS / US);
	assert_counter(near, PAUSE_STORMS, 0);
}

TEST(a_time_scale_makes_no_storm_and_hides_none)
{
	stall(PFC);
	dcb_set_line(near, LINE_MBPS, 100, false);
	dcb_set(near, RNIC_REG_STORM_TIMEOUT, 10);
	dcb_set_receive_rate(near, 1);
	arrive(LOSSLESS, SIZE / FRAME);
	rig_wait(2000 * MS);
	assert_counter(near, PAUSE_STORMS, 0);

	dcb_set_receive_rate(near, 0);
	rig_wait(10 * MS);
	assert_counter(near, PAUSE_STORMS, 1);
}

TEST(an_unpaced_line_between_processes_holds_a_pause)
{
	const struct line line = { .speed_mbps = LINE_MBPS, .time_scale = 1,
				   .pause_hold_ns = 160 * MS };
	struct drv_qp *qp;

	rnic_port_set_line(near->host.port, &line);
	dcb_set(near, RNIC_REG_PAUSE, PFC);
	peer_pause(PFC, LONGEST_PAUSE);
	qp = posted_on(LOSSLESS);
	rig_wait(160 * MS - 1);
	assert_silence(near);
	rig_wait(1);
	assert_packet(qp, WRITE_ONLY, 0);

	stall(PFC);
	rnic_port_set_line(near->host.port, &line);
	arrive(LOSSLESS, XOFF / FRAME + 1);
	rig_wait(35 * MS);
	assert_priority_counter(near, LOSSLESS, TX_PAUSE, 4);
}

TEST(a_reset_empties_the_buffers)
{
	stall(PFC);
	arrive(LOSSLESS, SIZE / FRAME);
	assert_pause(PFC, PFC);
	host_write(&near->host, RNIC_REG_CONTROL, RNIC_CONTROL_RESET);
	dcb_set_receive_rate(near, NIC_UNLIMITED);
	rig_wait(10 * MS);
	assert_silence(near);
	assert_counter(near, RX_FILTERED, 0);
}

TEST(a_datagram_waits_through_new_priorities_and_a_repeated_doorbell)
{
	struct pair pair = rig_pair(RNIC_QP_UD);

	pair.a->attr.av.sl = 2;
	dcb_set(near, RNIC_REG_PAUSE, 1 << 2);
	peer_pause(1 << 2, LONGEST_PAUSE);
	drv_post_recv(pair.b, 0, 100);
	drv_post(pair.a, RNIC_WQE_SEND, 0, 8);
	assert_no_completion(pair.a);
	dcb_set(near, RNIC_REG_DEFAULT_PRIORITY, 1);
	host_doorbell(&near->host, DRV_DOORBELL_PAGE, RNIC_DB_SEND, rnic_doorbell(pair.a->qpn, 1));
	assert_no_completion(pair.a);

	peer_pause(1 << 2, 0);
	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	assert_received(pair.b, 0, RNIC_WC_SUCCESS);
	assert_no_completion(pair.a);
}

TEST(a_datagram_qp_that_is_flushed_before_its_turn_sends_nothing)
{
	struct pair pair = rig_pair(RNIC_QP_UD);

	dcb_set(near, RNIC_REG_PAUSE, 1);
	peer_pause(1, LONGEST_PAUSE);
	drv_post(pair.a, RNIC_WQE_SEND, 0, 8);
	drv_enter(pair.a, RNIC_QPS_ERR);
	assert_sent(pair.a, 0, RNIC_WC_FLUSH_ERR);
	peer_pause(1, 0);
	assert_silence(near);
}

TEST(a_datagram_does_not_wait_on_the_priority_of_the_one_before)
{
	struct drv_qp *qp = peer_qp_in(RNIC_QP_UD, RNIC_QPS_RTS);

	dcb_set(near, RNIC_REG_PAUSE, PFC | 1);
	peer_pause(1, LONGEST_PAUSE);
	qp->attr.av.sl = LOSSLESS;
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);

	peer_pause(PFC, LONGEST_PAUSE);
	qp->attr.av.sl = 5;
	drv_post(qp, RNIC_WQE_SEND, 0, 8);
	assert_sent(qp, 1, RNIC_WC_SUCCESS);
	assert_priority_counter(near, 5, TX_FRAMES, 1);
}

TEST(a_qp_whose_peer_stops_being_local_obeys_pauses)
{
	struct drv_qp *qp;

	drv_set_gid(near, DRV_GIDS, &far->gids[GID_IPV4]);
	qp = flood_qp(LOSSLESS, 10);
	dcb_set(near, RNIC_REG_PAUSE, PFC);
	peer_pause(PFC, LONGEST_PAUSE);
	drv_set_gid(near, DRV_GIDS, &(struct rnic_gid_entry){});
	drv_post(qp, RNIC_WQE_WRITE, 0, 100);
	assert_silence(near);
	peer_pause(PFC, 0);
	assert_packet(qp, WRITE_ONLY, 0);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(a_pause_lasts_its_quanta, quantum_rows),
		CASE(a_pause_and_its_end_take_the_reaction_time),
		CASE(a_pause_stops_only_its_own_lossless_priorities),
		CASE(a_new_pause_replaces_the_old),
		CASE(a_pause_ends_with_its_setting_or_its_link),
		CASE(link_pause_and_pfc_do_not_stand_in_for_each_other),
		TABLE(drops_a_control_frame_with, control_rows),
		TABLE(pauses_from_xoff_to_xon, sender_rows),
		CASE(a_full_buffer_drops_and_spares_the_others),
		CASE(a_receiver_that_resumes_keeps_up_with_any_burst),
		CASE(a_shared_buffer_pauses_each_of_its_lossless_priorities),
		CASE(a_pause_goes_first_when_the_cable_has_room_or_the_link_returns),
		CASE(a_slow_receiver_loses_nothing),
		CASE(a_stall_pauses_for_ever_without_the_guard),
		CASE(the_guard_ends_a_storm_until_the_receiver_works),
		CASE(the_guard_spares_a_receiver_that_is_only_slow),
		CASE(a_time_scale_makes_no_storm_and_hides_none),
		CASE(an_unpaced_line_between_processes_holds_a_pause),
		CASE(a_reset_empties_the_buffers),
		CASE(a_datagram_waits_through_new_priorities_and_a_repeated_doorbell),
		CASE(a_datagram_qp_that_is_flushed_before_its_turn_sends_nothing),
		CASE(a_datagram_does_not_wait_on_the_priority_of_the_one_before),
		CASE(a_qp_whose_peer_stops_being_local_obeys_pauses),
	};

	return cases_run("pause", cases, COUNT_OF(cases));
}
