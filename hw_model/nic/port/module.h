/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The optical module: an 800G QSFP-DD SR8, with its CMIS pages and the errors of a dim lane. */
#ifndef HW_MODEL_NIC_PORT_MODULE_H
#define HW_MODEL_NIC_PORT_MODULE_H

#include "nic/base/command.h"

struct rnic_port;

#define MODULE_LANES	8

struct nic_module {
	bool present;
	int16_t celsius;
	int8_t rx_dbm[MODULE_LANES];
	uint64_t random;
};

/* As it comes from the box. */
void rnic_module_insert(struct nic_module *module);
/* Whether a reading is past an alarm threshold. */
bool rnic_module_alarm(const struct nic_module *module);
/* The weakest of the first @lanes. */
int rnic_module_least_dbm(const struct nic_module *module, unsigned int lanes);

enum rnic_cmd_status rnic_module_read(struct rnic_port *port, struct nic_command *cmd);

/* Received power, in dBm. Below the last, a lane has no signal. */
#define MODULE_LOW_WARNING_DBM	(-6)
#define MODULE_LOW_ALARM_DBM	(-8)
#define MODULE_LEAST_DBM	(-16)

#endif /* HW_MODEL_NIC_PORT_MODULE_H */
