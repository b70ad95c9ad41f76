// SPDX-License-Identifier: GPL-2.0-only
/* Objects that hold others, that a process leaves behind, or that it lends to another. */
#include <unistd.h>

#include "extended.h"

static const enum ibv_mw_type window_types[] = { IBV_MW_TYPE_1, IBV_MW_TYPE_2 };

CASE(a_bound_window_holds_its_region)
{
	for (size_t i = 0; i < ARRAY_SIZE(window_types); i++) {
		struct pair pair = extended_pair(IBV_QPT_RC);
		struct ibv_mw *window = new_window(window_types[i]);
		struct ibv_mr *mr = pair.b.mr;
		uint32_t key = bind_window(&pair.b, window,
					   window_on(mr, 0, BUFFER_BYTES, REMOTE_ACCESS));

		CHECK_EQ(ibv_dereg_mr(mr), EBUSY);
		CHECK_EQ(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pair.a.buffer,
				      BUFFER_BYTES, 0), IBV_REREG_MR_ERR_CMD);
		CHECK_EQ(errno, EBUSY);
		CHECK_OK(transfer(&pair.a, IBV_WR_RDMA_WRITE, whole_buffer(&pair.a),
				  (uintptr_t)pair.b.buffer, key));
		CHECK(!memcmp(pair.b.buffer, pair.a.buffer, BUFFER_BYTES));
		expect_working(&pair);

		CHECK_OK(ibv_dealloc_mw(window));
		CHECK_OK(ibv_dereg_mr(mr));
		expect_write_denied(&pair, (uintptr_t)pair.b.buffer, key);
	}
}

static struct ibv_dm *all_device_memory(void)
{
	struct ibv_dm *dm = try_device_memory(extended_limits().max_dm_size);

	CHECK(dm);
	return dm;
}

static void leave_everything_in_use(void *argument __attribute__((unused)))
{
	struct ibv_mw *older[ARRAY_SIZE(window_types)];
	struct ibv_mr *on_device;
	struct ibv_xrcd *xrcd;
	struct pair pair;

	/* The kernel frees in order of age, so there are windows on each side of the regions. */
	port_open(&port);
	for (size_t i = 0; i < ARRAY_SIZE(older); i++)
		older[i] = new_window(window_types[i]);
	pair = join_ends(usual_end(IBV_QPT_RC),
			 sharing_end(IBV_QPT_RC, new_srq(1), new_cq(1, NULL)));
	on_device = ibv_reg_dm_mr(port.pd, all_device_memory(), 0, PAGE_BYTES,
				  FULL_ACCESS | IBV_ACCESS_MW_BIND | IBV_ACCESS_ZERO_BASED);
	CHECK(on_device);
	for (size_t i = 0; i < ARRAY_SIZE(older); i++) {
		bind_window(&pair.a, older[i], window_on(pair.b.mr, 0, 1, REMOTE_ACCESS));
		bind_window(&pair.a, new_window(window_types[i]),
			    window_on(pair.a.mr, 0, 1, REMOTE_ACCESS));
		bind_window(&pair.a, new_window(window_types[i]),
			    window_on(on_device, 0, 1, REMOTE_ACCESS));
	}
	xrcd = open_xrcd(-1);
	new_xrc_srq(xrcd, pair.a.cq);
	new_xrc_target(xrcd);

	/* The SRQ is empty, so this one is still being retried. */
	post(&pair, IBV_WR_SEND, 0);
}

CASE(an_exit_frees_everything_that_is_still_bound)
{
	struct resources before = count_resources();

	for (int round = 0; round < 2; round++) {
		expect_clean_exit(start_process(leave_everything_in_use, NULL));
		expect_resources(&before);
	}
}

/* Copies the first half of the owner's buffer to the second, through QPs of its own. */
static void borrow(void *argument)
{
	const struct ibv_mr *lent = argument;
	const size_t half = BUFFER_BYTES / 2;
	struct ibv_mr *mr;
	struct pair pair;

	port.context = ibv_import_device(dup(port.context->cmd_fd));
	CHECK(port.context);
	port.pd = ibv_import_pd(port.context, port.pd->handle);
	CHECK(port.pd);
	mr = ibv_import_mr(port.pd, lent->handle);
	CHECK(mr);
	CHECK(mr->lkey == lent->lkey && mr->rkey == lent->rkey && mr->length == lent->length);
	CHECK(!ibv_import_mr(port.pd, UINT32_MAX));

	pair = connected_pair(IBV_QPT_RC);
	CHECK_OK(transfer(&pair.a, IBV_WR_RDMA_WRITE,
			  (struct ibv_sge){ (uintptr_t)lent->addr, half, mr->lkey },
			  (uintptr_t)lent->addr + half, mr->rkey));
	ibv_unimport_mr(mr);
	ibv_unimport_pd(port.pd);
	CHECK_OK(ibv_close_device(port.context));
}

CASE(another_process_imports_device_pd_and_region)
{
	const size_t half = BUFFER_BYTES / 2;
	struct pair pair = connected_pair(IBV_QPT_RC);

	memcpy(pair.b.buffer, pair.a.buffer, half);
	expect_clean_exit(start_process(borrow, pair.b.mr));
	CHECK(!memcmp(pair.b.buffer + half, pair.a.buffer, half));
	expect_working(&pair);
}
