// SPDX-License-Identifier: GPL-2.0-or-later
/* Keys, protection domains, ranges and rights, for every kind of access. */
#include "harness/peer.h"

#define REGION	5000
#define LEN	3000

enum use { LOCAL_READ, LOCAL_WRITE, RECEIVE, REMOTE_WRITE, REMOTE_READ };

static const struct use_row {
	const char *name;
	enum use use;
	uint8_t opcode;
	uint32_t needs, most_without;
	uint8_t status;
} use_rows[] = {
	{ "the source of a SEND", LOCAL_READ, RNIC_WQE_SEND, 0, 0, RNIC_WC_LOC_PROT_ERR },
	{ "the buffer of a READ", LOCAL_WRITE, RNIC_WQE_READ, RNIC_ACCESS_LOCAL_WRITE,
	  RNIC_ACCESS_REMOTE_READ, RNIC_WC_LOC_PROT_ERR },
	{ "a receive", RECEIVE, RNIC_WQE_SEND, RNIC_ACCESS_LOCAL_WRITE, RNIC_ACCESS_REMOTE_READ,
	  RNIC_WC_REM_OP_ERR },
	{ "the target of a WRITE", REMOTE_WRITE, RNIC_WQE_WRITE,
	  RNIC_ACCESS_LOCAL_WRITE | RNIC_ACCESS_REMOTE_WRITE,
	  RNIC_ACCESS_LOCAL_WRITE | RNIC_ACCESS_REMOTE_READ, RNIC_WC_REM_ACCESS_ERR },
	{ "the source of a READ", REMOTE_READ, RNIC_WQE_READ, RNIC_ACCESS_REMOTE_READ,
	  RNIC_ACCESS_LOCAL_WRITE | RNIC_ACCESS_REMOTE_WRITE, RNIC_WC_REM_ACCESS_ERR },
};

static struct node *owner(const struct use_row *row)
{
	return row->use <= LOCAL_WRITE ? near : far;
}

/* Posts a request on a new pair, with @sge in the place that the row names. */
static struct pair attempt(const struct use_row *row, struct rnic_sge sge)
{
	struct pair pair = rig_pair(RNIC_QP_RC);
	struct send_entry entry = drv_request(pair.a, row->opcode, 0, LEN);
	struct recv_entry receive = drv_receive(pair.b, 0, LEN);

	if (row->use <= LOCAL_WRITE) {
		entry.sge[0] = sge;
	} else if (row->use == RECEIVE) {
		receive.sge[0] = sge;
	} else {
		entry.wqe.rdma.addr = sge.addr;
		entry.wqe.rdma.rkey = sge.lkey;
	}
	drv_post_recv_entry(pair.b, &receive);
	drv_post_entry(pair.a, &entry);
	return pair;
}

/* @sge is @offset bytes into @mr. */
static void assert_allowed(const struct use_row *row, struct rnic_sge sge, struct drv_mr *mr,
			   size_t offset)
{
	struct pair pair = attempt(row, sge);
	struct drv_mr *other = (owner(row) == near ? pair.b : pair.a)->mr;

	assert_sent(pair.a, 0, RNIC_WC_SUCCESS);
	if (row->use == LOCAL_READ || row->use == REMOTE_READ)
		assert_landed(other, 0, mr->image + offset, LEN);
	else
		assert_landed(mr, offset, other->image, LEN);
}

static void assert_denied(const struct use_row *row, struct rnic_sge sge, const struct drv_mr *mr)
{
	uint64_t refusals = drv_counter(far, RNIC_CNT_RESP_REMOTE_ACCESS);
	size_t sent = near->host.out.sent;
	struct pair pair = attempt(row, sge);

	assert_sent(pair.a, 0, row->status);
	assert_state(pair.a, RNIC_QPS_ERR);
	assert_state(pair.b, owner(row) == far ? RNIC_QPS_ERR : RNIC_QPS_RTS);
	if (row->use == LOCAL_READ)
		assert_int_equal(near->host.out.sent, sent);
	if (row->use == RECEIVE)
		assert_received(pair.b, 0, RNIC_WC_LOC_PROT_ERR);
	if (row->use >= REMOTE_WRITE) {
		assert_event(far->async_eq, RNIC_EVENT_QP_ACCESS_ERROR, pair.b->qpn);
		assert_received(pair.b, 0, RNIC_WC_FLUSH_ERR);
		assert_counter(far, RESP_REMOTE_ACCESS, refusals + 1);
	}
	assert_no_event(far->async_eq);
	assert_image(mr);
	assert_image(pair.a->mr);
	assert_image(pair.b->mr);
}

TEST(holds_to_the_range)
{
	const struct use_row *row = *state;
	struct drv_mr *mr = drv_create_mr(owner(row), REGION, DRV_PD, row->needs);
	const uint64_t outside[] = {
		mr->addr - 1, mr->addr + REGION - LEN + 1, mr->addr + REGION,
		mr->addr + (1ULL << 32), 0, UINT64_MAX - 100,
	};

	for (size_t i = 0; i < COUNT_OF(outside); i++) {
		/* A receive is checked as it fills, and would take the packets that fit. */
		if (row->use == RECEIVE && i == 1)
			continue;
		assert_denied(row, (struct rnic_sge){ outside[i], LEN, mr->key }, mr);
	}
	assert_allowed(row, drv_sge(mr, 0, LEN), mr, 0);
	assert_allowed(row, drv_sge(mr, REGION - LEN, LEN), mr, REGION - LEN);
}

TEST(needs_the_whole_key)
{
	static const uint32_t flips[] = { 0x01, 0x80, 0x800000, 0x1000000, 0x80000000 };
	const struct use_row *row = *state;
	struct drv_mr *mr = drv_create_mr(owner(row), REGION, DRV_PD, DRV_ALL_ACCESS);

	for (size_t i = 0; i < COUNT_OF(flips); i++)
		assert_denied(row, (struct rnic_sge){ mr->addr, LEN, mr->key ^ flips[i] }, mr);
	assert_allowed(row, drv_sge(mr, 0, LEN), mr, 0);
	drv_destroy_mr(owner(row), mr);
	assert_denied(row, drv_sge(mr, 0, LEN), mr);
}

TEST(needs_the_pd_and_the_right)
{
	const struct use_row *row = *state;
	struct drv_mr *mr = drv_create_mr(owner(row), REGION, DRV_PD + 1, DRV_ALL_ACCESS);

	assert_denied(row, drv_sge(mr, 0, LEN), mr);
	if (row->needs) {
		mr = drv_create_mr(owner(row), REGION, DRV_PD, row->most_without);
		assert_denied(row, drv_sge(mr, 0, LEN), mr);
	}
}

TEST(a_physical_key_needs_privilege)
{
	const struct use_row *row = *state;
	struct node *node = owner(row);
	struct drv_mr *mr = drv_create_mr(node, REGION, DRV_PD, 0);
	struct rnic_cmd_create_mr in = {
		.key = 0x177, .pd = DRV_PD, .access = row->needs, .type = RNIC_MR_PHYSICAL,
	};
	struct rnic_sge sge = { memory_map(&node->host.memory, mr->data, REGION) + 9, LEN, in.key };

	drv_must(node, RNIC_CMD_CREATE_MR, &in, sizeof(in));
	assert_denied(row, sge, mr);
	node->shape.flags = RNIC_QP_PRIVILEGED;
	assert_allowed(row, sge, mr, 9);
	node->shape.pd++;
	assert_denied(row, sge, mr);
}

TEST(a_new_region_under_an_old_key_has_its_own_pages)
{
	const struct use_row *row = *state;
	struct node *node = owner(row);
	uint32_t index = node->next_mr;

	for (int i = 0; i < 2; i++) {
		uint32_t next = node->next_mr + 1;
		struct drv_mr *mr;

		node->next_mr = index;
		mr = drv_create_mr(node, REGION, DRV_PD, row->needs);
		node->next_mr = next;
		assert_allowed(row, drv_sge(mr, 0, LEN), mr, 0);
		drv_destroy_mr(node, mr);
		memory_fault(&node->host.memory, mr->data, REGION, FAULT_READ | FAULT_WRITE);
	}
}

TEST(fails_on_a_bus_error_in_table_or_data)
{
	const struct use_row *row = *state;
	struct memory *mem = &owner(row)->host.memory;
	struct drv_mr *mr = drv_create_mr(owner(row), REGION, DRV_PD, row->needs);
	uint8_t *const places[] = { memory_at(mem, mr->pages.root, 1), mr->data };

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		memory_fault(mem, places[i], 1, FAULT_READ | FAULT_WRITE);
		assert_sent(attempt(row, drv_sge(mr, 0, LEN)).a, 0,
			    owner(row) == near ? RNIC_WC_LOC_PROT_ERR : RNIC_WC_REM_OP_ERR);
		assert_image(mr);
	}
}

static const struct service_row {
	const char *name;
	uint8_t type;
	uint32_t header;
} service_rows[] = {
	{ "RC", RNIC_QP_RC, 0 }, { "UC", RNIC_QP_UC, 0 }, { "UD", RNIC_QP_UD, RNIC_GRH_SIZE },
};

TEST(checks_only_the_bytes_written_of_a_receive_on)
{
	const struct service_row *row = *state;
	struct pair pair = rig_pair(row->type);
	const size_t len = 100, start = pair.b->mr->len - len - row->header;

	drv_post_recv(pair.b, start, 4 * PATH_MTU);
	drv_post_recv(pair.b, start, 4 * PATH_MTU);
	drv_post(pair.a, RNIC_WQE_SEND, 0, len);
	assert_int_equal(assert_received(pair.b, 0, RNIC_WC_SUCCESS).byte_len, row->header + len);
	assert_memory_equal(pair.b->mr->data + start + row->header, pair.a->mr->image, len);
	drv_post(pair.a, RNIC_WQE_SEND, 0, len + 1);
	assert_received(pair.b, 1, RNIC_WC_LOC_PROT_ERR);
}

int main(void)
{
	static const struct test_case cases[] = {
		TABLE(holds_to_the_range, use_rows),
		TABLE(needs_the_whole_key, use_rows),
		TABLE(needs_the_pd_and_the_right, use_rows),
		TABLE(a_physical_key_needs_privilege, use_rows),
		TABLE(a_new_region_under_an_old_key_has_its_own_pages, use_rows),
		TABLE(fails_on_a_bus_error_in_table_or_data, use_rows),
		TABLE(checks_only_the_bytes_written_of_a_receive_on, service_rows),
	};

	return cases_run("protection", cases, COUNT_OF(cases));
}
