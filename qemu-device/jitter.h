/*
 * RoCE NIC: random delays
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_JITTER_H
#define HW_NET_ROCE_NIC_JITTER_H

#include "host.h"

RoceNicJitter *roce_nic_jitter_new(RoceNicState *s);
void roce_nic_jitter_free(RoceNicJitter *j);
/* Hands the model all the writes and frames that are held. */
void roce_nic_jitter_drain(RoceNicJitter *j);
void roce_nic_jitter_reset(RoceNicJitter *j);
void roce_nic_jitter_schedule(RoceNicJitter *j);
void roce_nic_jitter_post_write(RoceNicJitter *j, const RoceNicWrite *write);
void roce_nic_jitter_flush_writes(RoceNicJitter *j);
bool roce_nic_jitter_has_room(RoceNicJitter *j);
void roce_nic_jitter_hold_frame(RoceNicJitter *j, const uint8_t *frame,
                                size_t len);

#endif
