// SPDX-License-Identifier: GPL-2.0-only
/* Knowing a key of another process, or of the kernel, opens nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "isolation.h"

/* RAM in every guest. */
#define PHYSICAL_ADDRESS	MIB

static uint32_t dma_key;

/* Returns how a READ or WRITE ends that has @key at the requester's or the responder's end. */
static enum ibv_wc_status use_key(enum ibv_wr_opcode opcode, bool local, uint64_t addr,
				  uint32_t key)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct ibv_sge own = part_of(pair.a.mr, 0, MESSAGE_BYTES);
	struct ibv_sge other = { addr, MESSAGE_BYTES, key };
	uint8_t before[MESSAGE_BYTES];
	enum ibv_wc_status status;

	memcpy(before, pair.a.buffer, sizeof(before));
	status = local ? transfer(&pair.a, opcode, other, own.addr, own.lkey) :
			 transfer(&pair.a, opcode, own, addr, key);
	CHECK(status == IBV_WC_SUCCESS || !memcmp(before, pair.a.buffer, sizeof(before)));
	return status;
}

static void use_foreign_keys(void)
{
	struct ibv_mr *own = port_register(&port, BUFFER_BYTES, FULL_ACCESS);

	for (int turn = 0; turn < 4; turn++) {
		enum ibv_wr_opcode opcode = turn & 1 ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ;
		bool local = turn & 2;
		enum ibv_wc_status denial = local ? IBV_WC_LOC_PROT_ERR : IBV_WC_REM_ACCESS_ERR;

		CHECK_OK(use_key(opcode, local, (uintptr_t)own->addr, own->lkey));
		CHECK_EQ(use_key(opcode, local, secret.addr, secret.key), denial);
		CHECK_EQ(use_key(opcode, local, secret.addr, secret.window_key), denial);
		CHECK_EQ(use_key(opcode, local, PHYSICAL_ADDRESS, dma_key), denial);
	}
}

/* The management QP's PD has one, which only root is shown. */
static uint32_t find_dma_key(void)
{
	static const char label[] = "local_dma_lkey ";
	FILE *output = popen("rdma resource show pd dev $ROCE_DEV", "r");
	uint32_t key = 0;
	char line[256];

	CHECK(output);
	while (fgets(line, sizeof(line), output)) {
		const char *at = strstr(line, label);

		if (at && !key)
			key = strtoul(at + strlen(label), NULL, 0);
	}
	CHECK_OK(pclose(output));
	CHECK(key);
	return key;
}

CASE(the_keys_of_another_process_and_of_the_kernel_open_nothing)
{
	dma_key = find_dma_key();
	run_unprivileged(use_foreign_keys);
}

static enum ibv_wc_status run_alone(struct ibv_send_wr wr)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	struct request request = { .wr = wr };

	request.wr.send_flags = IBV_SEND_SIGNALED;
	CHECK_OK(try_post(&pair.a, &request));
	return cq_wait(pair.a.cq).status;
}

static enum ibv_wc_status try_bind(struct ibv_mw window, struct ibv_mr region)
{
	return run_alone((struct ibv_send_wr){
		.opcode = IBV_WR_BIND_MW,
		.bind_mw = { &window, window.rkey, window_on(&region, 0, 1, REMOTE_ACCESS) },
	});
}

static enum ibv_wc_status try_invalidate(uint32_t key)
{
	return run_alone((struct ibv_send_wr){
		.opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = key,
	});
}

static void change_foreign_keys(void)
{
	struct ibv_mr *own = port_register(&port, BUFFER_BYTES, REGION_RIGHTS), foreign = *own;
	struct ibv_mw *window = new_window(IBV_MW_TYPE_2);

	foreign.addr = (void *)(uintptr_t)secret.addr;
	foreign.lkey = secret.key;
	foreign.rkey = secret.key;
	CHECK_EQ(try_bind(*window, foreign), IBV_WC_MW_BIND_ERR);
	CHECK_OK(try_bind(*window, *own));

	CHECK_EQ(try_invalidate(secret.window_key), IBV_WC_MW_BIND_ERR);
	CHECK_OK(try_invalidate(window->rkey));
}

CASE(the_keys_of_another_process_cannot_be_bound_or_invalidated)
{
	run_unprivileged(change_foreign_keys);
}
