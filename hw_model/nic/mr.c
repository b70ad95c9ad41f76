// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "nic/commands.h"
#include "nic/mr.h"

#define KNOWN_RIGHTS \
	(RNIC_ACCESS_LOCAL_WRITE | RNIC_ACCESS_REMOTE_WRITE | RNIC_ACCESS_REMOTE_READ)

struct nic_mr {
	struct nic_pages pages;
	uint64_t iova;
	uint64_t length;
	uint32_t key;
	uint32_t pd;
	uint32_t rights;
	bool physical;
};

static enum mr_fault judge(const struct nic_mr *mr, const struct mr_access *access,
			   const struct nic_sge *range)
{
	if (!mr || mr->key != range->key)
		return MR_NO_KEY;
	if (mr->pd != access->domain->pd)
		return MR_OTHER_PD;
	if (mr->physical && !access->domain->privileged)
		return MR_PRIVILEGED;
	if (access->rights & ~mr->rights)
		return MR_NO_RIGHT;
	if (range->addr < mr->iova || range->length > mr->length ||
	    range->addr - mr->iova > mr->length - range->length)
		return MR_OUT_OF_RANGE;
	return MR_OK;
}

static enum mr_fault refuse(struct nic *nic, const struct nic_sge *range, enum mr_fault fault)
{
	static const char * const text[] = {
		[MR_NO_KEY] = "no region has that key",
		[MR_OTHER_PD] = "the region is in another PD",
		[MR_PRIVILEGED] = "the key is for privileged QPs",
		[MR_NO_RIGHT] = "the region does not allow that access",
		[MR_OUT_OF_RANGE] = "that is outside the region",
		[MR_BUS_ERROR] = "the bus refused the DMA",
	};

	nic_trace(nic, NIC_TRACE_QP_ERROR, "%u bytes at %#" PRIx64 " with key %#x: %s",
		  range->length, range->addr, range->key, text[fault]);
	return fault;
}

static enum mr_fault resolve(struct nic *nic, const struct mr_access *access,
			     const struct nic_sge *range, const struct nic_mr **mr)
{
	enum mr_fault fault;

	*mr = table_get(&nic->mrs, range->key >> RNIC_KEY_INDEX_SHIFT);
	fault = judge(*mr, access, range);
	return fault ? refuse(nic, range, fault) : MR_OK;
}

enum mr_fault mr_check(struct nic *nic, const struct mr_access *access)
{
	enum mr_fault fault = MR_OK;
	const struct nic_mr *mr;

	for (uint32_t i = 0; i < access->count && !fault; i++)
		if (access->sges[i].length)
			fault = resolve(nic, access, &access->sges[i], &mr);
	return fault;
}

/* Exactly one of @into and @from is set. */
struct transfer {
	uint8_t *into;
	const uint8_t *from;
	uint32_t offset;
	uint32_t length;
	bool ends_message;
};

static enum mr_fault copy(struct nic *nic, const struct mr_access *access,
			  const struct transfer *t)
{
	uint32_t skip = t->offset, done = 0;

	for (const struct nic_sge *sge = access->sges; done < t->length; sge++) {
		const struct nic_mr *mr;
		enum mr_fault fault;
		uint32_t piece;
		uint64_t at;
		bool copied;

		if (skip >= sge->length) {
			skip -= sge->length;
			continue;
		}
		fault = resolve(nic, access, sge, &mr);
		if (fault)
			return fault;

		at = sge->addr - mr->iova + skip;
		piece = min_u32(sge->length - skip, t->length - done);
		if (t->into)
			copied = pages_read(nic, &mr->pages, at, t->into + done, piece);
		else
			copied = pages_write(nic, &mr->pages, at, t->from + done, piece,
					     t->ends_message && done + piece == t->length);
		if (!copied)
			return refuse(nic, sge, MR_BUS_ERROR);
		done += piece;
		skip = 0;
	}
	return MR_OK;
}

enum mr_fault mr_read(struct nic *nic, const struct mr_access *access, uint32_t offset,
		      uint8_t *buf, uint32_t len)
{
	struct transfer t = { .offset = offset, .length = len };

	t.into = buf;
	return copy(nic, access, &t);
}

enum mr_fault mr_write(struct nic *nic, const struct mr_access *access, uint32_t offset,
		       const uint8_t *buf, uint32_t len, bool ends_message)
{
	struct transfer t = {
		.from = buf, .offset = offset, .length = len, .ends_message = ends_message
	};

	return copy(nic, access, &t);
}

static bool rights_valid(uint32_t rights)
{
	return !(rights & ~KNOWN_RIGHTS) &&
	       (!(rights & RNIC_ACCESS_REMOTE_WRITE) || rights & RNIC_ACCESS_LOCAL_WRITE);
}

static bool set_range(struct nic_mr *mr, const struct rnic_cmd_create_mr *in)
{
	switch (in->type) {
	case RNIC_MR_PAGED:
		mr->iova = le64toh(in->iova);
		mr->length = le64toh(in->length);
		return (!mr->length || mr->length - 1 <= UINT64_MAX - mr->iova) &&
		       pages_init(&mr->pages, &in->pages, mr->length);
	case RNIC_MR_PHYSICAL:
		mr->physical = true;
		mr->length = UINT64_MAX;
		return !in->iova && !in->length && IS_ZERO(in->pages);
	default:
		return false;
	}
}

enum rnic_cmd_status cmd_create_mr(struct nic *nic, struct nic_command *cmd)
{
	const struct rnic_cmd_create_mr *in = &cmd->in.create_mr;
	struct nic_mr mr = {
		.key = le32toh(in->key),
		.pd = le32toh(in->pd),
		.rights = le32toh(in->access),
	};

	if (!IS_ZERO(in->reserved) || mr.pd >= NIC_MAX_PD || !rights_valid(mr.rights) ||
	    !set_range(&mr, in))
		return RNIC_CMD_BAD_PARAM;
	return add_object(&nic->mrs, mr.key >> RNIC_KEY_INDEX_SHIFT, NIC_MAX_MR, &mr, sizeof(mr));
}

enum rnic_cmd_status cmd_destroy_mr(struct nic *nic, struct nic_command *cmd)
{
	if (!table_get(&nic->mrs, cmd->id))
		return RNIC_CMD_NO_OBJECT;
	remove_object(&nic->mrs, cmd->id);
	return RNIC_CMD_OK;
}
