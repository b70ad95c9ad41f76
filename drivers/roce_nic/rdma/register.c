// SPDX-License-Identifier: GPL-2.0-only
/* Shows the ib_device to the RDMA core and takes it away, and keeps it through a reset. */

#include <net/addrconf.h>

#include "rdma.h"

#define RNIC_UNREGISTER_GRACE	(5 * HZ)

static_assert(RNIC_RDMA_NAME_SIZE >= IB_DEVICE_NAME_MAX);

/* Takes the last ib_device's name, unless another device has by now. */
static int rnic_rdma_register(struct rnic_rdma *rdma)
{
	const char *name = rdma->dev->rdma_identity.name;
	struct device *dma_device = &rdma->dev->pdev->dev;

	/* The administrator may have chosen a name that the core would take for a format. */
	if (name[0] && !strchr(name, '%')) {
		int err = ib_register_device(&rdma->ibdev, name, dma_device);

		if (err != -ENFILE)
			return err;
	}
	return ib_register_device(&rdma->ibdev, "roce%d", dma_device);
}

/* The core carries on if its MAD layer fails to start, but no rdma_cm would work. */
static bool rnic_has_gsi(struct rnic_rdma *rdma)
{
	/* A move to another namespace stops the core's clients, and starts them again. */
	guard(mutex)(&rdma->ibdev.unregistration_lock);

	return xa_load(&rdma->qps.objects, RNIC_GSI_QPN);
}

int rnic_rdma_add(struct rnic_dev *dev, struct net_device *netdev)
{
	struct rnic_rdma_identity *identity = &dev->rdma_identity;
	struct rnic_rdma *rdma;
	int err;

	rdma = rnic_rdma_alloc(dev);
	if (!rdma)
		return -ENOMEM;

	rdma->netdev = netdev;
	if (!identity->node_guid)
		addrconf_addr_eui48((u8 *)&identity->node_guid, netdev->dev_addr);
	rdma->ibdev.node_guid = identity->node_guid;
	/* A peer may still hold a connection to an old number, and would refuse a second. */
	rdma->qps.next_id = identity->next_qpn;

	err = ib_device_set_netdev(&rdma->ibdev, netdev, RNIC_PORT_NUM);
	if (err)
		goto err_free_rdma;

	/* Clients create queues, and wait for them, inside ib_register_device(). */
	err = rnic_comp_eqs_create(rdma);
	if (err)
		goto err_free_rdma;

	err = rnic_rdma_register(rdma);
	if (err)
		goto err_destroy_eqs;

	err = rnic_has_gsi(rdma) ? rnic_port_watch(rdma) : -EIO;
	if (err)
		goto err_unregister;

	dev->rdma = rdma;
	return 0;

err_unregister:
	rnic_gsi_flush(rdma);
	ib_unregister_device(&rdma->ibdev);
err_destroy_eqs:
	rnic_comp_eqs_destroy(rdma);
err_free_rdma:
	rnic_rdma_free(rdma);
	return err;
}

struct rnic_deadline {
	struct delayed_work work;
	struct rnic_dev *dev;
};

static void rnic_deadline_work(struct work_struct *work)
{
	rnic_halt(container_of(work, struct rnic_deadline, work.work)->dev);
}

/*
 * Consumers get a while to disconnect, and then a halt fails their connections.
 * Some let go no sooner: rdma_cm waits for the IDs of a built-in nvme-rdma, which
 * is itself told of the removal only afterwards.
 */
static void rnic_rdma_unregister(struct rnic_rdma *rdma)
{
	struct rnic_deadline deadline = { .dev = rdma->dev };

	INIT_DELAYED_WORK_ONSTACK(&deadline.work, rnic_deadline_work);
	queue_delayed_work(rdma->dev->wq, &deadline.work, RNIC_UNREGISTER_GRACE);
	ib_unregister_device(&rdma->ibdev);
	cancel_delayed_work_sync(&deadline.work);
	destroy_delayed_work_on_stack(&deadline.work);
}

void rnic_rdma_remove(struct rnic_dev *dev)
{
	struct rnic_rdma *rdma = dev->rdma;

	if (!rdma)
		return;

	rnic_gsi_flush(rdma);
	rnic_port_unwatch(rdma);
	rnic_rdma_unregister(rdma);
	strscpy(dev->rdma_identity.name, dev_name(&rdma->ibdev.dev), RNIC_RDMA_NAME_SIZE);
	dev->rdma_identity.next_qpn = rdma->qps.next_id;
	rnic_comp_eqs_destroy(rdma);
	rnic_rdma_free(rdma);
	dev->rdma = NULL;
}

/* Halts the device, ahead of a reset. Detaching twice is detaching once. Takes RTNL. */
void rnic_rdma_detach(struct rnic_dev *dev)
{
	if (!dev->rdma)
		return;

	rnic_objects_lose(dev->rdma);
	rnic_port_announce(dev->rdma);
}

/* The device runs commands and reports events again. Takes RTNL. */
int rnic_rdma_attach(struct rnic_dev *dev, struct net_device *netdev)
{
	struct rnic_rdma *rdma = dev->rdma;
	int err;

	if (!rdma)
		return rnic_rdma_add(dev, netdev);

	err = rnic_comp_eqs_restore(rdma);
	if (!err)
		err = rnic_objects_restore(rdma);
	if (err)
		return err;

	/* It changed its namespace while the device was down, and only this starts its clients. */
	if (!rnic_has_gsi(rdma)) {
		rnic_rdma_remove(dev);
		return rnic_rdma_add(dev, netdev);
	}

	rnic_port_announce(rdma);
	return 0;
}
