// SPDX-License-Identifier: GPL-2.0-only
/* Regions on dma-bufs, huge pages and device memory, and regions that change. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "extended.h"

#define HUGE_BYTES	(2 * MIB)
#define MARGIN		100	/* unregistered bytes at each end, so that no edge is aligned */
#define IOVA		0x123400000000ULL

/* Both keys of @mr lead from @iova to the bytes at @view, for writing and for reading. */
static void expect_backed_by(const struct ibv_mr *mr, uint64_t iova, uint8_t *view, size_t length)
{
	struct ibv_mr *other = port_register(&port, length, FULL_ACCESS);
	struct ibv_sge ours = { iova, length, mr->lkey }, theirs = part_of(other, 0, length);
	struct pair pair = connected_pair(IBV_QPT_RC);
	uint8_t *expected = allocate(length, 1);

	for (int turn = 0; turn < 4; turn++) {
		enum ibv_wr_opcode opcode = turn & 1 ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ;
		bool local = turn & 2, is_source = local == (opcode == IBV_WR_RDMA_WRITE);

		random_fill(expected, length, mr->lkey + turn);
		memcpy(is_source ? view : other->addr, expected, length);
		CHECK_OK(local ? transfer(&pair.a, opcode, ours, theirs.addr, other->rkey) :
				 transfer(&pair.a, opcode, theirs, iova, mr->rkey));
		CHECK(!memcmp(is_source ? other->addr : view, expected, length));
	}
	free(expected);
}

static void expect_unreachable(uint64_t addr, uint32_t rkey)
{
	struct pair pair = connected_pair(IBV_QPT_RC);

	expect_write_denied(&pair, addr, rkey);
}

static void expect_all_but_margins(const struct ibv_mr *mr, uint64_t iova, uint8_t *view,
				   size_t length)
{
	CHECK(mr);
	memset(view, GUARD, length);
	expect_backed_by(mr, iova + MARGIN, view + MARGIN, length - 2 * MARGIN);
	expect_unreachable(iova + MARGIN - 1, mr->rkey);
	expect_unreachable(iova + length - MARGIN, mr->rkey);
	CHECK(is_guard(view, MARGIN) && is_guard(view + length - MARGIN, MARGIN));
}

CASE(a_dmabuf_region_outlives_its_descriptor)
{
	const size_t skipped = 3 * PAGE_BYTES, length = 40 * PAGE_BYTES;
	uint8_t *view;
	int dmabuf = new_dmabuf(skipped + length, &view);
	struct ibv_mr *mr = ibv_reg_dmabuf_mr(port.pd, skipped + MARGIN, length - 2 * MARGIN,
					      IOVA + MARGIN, dmabuf, FULL_ACCESS);
	uint32_t key;

	CHECK(mr);
	CHECK_OK(close(dmabuf));
	expect_all_but_margins(mr, IOVA, view + skipped, length);
	key = mr->rkey;
	CHECK_OK(ibv_dereg_mr(mr));
	expect_unreachable(IOVA + MARGIN, key);
}

CASE(reg_dmabuf_mr_checks_range_and_descriptor)
{
	uint8_t *view;
	int dmabuf = new_dmabuf(PAGE_BYTES, &view);

	REFUSED(ibv_reg_dmabuf_mr(port.pd, 0, PAGE_BYTES + 1, 0, dmabuf, FULL_ACCESS), EINVAL);
	REFUSED(ibv_reg_dmabuf_mr(port.pd, 0, PAGE_BYTES, 0, STDERR_FILENO, FULL_ACCESS), EINVAL);
	CHECK(ibv_reg_dmabuf_mr(port.pd, 0, PAGE_BYTES, 0, dmabuf, FULL_ACCESS));
}

/* The kernel makes such pages when they are asked for, and takes them back afterwards. */
static void allow_huge_pages(int count)
{
	FILE *file = fopen("/proc/sys/vm/nr_overcommit_hugepages", "w");

	CHECK(file);
	fprintf(file, "%d\n", count);
	CHECK_OK(fclose(file));
}

CASE(huge_pages_back_a_region_at_any_iova)
{
	const size_t length = 2 * HUGE_BYTES;
	/* The second does not agree with the address within a huge page. */
	const uint64_t iovas[] = { IOVA, IOVA + PAGE_BYTES };
	uint8_t *view;

	allow_huge_pages(2);
	view = mmap(NULL, length, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_POPULATE, -1, 0);
	allow_huge_pages(0);
	CHECK(view != MAP_FAILED);
	for (size_t i = 0; i < ARRAY_SIZE(iovas); i++)
		expect_all_but_margins(ibv_reg_mr_iova(port.pd, view + MARGIN, length - 2 * MARGIN,
						       iovas[i] + MARGIN, FULL_ACCESS),
				       iovas[i], view, length);
}

CASE(reregistration_moves_a_region)
{
	const size_t length = 600 * PAGE_BYTES;		/* more than one table holds */
	struct ibv_mr *mr = port_register(&port, BUFFER_BYTES, FULL_ACCESS);
	uint8_t *old = mr->addr, *view = allocate(length, 1);

	CHECK_OK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, view + MARGIN,
			      length - 2 * MARGIN, 0));
	expect_all_but_margins(mr, (uintptr_t)view, view, length);
	expect_unreachable((uintptr_t)old, mr->rkey);
	CHECK(is_guard(old, BUFFER_BYTES));
}

CASE(reregistration_changes_rights_and_pd)
{
	struct ibv_mr *mr = port_register(&port, BUFFER_BYTES, IBV_ACCESS_REMOTE_READ);
	struct ibv_pd *other = ibv_alloc_pd(port.context);
	uint64_t addr = (uintptr_t)mr->addr;

	CHECK_OK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, FULL_ACCESS));
	expect_backed_by(mr, addr, mr->addr, BUFFER_BYTES);
	CHECK(other);
	CHECK_OK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, other, NULL, 0, 0));
	expect_unreachable(addr, mr->rkey);
	CHECK_EQ(ibv_dealloc_pd(other), EBUSY);
	CHECK_OK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, port.pd, NULL, 0, 0));
	CHECK_OK(ibv_dealloc_pd(other));
	expect_backed_by(mr, addr, mr->addr, BUFFER_BYTES);
	CHECK_OK(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			      IBV_ACCESS_LOCAL_WRITE));
	expect_unreachable(addr, mr->rkey);
}

/* Otherwise a process could have the device write to any file that it may read. */
CASE(reregistration_does_not_make_read_only_memory_writable)
{
	void *memory = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr = ibv_reg_mr(port.pd, memory, PAGE_BYTES, IBV_ACCESS_REMOTE_READ);

	CHECK(mr);
	CHECK_EQ(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, FULL_ACCESS),
		 IBV_REREG_MR_ERR_CMD);
	CHECK_EQ(errno, EFAULT);
	expect_unreachable((uintptr_t)memory, mr->rkey);
}

CASE(device_memory_is_reached_by_copies_and_by_rdma)
{
	enum { START = 4100, LENGTH = 5000 };
	struct ibv_dm *first = try_device_memory(PAGE_BYTES), *dm = try_device_memory(BUFFER_BYTES);
	struct pair pair = connected_pair(IBV_QPT_RC);
	uint8_t *copy = pair.b.buffer;
	struct ibv_mr *mr;

	/* With @first in front of it, a forgotten offset shows. */
	CHECK(first && dm);
	CHECK_OK(ibv_memcpy_to_dm(dm, 0, copy, BUFFER_BYTES));
	mr = ibv_reg_dm_mr(port.pd, dm, START, LENGTH, FULL_ACCESS | IBV_ACCESS_ZERO_BASED);
	CHECK(mr);
	CHECK_OK(transfer(&pair.a, IBV_WR_RDMA_WRITE, part_of(pair.a.mr, 0, LENGTH), 0, mr->rkey));
	memset(copy, 0, BUFFER_BYTES);
	CHECK_OK(ibv_memcpy_from_dm(copy, dm, 0, BUFFER_BYTES));
	CHECK(!memcmp(copy + START, pair.a.buffer, LENGTH));
	CHECK(is_guard(copy, START));
	CHECK(is_guard(copy + START + LENGTH, BUFFER_BYTES - START - LENGTH));

	CHECK_OK(ibv_memcpy_to_dm(dm, START, pair.a.buffer + LENGTH, LENGTH));
	CHECK_OK(transfer(&pair.a, IBV_WR_RDMA_WRITE, (struct ibv_sge){ 0, LENGTH, mr->lkey },
			  (uintptr_t)copy, pair.b.mr->rkey));
	CHECK(!memcmp(copy, pair.a.buffer + LENGTH, LENGTH));

	expect_write_denied(&pair, LENGTH, mr->rkey);
	CHECK_EQ(ibv_free_dm(dm), EBUSY);
	CHECK_OK(ibv_dereg_mr(mr));
	CHECK_OK(ibv_free_dm(dm));
}

CASE(device_memory_runs_out_and_comes_back_zeroed)
{
	size_t size = extended_limits().max_dm_size;
	uint8_t bytes[PAGE_BYTES], zeros[PAGE_BYTES] = {};

	for (int round = 0; round < 2; round++) {
		struct ibv_dm *all = try_device_memory(size);

		CHECK(all);
		REFUSED(try_device_memory(1), ENOMEM);
		CHECK_OK(ibv_memcpy_from_dm(bytes, all, size - PAGE_BYTES, PAGE_BYTES));
		CHECK(!memcmp(bytes, zeros, PAGE_BYTES));
		memset(bytes, GUARD, PAGE_BYTES);
		CHECK_OK(ibv_memcpy_to_dm(all, size - PAGE_BYTES, bytes, PAGE_BYTES));
		CHECK_EQ(ibv_memcpy_to_dm(all, size - 4, bytes, 8), EFAULT);
		CHECK_OK(ibv_free_dm(all));
	}
}
