// SPDX-License-Identifier: GPL-2.0-only
/* Hands parts of the doorbell BAR to processes. */

#include "rdma.h"

static struct rnic_mapping *to_rnic_mapping(struct rdma_user_mmap_entry *entry)
{
	return container_of(entry, struct rnic_mapping, entry);
}

/**
 * rnic_mapping_create() - let a context map part of the doorbell BAR
 * @ibcontext: the context
 * @bar_offset: where the part starts, a multiple of PAGE_SIZE
 * @length: its size, which is mapped in whole pages
 * @release: gives it back, once the entry is removed and no longer mapped
 *
 * Return: The mapping, or an error pointer without @release being called.
 */
struct rnic_mapping *rnic_mapping_create(struct ib_ucontext *ibcontext, u32 bar_offset, u32 length,
					 void (*release)(const struct rnic_mapping *mapping))
{
	struct rnic_mapping *mapping;
	int err;

	mapping = kzalloc(sizeof(*mapping), GFP_KERNEL);
	if (!mapping)
		return ERR_PTR(-ENOMEM);

	mapping->rdma = to_rnic_rdma(ibcontext->device);
	mapping->bar_offset = bar_offset;
	mapping->length = length;
	mapping->release = release;

	err = rdma_user_mmap_entry_insert(ibcontext, &mapping->entry, length);
	if (err) {
		kfree(mapping);
		return ERR_PTR(err);
	}
	return mapping;
}

void rnic_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct rnic_mapping *mapping = to_rnic_mapping(entry);

	mapping->release(mapping);
	kfree(mapping);
}

int rnic_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct pci_dev *pdev = to_rnic_dev(ibcontext->device)->pdev;
	struct rdma_user_mmap_entry *entry;
	struct rnic_mapping *mapping;
	phys_addr_t start;
	int err;

	entry = rdma_user_mmap_entry_get(ibcontext, vma);
	if (!entry)
		return -EINVAL;

	mapping = to_rnic_mapping(entry);
	start = pci_resource_start(pdev, RNIC_BAR_DOORBELLS) + mapping->bar_offset;
	err = rdma_user_mmap_io(ibcontext, vma, PHYS_PFN(start), PAGE_ALIGN(mapping->length),
				pgprot_noncached(vma->vm_page_prot), entry);
	rdma_user_mmap_entry_put(entry);
	return err;
}
