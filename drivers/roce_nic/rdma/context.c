// SPDX-License-Identifier: GPL-2.0-only
/* User contexts, each of which owns a doorbell page. */

#include <rdma/uverbs_ioctl.h>

#include "rdma.h"

/* A mapping exposes a whole host page, so no two contexts may share one. */
#define RNIC_DOORBELL_STRIDE	(PAGE_SIZE / RNIC_PAGE_SIZE)

/* Holds the page for as long as it is mapped, which may be past its context. */
struct rnic_doorbell_entry {
	struct rdma_user_mmap_entry entry;
	struct rnic_rdma *rdma;
	u32 host_page;
};

static struct rnic_context *to_rnic_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct rnic_context, ibcontext);
}

static struct rnic_doorbell_entry *to_rnic_doorbell(struct rdma_user_mmap_entry *entry)
{
	return container_of(entry, struct rnic_doorbell_entry, entry);
}

/* The page that will own a queue created with @udata. */
u32 rnic_doorbell_page(struct ib_udata *udata)
{
	struct rnic_context *context;

	context = rdma_udata_to_drv_context(udata, struct rnic_context, ibcontext);
	return context ? context->doorbell_page : RNIC_KERNEL_DOORBELL_PAGE;
}

static int rnic_alloc_doorbell(struct rnic_rdma *rdma, struct rnic_context *context)
{
	u32 host_pages = rdma->dev->limits.doorbell_pages / RNIC_DOORBELL_STRIDE;
	struct rnic_doorbell_entry *doorbell;
	int page, err;

	if (!host_pages)
		return -ENOMEM;

	doorbell = kzalloc(sizeof(*doorbell), GFP_KERNEL);
	if (!doorbell)
		return -ENOMEM;

	page = ida_alloc_range(&rdma->contexts, RNIC_KERNEL_DOORBELL_PAGE + 1, host_pages - 1,
			       GFP_KERNEL);
	if (page < 0) {
		err = -ENOMEM;
		goto err_free_doorbell;
	}
	doorbell->rdma = rdma;
	doorbell->host_page = page;

	err = rdma_user_mmap_entry_insert(&context->ibcontext, &doorbell->entry, PAGE_SIZE);
	if (err)
		goto err_free_page;

	context->doorbell_entry = &doorbell->entry;
	context->doorbell_page = page * RNIC_DOORBELL_STRIDE;
	return 0;

err_free_page:
	ida_free(&rdma->contexts, page);
err_free_doorbell:
	kfree(doorbell);
	return err;
}

void rnic_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct rnic_doorbell_entry *doorbell = to_rnic_doorbell(entry);

	ida_free(&doorbell->rdma->contexts, doorbell->host_page);
	kfree(doorbell);
}

int rnic_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct rnic_context *context = to_rnic_context(ibcontext);
	struct rnic_rdma *rdma = to_rnic_rdma(ibcontext->device);
	const struct rnic_limits *limits = &rdma->dev->limits;
	struct rnic_uverbs_context_resp resp = {
		.max_qp = limits->max_qp,
		.max_qp_wr = limits->max_wqe,
		.max_sge = limits->max_sge,
		.max_inline = limits->max_inline,
		.max_cqe = limits->max_cqe,
	};
	int err;

	err = rnic_udata_empty(udata);
	if (err)
		return err;

	err = rnic_alloc_doorbell(rdma, context);
	if (err)
		return err;

	resp.doorbell_offset = rdma_user_mmap_get_offset(context->doorbell_entry);
	err = rnic_udata_write(udata, &resp, sizeof(resp));
	if (err)
		rdma_user_mmap_entry_remove(context->doorbell_entry);
	return err;
}

void rnic_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	rdma_user_mmap_entry_remove(to_rnic_context(ibcontext)->doorbell_entry);
}

/* That this exists lets the core remove the device from under a process. */
void rnic_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

int rnic_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct pci_dev *pdev = to_rnic_dev(ibcontext->device)->pdev;
	struct rdma_user_mmap_entry *entry;
	unsigned long pfn;
	int err;

	entry = rdma_user_mmap_entry_get(ibcontext, vma);
	if (!entry)
		return -EINVAL;

	pfn = PHYS_PFN(pci_resource_start(pdev, RNIC_BAR_DOORBELLS)) +
	      to_rnic_doorbell(entry)->host_page;
	err = rdma_user_mmap_io(ibcontext, vma, pfn, PAGE_SIZE,
				pgprot_noncached(vma->vm_page_prot), entry);
	rdma_user_mmap_entry_put(entry);
	return err;
}
