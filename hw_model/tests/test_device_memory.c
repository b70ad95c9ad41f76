// SPDX-License-Identifier: GPL-2.0-or-later
/* The NIC's own memory, through the BAR and through keys. */
#include "harness/peer.h"

#define KEY	0x1234
#define IOVA	0x5000
#define SIZE	64
#define PATTERN	0x0807060504030201ULL

static uint64_t load(uint64_t offset, unsigned int size)
{
	return rnic_doorbell_read(near->host.function, near->info.memory_offset + offset, size);
}

static void store(uint64_t offset, unsigned int size, uint64_t value)
{
	rnic_doorbell_write(near->host.function, near->info.memory_offset + offset, value, size);
}

/* A region on the last bytes of the memory. */
static struct rnic_cmd_create_mr last_bytes(void)
{
	return (struct rnic_cmd_create_mr){
		.key = KEY,
		.pd = DRV_PD,
		.access = DRV_ALL_ACCESS,
		.type = RNIC_MR_DEVICE,
		.iova = IOVA,
		.length = SIZE,
		.pages.root = near->info.memory_size - SIZE,
	};
}

TEST(takes_accesses_of_any_size_and_is_zeroed_by_a_reset)
{
	store(0, 8, PATTERN);
	store(3, 2, 0xffffaabb);
	assert_int_equal(load(0, 8), 0x080706aabb030201);
	assert_int_equal(load(4, 4), 0x080706aa);
	assert_int_equal(load(7, 1), 0x08);
	drv_bring_up(near);
	assert_int_equal(load(0, 8), 0);
}

TEST(ends_where_it_says)
{
	const uint64_t end = near->info.memory_size;

	assert_in_range(near->info.memory_offset, near->info.doorbell_pages * RNIC_PAGE_SIZE,
			NIC_DOORBELL_BAR_SIZE - end);
	store(end - 8, 8, PATTERN);
	store(end - 4, 8, 0);
	store(-4ULL, 8, UINT64_MAX);
	assert_counter(near, BAD_DOORBELL, 2);
	assert_int_equal(load(end - 8, 8), PATTERN);
	assert_int_equal(load(end - 4, 8), 0);
	assert_int_equal(load(0, 8), 0);
}

TEST(serves_local_and_remote_keys_and_windows)
{
	const struct rnic_cmd_create_mr in = last_bytes();
	const uint32_t window = drv_create_key(near, RNIC_MR_WINDOW_1);
	struct drv_qp *qp = peer_qp();
	uint64_t word;

	drv_must(near, RNIC_CMD_CREATE_MR, &in, sizeof(in));
	qp->mr = &(struct drv_mr){ .addr = IOVA, .key = KEY };
	assert_runs(qp, drv_bind(window, qp->mr, 16, SIZE - 16), RNIC_WC_SUCCESS);

	store(in.pages.root + 8, 8, PATTERN);
	peer_send(qp, FETCH_ADD, 0, 8, 0);
	assert_int_equal(assert_packet(qp, ATOMIC_ACKNOWLEDGE, 0)->original, PATTERN);
	word = PATTERN + DRV_SWAP_ADD;
	drv_post(qp, RNIC_WQE_SEND, 8, 8);
	assert_memory_equal(assert_packet(qp, SEND_ONLY, 0)->payload, &word, 8);

	peer_write(qp, 1, window, IOVA + SIZE - 8, 8);
	assert_answer(qp, ACK_PLAIN, 1);
	peer_write(qp, 2, KEY, IOVA + SIZE - 7, 8);
	assert_access_nak(qp, 2);
	word = load(in.pages.root + SIZE - 8, 8);
	assert_memory_equal(&word, peer_data(0), 8);
}

#define BAD(field, value)	{ #field " " #value, POKE(rnic_cmd_create_mr, field, value) }

static const struct bad_row {
	const char *name;
	struct poke poke;
} bad_rows[] = {
	BAD(length, SIZE + 1),
	BAD(length, 1ULL << 32),
	BAD(pages.root, -8ULL),
	BAD(pages.offset, 1),
	BAD(pages.levels, 1),
};

TEST(refuses_a_region_with)
{
	const struct bad_row *row = *state;
	struct rnic_cmd_create_mr in = last_bytes();

	poke_apply(&row->poke, &in);
	assert_int_equal(drv_status(near, RNIC_CMD_CREATE_MR, &in, sizeof(in)), RNIC_CMD_BAD_PARAM);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(takes_accesses_of_any_size_and_is_zeroed_by_a_reset),
		CASE(ends_where_it_says),
		CASE(serves_local_and_remote_keys_and_windows),
		TABLE(refuses_a_region_with, bad_rows),
	};

	return cases_run("device_memory", cases, COUNT_OF(cases));
}
