// SPDX-License-Identifier: GPL-2.0-only
/* Attributes and flags that rdma-core's manual pages allow, and what programs read back. */
#include "extended.h"

CASE(a_static_rate_is_read_back_or_refused)
{
	static const uint8_t unknown[] = { 1, IBV_RATE_1200_GBPS + 1, UINT8_MAX };
	struct pair pair = new_pair(IBV_QPT_RC);
	struct ibv_qp_attr path = path_to(&pair.b);

	qp_bring_up(pair.a.qp, path, IBV_QPS_INIT);
	path.qp_state = IBV_QPS_RTR;
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++) {
		path.ah_attr.static_rate = unknown[i];
		REFUSED(ibv_create_ah(port.pd, &path.ah_attr), EINVAL);
		CHECK_EQ(ibv_modify_qp(pair.a.qp, &path, RC_RTR_MASK), EINVAL);
	}

	path.ah_attr.static_rate = IBV_RATE_25_GBPS;
	CHECK(ibv_create_ah(port.pd, &path.ah_attr));
	qp_bring_up(pair.a.qp, path, IBV_QPS_RTS);
	CHECK_EQ(qp_query(pair.a.qp).ah_attr.static_rate, IBV_RATE_25_GBPS);
	qp_bring_up(pair.b.qp, path_to(&pair.a), IBV_QPS_RTS);
	expect_working(&pair);
}

CASE(a_type_1_window_can_be_zero_based)
{
	const size_t start = 1000;
	struct pair pair = extended_pair(IBV_QPT_RC);
	uint32_t key = bind_window(&pair.b, new_window(IBV_MW_TYPE_1),
				   window_on(pair.b.mr, start, MESSAGE_BYTES,
					     REMOTE_ACCESS | IBV_ACCESS_ZERO_BASED));

	CHECK_OK(transfer(&pair.a, IBV_WR_RDMA_WRITE, part_of(pair.a.mr, 0, MESSAGE_BYTES), 0, key));
	CHECK(!memcmp(pair.b.buffer + start, pair.a.buffer, MESSAGE_BYTES));
}

CASE(a_uc_send_can_invalidate)
{
	struct pair pair = extended_pair(IBV_QPT_UC);
	struct request request = new_request(&pair, IBV_WR_SEND_WITH_INV, MESSAGE_BYTES);
	struct ibv_wc wc;

	request.wr.invalidate_rkey = bind_window(&pair.b, new_window(IBV_MW_TYPE_2),
						 window_on(pair.b.mr, 0, 8, REMOTE_ACCESS));
	post_receive(&pair.b, 1);
	CHECK_OK(try_post(&pair.a, &request));
	wc = EXPECT(&pair.b, 1, IBV_WC_SUCCESS);
	CHECK_EQ(wc.wc_flags, IBV_WC_WITH_INV);
	CHECK_EQ(wc.invalidated_rkey, request.wr.invalidate_rkey);
}

CASE(a_datagram_names_its_kind_of_header_in_place_of_a_service_level)
{
	struct pair pair = connected_pair(IBV_QPT_UD);
	struct ibv_gid_entry gid;
	int expected = 0;

	CHECK_OK(ibv_query_gid_ex(port.context, PORT_NUMBER, port.gid_index, &gid, 0));
	if (gid.gid_type == IBV_GID_TYPE_ROCE_V2)
		expected = gid.gid.global.subnet_prefix ? 1 : 2;
	post_receive(&pair.b, 1);
	post(&pair, IBV_WR_SEND, 2);
	CHECK_EQ(EXPECT(&pair.b, 1, IBV_WC_SUCCESS).sl, expected);
}
