// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Device memory, which is mapped from the NIC and copied a word at a time. */
#include <stdlib.h>

#include <infiniband/cmd_ioctl.h>
#include <rdma/ib_user_ioctl_cmds.h>

#include "roce_nic.h"

static int prepare_copy(struct rnic_dm *dm, uint64_t offset, size_t length)
{
	if (offset > dm->memory.length || length > dm->memory.length - offset)
		return EFAULT;
	return (offset | length) % sizeof(uint32_t) ? EINVAL : rnic_map_if_inherited(&dm->memory);
}

/* A reset zeroes the memory, and may have come in the middle of the copy. */
static int finish_copy(const struct rnic_dm *dm)
{
	return rnic_is_lost(&dm->losses) ? EIO : 0;
}

/* Each access is a bus transaction, so take the widest that is aligned. */
static size_t access_size(uint64_t offset, size_t left)
{
	return left >= sizeof(uint64_t) && !(offset % sizeof(uint64_t)) ? sizeof(uint64_t) :
									   sizeof(uint32_t);
}

static int copy_to_dm(struct ibv_dm *ibdm, uint64_t offset, const void *host, size_t length)
{
	struct rnic_dm *dm = to_rnic_dm(ibdm);
	int err = prepare_copy(dm, offset, length);

	if (err)
		return err;

	for (size_t done = 0, size; done < length; done += size) {
		char *device = dm->memory.base + offset + done;
		__le64 word = 0;

		size = access_size(offset + done, length - done);
		memcpy(&word, (const char *)host + done, size);
		if (size == sizeof(uint64_t))
			mmio_write64(device, le64toh(word));
		else
			mmio_write32(device, le64toh(word));
	}
	/* The mapping may combine writes, which a later doorbell must not pass. */
	mmio_flush_writes();
	return finish_copy(dm);
}

static int copy_from_dm(void *host, struct ibv_dm *ibdm, uint64_t offset, size_t length)
{
	struct rnic_dm *dm = to_rnic_dm(ibdm);
	int err = prepare_copy(dm, offset, length);

	if (err)
		return err;

	for (size_t done = 0, size; done < length; done += size) {
		const char *device = dm->memory.base + offset + done;
		__le64 word;

		size = access_size(offset + done, length - done);
		word = htole64(size == sizeof(uint64_t) ? mmio_read64(device) :
							  mmio_read32(device));
		memcpy((char *)host + done, &word, size);
	}
	return finish_copy(dm);
}

static int map_dm(struct rnic_dm *dm, const struct rnic_uverbs_dm_resp *resp)
{
	struct ibv_dm *ibdm = &dm->vdm.dm;

	ibdm->memcpy_to_dm = copy_to_dm;
	ibdm->memcpy_from_dm = copy_from_dm;
	return rnic_map(&dm->memory, ibdm->context->cmd_fd, resp->offset, resp->length);
}

struct ibv_dm *rnic_alloc_dm(struct ibv_context *ibctx, struct ibv_alloc_dm_attr *attr)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC, 1);
	struct rnic_uverbs_dm_resp resp = {};
	struct rnic_dm *dm;
	int err;

	if (attr->comp_mask)
		return rnic_fail(EINVAL);

	dm = calloc(1, sizeof(*dm));
	if (!dm)
		return NULL;

	rnic_note_losses(&dm->losses, ibctx);
	fill_attr_out_ptr(cmd, RNIC_ATTR_ALLOC_DM_RESP, &resp);
	err = ibv_cmd_alloc_dm(ibctx, attr, &dm->vdm, cmd);
	if (err)
		goto err_free_dm;
	err = map_dm(dm, &resp);
	if (err)
		goto err_give_back;
	return &dm->vdm.dm;

err_give_back:
	ibv_cmd_free_dm(&dm->vdm);
err_free_dm:
	free(dm);
	return rnic_fail(err);
}

struct ibv_dm *rnic_import_dm(struct ibv_context *ibctx, uint32_t handle)
{
	DECLARE_COMMAND_BUFFER(cmd, UVERBS_OBJECT_DM, RNIC_METHOD_QUERY_DM, 2);
	struct rnic_uverbs_dm_resp resp = {};
	struct rnic_losses losses;
	struct rnic_dm *dm;
	int err;

	rnic_note_losses(&losses, ibctx);
	fill_attr_in_obj(cmd, RNIC_ATTR_QUERY_DM_HANDLE, handle);
	fill_attr_out_ptr(cmd, RNIC_ATTR_QUERY_DM_RESP, &resp);
	err = execute_ioctl(ibctx, cmd);
	if (err)
		return rnic_fail(err);

	dm = calloc(1, sizeof(*dm));
	if (!dm)
		return NULL;

	dm->losses = losses;
	dm->vdm = (struct verbs_dm){
		.dm = { .context = ibctx, .comp_mask = IBV_DM_MASK_HANDLE, .handle = handle },
		.handle = handle,
	};
	err = map_dm(dm, &resp);
	if (err) {
		free(dm);
		return rnic_fail(err);
	}
	return &dm->vdm.dm;
}

void rnic_unimport_dm(struct ibv_dm *ibdm)
{
	struct rnic_dm *dm = to_rnic_dm(ibdm);

	rnic_unmap(&dm->memory);
	free(dm);
}

int rnic_free_dm(struct ibv_dm *ibdm)
{
	int err = ibv_cmd_free_dm(&to_rnic_dm(ibdm)->vdm);

	if (!err)
		rnic_unimport_dm(ibdm);
	return err;
}
