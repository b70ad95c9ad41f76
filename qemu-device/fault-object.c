/*
 * RoCE NIC: reading a fault property that takes a JSON object
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/visitor-impl.h"

#include "fault-object.h"
#include "nic/card/card.h"

/* It counts from PACKET_SENT. */
static const QEnumLookup direction_lookup = {
    .array = (const char *const[]) { "tx", "rx", "both" },
    .size = PACKET_SENT | PACKET_RECEIVED,
};

bool roce_nic_start_object(Visitor *v, const char *name, Error **errp)
{
    /* The visitor of -global and of HMP's plain qom-set would crash. */
    if (!v->start_struct) {
        error_setg(errp, "'%s' takes a JSON object", name);
        return false;
    }
    return visit_start_struct(v, name, NULL, 0, errp);
}

bool roce_nic_end_object(Visitor *v, bool ok, Error **errp)
{
    ok = ok && visit_check_struct(v, errp);
    visit_end_struct(v, NULL);
    return ok;
}

bool roce_nic_has_member(Visitor *v, const char *name)
{
    bool present = false;

    return visit_optional(v, name, &present);
}

bool roce_nic_read_number(Visitor *v, const char *name, uint32_t min,
                          uint32_t max, uint32_t *value, Error **errp)
{
    int64_t number;

    if (!roce_nic_has_member(v, name)) {
        return true;
    }
    if (!visit_type_int64(v, name, &number, errp)) {
        return false;
    }
    if (number < min || number > max) {
        error_setg(errp, "'%s' must be from %u to %u", name, min, max);
        return false;
    }
    *value = number;
    return true;
}

bool roce_nic_read_direction(Visitor *v, unsigned *directions, Error **errp)
{
    int direction = direction_lookup.size - 1;

    if (roce_nic_has_member(v, "direction") &&
        !visit_type_enum(v, "direction", &direction, &direction_lookup, errp)) {
        return false;
    }
    *directions = PACKET_SENT + direction;
    return true;
}

const char *roce_nic_direction_name(unsigned directions)
{
    return direction_lookup.array[directions - PACKET_SENT];
}
