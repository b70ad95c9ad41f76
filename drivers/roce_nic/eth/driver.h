/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_ETH_DRIVER_H
#define RNIC_ETH_DRIVER_H

#include <linux/auxiliary_bus.h>

extern struct auxiliary_driver rnic_eth_driver;

#endif /* RNIC_ETH_DRIVER_H */
