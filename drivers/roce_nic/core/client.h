/* SPDX-License-Identifier: GPL-2.0-only */
/* What the core offers to auxiliary drivers, and what it asks of them. */
#ifndef RNIC_CORE_CLIENT_H
#define RNIC_CORE_CLIENT_H

#include <linux/auxiliary_bus.h>

#include "device.h"

/* The names of the auxiliary devices, and of their drivers. */
#define RNIC_AUX_ETH	"eth"
#define RNIC_AUX_RDMA	"rdma"

struct rnic_client;

/**
 * struct rnic_client_ops - how a client takes part in the device's life
 * @add: starts to use the device, which is running
 * @remove: ends that; the device may be halted, and the client detached
 * @detach: stops using the device ahead of a reset; it may be called twice in a row
 * @attach: gives the restarted device its state again; @detach follows an error
 *
 * All are called with the devlink lock held, so no two overlap.
 */
struct rnic_client_ops {
	int (*add)(struct rnic_client *client);
	void (*remove)(struct rnic_client *client);
	void (*detach)(struct rnic_client *client);
	int (*attach)(struct rnic_client *client);
};

/* An auxiliary driver, while it is bound. It embeds this in its own state. */
struct rnic_client {
	struct rnic_dev *dev;
	struct auxiliary_device *adev;
	const struct rnic_client_ops *ops;
	struct list_head node;
};

struct rnic_auxdev *rnic_auxdev_create(struct rnic_dev *dev, const char *name, void *platform_data);
void rnic_auxdev_destroy(struct rnic_auxdev *auxdev);

int rnic_client_add(struct auxiliary_device *adev, struct rnic_client *client,
		    const struct rnic_client_ops *ops);
void rnic_client_remove(struct rnic_client *client);
void rnic_clients_detach(struct rnic_dev *dev);
int rnic_clients_attach(struct rnic_dev *dev, struct rnic_client **failed);

#endif /* RNIC_CORE_CLIENT_H */
