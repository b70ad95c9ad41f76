// SPDX-License-Identifier: GPL-2.0-only
/*
 * roce-sink GID QPN: a target for hand-made frames. It connects an RC QP to the
 * given peer, prints its own number and first PSN, then prints the first message
 * that it receives.
 */
#include <arpa/inet.h>
#include <stdio.h>

#include "check.h"
#include "port.h"

int main(int argc, char **argv)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_recv_wr = 1, .max_recv_sge = 1 },
	};
	struct ibv_recv_wr wr = { .num_sge = 1 }, *bad;
	union ibv_gid peer;
	struct ibv_sge sge;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	struct port port;
	struct ibv_wc wc;

	if (argc != 3 || inet_pton(AF_INET6, argv[1], peer.raw) != 1)
		FAIL("usage: roce-sink GID QPN");

	port_open(&port);
	init.recv_cq = ibv_create_cq(port.context, 1, NULL,
				     ibv_create_comp_channel(port.context), 0);
	CHECK(init.recv_cq);
	init.send_cq = init.recv_cq;
	qp = ibv_create_qp(port.pd, &init);
	CHECK(qp);
	qp_bring_up(qp, port_path(&port, &peer, parse_number(argv[2])), IBV_QPS_RTS);

	mr = port_register(&port, mtu_bytes(port.mtu), IBV_ACCESS_LOCAL_WRITE);
	sge = (struct ibv_sge){ (uintptr_t)mr->addr, mr->length, mr->lkey };
	wr.sg_list = &sge;
	CHECK_OK(ibv_post_recv(qp, &wr, &bad));
	printf("%u %u\n", qp->qp_num, FIRST_PSN);
	CHECK_OK(fflush(stdout));

	wc = cq_wait(qp->recv_cq);
	CHECK_EQ(wc.status, IBV_WC_SUCCESS);
	printf("%.*s\n", (int)wc.byte_len, (char *)mr->addr);
	return 0;
}
