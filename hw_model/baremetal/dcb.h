/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bare-metal driver's DCB. bm_write() stages a setting, and these put it in force. */
#ifndef HW_MODEL_BAREMETAL_DCB_H
#define HW_MODEL_BAREMETAL_DCB_H

#include <roce_nic/dcb.h>

#include "baremetal/device.h"

/* A receive buffer that is too small for PFC. The sizes are in bytes. */
struct bm_small_buffer {
	uint32_t buffer, size, needed;
};

enum rnic_dcb_result bm_dcb_commit(struct bm_device *dev);
/*
 * Commits with the XOFF and XON thresholds that the Linux driver would choose. If a buffer with
 * PFC does not even cover @cable_bytes, returns RNIC_DCB_BAD_BUFFERS and fills in @small. One that
 * lacks only the rest of its headroom is accepted, and may lose frames.
 */
enum rnic_dcb_result bm_dcb_commit_with_headroom(struct bm_device *dev, uint32_t mtu,
						 uint32_t cable_bytes,
						 struct bm_small_buffer *small);

#endif /* HW_MODEL_BAREMETAL_DCB_H */
