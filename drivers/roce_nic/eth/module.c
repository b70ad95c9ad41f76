// SPDX-License-Identifier: GPL-2.0-only
/* The optical module: its memory, and log lines for its coming and going and its alarms. */

#include <linux/bitfield.h>

#include "cmis.h"
#include "eth.h"

/* Only the first alarm raises an event, so the module is polled while it has any. */
#define RNIC_ALARM_INTERVAL	HZ

static const struct rnic_alarm {
	const char *text;
	u8 page;
	u8 offset;
	u8 mask;
} rnic_alarms[] = {
	{ "temperature too high", CMIS_PAGE_LOWER, CMIS_TEMPERATURE_FLAGS, BIT(CMIS_HIGH_ALARM) },
	{ "temperature too low", CMIS_PAGE_LOWER, CMIS_TEMPERATURE_FLAGS, BIT(CMIS_LOW_ALARM) },
	{ "receive power too high", CMIS_PAGE_LANES, CMIS_RX_POWER_FLAGS(CMIS_HIGH_ALARM), U8_MAX },
	{ "receive power too low", CMIS_PAGE_LANES, CMIS_RX_POWER_FLAGS(CMIS_LOW_ALARM), U8_MAX },
};

/**
 * rnic_module_read() - read from one half page of the module's memory
 * @eth: the port
 * @bank: the bank, for an upper page
 * @page: the page, likewise
 * @offset: below 128 in the lower page, and from there to 255 in an upper one
 * @data: takes the bytes
 * @length: how many
 *
 * Context: May sleep.
 * Return: 0, -ENODATA without a module, -ENOENT if it has no such page, or another error.
 */
int rnic_module_read(struct rnic_eth *eth, u8 bank, u8 page, u32 offset, void *data, u32 length)
{
	struct rnic_cmd_read_module cmd = {
		.upper = offset / RNIC_MODULE_PAGE_SIZE,
		.page = page,
		.bank = bank,
	};
	u32 start = offset % RNIC_MODULE_PAGE_SIZE;
	struct rnic_module_page half;
	int err;

	if (offset >= 2 * RNIC_MODULE_PAGE_SIZE || length > RNIC_MODULE_PAGE_SIZE - start)
		return -EINVAL;

	guard(mutex)(&eth->module.lock);

	if (!netif_device_present(eth->netdev))
		return -ENODEV;

	err = rnic_cmd(eth->dev, RNIC_CMD_READ_MODULE, &cmd, sizeof(cmd), &half, sizeof(half));
	if (err)
		return err == -EINVAL ? -ENODATA : err;

	memcpy(data, &half.bytes[start], length);
	return 0;
}

int rnic_get_module_eeprom_by_page(struct net_device *netdev,
				   const struct ethtool_module_eeprom *request,
				   struct netlink_ext_ack *extack)
{
	int err;

	if (request->i2c_address != CMIS_I2C_ADDRESS) {
		NL_SET_ERR_MSG_MOD(extack, "the module has no such I2C address");
		return -EINVAL;
	}

	err = rnic_module_read(netdev_priv(netdev), request->bank, request->page, request->offset,
			       request->data, request->length);
	if (err == -ENODATA)
		NL_SET_ERR_MSG_MOD(extack, "there is no module");
	else if (err == -ENOENT)
		NL_SET_ERR_MSG_MOD(extack, "the module has no such page");
	return err ?: request->length;
}

/* The flat interface, which "ethtool -m raw on" uses, reaches the lower page and page 00h. */
int rnic_get_module_info(struct net_device *netdev, struct ethtool_modinfo *info)
{
	info->type = ETH_MODULE_SFF_8636;
	info->eeprom_len = ETH_MODULE_SFF_8636_LEN;
	return 0;
}

int rnic_get_module_eeprom(struct net_device *netdev, struct ethtool_eeprom *request, u8 *data)
{
	for (u32 done = 0, piece; done < request->len; done += piece) {
		u32 offset = request->offset + done;
		int err;

		piece = umin(request->len - done,
			     RNIC_MODULE_PAGE_SIZE - offset % RNIC_MODULE_PAGE_SIZE);
		err = rnic_module_read(netdev_priv(netdev), 0, 0, offset, data + done, piece);
		if (err)
			return err;
	}
	return 0;
}

static int rnic_module_status(struct rnic_eth *eth, u32 *status)
{
	guard(mutex)(&eth->module.lock);

	if (!rnic_eth_usable(eth))
		return -ENODEV;

	*status = rnic_read(eth->dev, RNIC_REG_PORT_STATUS);
	return PCI_POSSIBLE_ERROR(*status) ? -ENODEV : 0;
}

static void rnic_module_log_alarms(struct rnic_eth *eth)
{
	for (size_t i = 0; i < ARRAY_SIZE(rnic_alarms); i++) {
		const struct rnic_alarm *alarm = &rnic_alarms[i];
		unsigned long raised;
		unsigned int lane;
		u8 flags;

		if (rnic_module_read(eth, 0, alarm->page, alarm->offset, &flags, sizeof(flags)))
			return;

		raised = flags & alarm->mask & ~eth->module.alarms[i];
		eth->module.alarms[i] = flags & alarm->mask;

		if (alarm->page == CMIS_PAGE_LANES) {
			for_each_set_bit(lane, &raised, CMIS_LANES)
				netdev_warn(eth->netdev, "module alarm: %s on lane %u\n",
					    alarm->text, lane + 1);
		} else if (raised) {
			netdev_warn(eth->netdev, "module alarm: %s\n", alarm->text);
		}
	}
}

static void rnic_module_work(struct work_struct *work)
{
	struct rnic_eth *eth = container_of(work, struct rnic_eth, module.work.work);
	struct rnic_module *module = &eth->module;
	bool absent;
	u32 status;

	if (rnic_module_status(eth, &status))
		return;

	absent = FIELD_GET(RNIC_PORT_FAULT_MASK, status) == RNIC_LINK_NO_MODULE;
	if (absent != module->absent)
		netdev_info(eth->netdev, "module %s\n", absent ? "unplugged" : "plugged in");
	module->absent = absent;

	if (status & RNIC_PORT_MODULE_ALARM) {
		rnic_module_log_alarms(eth);
		queue_delayed_work(system_power_efficient_wq, &module->work, RNIC_ALARM_INTERVAL);
	} else if (memchr_inv(module->alarms, 0, sizeof(module->alarms))) {
		memset(module->alarms, 0, sizeof(module->alarms));
		if (!absent)
			netdev_info(eth->netdev, "module alarms have ended\n");
	}
}

/* Any context. */
void rnic_module_check(struct rnic_eth *eth)
{
	mod_delayed_work(system_power_efficient_wq, &eth->module.work, 0);
}

void rnic_module_init(struct rnic_eth *eth)
{
	BUILD_BUG_ON(ARRAY_SIZE(rnic_alarms) != ARRAY_SIZE(eth->module.alarms));

	mutex_init(&eth->module.lock);
	INIT_DELAYED_WORK(&eth->module.work, rnic_module_work);
}

/* No more events come. */
void rnic_module_cleanup(struct rnic_eth *eth)
{
	cancel_delayed_work_sync(&eth->module.work);
	mutex_destroy(&eth->module.lock);
}
