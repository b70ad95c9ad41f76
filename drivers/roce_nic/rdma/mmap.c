// SPDX-License-Identifier: GPL-2.0-only
/* Hands parts of the doorbell BAR, and the status page, to processes. */

#include "rdma.h"

static struct rnic_mapping *to_rnic_mapping(struct rdma_user_mmap_entry *entry)
{
	return container_of(entry, struct rnic_mapping, entry);
}

static struct rnic_mapping *rnic_mapping_insert(struct ib_ucontext *ibcontext,
						const struct rnic_mapping *draft)
{
	struct rnic_mapping *mapping;
	int err;

	mapping = kmemdup(draft, sizeof(*draft), GFP_KERNEL);
	if (!mapping)
		return ERR_PTR(-ENOMEM);

	mapping->rdma = to_rnic_rdma(ibcontext->device);
	err = rdma_user_mmap_entry_insert(ibcontext, &mapping->entry, mapping->length);
	if (err) {
		kfree(mapping);
		return ERR_PTR(err);
	}
	return mapping;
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
	const struct rnic_mapping draft = {
		.bar_offset = bar_offset,
		.length = length,
		.release = release,
	};

	return rnic_mapping_insert(ibcontext, &draft);
}

/* Lets a context read @page, which must outlast it. */
struct rnic_mapping *rnic_mapping_create_page(struct ib_ucontext *ibcontext, struct page *page)
{
	const struct rnic_mapping draft = { .length = PAGE_SIZE, .page = page };

	return rnic_mapping_insert(ibcontext, &draft);
}

void rnic_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct rnic_mapping *mapping = to_rnic_mapping(entry);

	if (mapping->release)
		mapping->release(mapping);
	kfree(mapping);
}

/* The core takes such a mapping away when the device is removed. */
static int rnic_mmap_bar(struct rnic_mapping *mapping, struct vm_area_struct *vma)
{
	phys_addr_t bar = pci_resource_start(mapping->rdma->dev->pdev, RNIC_BAR_DOORBELLS);

	/* To copy it, a fork would take two locks in the opposite order to that removal. */
	vm_flags_mod(vma, VM_DONTCOPY, 0);
	return rdma_user_mmap_io(mapping->entry.ucontext, vma, PHYS_PFN(bar + mapping->bar_offset),
				 PAGE_ALIGN(mapping->length), pgprot_noncached(vma->vm_page_prot),
				 &mapping->entry);
}

/* Such a mapping holds its page, and outlasts the device and the module. */
static int rnic_mmap_page(struct rnic_mapping *mapping, struct vm_area_struct *vma)
{
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;

	vm_flags_mod(vma, VM_DONTEXPAND, VM_MAYWRITE | VM_MAYEXEC);
	return vm_insert_page(vma, vma->vm_start, mapping->page);
}

int rnic_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry;
	struct rnic_mapping *mapping;
	int err;

	entry = rdma_user_mmap_entry_get(ibcontext, vma);
	if (!entry)
		return -EINVAL;

	mapping = to_rnic_mapping(entry);
	err = mapping->page ? rnic_mmap_page(mapping, vma) : rnic_mmap_bar(mapping, vma);
	rdma_user_mmap_entry_put(entry);
	return err;
}
