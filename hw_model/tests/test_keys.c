// SPDX-License-Identifier: GPL-2.0-or-later
/* Keys that change: fast registration, invalidation and re-registration. */
#include "harness/peer.h"

static struct drv_qp *kernel_qp(void)
{
	near->shape.flags = RNIC_QP_PRIVILEGED;
	return peer_qp();
}

/* Memory that only a fast region reaches, whose key is not yet valid. */
static struct drv_mr *fast_region(void)
{
	struct drv_mr *mr = drv_create_mr(near, 3 * RNIC_PAGE_SIZE, DRV_PD, 0);

	drv_destroy_mr(near, mr);
	mr->key = drv_create_key(near, RNIC_MR_FAST);
	return mr;
}

static struct drv_mr *registered_region(struct drv_qp *qp)
{
	struct drv_mr *mr = fast_region();

	assert_int_equal(assert_runs(qp, drv_register(mr->key, mr), RNIC_WC_SUCCESS).opcode,
			 RNIC_WQE_REG_MR);
	return mr;
}

/* Asks through a QP of its own, since a refusal fails that. */
static void assert_writable(struct drv_mr *mr, uint32_t key, bool writable)
{
	struct drv_qp *qp = peer_qp();

	link_clear_log(&near->host.out);
	peer_write(qp, 0, key, mr->addr + mr->len - 8, 8);
	if (writable) {
		assert_answer(qp, ACK_PLAIN, 0);
		assert_landed(mr, mr->len - 8, peer_data(0), 8);
	} else {
		assert_access_nak(qp, 0);
		assert_image(mr);
	}
}

static void post_write_from(struct drv_qp *qp, const struct drv_mr *mr)
{
	struct send_entry entry = drv_request(qp, RNIC_WQE_WRITE, 0, 8);

	entry.sge[0] = drv_sge(mr, 0, 8);
	drv_post_entry(qp, &entry);
}

static void assert_write_from(const struct drv_qp *qp, int psn, const struct drv_mr *mr)
{
	assert_memory_equal(assert_packet(qp, WRITE_ONLY, psn)->payload, mr->image, 8);
}

TEST(is_valid_from_registration_to_invalidation)
{
	struct drv_qp *qp = kernel_qp();
	struct drv_mr *mr = fast_region();
	const uint32_t key = mr->key;

	assert_writable(mr, key, false);
	for (uint32_t variant = 1; variant <= 2; variant++) {
		assert_runs(qp, drv_register(key + variant, mr), RNIC_WC_SUCCESS);
		assert_writable(mr, key + variant - 1, false);
		assert_writable(mr, key + variant, true);
		assert_runs(qp, drv_invalidate(key + variant), RNIC_WC_SUCCESS);
		assert_writable(mr, key + variant, false);
		mr = fast_region();
	}
	assert_runs(qp, drv_invalidate(key + 2), RNIC_WC_SUCCESS);
	assert_int_equal(drv_query(qp).sq_psn, NEAR_FIRST_PSN);
}

TEST(takes_effect_at_once_completes_in_turn_and_is_not_resent)
{
	struct drv_qp *qp = kernel_qp();
	struct drv_mr *mr = fast_region();
	struct send_entry reg = drv_register(mr->key, mr);

	drv_post(qp, RNIC_WQE_READ, 0, 8);
	drv_post_entry(qp, &reg);
	post_write_from(qp, mr);
	for (int lap = 0; lap < 2; lap++) {
		assert_read_request(qp, 0, 0, 8);
		assert_write_from(qp, 1, mr);
		assert_no_completion(qp);
		peer_ack(qp, NAK_SEQUENCE, 0);
	}
	peer_send(qp, READ_ONLY, 0, 0, 8);
	assert_sent(qp, 0, RNIC_WC_SUCCESS);
	assert_sent(qp, 1, RNIC_WC_SUCCESS);
	assert_no_completion(qp);
	peer_ack(qp, ACK_PLAIN, 1);
	assert_sent(qp, 2, RNIC_WC_SUCCESS);
}

TEST(invalidation_waits_for_earlier_requests_and_holds_later_ones)
{
	struct drv_qp *qp = kernel_qp();
	struct drv_mr *old = registered_region(qp), *new = fast_region();
	struct send_entry invalidate = drv_invalidate(old->key), reg;

	new->key = old->key + 1;
	reg = drv_register(new->key, new);
	invalidate.wqe.flags = 0;
	reg.wqe.flags = 0;
	post_write_from(qp, old);
	drv_post_entry(qp, &invalidate);
	drv_post_entry(qp, &reg);
	post_write_from(qp, new);
	post_write_from(qp, old);

	assert_write_from(qp, 0, old);
	assert_silence(near);
	peer_ack(qp, NAK_SEQUENCE, 0);
	assert_write_from(qp, 0, old);
	assert_silence(near);
	peer_ack(qp, ACK_PLAIN, 0);
	assert_write_from(qp, 1, new);
	peer_ack(qp, ACK_PLAIN, 1);
	assert_sent(qp, 1, RNIC_WC_SUCCESS);
	assert_sent(qp, 4, RNIC_WC_SUCCESS);
	assert_sent(qp, 5, RNIC_WC_LOC_PROT_ERR);
}

TEST(is_flushed_behind_a_request_that_fails)
{
	struct drv_qp *qp = kernel_qp();
	struct drv_mr *mr = fast_region();
	struct send_entry reg = drv_register(mr->key, mr), invalidate = drv_invalidate(mr->key);

	drv_post(qp, RNIC_WQE_WRITE, 0, 8);
	drv_post_entry(qp, &reg);
	drv_post_entry(qp, &invalidate);
	peer_ack(qp, NAK_ACCESS, 0);
	assert_sent(qp, 0, RNIC_WC_REM_ACCESS_ERR);
	assert_sent(qp, 1, RNIC_WC_FLUSH_ERR);
	assert_sent(qp, 2, RNIC_WC_FLUSH_ERR);
	assert_writable(mr, mr->key, true);
}

#define BAD(field, value, status) \
	{ #field " " #value, POKE(rnic_wqe_reg, field, value), RNIC_WC_##status }

static const struct reg_row {
	const char *name;
	struct poke poke;
	uint8_t status;
} reg_rows[] = {
	BAD(key, 0xffffffff, MW_BIND_ERR),
	BAD(access, RNIC_ACCESS_REMOTE_ATOMIC, MW_BIND_ERR),
	BAD(access, RNIC_ACCESS_ZERO_BASED, MW_BIND_ERR),
	BAD(iova, UINT64_MAX, MW_BIND_ERR),
	BAD(length, 1U << 21, MW_BIND_ERR),
	BAD(pages.page_shift, 13, MW_BIND_ERR),
	BAD(reserved[7], 1, LOC_QP_OP_ERR),
};

TEST(refuses_to_register)
{
	const struct reg_row *row = *state;
	struct drv_mr *mr = fast_region();
	struct send_entry entry = drv_register(mr->key, mr);

	poke_apply(&row->poke, &entry.wqe.reg);
	assert_runs(kernel_qp(), entry, row->status);
	assert_runs(kernel_qp(), drv_register(mr->key, mr), RNIC_WC_SUCCESS);
}

TEST(registers_only_an_invalid_fast_region_of_its_pd)
{
	struct drv_mr *mr = fast_region();
	const uint32_t window = drv_create_key(near, RNIC_MR_WINDOW_2);

	assert_runs(peer_qp(), drv_register(mr->key, mr), RNIC_WC_MW_BIND_ERR);
	assert_runs(kernel_qp(), drv_register(window, mr), RNIC_WC_MW_BIND_ERR);
	near->shape.pd++;
	assert_runs(kernel_qp(), drv_register(mr->key, mr), RNIC_WC_MW_BIND_ERR);
	near->shape.pd--;
	assert_runs(kernel_qp(), drv_register(mr->key, mr), RNIC_WC_SUCCESS);
	assert_runs(kernel_qp(), drv_register(mr->key + 1, mr), RNIC_WC_MW_BIND_ERR);
	assert_writable(mr, mr->key, true);
}

TEST(invalidates_only_a_matching_key_of_its_pd)
{
	struct drv_qp *qp = kernel_qp();
	struct drv_mr *mr = registered_region(qp);

	assert_runs(peer_qp(), drv_invalidate(mr->key + 1), RNIC_WC_MW_BIND_ERR);
	assert_runs(peer_qp(), drv_invalidate(qp->mr->key), RNIC_WC_MW_BIND_ERR);
	near->shape.pd++;
	assert_runs(peer_qp(), drv_invalidate(mr->key), RNIC_WC_MW_BIND_ERR);
	near->shape.pd--;
	assert_writable(mr, mr->key, true);
	assert_writable(qp->mr, qp->mr->key, true);
}

TEST(sends_the_key_to_invalidate_in_the_last_packet)
{
	struct drv_qp *qp = peer_qp();

	for (size_t packets = 1; packets <= 2; packets++) {
		struct send_entry entry = drv_request(qp, RNIC_WQE_SEND_INV, 0, packets * PATH_MTU);

		entry.wqe.invalidate_key = PEER_RKEY;
		drv_post_entry(qp, &entry);
	}
	assert_int_equal(assert_data(qp, SEND_ONLY_INV, 0, 0, PATH_MTU)->invalidate_key, PEER_RKEY);
	assert_data(qp, SEND_FIRST, 1, 0, PATH_MTU);
	assert_int_equal(assert_data(qp, SEND_LAST_INV, 2, PATH_MTU, PATH_MTU)->invalidate_key,
			 PEER_RKEY);
	peer_ack(qp, ACK_PLAIN, 2);
	assert_int_equal(assert_sent(qp, 0, RNIC_WC_SUCCESS).opcode, RNIC_WQE_SEND_INV);
}

TEST(the_peer_invalidates_once_and_only_with_a_receive)
{
	struct drv_qp *qp = kernel_qp();
	struct drv_mr *mr = registered_region(qp);
	struct roce packet = peer_packet(qp, SEND_ONLY_INV, 0, 0, 8);
	struct rnic_cqe cqe;

	packet.invalidate_key = mr->key;
	peer_send_packet(&packet);
	assert_writable(mr, mr->key, true);

	drv_post_recv(qp, 0, 8);
	peer_send_packet(&packet);
	assert_answer(qp, ACK_PLAIN, 0);
	cqe = assert_received(qp, 0, RNIC_WC_SUCCESS);
	assert_int_equal(cqe.flags, RNIC_CQE_WITH_INV);
	assert_int_equal(cqe.invalidated_key, mr->key);
	assert_landed(qp->mr, 0, peer_data(0), 8);
	assert_writable(mr, mr->key, false);

	assert_runs(qp, drv_register(mr->key, mr), RNIC_WC_SUCCESS);
	peer_send_packet(&packet);
	assert_writable(mr, mr->key, true);
}

TEST(a_bad_key_to_invalidate_fails_only_the_receiver)
{
	struct pair pair = rig_pair(RNIC_QP_RC);
	struct send_entry entry = drv_request(pair.a, RNIC_WQE_SEND_INV, 0, 8);

	entry.wqe.invalidate_key = pair.b->mr->key;
	drv_post_recv(pair.b, 0, 8);
	drv_post_recv(pair.b, 0, 8);
	assert_runs(pair.a, entry, RNIC_WC_SUCCESS);
	assert_received(pair.b, 0, RNIC_WC_REM_INV_REQ_ERR);
	assert_received(pair.b, 1, RNIC_WC_FLUSH_ERR);
	assert_state(pair.a, RNIC_QPS_RTS);
}

/* The ACK for the SEND must not pass for the answer to the READ. */
TEST(a_bad_key_to_invalidate_lets_no_ack_overtake_a_read)
{
	struct drv_qp *qp = peer_qp();
	const struct roce read = peer_packet(qp, READ_REQUEST, 0, 0, 8);
	const struct roce send = peer_packet(qp, SEND_ONLY_INV, 1, 16, 8);

	drv_post_recv(qp, 16, 8);
	rig_settle();
	peer_deliver(&read);
	peer_deliver(&send);
	assert_data(qp, READ_ONLY, 0, 0, 8);
	assert_answer(qp, ACK_PLAIN, 1);
	assert_received(qp, 0, RNIC_WC_REM_INV_REQ_ERR);
	assert_state(qp, RNIC_QPS_ERR);
}

TEST(modifying_replaces_all_but_the_index)
{
	struct drv_mr *old = drv_create_mr(near, 64, DRV_PD + 1, 0), *new = fast_region();
	struct rnic_cmd_create_mr in;

	new->addr += 0x100000;
	in = drv_describe_mr(old->key + 1, new);
	drv_must(near, RNIC_CMD_MODIFY_MR, &in, sizeof(in));
	assert_writable(new, old->key, false);
	assert_writable(old, in.key, false);
	assert_writable(new, in.key, true);
}

TEST(a_refused_modification_changes_nothing)
{
	struct drv_mr *mr = drv_create_mr(near, 64, DRV_PD, DRV_ALL_ACCESS);
	struct rnic_cmd_create_mr in = drv_describe_mr(mr->key + 1, mr);
	const struct rnic_cmd_create_mr fast = { .key = mr->key, .type = RNIC_MR_FAST };

	in.access = RNIC_ACCESS_REMOTE_WRITE;
	assert_int_equal(drv_status(near, RNIC_CMD_MODIFY_MR, &in, sizeof(in)), RNIC_CMD_BAD_PARAM);
	assert_int_equal(drv_status(near, RNIC_CMD_MODIFY_MR, &fast, sizeof(fast)),
			 RNIC_CMD_BAD_PARAM);
	in = drv_describe_mr(drv_create_key(near, RNIC_MR_FAST), mr);
	assert_int_equal(drv_status(near, RNIC_CMD_MODIFY_MR, &in, sizeof(in)), RNIC_CMD_BAD_PARAM);
	in.key = 0;
	assert_int_equal(drv_status(near, RNIC_CMD_MODIFY_MR, &in, sizeof(in)), RNIC_CMD_NO_OBJECT);
	assert_writable(mr, mr->key, true);
}

int main(void)
{
	static const struct test_case cases[] = {
		CASE(is_valid_from_registration_to_invalidation),
		CASE(takes_effect_at_once_completes_in_turn_and_is_not_resent),
		CASE(invalidation_waits_for_earlier_requests_and_holds_later_ones),
		CASE(is_flushed_behind_a_request_that_fails),
		TABLE(refuses_to_register, reg_rows),
		CASE(registers_only_an_invalid_fast_region_of_its_pd),
		CASE(invalidates_only_a_matching_key_of_its_pd),
		CASE(sends_the_key_to_invalidate_in_the_last_packet),
		CASE(the_peer_invalidates_once_and_only_with_a_receive),
		CASE(a_bad_key_to_invalidate_fails_only_the_receiver),
		CASE(a_bad_key_to_invalidate_lets_no_ack_overtake_a_read),
		CASE(modifying_replaces_all_but_the_index),
		CASE(a_refused_modification_changes_nothing),
	};

	return cases_run("keys", cases, COUNT_OF(cases));
}
