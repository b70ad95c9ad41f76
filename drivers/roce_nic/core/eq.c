// SPDX-License-Identifier: GPL-2.0-only
/* Event queues. */

#include <linux/interrupt.h>

#include "device.h"
#include "trace.h"

/* The queue may be polled from here on, so its interrupt may be requested. */
int rnic_eq_alloc(struct rnic_dev *dev, struct rnic_eq *eq, u32 eqn, rnic_event_fn *handler)
{
	eq->dev = dev;
	eq->eqn = eqn;
	eq->handler = handler;
	return rnic_kernel_ring_alloc(&dev->pdev->dev, &eq->mem, BIT(RNIC_EQ_LOG_ENTRIES),
				      RNIC_EQE_LOG_STRIDE, 0);
}

void rnic_eq_free(struct rnic_eq *eq)
{
	rnic_kernel_ring_free(&eq->dev->pdev->dev, &eq->mem);
}

int rnic_eq_start(struct rnic_eq *eq, u16 vector)
{
	struct rnic_cmd_create_eq cmd = {
		.eqn = cpu_to_le32(eq->eqn),
		.vector = cpu_to_le16(vector),
		.ring = rnic_kernel_ring_desc(&eq->mem),
	};
	int irq = pci_irq_vector(eq->dev->pdev, vector);
	int err;

	err = rnic_cmd_write(eq->dev, RNIC_CMD_CREATE_EQ, &cmd, sizeof(cmd));
	if (err)
		return err;

	/* On the control vector, the handler may be polling the queue already. */
	disable_irq(irq);
	rnic_write(eq->dev, RNIC_REG_EQ_ARM(eq->eqn), eq->mem.ring.consumer);
	enable_irq(irq);
	return 0;
}

/* Gives a queue that has kept its interrupt to a device that has been reset. */
int rnic_eq_restart(struct rnic_eq *eq, u16 vector)
{
	int irq = pci_irq_vector(eq->dev->pdev, vector);

	disable_irq(irq);
	rnic_kernel_ring_clear(&eq->mem);
	enable_irq(irq);
	return rnic_eq_start(eq, vector);
}

void rnic_eq_stop(struct rnic_eq *eq)
{
	rnic_cmd_destroy(eq->dev, RNIC_CMD_DESTROY_EQ, eq->eqn);
}

/* To pass over a garbled event would leave its consumer waiting for ever. */
static void rnic_eq_handle(struct rnic_eq *eq, const struct rnic_eqe *eqe)
{
	u32 id = le32_to_cpu(READ_ONCE(eqe->id));
	u8 type = READ_ONCE(eqe->type);

	trace_rnic_event(eq, type, id);
	if (!type || id > RNIC_QPN_MASK ||
	    rnic_garbled(eq->dev, eqe->reserved, sizeof(eqe->reserved)))
		rnic_fail(eq->dev, "EQ %u has a garbled event, of type %u for object %u", eq->eqn,
			  type, id);
	else
		eq->handler(eq, type, id);
}

/* Handles at most a lap of events; arming brings another interrupt for the rest. */
void rnic_eq_poll(struct rnic_eq *eq)
{
	struct rnic_ring *ring = &eq->mem.ring;
	u32 handled;

	for (handled = 0; handled < ring->entries; handled++) {
		const struct rnic_eqe *eqe = rnic_ring_entry(ring, ring->consumer);

		if ((READ_ONCE(eqe->owner) & RNIC_OWNER_PHASE) !=
		    rnic_phase(ring->consumer, ring->entries))
			break;
		/* The owner byte is written last. */
		dma_rmb();
		rnic_eq_handle(eq, eqe);
		ring->consumer++;
	}

	if (handled)
		rnic_write(eq->dev, RNIC_REG_EQ_ARM(eq->eqn), ring->consumer);
}
