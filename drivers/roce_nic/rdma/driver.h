/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef RNIC_RDMA_DRIVER_H
#define RNIC_RDMA_DRIVER_H

#include <linux/auxiliary_bus.h>

extern struct auxiliary_driver rnic_rdma_driver;

#endif /* RNIC_RDMA_DRIVER_H */
