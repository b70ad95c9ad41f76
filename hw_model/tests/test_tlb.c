// SPDX-License-Identifier: GPL-2.0-or-later
/* The NIC remembers where a region's pages are, but never past the life of their list. */
#include "harness/peer.h"

#define LEN		((size_t)3 * RNIC_PAGE_SIZE)
/* More pages than the NIC remembers. */
#define MANY_PAGES	1024

static struct drv_qp *qp;
static int psn;

static struct drv_mr *start(size_t len)
{
	near->shape.flags = RNIC_QP_PRIVILEGED;
	qp = peer_qp();
	psn = 0;
	near->shape.region_layout = (struct layout){ RNIC_PAGE_SHIFT, .levels = 2 };
	return drv_create_mr(near, len, DRV_PD, DRV_ALL_ACCESS);
}

static void assert_reaches(uint32_t key, struct drv_mr *mr, size_t offset)
{
	peer_write(qp, psn, key, mr->addr + offset, 8);
	assert_answer(qp, ACK_PLAIN, psn++);
	assert_landed(mr, offset, peer_data(0), 8);
}

/* Other memory under @old's root table, as when a driver uses a table again. */
static struct drv_mr *take_root_of(const struct drv_mr *old)
{
	struct drv_mr *mr = drv_create_mr(near, LEN, DRV_PD, DRV_ALL_ACCESS);
	const struct memory *mem = &near->host.memory;

	drv_destroy_mr(near, mr);
	memcpy(memory_at(mem, old->pages.root, RNIC_PAGE_SIZE),
	       memory_at(mem, mr->pages.root, RNIC_PAGE_SIZE), RNIC_PAGE_SIZE);
	mr->pages.root = old->pages.root;
	return mr;
}

static void give_key(uint16_t opcode, uint32_t key, const struct drv_mr *mr)
{
	struct rnic_cmd_create_mr in = drv_describe_mr(key, mr);

	drv_must(near, opcode, &in, sizeof(in));
}

TEST(a_new_region_with_an_old_key_has_its_own_pages)
{
	struct drv_mr *old = start(LEN), *mr;

	assert_reaches(old->key, old, 0);
	drv_destroy_mr(near, old);
	mr = take_root_of(old);
	give_key(RNIC_CMD_CREATE_MR, old->key, mr);
	assert_reaches(old->key, mr, 8);
	assert_image(old);
}

TEST(a_modified_region_has_its_new_pages)
{
	struct drv_mr *old = start(LEN), *mr = drv_create_mr(near, LEN, DRV_PD, DRV_ALL_ACCESS);

	assert_reaches(old->key, old, 0);
	give_key(RNIC_CMD_MODIFY_MR, old->key, mr);
	assert_reaches(old->key, mr, 8);
	assert_image(old);
}

TEST(a_fast_region_has_the_pages_of_its_last_registration)
{
	struct drv_mr *old = start(LEN), *mr;
	uint32_t key = drv_create_key(near, RNIC_MR_FAST);

	drv_destroy_mr(near, old);
	assert_runs(qp, drv_register(key, old), RNIC_WC_SUCCESS);
	assert_reaches(key, old, 0);
	assert_runs(qp, drv_invalidate(key), RNIC_WC_SUCCESS);
	mr = take_root_of(old);
	assert_runs(qp, drv_register(key, mr), RNIC_WC_SUCCESS);
	assert_reaches(key, mr, 8);
	assert_image(old);
}

/* The longest of these distances are multiples of what the TLB spans. */
TEST(distant_pages_are_not_taken_for_each_other)
{
	struct drv_mr *mr = start((size_t)(MANY_PAGES + 1) * RNIC_PAGE_SIZE);

	for (size_t page = 1; page <= MANY_PAGES; page *= 2) {
		assert_reaches(mr->key, mr, 0);
		assert_reaches(mr->key, mr, page * RNIC_PAGE_SIZE);
	}
}

TEST(a_table_that_could_not_be_read_is_read_again)
{
	struct drv_mr *mr = start(LEN);
	struct memory *mem = &near->host.memory;

	memory_fault(mem, memory_at(mem, mr->pages.root, RNIC_PAGE_SIZE), RNIC_PAGE_SIZE,
		     FAULT_READ);
	peer_write(qp, 0, mr->key, mr->addr, 8);
	assert_answer(qp, NAK_OPERATION, 0);
	memory_fault(mem, NULL, 0, 0);
	qp = peer_qp();
	assert_reaches(mr->key, mr, 0);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(a_new_region_with_an_old_key_has_its_own_pages),
		CASE(a_modified_region_has_its_new_pages),
		CASE(a_fast_region_has_the_pages_of_its_last_registration),
		CASE(distant_pages_are_not_taken_for_each_other),
		CASE(a_table_that_could_not_be_read_is_read_again),
	};

	return cases_run("tlb", cases, COUNT_OF(cases));
}
