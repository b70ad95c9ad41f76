// SPDX-License-Identifier: GPL-2.0-only
/* The devlink instance. */

#include <linux/bitfield.h>

#include "dcqcn.h"
#include "device.h"
#include "devlink.h"

int rnic_info_get(struct devlink *devlink, struct devlink_info_req *req,
		  struct netlink_ext_ack *extack)
{
	struct rnic_dev *dev = devlink_priv(devlink);
	char text[sizeof("65535.65535")];
	int err;

	snprintf(text, sizeof(text), "%u", dev->pdev->revision);
	err = devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_ASIC_REV, text);
	if (err)
		return err;

	rnic_firmware_version(dev, text, sizeof(text));
	err = devlink_info_version_running_put(req, DEVLINK_INFO_VERSION_GENERIC_FW, text);
	if (err)
		return err;

	snprintf(text, sizeof(text), "%u.%u", FIELD_GET(RNIC_VERSION_MAJOR_MASK, dev->version),
		 FIELD_GET(RNIC_VERSION_MINOR_MASK, dev->version));
	return devlink_info_version_running_put(req, DEVLINK_INFO_VERSION_GENERIC_FW_MGMT_API,
						text);
}

static const struct devlink_ops rnic_devlink_ops = {
	.info_get = rnic_info_get,
};

static void rnic_devlink_free(void *devlink)
{
	devlink_free(devlink);
}

/* Returns a zeroed rnic_dev inside a devlink instance, which devres frees; or NULL. */
struct rnic_dev *rnic_devlink_alloc(struct device *parent)
{
	struct devlink *devlink = devlink_alloc(&rnic_devlink_ops, sizeof(struct rnic_dev), parent);

	if (!devlink || devm_add_action_or_reset(parent, rnic_devlink_free, devlink))
		return NULL;
	return devlink_priv(devlink);
}

int rnic_devlink_register(struct rnic_dev *dev)
{
	int err = rnic_cc_register(dev);

	if (!err)
		devlink_register(priv_to_devlink(dev));
	return err;
}

void rnic_devlink_unregister(struct rnic_dev *dev)
{
	devlink_unregister(priv_to_devlink(dev));
	rnic_cc_unregister(dev);
}
