/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A whole snapshot: the magic bytes, a version, the port, the PF, any VFs, and a CRC-32 of all
 * that. Numbers are little-endian.
 */
#ifndef HW_MODEL_NIC_CARD_SNAPSHOT_H
#define HW_MODEL_NIC_CARD_SNAPSHOT_H

#include "nic/function/function.h"

#define SNAPSHOT_MAGIC		"roce_nic"
/* A change to what any layer saves needs the next version, and must still load the earlier ones. */
#define SNAPSHOT_VERSION	1

enum rnic_snapshot_result rnic_snapshot_write(struct rnic_function *function, void **bytes,
					      size_t *size);
/* For a card that was just made. After a failure, it is fit only to be destroyed. */
enum rnic_snapshot_result rnic_snapshot_read(struct rnic_function *function, const void *bytes,
					     size_t size);

#endif /* HW_MODEL_NIC_CARD_SNAPSHOT_H */
