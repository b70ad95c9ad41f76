/*
 * RoCE NIC: the properties of a flap, a delay and a loss
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"

#include "fault-link.h"
#include "fault-object.h"
#include "fault.h"
#include "host/fault_describe.h"
#include "host/fault_parse.h"
#include "host/quantity.h"

typedef struct LinkFault {
    const char *name;
    const char *type;
    const char *description;
    enum rnic_fault_kind kind;
    bool (*read)(Visitor *v, struct rnic_fault *fault, Error **errp);
} LinkFault;

static bool read_flap(Visitor *v, struct rnic_fault *fault, Error **errp)
{
    struct flap_fault flap = {};

    if (!visit_type_uint64(v, "ns", &flap.down_ns, errp) ||
        !roce_nic_read_number(v, "count", 1, UINT32_MAX, &flap.count, errp) ||
        (roce_nic_has_member(v, "every-ns") &&
         !visit_type_uint64(v, "every-ns", &flap.period_ns, errp))) {
        return false;
    }
    rnic_fault_default_flap(&flap);
    fault->flap = flap;
    return true;
}

static bool read_delay(Visitor *v, struct rnic_fault *fault, Error **errp)
{
    return visit_type_uint64(v, "ns", &fault->delay.ns, errp) &&
           roce_nic_read_direction(v, &fault->delay.directions, errp);
}

static bool read_loss(Visitor *v, struct rnic_fault *fault, Error **errp)
{
    struct loss_fault loss = { .seeded = roce_nic_has_member(v, "seed") };
    double fraction;

    if (!visit_type_number(v, "fraction", &fraction, errp) ||
        !roce_nic_read_direction(v, &loss.directions, errp) ||
        !roce_nic_read_number(v, "seed", 0, UINT32_MAX, &loss.seed, errp)) {
        return false;
    }
    if (!rnic_quantity_fraction(fraction, &loss.ppb)) {
        error_setg(errp, "%s",
                   rnic_fault_describe_result(RNIC_FAULT_BAD_LOSS).s);
        return false;
    }
    fault->loss = loss;
    return true;
}

static const LinkFault link_faults[] = {
    { "fault-link-flap", "RoceNicFlap",
      "Cut the cable for 'ns', 'count' times (write-only)",
      RNIC_FAULT_LINK_FLAP, read_flap },
    { "fault-delay", "RoceNicDelay", "Delay every frame by 'ns' (write-only)",
      RNIC_FAULT_DELAY, read_delay },
    { "fault-loss", "RoceNicLoss",
      "Lose a 'fraction' of the frames (write-only)",
      RNIC_FAULT_LOSS, read_loss },
};

static void set_link_fault(Object *obj, Visitor *v, const char *name,
                           void *opaque, Error **errp)
{
    const LinkFault *type = opaque;
    struct rnic_fault fault = { .kind = type->kind };

    if (roce_nic_start_object(v, name, errp) &&
        roce_nic_end_object(v, type->read(v, &fault, errp), errp)) {
        roce_nic_inject_or_keep(ROCE_NIC(obj), &fault, errp);
    }
}

void roce_nic_add_link_fault_properties(ObjectClass *klass)
{
    for (size_t i = 0; i < ARRAY_SIZE(link_faults); i++) {
        const LinkFault *type = &link_faults[i];

        object_class_property_add(klass, type->name, type->type, NULL,
                                  set_link_fault, NULL, (void *)type);
        object_class_property_set_description(klass, type->name,
                                              type->description);
    }
}
