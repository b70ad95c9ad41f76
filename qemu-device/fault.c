/*
 * RoCE NIC: injecting faults into the model
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"

#include "fault.h"
#include "host.h"
#include "host/fault_describe.h"

bool roce_nic_check_plugged(RoceNicState *s, Error **errp)
{
    if (!s->model || roce_nic_pulled_out(s)) {
        error_setg(errp, "the NIC is not plugged in");
        return false;
    }
    return true;
}

bool roce_nic_inject(RoceNicState *s, const struct rnic_fault *fault,
                     Error **errp)
{
    enum rnic_fault_result result;

    if (!roce_nic_check_plugged(s, errp)) {
        return false;
    }
    result = rnic_fault_inject(s->model, fault);
    if (result != RNIC_FAULT_OK) {
        error_setg(errp, "%s", rnic_fault_describe_result(result).s);
        return false;
    }

    /* This also has the model run, and its interrupts signalled. */
    s->receive_rate = rnic_port_receive_rate(rnic_card_port(s->model));
    roce_nic_apply_receive_rate(s);
    return true;
}

bool roce_nic_query_faults(RoceNicState *s, struct rnic_fault_state *state,
                           Error **errp)
{
    if (!roce_nic_check_plugged(s, errp)) {
        return false;
    }
    rnic_fault_query(s->model, state);
    return true;
}

bool roce_nic_inject_or_keep(RoceNicState *s, const struct rnic_fault *fault,
                             Error **errp)
{
    if (s->model) {
        return roce_nic_inject(s, fault, errp);
    }

    /* Properties are set in no fixed order, and a new module has no faults. */
    if (fault->kind == RNIC_FAULT_MODULE_OUT) {
        g_array_prepend_vals(s->initial_faults, fault, 1);
    } else {
        g_array_append_vals(s->initial_faults, fault, 1);
    }
    return true;
}

bool roce_nic_inject_initial(RoceNicState *s, Error **errp)
{
    GArray *faults = s->initial_faults;

    for (unsigned i = 0; i < faults->len; i++) {
        if (!roce_nic_inject(s, &g_array_index(faults, struct rnic_fault, i),
                             errp)) {
            return false;
        }
    }
    return true;
}
