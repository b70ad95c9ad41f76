// SPDX-License-Identifier: GPL-2.0-only
/* Device memory, which processes get in whole pages so that they can map it. */

#define UVERBS_MODULE_NAME rnic

#include <linux/bitmap.h>
#include <rdma/uverbs_named_ioctl.h>

#include "mr.h"

int rnic_memory_init(struct rnic_memory *memory, u32 size)
{
	mutex_init(&memory->lock);
	memory->pages = size >> PAGE_SHIFT;
	memory->used = bitmap_zalloc(memory->pages, GFP_KERNEL);
	return memory->used ? 0 : -ENOMEM;
}

void rnic_memory_cleanup(struct rnic_memory *memory)
{
	bitmap_free(memory->used);
	mutex_destroy(&memory->lock);
}

/* Returns an offset in device memory, or a negative errno. */
long rnic_memory_alloc(struct rnic_memory *memory, u64 length, u32 log_align)
{
	u32 size = memory->pages << PAGE_SHIFT;
	unsigned long first;

	if (!length || length > size || log_align > ilog2(size))
		return -EINVAL;

	guard(mutex)(&memory->lock);

	first = bitmap_find_next_zero_area(memory->used, memory->pages, 0, PFN_UP(length),
					   PFN_UP(BIT(log_align)) - 1);
	if (first >= memory->pages)
		return -ENOMEM;

	bitmap_set(memory->used, first, PFN_UP(length));
	return first << PAGE_SHIFT;
}

void rnic_memory_free(struct rnic_memory *memory, u32 offset, u64 length)
{
	guard(mutex)(&memory->lock);

	bitmap_clear(memory->used, offset >> PAGE_SHIFT, PFN_UP(length));
}

/* Wipes what the last owner left. memset_io() does not promise how wide it writes. */
static int rnic_memory_zero(struct rnic_dev *dev, u32 bar_offset, size_t length)
{
	void __iomem *memory = pci_iomap_range(dev->pdev, RNIC_BAR_DOORBELLS, bar_offset, length);

	if (!memory)
		return -ENOMEM;

	for (size_t at = 0; at < length; at += sizeof(u64)) {
		writeq_relaxed(0, memory + at);
		if (PAGE_ALIGNED(at))
			cond_resched();
	}
	/* The answer to a read arrives once the writes have. */
	readq(memory);
	pci_iounmap(dev->pdev, memory);

	/* A failed device drops writes, but may still answer reads with the old contents. */
	rnic_check_health(dev);
	return rnic_halting(dev) ? -EIO : 0;
}

static u32 rnic_memory_offset(const struct rnic_mapping *mapping)
{
	return mapping->bar_offset - mapping->rdma->dev->limits.memory_offset;
}

static void rnic_release_memory(const struct rnic_mapping *mapping)
{
	rnic_memory_free(&mapping->rdma->memory, rnic_memory_offset(mapping), mapping->length);
}

static struct rnic_mapping *rnic_dm_take(struct ib_ucontext *ibcontext,
					 const struct ib_dm_alloc_attr *attr)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibcontext->device);
	struct rnic_mapping *mapping;
	u32 bar_offset;
	long offset;
	int err;

	offset = rnic_memory_alloc(&rdma->memory, attr->length, attr->alignment);
	if (offset < 0)
		return ERR_PTR(offset);
	bar_offset = rdma->dev->limits.memory_offset + offset;

	/* First, as another thread can map the entry as soon as it exists. */
	err = rnic_memory_zero(rdma->dev, bar_offset, PAGE_ALIGN(attr->length));
	if (err)
		mapping = ERR_PTR(err);
	else
		mapping = rnic_mapping_create(ibcontext, bar_offset, attr->length,
					      rnic_release_memory);
	if (IS_ERR(mapping))
		rnic_memory_free(&rdma->memory, offset, attr->length);
	return mapping;
}

/* Whether a reset has wiped it. */
static bool rnic_dm_lost(const struct rnic_dm *dm)
{
	const struct rnic_rdma *rdma = dm->mapping->rdma;

	return rnic_rdma_down(rdma) || READ_ONCE(rdma->resets) != dm->resets;
}

static int rnic_dm_describe(const struct rnic_dm *dm, struct uverbs_attr_bundle *attrs, u16 attr_id)
{
	const struct rnic_uverbs_dm_resp resp = {
		.offset = rdma_user_mmap_get_offset(&dm->mapping->entry),
		.length = dm->mapping->length,
	};

	return uverbs_copy_to_struct_or_zero(attrs, attr_id, &resp, sizeof(resp));
}

struct ib_dm *rnic_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
			    struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct rnic_rdma *rdma = to_rnic_rdma(ibdev);
	struct rnic_dm *dm;
	int err;

	/* A restart that fails would wipe the memory again, and no process is told of that. */
	if (rnic_rdma_down(rdma))
		return ERR_PTR(-EIO);

	dm = kzalloc(sizeof(*dm), GFP_KERNEL);
	if (!dm)
		return ERR_PTR(-ENOMEM);

	dm->resets = READ_ONCE(rdma->resets);
	dm->mapping = rnic_dm_take(ibcontext, attr);
	if (IS_ERR(dm->mapping)) {
		err = PTR_ERR(dm->mapping);
		goto err_free_dm;
	}

	err = rnic_dm_describe(dm, attrs, RNIC_ATTR_ALLOC_DM_RESP);
	if (err)
		goto err_remove_entry;
	return &dm->ibdm;

err_remove_entry:
	rdma_user_mmap_entry_remove(&dm->mapping->entry);
err_free_dm:
	kfree(dm);
	return ERR_PTR(err);
}

int rnic_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	struct rnic_dm *dm = to_rnic_dm(ibdm);

	rdma_user_mmap_entry_remove(&dm->mapping->entry);
	kfree(dm);
	return 0;
}

/* The core has checked that the region is zero-based and lies within @ibdm. */
struct ib_mr *rnic_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm, struct ib_dm_mr_attr *attr,
			     struct uverbs_attr_bundle *attrs)
{
	u64 offset = rnic_memory_offset(to_rnic_dm(ibdm)->mapping) + attr->offset;
	struct rnic_cmd_create_mr cmd = {
		.type = RNIC_MR_DEVICE,
		.length = cpu_to_le64(attr->length),
		.pages.root = cpu_to_le64(offset),
	};

	if (rnic_dm_lost(to_rnic_dm(ibdm)))
		return ERR_PTR(-EIO);
	return rnic_mr_create(ibpd, &cmd, attr->access_flags, NULL);
}

/* For a process that imports the memory. */
static int UVERBS_HANDLER(RNIC_METHOD_QUERY_DM)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *ibdm = uverbs_attr_get_obj(attrs, RNIC_ATTR_QUERY_DM_HANDLE);

	if (rnic_dm_lost(to_rnic_dm(ibdm)))
		return -EIO;
	return rnic_dm_describe(to_rnic_dm(ibdm), attrs, RNIC_ATTR_QUERY_DM_RESP);
}

#define RNIC_DM_RESP_ATTR(id) \
	UVERBS_ATTR_PTR_OUT(id, UVERBS_ATTR_STRUCT(struct rnic_uverbs_dm_resp, length), \
			    UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(RNIC_METHOD_QUERY_DM,
			    UVERBS_ATTR_IDR(RNIC_ATTR_QUERY_DM_HANDLE, UVERBS_OBJECT_DM,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    RNIC_DM_RESP_ATTR(RNIC_ATTR_QUERY_DM_RESP));

ADD_UVERBS_METHODS(rnic_dm_methods, UVERBS_OBJECT_DM, &UVERBS_METHOD(RNIC_METHOD_QUERY_DM));

ADD_UVERBS_ATTRIBUTES_SIMPLE(rnic_alloc_dm_attrs, UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC,
			     RNIC_DM_RESP_ATTR(RNIC_ATTR_ALLOC_DM_RESP));

const struct uapi_definition rnic_dm_uapi[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &rnic_dm_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &rnic_alloc_dm_attrs),
	{}
};
