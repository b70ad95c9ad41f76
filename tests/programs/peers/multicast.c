// SPDX-License-Identifier: GPL-2.0-only
/* Datagrams to a multicast group. */
#include <net/if.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "peers.h"

#define MULTICAST_QPN	0xffffff
#define IPV4_AT		12

/* A node listens on its own IPv4 address with 239 for the first byte. */
static union ibv_gid group_of(union ibv_gid node)
{
	node.raw[IPV4_AT] = 239;
	return node;
}

/* Soft-RoCE receives through the IP stack, which must be a member too. */
static void join_in_ip_stack(const union ibv_gid *group)
{
	struct ip_mreqn request = { .imr_ifindex = if_nametoindex(setting("ROCE_NETDEV")) };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	CHECK(fd >= 0);
	memcpy(&request.imr_multiaddr, group->raw + IPV4_AT, sizeof(request.imr_multiaddr));
	CHECK_OK(setsockopt(fd, IPPROTO_IP, IP_ADD_MEMBERSHIP, &request, sizeof(request)));
}

PEER_CASE(a_multicast_reaches_each_member_intact)
{
	static const uint32_t lengths[] = { 1, 1001, 4096 };
	struct link link = new_link(IBV_QPT_UD), second = link;
	union ibv_gid ours = group_of(port.gid), theirs = group_of(link.peer.gid);
	struct ibv_qp_attr path = path_to_peer(&theirs, MULTICAST_QPN);
	const struct link *members[] = { &link, &second };
	struct ibv_ah *ah = ibv_create_ah(port.pd, &path.ah_attr);

	CHECK(ah);
	second.b = usual_end(IBV_QPT_UD);
	qp_bring_up(second.b.qp, path, IBV_QPS_RTS);
	if (on_soft_roce())
		join_in_ip_stack(&ours);
	for (size_t m = 0; m < ARRAY_SIZE(members); m++)
		CHECK_OK(ibv_attach_mcast(members[m]->b.qp, &ours, 0));

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct request request = link_request(&link, IBV_WR_SEND, lengths[i]);

		request.wr.wr.ud.ah = ah;
		request.wr.wr.ud.remote_qpn = MULTICAST_QPN;
		request.wr.wr.ud.remote_qkey = TEST_QKEY;
		for (size_t m = 0; m < ARRAY_SIZE(members); m++)
			post_receive(&members[m]->b, i);
		meet();
		run_request(&link, request);

		for (size_t m = 0; m < ARRAY_SIZE(members); m++) {
			struct ibv_wc wc = EXPECT(&members[m]->b, i, IBV_WC_SUCCESS);

			CHECK_EQ(wc.byte_len, GRH_BYTES + lengths[i]);
			CHECK_EQ(wc.src_qp, link.peer.a_qpn);
			memset(members[m]->b.buffer, GUARD, GRH_BYTES);
			expect_arrived(members[m], GRH_BYTES, lengths[i]);
		}
	}
}
