// SPDX-License-Identifier: GPL-2.0-only
/*
 * roce-churn ADDRESS runs on two nodes, as roce-peers does. Each holds a connection from
 * its IPv4 ADDRESS, a /24, while it flaps its link and then loses and regains the address.
 */
#include <arpa/inet.h>
#include <stdlib.h>

#include "peers.h"

#define NO_SLOT	(-1)

struct port port;

static void shell(const char *command)
{
	if (system(command))
		FAIL("'%s' failed", command);
}

/* Passes over events of other types. */
static void await_event(enum ibv_event_type type)
{
	struct ibv_async_event event;

	do {
		wait_readable(port.context->async_fd, ibv_event_type_str(type));
		CHECK_OK(ibv_get_async_event(port.context, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != type);
	CHECK_EQ(event.element.port_num, PORT_NUMBER);
}

static int slot_of_our_gid(void)
{
	static struct ibv_gid_entry table[256];
	ssize_t count = ibv_query_gid_table(port.context, table, ARRAY_SIZE(table), 0);

	CHECK(count > 0);
	for (ssize_t i = 0; i < count; i++)
		if (table[i].gid_type == IBV_GID_TYPE_ROCE_V2 &&
		    !memcmp(table[i].gid.raw, port.gid.raw, sizeof(port.gid.raw)))
			return (int)table[i].gid_index;
	return NO_SLOT;
}

static void set_address(bool present)
{
	shell(present ? "ip address add $ADDRESS/24 dev $ROCE_NETDEV" :
			"ip address del $ADDRESS/24 dev $ROCE_NETDEV");
	do
		await_event(IBV_EVENT_GID_CHANGE);
	while ((slot_of_our_gid() != NO_SLOT) != present);
}

static void expect_slot_refused(const struct link *link)
{
	struct ibv_qp_attr path = path_to_peer(&link->peer.gid, link->peer.b_qpn);
	struct end end = usual_end(IBV_QPT_RC);

	qp_bring_up(end.qp, path, IBV_QPS_INIT);
	path.qp_state = IBV_QPS_RTR;
	CHECK_EQ(ibv_modify_qp(end.qp, &path, RC_RTR_MASK), ENODATA);
	REFUSED(ibv_create_ah(port.pd, &path.ah_attr), ENODATA);
}

int main(int argc, char **argv)
{
	struct link held, fresh;
	struct request request;

	if (argc != 2)
		FAIL("usage: roce-churn ADDRESS");
	CHECK_OK(setenv("ADDRESS", argv[1], 1));
	find_peer();
	port_open(&port);
	CHECK_EQ(inet_pton(AF_INET, argv[1], &port.gid.raw[12]), 1);
	set_address(true);
	port.gid_index = slot_of_our_gid();
	held = new_link(IBV_QPT_RC);
	exchange(&held, IBV_WR_SEND, BUFFER_BYTES);
	meet();

	shell("ip link set $ROCE_NETDEV down");
	await_event(IBV_EVENT_PORT_ERR);
	shell("ip link set $ROCE_NETDEV up");
	await_event(IBV_EVENT_PORT_ACTIVE);
	exchange(&held, IBV_WR_SEND, BUFFER_BYTES);
	meet();

	/* The held QPs keep their slot from being used again. */
	set_address(false);
	expect_slot_refused(&held);
	set_address(true);
	CHECK(slot_of_our_gid() != port.gid_index);
	expect_slot_refused(&held);
	port.gid_index = slot_of_our_gid();
	fresh = new_link(IBV_QPT_RC);
	exchange(&fresh, IBV_WR_SEND, BUFFER_BYTES);

	/* The device has emptied the slot too: nothing leaves from it. */
	request = link_request(&held, IBV_WR_RDMA_WRITE, MESSAGE_BYTES);
	CHECK_OK(try_post(&held.a, &request));
	EXPECT(&held.a, 0, IBV_WC_RETRY_EXC_ERR);
	meet();
	expect_arrived(&held, 0, 0);
	set_address(false);
	return 0;
}
