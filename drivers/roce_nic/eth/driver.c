// SPDX-License-Identifier: GPL-2.0-only
/* The auxiliary driver for Ethernet. RDMA needs its netdev, so it adds the device for that. */

#include "../core/client.h"
#include "driver.h"
#include "eth.h"

struct rnic_eth_client {
	struct rnic_client client;
	struct rnic_eth *eth;
	struct rnic_auxdev *rdma;
};

static struct rnic_eth_client *to_eth_client(struct rnic_client *client)
{
	return container_of(client, struct rnic_eth_client, client);
}

static int rnic_eth_client_add(struct rnic_client *client)
{
	to_eth_client(client)->eth = rnic_eth_create(client->dev);
	return PTR_ERR_OR_ZERO(to_eth_client(client)->eth);
}

static void rnic_eth_client_remove(struct rnic_client *client)
{
	rnic_eth_destroy(to_eth_client(client)->eth);
}

static void rnic_eth_client_detach(struct rnic_client *client)
{
	rnic_eth_detach(to_eth_client(client)->eth);
}

static int rnic_eth_client_attach(struct rnic_client *client)
{
	return rnic_eth_attach(to_eth_client(client)->eth);
}

static const struct rnic_client_ops rnic_eth_client_ops = {
	.add	= rnic_eth_client_add,
	.remove	= rnic_eth_client_remove,
	.detach	= rnic_eth_client_detach,
	.attach	= rnic_eth_client_attach,
};

static int rnic_eth_probe(struct auxiliary_device *adev, const struct auxiliary_device_id *id)
{
	struct rnic_eth_client *ec = devm_kzalloc(&adev->dev, sizeof(*ec), GFP_KERNEL);
	int err;

	if (!ec)
		return -ENOMEM;
	auxiliary_set_drvdata(adev, ec);

	err = rnic_client_add(adev, &ec->client, &rnic_eth_client_ops);
	if (err)
		return err;

	ec->rdma = rnic_auxdev_create(ec->client.dev, RNIC_AUX_RDMA, ec->eth->netdev);
	if (IS_ERR(ec->rdma))
		netdev_warn(ec->eth->netdev, "going on without RDMA: %pe\n", ec->rdma);
	return 0;
}

static void rnic_eth_unbind(struct auxiliary_device *adev)
{
	struct rnic_eth_client *ec = auxiliary_get_drvdata(adev);

	if (!IS_ERR(ec->rdma))
		rnic_auxdev_destroy(ec->rdma);
	rnic_client_remove(&ec->client);
}

static const struct auxiliary_device_id rnic_eth_ids[] = {
	{ .name = KBUILD_MODNAME "." RNIC_AUX_ETH },
	{ }
};

struct auxiliary_driver rnic_eth_driver = {
	.name			= RNIC_AUX_ETH,
	.id_table		= rnic_eth_ids,
	.probe			= rnic_eth_probe,
	.remove			= rnic_eth_unbind,
	.driver.probe_type	= PROBE_FORCE_SYNCHRONOUS,
};
