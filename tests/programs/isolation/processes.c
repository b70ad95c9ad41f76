// SPDX-License-Identifier: GPL-2.0-only
/* The two processes, and the unprivileged one's ways past the provider. */
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isolation.h"

#define NOBODY		65534
/* Between the bystander's messages, so that the other process gets the CPU too. */
#define PAUSE_US	10000

/* A parent domain's resource types. */
enum { RING_CQ = 1, RING_SEND, RING_RECEIVE };

struct secret secret;

struct bystander {
	struct pair busy;
	struct pair idle;	/* its queues would take any doorbell, and b has the secret */
	struct ibv_dm *dm;
};

static void be_unprivileged(void *body)
{
	CHECK_OK(ibv_close_device(port.context));
	CHECK_OK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ MEMLOCK_BYTES, MEMLOCK_BYTES }));
	CHECK_OK(setgroups(0, NULL));
	CHECK_OK(setgid(NOBODY));
	CHECK_OK(setuid(NOBODY));
	CHECK_EQ(own_status("CapPrm", 16), 0);
	/* Changing the user has cleared it. */
	CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));

	port_open(&port);
	(*(void (**)(void))body)();
}

static struct bystander new_bystander(void)
{
	struct bystander by = {
		.busy = connected_pair(IBV_QPT_RC),
		.idle = extended_pair(IBV_QPT_RC),
		.dm = try_device_memory(PAGE_BYTES),
	};

	CHECK(by.dm);
	/* So that a stray doorbell can name one. */
	new_srq(QUEUE_DEPTH);
	CHECK_OK(ibv_memcpy_to_dm(by.dm, 0, by.idle.b.buffer, PAGE_BYTES));
	secret = (struct secret){
		.addr = (uintptr_t)by.idle.b.buffer,
		.key = by.idle.b.mr->rkey,
		.window_key = bind_window(&by.idle.b, new_window(IBV_MW_TYPE_2),
					  window_on(by.idle.b.mr, 0, BUFFER_BYTES, WINDOW_RIGHTS)),
	};
	return by;
}

static void expect_untouched(const struct bystander *by)
{
	const struct end *reader = &by->idle.a;
	uint8_t page[PAGE_BYTES];

	CHECK(cq_is_empty(by->idle.a.cq) && cq_is_empty(by->idle.b.cq));
	CHECK_OK(transfer(reader, IBV_WR_RDMA_READ, whole_buffer(reader), secret.addr,
			  secret.window_key));
	CHECK(is_guard(reader->buffer, BUFFER_BYTES));
	expect_working(&by->idle);

	CHECK_OK(ibv_memcpy_from_dm(page, by->dm, 0, PAGE_BYTES));
	CHECK(is_guard(page, PAGE_BYTES));
}

void run_unprivileged(void (*body)(void))
{
	struct bystander by = new_bystander();
	pid_t child = start_process(be_unprivileged, &body);
	siginfo_t ended = {};

	while (!ended.si_pid) {
		expect_working(&by.busy);
		usleep(PAUSE_US);
		CHECK_OK(waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT));
	}
	expect_clean_exit(child);
	expect_untouched(&by);
}

void *try_mapping(size_t first_page, size_t pages)
{
	return mmap(NULL, pages * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
		    port.context->cmd_fd, (off_t)(first_page * PAGE_BYTES));
}

/* The core gives each mapping the lowest free offset, and this one comes first. */
void *map_doorbells(void)
{
	void *page = try_mapping(0, 1);

	CHECK(page != MAP_FAILED);
	return page;
}

static void *supply_ring(struct ibv_pd *pd __attribute__((unused)), void *context, size_t size,
			 size_t alignment, uint64_t type)
{
	uint8_t *ring = aligned_alloc(alignment, size);
	struct rings *rings = context;

	if (type == RING_CQ)
		rings->completions = ring;
	else if (type == RING_SEND)
		rings->sends = ring;
	else if (type == RING_RECEIVE)
		rings->receives = ring;
	return ring;
}

static void free_ring(struct ibv_pd *pd __attribute__((unused)),
		      void *context __attribute__((unused)), void *ring,
		      uint64_t type __attribute__((unused)))
{
	free(ring);
}

static size_t stride_for(size_t bytes)
{
	size_t stride = 1;

	while (stride < bytes)
		stride *= 2;
	return stride;
}

struct end exposed_end(enum ibv_qp_type type, struct rings *rings)
{
	struct ibv_parent_domain_init_attr parent = {
		.pd = port.pd,
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
		.alloc = supply_ring,
		.free = free_ring,
		.pd_context = rings,
	};
	struct ibv_pd *domain = ibv_alloc_parent_domain(port.context, &parent);
	struct ibv_qp_init_attr_ex init;
	struct end end;

	CHECK(domain);
	init = extended_init_attr(type, ibv_cq_ex_to_cq(new_extended_cq(0, domain)));
	init.pd = domain;
	end = extended_end(init);
	rings->send_stride = stride_for(sizeof(struct rnic_send_wqe) + end.cap.max_inline_data);
	rings->receive_stride = stride_for(sizeof(struct rnic_recv_wqe) +
					   end.cap.max_recv_sge * sizeof(struct rnic_sge));
	return end;
}
