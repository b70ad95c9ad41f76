// SPDX-License-Identifier: GPL-2.0-or-later
/* The static rate of an address. */
#include "harness/dcb.h"

#define RATE_2_5_GBPS	2
#define RATE_10_GBPS	3
#define RATE_100_GBPS	16
#define PACKETS		40

static const struct rate_row {
	const char *name;
	uint8_t code;
	uint32_t mbps;
} rate_rows[] = {
	{ "2.5G", 2, 2500 }, { "10G", 3, 10000 }, { "30G", 4, 30000 }, { "5G", 5, 5000 },
	{ "20G", 6, 20000 }, { "40G", 7, 40000 }, { "60G", 8, 60000 }, { "80G", 9, 80000 },
	{ "120G", 10, 120000 }, { "14G", 11, 14000 }, { "56G", 12, 56000 }, { "112G", 13, 112000 },
	{ "168G", 14, 168000 }, { "25G", 15, 25000 }, { "100G", 16, 100000 },
	{ "200G", 17, 200000 }, { "300G", 18, 300000 }, { "28G", 19, 28000 }, { "50G", 20, 50000 },
	{ "400G", 21, 400000 }, { "600G", 22, 600000 }, { "800G", 23, 800000 },
	{ "1200G, above the line's", 24, 800000 },
};

TEST(is_reported_and_obeyed_at)
{
	const struct rate_row *row = *state;
	/* In which 2 Mb leave. */
	const uint64_t ns = 2000000000ULL / row->mbps;
	struct drv_qp *qp;

	dcb_set_line(near, NIC_MAX_SPEED_MBPS, 1, true);
	near->attr.av.static_rate = row->code;
	qp = flood_qp(0, 10);
	assert_int_equal(drv_query(qp).av.static_rate, row->code);
	flood_for(&qp, 1, ns);
	/* A rate below the line's may make up for a wait behind one jumbo frame. */
	assert_near(wire_bits(0), 2000000, 8 * NIC_MAX_FRAME);
}

static unsigned int frames_in(uint64_t ns)
{
	unsigned int frames = 0;

	rig_wait(ns);
	while (link_read_log(&near->host.out))
		frames++;
	return frames;
}

/* Headers take a tenth more than this. */
static uint64_t packets_ns(uint32_t mbps)
{
	return PACKETS * PATH_MTU * 8 * 1000 / mbps;
}

TEST(holds_back_read_responses_and_follows_the_time_scale)
{
	struct drv_qp *qp;

	dcb_set_line(near, 100000, 10, false);
	near->attr.av.static_rate = RATE_10_GBPS;
	qp = peer_qp();
	peer_send(qp, READ_REQUEST, 0, 0, qp->mr->len);
	assert_in_range(frames_in(10 * packets_ns(10000)), PACKETS - 4, PACKETS);
}

TEST(belongs_to_each_datagram)
{
	static const uint8_t codes[] = { RATE_2_5_GBPS, RATE_100_GBPS, 0 };
	static const unsigned int least[] = { 1, 36, 48 }, most[] = { 2, 44, 48 };

	near->shape.log_wqes = 6;
	for (size_t i = 0; i < COUNT_OF(codes); i++) {
		struct drv_qp *qp = peer_qp_in(RNIC_QP_UD, RNIC_QPS_RTS);
		struct send_entry entry = drv_request(qp, RNIC_WQE_SEND, 0, PATH_MTU);

		entry.wqe.ud.av.static_rate = codes[i];
		for (int n = 0; n < 48; n++)
			drv_post_entry(qp, &entry);
		assert_in_range(frames_in(packets_ns(100000)), least[i], most[i]);
		rig_wait(MS);
		link_clear_log(&near->host.out);
		for (int n = 0; n < 48; n++)
			assert_sent(qp, n, RNIC_WC_SUCCESS);
	}
}

TEST(ends_with_a_reset_of_the_qp)
{
	struct drv_qp *qp;

	near->attr.av.static_rate = RATE_2_5_GBPS;
	qp = peer_qp();
	drv_post(qp, RNIC_WQE_WRITE, 0, qp->mr->len);
	assert_int_equal(frames_in(0), 1);
	drv_destroy(near, RNIC_CMD_DESTROY_QP, qp->qpn);
	assert_int_equal(frames_in(MS), 0);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(is_reported_and_obeyed_at, rate_rows),
		CASE(holds_back_read_responses_and_follows_the_time_scale),
		CASE(belongs_to_each_datagram),
		CASE(ends_with_a_reset_of_the_qp),
	};

	return cases_run("static_rate", cases, COUNT_OF(cases));
}
