// SPDX-License-Identifier: GPL-2.0-only
/* The auxiliary devices, and the drivers that are bound to them. */

#include <net/devlink.h>

#include "client.h"

struct rnic_auxdev {
	struct auxiliary_device adev;
	struct rnic_dev *dev;
};

static void rnic_auxdev_release(struct device *device)
{
	kfree(container_of(device, struct rnic_auxdev, adev.dev));
}

/**
 * rnic_auxdev_create() - put a device on the auxiliary bus
 * @dev: the function
 * @name: which driver is to take it
 * @platform_data: for that driver; it must last until rnic_auxdev_destroy()
 *
 * The driver's probe runs within this call. If it fails, the device stays unbound.
 *
 * Context: Without the devlink lock.
 * Return: The device or an error pointer.
 */
struct rnic_auxdev *rnic_auxdev_create(struct rnic_dev *dev, const char *name, void *platform_data)
{
	struct rnic_auxdev *auxdev = kzalloc(sizeof(*auxdev), GFP_KERNEL);
	struct auxiliary_device *adev;
	int err;

	if (!auxdev)
		return ERR_PTR(-ENOMEM);

	auxdev->dev = dev;
	adev = &auxdev->adev;
	adev->name = name;
	adev->id = dev->index;
	adev->dev.parent = &dev->pdev->dev;
	adev->dev.platform_data = platform_data;
	adev->dev.release = rnic_auxdev_release;

	err = auxiliary_device_init(adev);
	if (err) {
		kfree(auxdev);
		return ERR_PTR(err);
	}

	err = auxiliary_device_add(adev);
	if (err) {
		auxiliary_device_uninit(adev);
		return ERR_PTR(err);
	}
	return auxdev;
}

/* Unbinds its driver first, so the caller must not hold the devlink lock. */
void rnic_auxdev_destroy(struct rnic_auxdev *auxdev)
{
	auxiliary_device_delete(&auxdev->adev);
	auxiliary_device_uninit(&auxdev->adev);
}

/* For an auxiliary driver's probe. It waits for a recovery, and refuses a device that is halted. */
int rnic_client_add(struct auxiliary_device *adev, struct rnic_client *client,
		    const struct rnic_client_ops *ops)
{
	struct rnic_dev *dev = container_of(adev, struct rnic_auxdev, adev)->dev;
	int err;

	client->dev = dev;
	client->adev = adev;
	client->ops = ops;

	devl_lock(priv_to_devlink(dev));
	err = rnic_halting(dev) ? -EIO : ops->add(client);
	if (!err)
		list_add_tail(&client->node, &dev->clients);
	devl_unlock(priv_to_devlink(dev));
	return err;
}

void rnic_client_remove(struct rnic_client *client)
{
	struct devlink *devlink = priv_to_devlink(client->dev);

	devl_lock(devlink);
	list_del(&client->node);
	client->ops->remove(client);
	devl_unlock(devlink);
}

void rnic_clients_detach(struct rnic_dev *dev)
{
	struct rnic_client *client;

	devl_assert_locked(priv_to_devlink(dev));

	list_for_each_entry(client, &dev->clients, node)
		client->ops->detach(client);
}

/* In the order of their binding, since a client may build on an earlier one. */
int rnic_clients_attach(struct rnic_dev *dev, struct rnic_client **failed)
{
	struct rnic_client *client;

	devl_assert_locked(priv_to_devlink(dev));

	list_for_each_entry(client, &dev->clients, node) {
		int err = client->ops->attach(client);

		if (err) {
			*failed = client;
			return err;
		}
	}
	return 0;
}
