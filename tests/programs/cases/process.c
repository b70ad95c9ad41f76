// SPDX-License-Identifier: GPL-2.0-only
/* The data path among system calls, threads and forks. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"

#define THREADS			3
#define REQUESTS_PER_THREAD	3000

atomic_int trapped_calls;

static void count_call(int number __attribute__((unused)))
{
	trapped_calls++;
}

/* From here on, the calling thread's system calls are counted and not made. */
void trap_system_calls(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { ARRAY_SIZE(rules), rules };

	CHECK(signal(SIGSYS, count_call) != SIG_ERR);
	CHECK_OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK_OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

/* The thread cannot print or end the process, so it only keeps score. */
struct bypass {
	struct pair pairs[2];
	int successes;
	int calls_by_verbs;
};

static bool succeeds(struct ibv_cq *cq)
{
	struct ibv_wc wc = { .status = IBV_WC_GENERAL_ERR };

	while (!ibv_poll_cq(cq, 1, &wc) && !trapped_calls)
		;
	return wc.status == IBV_WC_SUCCESS;
}

static void *exchange_without_the_kernel(void *argument)
{
	struct bypass *bypass = argument;

	trap_system_calls();
	for (int i = 0; i < 16 * QUEUE_DEPTH && !trapped_calls; i++) {
		const struct pair *pair = &bypass->pairs[i % 2];
		struct request request = new_request(pair, IBV_WR_SEND, MESSAGE_BYTES);

		if (i % 3 == 0)
			request.wr.send_flags |= IBV_SEND_INLINE;
		bypass->successes += !ibv_req_notify_cq(pair->b.cq, 0) &&
				     !try_receive(&pair->b, whole_buffer(&pair->b), 0) &&
				     !try_post(&pair->a, &request) &&
				     succeeds(pair->b.cq) && succeeds(pair->a.cq);
	}
	bypass->calls_by_verbs = trapped_calls;

	/* Shows that the trap works. Then leave without glibc's clean-up, which makes calls. */
	syscall(SYS_getppid);
	syscall(SYS_exit, 0);
	return NULL;
}

CASE(posting_polling_and_arming_make_no_system_call)
{
	struct bypass bypass = {
		.pairs = { connected_pair(IBV_QPT_RC), connected_pair(IBV_QPT_UD) },
	};
	pthread_t thread;

	CHECK_OK(pthread_create(&thread, NULL, exchange_without_the_kernel, &bypass));
	CHECK_OK(pthread_join(thread, NULL));
	CHECK_EQ(bypass.calls_by_verbs, 0);
	CHECK_EQ(trapped_calls, 1);
	CHECK_EQ(bypass.successes, 16 * QUEUE_DEPTH);
	CHECK(channel_wait(bypass.pairs[0].b.cq->channel) == bypass.pairs[0].b.cq);
}

struct shared_qp {
	struct pair pair;
	atomic_uint next_id;
	atomic_uint completed;
	atomic_bool seen[THREADS * REQUESTS_PER_THREAD];
};

static void reap(struct shared_qp *shared)
{
	struct ibv_wc wcs[4];
	int polled = ibv_poll_cq(shared->pair.a.cq, ARRAY_SIZE(wcs), wcs);

	CHECK(polled >= 0);
	for (int i = 0; i < polled; i++) {
		CHECK_EQ(wcs[i].status, IBV_WC_SUCCESS);
		CHECK(wcs[i].wr_id < ARRAY_SIZE(shared->seen));
		CHECK(!atomic_exchange(&shared->seen[wcs[i].wr_id], true));
		shared->completed++;
	}
	if (!polled)
		sched_yield();
}

/* Each request writes the one byte that its id names. */
static void *post_and_poll(void *argument)
{
	struct shared_qp *shared = argument;

	for (int i = 0; i < REQUESTS_PER_THREAD; i++) {
		struct request request = new_request(&shared->pair, IBV_WR_RDMA_WRITE, 1);
		int err;

		request.wr.wr_id = shared->next_id++;
		request.sge.addr += request.wr.wr_id;
		request.wr.wr.rdma.remote_addr += request.wr.wr_id;
		while ((err = try_post(&shared->pair.a, &request)) == ENOMEM)
			reap(shared);
		CHECK_OK(err);
	}
	while (shared->completed < ARRAY_SIZE(shared->seen))
		reap(shared);
	return NULL;
}

CASE(threads_share_a_qp_and_a_cq)
{
	static struct shared_qp shared;
	pthread_t threads[THREADS];

	shared.pair = connected_pair(IBV_QPT_RC);
	for (int i = 0; i < THREADS; i++)
		CHECK_OK(pthread_create(&threads[i], NULL, post_and_poll, &shared));
	for (int i = 0; i < THREADS; i++)
		CHECK_OK(pthread_join(threads[i], NULL));
	CHECK(cq_is_empty(shared.pair.a.cq));
	CHECK(!memcmp(shared.pair.b.buffer, shared.pair.a.buffer, ARRAY_SIZE(shared.seen)));
}

static void wait_for_ever(void *unused __attribute__((unused)))
{
	for (;;)
		pause();
}

CASE(queues_survive_a_fork)
{
	struct pair pair = connected_pair(IBV_QPT_RC);
	pid_t child;

	expect_working(&pair);
	child = start_process(wait_for_ever, NULL);

	/* With the child alive, a write to a shared ring page would move it from the device. */
	expect_working(&pair);
	CHECK_OK(kill(child, SIGKILL));
	CHECK_EQ(waitpid(child, NULL, 0), child);
	expect_working(&pair);
}

/* How many doorbell pages and pieces of device memory this process has mapped. */
static int device_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[256];
	int count = 0;

	CHECK(maps);
	while (fgets(line, sizeof(line), maps))
		count += strstr(line, " rw-s ") && strstr(line, "/uverbs");
	CHECK_OK(fclose(maps));
	return count;
}

struct inherited {
	struct pair pair;
	struct ibv_dm *memory;
};

static struct inherited new_inherited(void)
{
	struct ibv_alloc_dm_attr attr = { .length = MESSAGE_BYTES };
	struct inherited inherited = {
		.pair = connected_pair(IBV_QPT_RC), .memory = ibv_alloc_dm(port.context, &attr),
	};

	CHECK(inherited.memory);
	CHECK_EQ(device_mappings(), 2);
	return inherited;
}

/* These would fill any gap that a missing mapping had left. */
static volatile char *fillers[64];

static void fill_gaps(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fillers); i++) {
		fillers[i] = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		CHECK(fillers[i] != MAP_FAILED);
	}
}

static void expect_fillers(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fillers); i++)
		CHECK_EQ(*fillers[i], 0);
}

static void tear_down(void *argument)
{
	struct inherited *inherited = argument;

	CHECK_EQ(device_mappings(), 0);
	fill_gaps();
	CHECK_OK(ibv_req_notify_cq(inherited->pair.a.cq, 0));
	CHECK_OK(ibv_destroy_qp(inherited->pair.a.qp));
	CHECK_OK(ibv_destroy_cq(inherited->pair.a.cq));
	CHECK_OK(ibv_free_dm(inherited->memory));
	CHECK_OK(ibv_close_device(port.context));
	expect_fillers();
}

CASE(a_child_has_no_doorbell_page_and_can_tear_down)
{
	struct inherited inherited = new_inherited();
	struct pair other = connected_pair(IBV_QPT_RC);

	expect_clean_exit(start_process(tear_down, &inherited));
	expect_working(&other);
}

/* The kernel refuses the mapping, as it does after a removal. */
static void fail_to_map(void *memory)
{
	struct ibv_dm *imported = ibv_import_dm(port.context, ((struct ibv_dm *)memory)->handle);

	CHECK(imported);
	CHECK_OK(ibv_free_dm(imported));
	CHECK_EQ(ibv_memcpy_to_dm(memory, 0, "child's", 8), EINVAL);
	fill_gaps();
	ibv_unimport_dm(memory);
	expect_fillers();
}

CASE(a_child_that_cannot_map_the_device_keeps_its_own_memory)
{
	expect_clean_exit(start_process(fail_to_map, new_inherited().memory));
}

static void carry_on(void *argument)
{
	struct inherited *inherited = argument;
	struct pair pair = connected_pair(IBV_QPT_RC);

	expect_working(&pair);
	CHECK_OK(ibv_memcpy_to_dm(inherited->memory, 0, "child's", 8));
}

CASE(a_child_can_go_on_with_its_parents_context)
{
	struct inherited inherited = new_inherited();
	char text[8];

	expect_clean_exit(start_process(carry_on, &inherited));
	CHECK_OK(ibv_memcpy_from_dm(text, inherited.memory, 0, sizeof(text)));
	CHECK(!strcmp(text, "child's"));
}
