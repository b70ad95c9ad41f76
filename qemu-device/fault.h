/*
 * RoCE NIC: injecting faults into the model
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HW_NET_ROCE_NIC_FAULT_H
#define HW_NET_ROCE_NIC_FAULT_H

#include "nic/card/card.h"
#include "roce-nic.h"

/* Each of these fails for a NIC that is not realized, or was pulled out. */
bool roce_nic_check_plugged(RoceNicState *s, Error **errp);
bool roce_nic_inject(RoceNicState *s, const struct rnic_fault *fault,
                     Error **errp);
bool roce_nic_query_faults(RoceNicState *s, struct rnic_fault_state *state,
                           Error **errp);

/*
 * The same as roce_nic_inject(), but before realize it keeps the fault for
 * roce_nic_inject_initial(). Not for a fault that the machine's first reset
 * would end.
 */
bool roce_nic_inject_or_keep(RoceNicState *s, const struct rnic_fault *fault,
                             Error **errp);
bool roce_nic_inject_initial(RoceNicState *s, Error **errp);

#endif
