/*
 * RoCE NIC: the properties of faults that strike the Nth packet or command
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"
#include "qobject/qnum.h"
#include "qobject/qstring.h"

#include "fault-counted.h"
#include "fault-object.h"
#include "fault.h"
#include "host/fault_parse.h"

/* It counts from the first value that the model has a use for. */
static const QEnumLookup action_lookup = {
    .array = (const char *const[]) { "drop", "corrupt", "mark" },
    .size = PACKET_MARK - PACKET_DROP + 1,
};

static bool read_countdown(Visitor *v, uint32_t min_count,
                           struct countdown *countdown, Error **errp)
{
    uint32_t nth = 1, count = 1;

    if (!roce_nic_read_number(v, "nth", 1, UINT32_MAX, &nth, errp) ||
        !roce_nic_read_number(v, "count", min_count, UINT32_MAX, &count,
                              errp)) {
        return false;
    }
    *countdown = (struct countdown) { .skip = nth - 1, .left = count };
    return true;
}

/* @opcode is one opcode's number, or a name that can stand for several. */
static bool select_opcodes(QObject *opcode, struct packet_fault *fault,
                           Error **errp)
{
    char complaint[RNIC_FAULT_COMPLAINT_SIZE];
    QString *name = qobject_to(QString, opcode);
    QNum *number = qobject_to(QNum, opcode);
    uint64_t value;

    if (number && qnum_get_try_uint(number, &value) && value <= UINT8_MAX) {
        fault->opcodes[value] = true;
        return true;
    }
    if (!name) {
        error_setg(errp, "'opcode' must be a name, or from 0 to %d", UINT8_MAX);
        return false;
    }
    if (!rnic_fault_parse_opcodes(qstring_get_str(name), fault, complaint)) {
        error_setg(errp, "%s", complaint);
        return false;
    }
    return true;
}

static bool read_opcodes(Visitor *v, struct packet_fault *fault, Error **errp)
{
    bool given = roce_nic_has_member(v, "opcode"), ok;
    QObject *opcode = NULL;

    memset(fault->opcodes, !given, sizeof(fault->opcodes));
    ok = !given || (visit_type_any(v, "opcode", &opcode, errp) &&
                    select_opcodes(opcode, fault, errp));
    qobject_unref(opcode);
    return ok;
}

static bool read_packet_fault(Visitor *v, struct packet_fault *fault,
                              Error **errp)
{
    int action;

    if (!visit_type_enum(v, "action", &action, &action_lookup, errp) ||
        !roce_nic_read_direction(v, &fault->directions, errp)) {
        return false;
    }
    fault->action = PACKET_DROP + action;
    fault->qpn = FAULT_ANY_QP;
    return roce_nic_read_number(v, "qp", 1, RNIC_FAULT_MAX_QPN, &fault->qpn,
                                errp) &&
           read_countdown(v, 1, &fault->countdown, errp) &&
           read_opcodes(v, fault, errp);
}

static void add_packet_fault(Object *obj, Visitor *v, const char *name,
                             void *opaque, Error **errp)
{
    struct rnic_fault fault = { .kind = RNIC_FAULT_PACKET };

    if (roce_nic_start_object(v, name, errp) &&
        roce_nic_end_object(v, read_packet_fault(v, &fault.packet, errp),
                            errp)) {
        roce_nic_inject_or_keep(ROCE_NIC(obj), &fault, errp);
    }
}

static void set_refusals(Object *obj, Visitor *v, const char *name,
                         void *opaque, Error **errp)
{
    struct rnic_fault fault = { .kind = RNIC_FAULT_COMMANDS_REFUSE };

    if (roce_nic_start_object(v, name, errp) &&
        roce_nic_end_object(v, read_countdown(v, 0, &fault.refusals, errp),
                            errp)) {
        roce_nic_inject_or_keep(ROCE_NIC(obj), &fault, errp);
    }
}

static QDict *countdown_to_dict(const struct countdown *countdown)
{
    QDict *dict = qdict_new();

    qdict_put_int(dict, "nth", countdown->skip + 1LL);
    qdict_put_int(dict, "count", countdown->left);
    return dict;
}

static QDict *packet_fault_to_dict(const struct packet_fault *fault)
{
    QDict *dict = countdown_to_dict(&fault->countdown);

    qdict_put_str(dict, "action",
                  action_lookup.array[fault->action - PACKET_DROP]);
    qdict_put_str(dict, "direction",
                  roce_nic_direction_name(fault->directions));
    if (fault->qpn != FAULT_ANY_QP) {
        qdict_put_int(dict, "qp", fault->qpn);
    }
    if (memchr(fault->opcodes, false, sizeof(fault->opcodes))) {
        QList *opcodes = qlist_new();

        for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++) {
            if (fault->opcodes[opcode]) {
                qlist_append_int(opcodes, opcode);
            }
        }
        qdict_put(dict, "opcodes", opcodes);
    }
    return dict;
}

/* Takes over the reference to @value. */
static void write_value(Visitor *v, const char *name, QObject *value,
                        Error **errp)
{
    visit_type_any(v, name, &value, errp);
    qobject_unref(value);
}

static void get_packet_faults(Object *obj, Visitor *v, const char *name,
                              void *opaque, Error **errp)
{
    struct rnic_fault_state state;

    if (roce_nic_query_faults(ROCE_NIC(obj), &state, errp)) {
        QList *list = qlist_new();

        for (unsigned i = 0; i < state.packet_count; i++) {
            qlist_append(list, packet_fault_to_dict(&state.packets[i]));
        }
        write_value(v, name, QOBJECT(list), errp);
    }
}

static void get_refusals(Object *obj, Visitor *v, const char *name,
                         void *opaque, Error **errp)
{
    struct rnic_fault_state state;

    if (roce_nic_query_faults(ROCE_NIC(obj), &state, errp)) {
        write_value(v, name, QOBJECT(countdown_to_dict(&state.refusals)), errp);
    }
}

static void get_packets_struck(Object *obj, Visitor *v, const char *name,
                               void *opaque, Error **errp)
{
    struct rnic_fault_state state;

    if (roce_nic_query_faults(ROCE_NIC(obj), &state, errp)) {
        visit_type_uint64(v, name, &state.packets_struck, errp);
    }
}

static void get_commands_refused(Object *obj, Visitor *v, const char *name,
                                 void *opaque, Error **errp)
{
    struct rnic_fault_state state;

    if (roce_nic_query_faults(ROCE_NIC(obj), &state, errp)) {
        visit_type_uint64(v, name, &state.commands_refused, errp);
    }
}

void roce_nic_add_counted_fault_properties(ObjectClass *klass)
{
    static const struct {
        const char *name, *type;
        ObjectPropertyAccessor *get, *set;
        const char *description;
    } properties[] = {
        { "fault-packet", "RoceNicPacketFault", NULL, add_packet_fault,
          "Drop, corrupt or mark the RoCE packets that match (write-only)" },
        { "fault-packets-waiting", "RoceNicPacketFaultList", get_packet_faults,
          NULL, "The packet faults that have yet to end (read-only)" },
        { "fault-packets-struck", "uint64", get_packets_struck, NULL,
          "Packets dropped, corrupted or marked so far (read-only)" },
        { "fault-commands-refuse", "RoceNicCountdown", get_refusals,
          set_refusals, "Refuse 'count' commands, from the 'nth' on" },
        { "fault-commands-refused", "uint64", get_commands_refused, NULL,
          "Commands refused so far (read-only)" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(properties); i++) {
        object_class_property_add(klass, properties[i].name, properties[i].type,
                                  properties[i].get, properties[i].set, NULL,
                                  NULL);
        object_class_property_set_description(klass, properties[i].name,
                                              properties[i].description);
    }
}
