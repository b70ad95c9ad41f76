// SPDX-License-Identifier: GPL-2.0-or-later
/* Memory windows. */
#include "harness/peer.h"

#define START	(DRV_WORD + 4000)
#define SIZE	(2 * PATH_MTU)

/* A window of @type on part of the QP's region, bound through the QP. */
static uint32_t bound_window(struct drv_qp *qp, uint8_t type)
{
	uint32_t key = drv_create_key(near, type) + 1;
	struct rnic_cqe cqe = assert_runs(qp, drv_bind(key, qp->mr, START, SIZE), RNIC_WC_SUCCESS);

	assert_int_equal(cqe.opcode, RNIC_WQE_BIND_MW);
	return key;
}

static void send_with_key(const struct drv_qp *qp, uint8_t opcode, int psn, uint32_t key,
			  size_t len)
{
	struct roce packet = peer_packet(qp, opcode, psn, START, len);

	packet.rkey = key;
	packet.invalidate_key = key;
	peer_send_packet(&packet);
}

static uint8_t destroy(uint32_t key)
{
	return drv_object_status(near, RNIC_CMD_DESTROY_MR, key >> RNIC_KEY_INDEX_SHIFT);
}

static const struct type_row {
	const char *name;
	uint8_t type;
} type_rows[] = { { "type 1", RNIC_MR_WINDOW_1 }, { "type 2", RNIC_MR_WINDOW_2 } };

TEST(gives_rights_that_its_region_lacks)
{
	const struct type_row *row = *state;
	struct drv_qp *qp = peer_qp();
	uint32_t key;

	qp->mr = drv_create_mr(near, START + SIZE, DRV_PD,
			       RNIC_ACCESS_BIND | RNIC_ACCESS_LOCAL_WRITE);
	key = bound_window(qp, row->type);
	send_with_key(qp, READ_REQUEST, 0, key, PATH_MTU);
	assert_data(qp, READ_ONLY, 0, START, PATH_MTU);
	send_with_key(qp, CMP_SWAP, 1, key, 0);
	assert_memory_equal(&assert_packet(qp, ATOMIC_ACKNOWLEDGE, 1)->original,
			    qp->mr->image + START, 8);
	peer_write(qp, 2, key, qp->mr->addr + START + SIZE - 8, 8);
	assert_answer(qp, ACK_PLAIN, 2);
	assert_landed(qp->mr, START + SIZE - 8, peer_data(0), 8);
	send_with_key(qp, READ_REQUEST, 3, qp->mr->key, 8);
	assert_access_nak(qp, 3);
}

TEST(gives_only_its_range_key_and_rights)
{
	static const struct { int offset, variant; uint32_t lacks; } misses[] = {
		{ -1, 0, 0 }, { SIZE - 7, 0, 0 }, { 0, 1, 0 }, { 0, 0, RNIC_ACCESS_REMOTE_WRITE },
	};
	const struct type_row *row = *state;

	for (size_t i = 0; i < COUNT_OF(misses); i++) {
		struct drv_qp *qp = peer_qp();
		uint32_t key = drv_create_key(near, row->type);
		struct send_entry entry = drv_bind(key + misses[i].variant, qp->mr, START, SIZE);

		entry.wqe.bind.access &= ~misses[i].lacks;
		assert_runs(qp, entry, RNIC_WC_SUCCESS);
		peer_write(qp, 0, key, qp->mr->addr + START + misses[i].offset, 8);
		assert_access_nak(qp, 0);
		assert_image(qp->mr);
	}
}

TEST(is_no_local_key)
{
	const struct type_row *row = *state;

	for (int read = 0; read < 2; read++) {
		struct drv_qp *qp = peer_qp();
		struct send_entry entry = drv_request(qp, read ? RNIC_WQE_READ : RNIC_WQE_SEND,
						      START, 8);

		entry.sge[0].lkey = bound_window(qp, row->type);
		assert_runs(qp, entry, RNIC_WC_LOC_PROT_ERR);
	}
}

TEST(pins_its_region_until_it_is_destroyed_in_mid_message)
{
	const struct type_row *row = *state;
	struct drv_qp *qp = peer_qp();
	const uint32_t key = bound_window(qp, row->type), second = bound_window(qp, row->type);
	const struct rnic_cmd_create_mr modify = { .key = qp->mr->key, .type = RNIC_MR_PAGED };
	struct roce first = peer_packet(qp, WRITE_FIRST, 0, START, PATH_MTU);

	first.rkey = key;
	first.dma_len = SIZE;
	peer_send_packet(&first);
	assert_int_equal(destroy(second), RNIC_CMD_OK);
	assert_int_equal(destroy(qp->mr->key), RNIC_CMD_IN_USE);
	assert_int_equal(drv_status(near, RNIC_CMD_MODIFY_MR, &modify, sizeof(modify)),
			 RNIC_CMD_IN_USE);
	assert_int_equal(destroy(key), RNIC_CMD_OK);
	assert_int_equal(destroy(qp->mr->key), RNIC_CMD_OK);
	peer_send(qp, WRITE_LAST, 1, 0, PATH_MTU);
	assert_access_nak(qp, 1);
	assert_landed(qp->mr, START, peer_data(START), PATH_MTU);
}

TEST(binds_only_a_window_of_its_pd_to_a_region_that_allows_it)
{
	const struct type_row *row = *state;
	const uint32_t key = drv_create_key(near, row->type);
	struct drv_mr *good = drv_create_mr(near, 64, DRV_PD, DRV_ALL_ACCESS);
	struct drv_mr stale = *good, fast = *good;
	const struct drv_mr *regions[] = {
		drv_create_mr(near, 64, DRV_PD + 1, DRV_ALL_ACCESS),
		drv_create_mr(near, 64, DRV_PD, DRV_ALL_ACCESS & ~RNIC_ACCESS_BIND),
		drv_create_mr(near, 64, DRV_PD, RNIC_ACCESS_BIND),
		drv_create_mr(near, 63, DRV_PD, DRV_ALL_ACCESS),
		&stale, &fast,
	};

	stale.key++;
	fast.key = drv_create_key(near, RNIC_MR_FAST);
	near->shape.flags = RNIC_QP_PRIVILEGED;
	assert_runs(peer_qp(), drv_register(fast.key, good), RNIC_WC_SUCCESS);
	for (size_t i = 0; i < COUNT_OF(regions); i++)
		assert_runs(peer_qp(), drv_bind(key, regions[i], 0, 64), RNIC_WC_MW_BIND_ERR);
	assert_runs(peer_qp(), drv_bind(fast.key, good, 0, 64), RNIC_WC_MW_BIND_ERR);
	near->shape.pd++;
	assert_runs(peer_qp(), drv_bind(key, good, 0, 64), RNIC_WC_MW_BIND_ERR);
	near->shape.pd--;
	assert_runs(peer_qp_in(RNIC_QP_UC, RNIC_QPS_RTS), drv_bind(key, good, 0, 64),
		    RNIC_WC_SUCCESS);
}

#define BAD(type, field, value, status) \
	{ #type " " #field " " #value, RNIC_MR_WINDOW_##type, POKE(rnic_wqe_bind, field, value), \
	  RNIC_WC_##status }

static const struct bad_row {
	const char *name;
	uint8_t type;
	struct poke poke;
	uint8_t status;
} bad_rows[] = {
	BAD(1, key, 0xffffffff, MW_BIND_ERR),
	BAD(1, region_key, 0, MW_BIND_ERR),
	BAD(1, addr, 0, MW_BIND_ERR),
	BAD(1, length, UINT64_MAX, MW_BIND_ERR),
	BAD(1, access, RNIC_ACCESS_BIND, MW_BIND_ERR),
	BAD(1, reserved[19], 1, LOC_QP_OP_ERR),
	BAD(2, access, RNIC_ACCESS_LOCAL_WRITE, MW_BIND_ERR),
	BAD(2, length, 0, MW_BIND_ERR),
};

TEST(refuses_to_bind_type)
{
	const struct bad_row *row = *state;
	struct drv_qp *qp = peer_qp();
	struct send_entry entry = drv_bind(drv_create_key(near, row->type), qp->mr, START, SIZE);

	poke_apply(&row->poke, &entry.wqe.bind);
	assert_runs(qp, entry, row->status);
	assert_int_equal(destroy(qp->mr->key), RNIC_CMD_OK);
}

TEST(type_1_serves_any_qp_and_is_bound_anew_or_to_nothing)
{
	struct drv_qp *qp = peer_qp(), *other = peer_qp();
	const uint32_t key = bound_window(qp, RNIC_MR_WINDOW_1);

	assert_runs(peer_qp(), drv_invalidate(key), RNIC_WC_MW_BIND_ERR);
	assert_runs(peer_qp(), drv_bind(key + 1, qp->mr, 1, qp->mr->len), RNIC_WC_MW_BIND_ERR);
	send_with_key(other, READ_REQUEST, 0, key, 8);
	assert_data(qp, READ_ONLY, 0, START, 8);

	assert_runs(qp, drv_bind(key + 1, other->mr, START, SIZE), RNIC_WC_SUCCESS);
	assert_int_equal(destroy(qp->mr->key), RNIC_CMD_OK);
	send_with_key(other, READ_REQUEST, 1, key + 1, 8);
	assert_data(other, READ_ONLY, 1, START, 8);

	assert_runs(qp, drv_bind(key + 1, qp->mr, 0, 0), RNIC_WC_SUCCESS);
	assert_int_equal(destroy(other->mr->key), RNIC_CMD_OK);
	send_with_key(other, READ_REQUEST, 2, key + 1, 8);
	assert_access_nak(other, 2);
}

TEST(type_2_serves_only_its_qp_and_no_heir_to_its_number)
{
	struct drv_qp *qp = peer_qp(), *other = peer_qp();
	const uint32_t key = bound_window(qp, RNIC_MR_WINDOW_2);

	drv_post_recv(other, 0, 8);
	send_with_key(other, SEND_ONLY_INV, 0, key, 8);
	assert_answer(other, ACK_PLAIN, 0);
	assert_received(other, 0, RNIC_WC_REM_INV_REQ_ERR);
	send_with_key(qp, READ_REQUEST, 0, key, 8);
	assert_data(qp, READ_ONLY, 0, START, 8);

	drv_destroy(near, RNIC_CMD_DESTROY_QP, qp->qpn);
	near->shape.qpn = qp->qpn;
	other = peer_qp();
	send_with_key(other, READ_REQUEST, 0, key, 8);
	assert_access_nak(other, 0);
}

TEST(type_2_is_invalidated_by_either_end_before_it_is_bound_again)
{
	struct drv_qp *qp = peer_qp();
	const uint32_t key = bound_window(qp, RNIC_MR_WINDOW_2);

	assert_runs(peer_qp(), drv_bind(key + 1, qp->mr, START, SIZE), RNIC_WC_MW_BIND_ERR);
	assert_runs(qp, drv_invalidate(key), RNIC_WC_SUCCESS);
	assert_runs(qp, drv_bind(key + 1, qp->mr, START, SIZE), RNIC_WC_SUCCESS);

	drv_post_recv(qp, 0, 8);
	send_with_key(qp, SEND_ONLY_INV, 0, key + 1, 8);
	assert_answer(qp, ACK_PLAIN, 0);
	assert_int_equal(assert_received(qp, 0, RNIC_WC_SUCCESS).invalidated_key, key + 1);
	send_with_key(qp, READ_REQUEST, 1, key + 1, 8);
	assert_access_nak(qp, 1);
	assert_int_equal(destroy(qp->mr->key), RNIC_CMD_OK);
}

TEST(may_be_zero_based)
{
	const struct type_row *row = *state;
	struct drv_qp *qp = peer_qp();
	const uint32_t key = drv_create_key(near, row->type);
	struct send_entry entry = drv_bind(key, qp->mr, START, SIZE);

	entry.wqe.bind.access |= RNIC_ACCESS_ZERO_BASED;
	assert_runs(qp, entry, RNIC_WC_SUCCESS);
	peer_write(qp, 0, key, 3, 8);
	assert_answer(qp, ACK_PLAIN, 0);
	peer_write(qp, 1, key, qp->mr->addr + START, 8);
	assert_access_nak(qp, 1);
	assert_landed(qp->mr, START + 3, peer_data(0), 8);
}

TEST(an_atomic_needs_aligned_memory_behind_its_address)
{
	static const uint8_t opcodes[] = { FETCH_ADD, ATOMIC_WRITE };

	for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
		struct drv_qp *qp = peer_qp();
		const uint32_t key = drv_create_key(near, RNIC_MR_WINDOW_2);
		struct send_entry entry = drv_bind(key, qp->mr, START + 4, SIZE);
		struct roce packet = peer_packet(qp, opcodes[i], 0, START, i ? 8 : 0);

		entry.wqe.bind.access |= RNIC_ACCESS_ZERO_BASED;
		assert_runs(qp, entry, RNIC_WC_SUCCESS);
		packet.rkey = key;
		packet.addr = 0;
		peer_send_packet(&packet);
		assert_nak_and_event(qp, NAK_INVALID, 0, RNIC_EVENT_QP_ACCESS_ERROR);
		assert_image(qp->mr);
	}
}

TEST(a_uc_send_invalidates_type_2_and_a_wrong_key_fails_the_receiver)
{
	struct pair pair = rig_pair(RNIC_QP_UC);
	const uint32_t key = drv_create_key(far, RNIC_MR_WINDOW_2);
	struct send_entry send = drv_request(pair.a, RNIC_WQE_SEND_INV, 0, SIZE);
	struct rnic_cqe cqe;

	assert_runs(pair.b, drv_bind(key, pair.b->mr, START, SIZE), RNIC_WC_SUCCESS);
	drv_post_recv(pair.b, 0, SIZE);
	drv_post_recv(pair.b, 0, SIZE);
	send.wqe.invalidate_key = key;
	assert_runs(pair.a, send, RNIC_WC_SUCCESS);
	cqe = assert_received(pair.b, 0, RNIC_WC_SUCCESS);
	assert_int_equal(cqe.flags, RNIC_CQE_WITH_INV);
	assert_int_equal(cqe.invalidated_key, key);
	assert_landed(pair.b->mr, 0, pair.a->mr->image, SIZE);
	/* Only an invalid window can be bound. */
	assert_runs(pair.b, drv_bind(key, pair.b->mr, START, SIZE), RNIC_WC_SUCCESS);

	send.wqe.invalidate_key = key + 1;
	assert_runs(pair.a, send, RNIC_WC_SUCCESS);
	assert_received(pair.b, 1, RNIC_WC_REM_INV_REQ_ERR);
	assert_state(pair.b, RNIC_QPS_ERR);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(gives_rights_that_its_region_lacks, type_rows),
		TABLE(gives_only_its_range_key_and_rights, type_rows),
		TABLE(is_no_local_key, type_rows),
		TABLE(pins_its_region_until_it_is_destroyed_in_mid_message, type_rows),
		TABLE(binds_only_a_window_of_its_pd_to_a_region_that_allows_it, type_rows),
		TABLE(refuses_to_bind_type, bad_rows),
		CASE(type_1_serves_any_qp_and_is_bound_anew_or_to_nothing),
		CASE(type_2_serves_only_its_qp_and_no_heir_to_its_number),
		CASE(type_2_is_invalidated_by_either_end_before_it_is_bound_again),
		TABLE(may_be_zero_based, type_rows),
		CASE(an_atomic_needs_aligned_memory_behind_its_address),
		CASE(a_uc_send_invalidates_type_2_and_a_wrong_key_fails_the_receiver),
	};

	return cases_run("windows", cases, COUNT_OF(cases));
}
