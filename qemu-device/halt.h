/*
 * RoCE NIC: the moment at which an emulated CPU has halted
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_HALT_H
#define HW_NET_ROCE_NIC_HALT_H

#include "qemu/notify.h"

/*
 * Has the next vCPU whose thread is about to sleep call @notifier, once, with
 * its CPUState. That holds the BQL, and may drop it for a while. A later call
 * replaces an earlier one. KVM handles a halt by itself, and so calls nobody.
 */
void roce_nic_halt_watch(Notifier *notifier);
void roce_nic_halt_unwatch(Notifier *notifier);

#endif
