// SPDX-License-Identifier: GPL-2.0-only
/* Batches of ibv_wr_* requests: all or nothing, and without the kernel. */
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "extended.h"

static void add_write(struct ibv_qp_ex *batch, const struct pair *pair)
{
	ibv_wr_rdma_write(batch, pair->b.mr->rkey, (uintptr_t)pair->b.buffer);
	set_data(batch, whole_buffer(&pair->a));
}

/* A message that is posted later would complete after anything that was let through. */
static void expect_nothing_posted(const struct pair *pair)
{
	expect_working(pair);
	CHECK(is_guard(pair->b.buffer, BUFFER_BYTES));
}

CASE(an_aborted_or_faulty_batch_posts_nothing)
{
	struct pair pair = extended_pair(IBV_QPT_RC);
	struct ibv_qp_ex *batch = start_batch(&pair.a, 0);

	add_write(batch, &pair);
	ibv_wr_abort(batch);
	expect_nothing_posted(&pair);

	add_write(start_batch(&pair.a, 0), &pair);
	ibv_wr_send(batch);
	ibv_wr_set_inline_data(batch, pair.a.buffer, pair.a.cap.max_inline_data + 1);
	add_write(batch, &pair);
	CHECK(ibv_wr_complete(batch));
	expect_nothing_posted(&pair);

	start_batch(&pair.a, 0);
	for (uint32_t i = 0; i <= pair.a.cap.max_send_wr; i++)
		add_write(batch, &pair);
	CHECK_EQ(ibv_wr_complete(batch), ENOMEM);
	expect_nothing_posted(&pair);
}

#define ROUNDS		(4 * QUEUE_DEPTH)
#define SENDS_EACH	8

/* The thread cannot print or end the process, so it only keeps score. */
struct bypass {
	struct pair pair;
	struct ibv_cq_ex *sends;
	struct ibv_mw *windows[2];
	int rounds;
	int calls_by_verbs;
};

static bool post_one_of_each(const struct bypass *bypass, uint32_t key)
{
	const struct pair *pair = &bypass->pair;
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = window_on(pair->a.mr, 0, 1, REMOTE_ACCESS),
	};
	uint64_t addr = (uintptr_t)pair->b.buffer;
	uint32_t rkey = pair->b.mr->rkey;
	struct ibv_qp_ex *batch = start_batch(&pair->a, 0);

	ibv_wr_bind_mw(batch, bypass->windows[1], key, &bind.bind_info);
	ibv_wr_local_inv(batch, key);
	ibv_wr_send(batch);
	ibv_wr_set_inline_data(batch, pair->a.buffer, MESSAGE_BYTES);
	add_write(batch, pair);
	ibv_wr_atomic_fetch_add(batch, rkey, addr, 1);
	set_data(batch, part_of(pair->a.mr, 0, sizeof(uint64_t)));
	ibv_wr_atomic_write(batch, rkey, addr, &addr);
	ibv_wr_flush(batch, rkey, addr, 1, IBV_FLUSH_GLOBAL, IBV_FLUSH_RANGE);
	return !ibv_wr_complete(batch) && !ibv_bind_mw(pair->a.qp, bypass->windows[0], &bind);
}

static bool succeeds_after(struct ibv_cq_ex *cq, uint64_t time)
{
	bool fine;

	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}))
		if (trapped_calls)
			return false;
	fine = cq->status == IBV_WC_SUCCESS && ibv_wc_read_completion_ts(cq) >= time;
	ibv_end_poll(cq);
	return fine;
}

static void *run_without_the_kernel(void *argument)
{
	struct bypass *bypass = argument;
	const struct end *b = &bypass->pair.b;
	uint32_t key = bypass->windows[1]->rkey;
	bool fine = true;

	trap_system_calls();
	for (int round = 0; round < ROUNDS && fine; round++) {
		uint64_t start = device_clock();
		struct ibv_wc wc;

		key = ibv_inc_rkey(key);
		fine = !try_srq_receive(b->qp->srq, whole_buffer(b), 0) &&
		       post_one_of_each(bypass, key);
		for (int i = 0; i < SENDS_EACH && fine; i++)
			fine = succeeds_after(bypass->sends, start);
		bypass->rounds += fine && ibv_poll_cq(b->cq, 1, &wc) == 1 && !wc.status;
	}
	bypass->calls_by_verbs = trapped_calls;
	syscall(SYS_getppid);
	syscall(SYS_exit, 0);
	return NULL;
}

CASE(builders_srqs_binds_and_the_clock_make_no_system_call)
{
	struct bypass bypass = {
		.sends = new_extended_cq(0, NULL),
		.windows = { new_window(IBV_MW_TYPE_1), new_window(IBV_MW_TYPE_2) },
	};
	pthread_t thread;

	bypass.pair = join_ends(
		extended_end(extended_init_attr(IBV_QPT_RC, ibv_cq_ex_to_cq(bypass.sends))),
		sharing_end(IBV_QPT_RC, new_srq(1), new_cq(1, NULL)));
	CHECK_OK(pthread_create(&thread, NULL, run_without_the_kernel, &bypass));
	CHECK_OK(pthread_join(thread, NULL));
	CHECK_EQ(bypass.calls_by_verbs, 0);
	CHECK_EQ(trapped_calls, 1);
	CHECK_EQ(bypass.rounds, ROUNDS);
}
