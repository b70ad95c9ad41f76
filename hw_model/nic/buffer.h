/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The receive buffers, in which frames wait while the NIC is slower than its link. */
#ifndef HW_MODEL_BUFFER_H
#define HW_MODEL_BUFFER_H

#include <roce_nic/dcb.h>

#include "nic/throttle.h"
#include "util/list.h"

struct nic_buffers {
	struct list frames;		/* of all buffers, oldest first */
	uint32_t used[RNIC_BUFFERS];
	uint8_t full;			/* those that passed XOFF and are not yet down to XON */
	struct nic_throttle throttle;
};

void buffers_init(struct nic_buffers *buffers);
void buffers_free(struct nic_buffers *buffers);
/* Delivers, keeps or drops a frame. */
void buffers_receive(struct nic *nic, const uint8_t *frame, size_t len, uint8_t priority);
bool buffers_have_work(const struct nic *nic);
/* Delivers one frame. Returns false if none was due. */
bool buffers_step(struct nic *nic);

void buffers_check_thresholds(struct nic *nic);
/* The priorities whose buffer is full. */
uint8_t buffers_full_priorities(const struct nic *nic);

#endif /* HW_MODEL_BUFFER_H */
