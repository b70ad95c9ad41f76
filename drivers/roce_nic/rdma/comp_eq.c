// SPDX-License-Identifier: GPL-2.0-only
/* The ib_device's completion vectors, each an event queue with an interrupt. */

#include <linux/interrupt.h>

#include "cq.h"

/* This takes no lock that another vector needs, so the vectors run in parallel. */
void rnic_comp_event(struct rnic_eq *eq, u8 type, u32 cqn)
{
	struct xarray *cqs = &container_of(eq, struct rnic_comp_eq, eq)->cqs;
	unsigned long flags;
	struct rnic_cq *cq;

	if (type != RNIC_EVENT_COMPLETION) {
		rnic_fail(eq->dev, "an event of type %u came on EQ %u", type, eq->eqn);
		return;
	}

	xa_lock_irqsave(cqs, flags);
	cq = xa_load(cqs, cqn);
	if (cq)
		rnic_cq_notify(cq);
	xa_unlock_irqrestore(cqs, flags);
}

static irqreturn_t rnic_comp_irq(int irq, void *eq)
{
	rnic_eq_poll(eq);
	return IRQ_HANDLED;
}

static int rnic_comp_eq_create(struct rnic_rdma *rdma, u32 index)
{
	struct rnic_eq *eq = &rdma->comp_eqs[index].eq;
	u16 vector = rnic_comp_vector(rdma->dev, index);
	struct pci_dev *pdev = rdma->dev->pdev;
	unsigned int cpu;
	int err;

	err = rnic_eq_alloc(rdma->dev, eq, rnic_comp_eqn(index), rnic_comp_event);
	if (err)
		return err;

	err = pci_request_irq(pdev, vector, rnic_comp_irq, NULL, eq, RNIC_DRIVER_NAME "-comp%u@%s",
			      index, pci_name(pdev));
	if (err)
		goto err_free_eq;

	err = rnic_eq_start(eq, vector);
	if (err)
		goto err_free_irq;

	/* A CPU for each vector, the nearest first. The administrator may move them. */
	cpu = cpumask_local_spread(index, dev_to_node(&pdev->dev));
	irq_set_affinity_and_hint(pci_irq_vector(pdev, vector), cpumask_of(cpu));
	return 0;

err_free_irq:
	pci_free_irq(pdev, vector, eq);
err_free_eq:
	rnic_eq_free(eq);
	return err;
}

static void rnic_comp_eqs_release(struct rnic_rdma *rdma, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		struct rnic_eq *eq = &rdma->comp_eqs[i].eq;
		u16 vector = rnic_comp_vector(rdma->dev, i);

		irq_update_affinity_hint(pci_irq_vector(rdma->dev->pdev, vector), NULL);
		pci_free_irq(rdma->dev->pdev, vector, eq);
		rnic_eq_stop(eq);
		rnic_eq_free(eq);
	}
}

/* Enough for CQs to be made. They get no event before rnic_comp_eqs_create(). */
int rnic_comp_eqs_init(struct rnic_rdma *rdma)
{
	u32 count = rdma->ibdev.num_comp_vectors;

	rdma->comp_eqs = kcalloc(count, sizeof(*rdma->comp_eqs), GFP_KERNEL);
	if (!rdma->comp_eqs)
		return -ENOMEM;

	for (u32 i = 0; i < count; i++)
		xa_init_flags(&rdma->comp_eqs[i].cqs, XA_FLAGS_LOCK_IRQ);
	return 0;
}

void rnic_comp_eqs_cleanup(struct rnic_rdma *rdma)
{
	for (u32 i = 0; i < rdma->ibdev.num_comp_vectors; i++)
		xa_destroy(&rdma->comp_eqs[i].cqs);
	kfree(rdma->comp_eqs);
}

int rnic_comp_eqs_create(struct rnic_rdma *rdma)
{
	for (u32 i = 0; i < rdma->ibdev.num_comp_vectors; i++) {
		int err = rnic_comp_eq_create(rdma, i);

		if (err) {
			rnic_comp_eqs_release(rdma, i);
			return err;
		}
	}
	return 0;
}

int rnic_comp_eqs_restore(struct rnic_rdma *rdma)
{
	int err = 0;

	for (u32 i = 0; !err && i < rdma->ibdev.num_comp_vectors; i++)
		err = rnic_eq_restart(&rdma->comp_eqs[i].eq, rnic_comp_vector(rdma->dev, i));
	return err;
}

void rnic_comp_eqs_destroy(struct rnic_rdma *rdma)
{
	rnic_comp_eqs_release(rdma, rdma->ibdev.num_comp_vectors);
}
